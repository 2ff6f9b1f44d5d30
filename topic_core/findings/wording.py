"""Numbers and users' text, as messages and pages show them."""

import re
import textwrap

# Control characters, those that reverse the text around them, and halves of emoji.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def clip(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def indented(line: str, by: int = 2) -> str:
    """Wrap a line for a terminal, under a heading."""
    return textwrap.fill(
        line, 100, initial_indent=" " * by, subsequent_indent=" " * by, break_on_hyphens=False
    )
