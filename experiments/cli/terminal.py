"""Keep the control characters of users' text away from the terminal."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO

# All but tab and line feed, and the marks that reverse the direction of what follows.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# A progress bar starts each write with a return, and moves up a line in a write of its own.
_BAR_MOVES = re.compile(r"\r( *\r\Z)?|(\x1b\[A)+\Z")


class Printable:
    """A stream that writes control characters out, as in `\\x1b`."""

    def __init__(self, stream: TextIO, has_bars: bool) -> None:
        self._stream, self._has_bars = stream, has_bars

    def write(self, text: str) -> int:
        moves = _BAR_MOVES.match(text) if self._has_bars else None
        start = moves.end() if moves else 0
        shown = text[:start] + _CONTROLS.sub(lambda c: ascii(c[0])[1:-1], text[start:])
        with self._outlasting_the_reader():
            self._stream.write(shown)
        return len(text)

    def flush(self) -> None:
        with self._outlasting_the_reader():
            self._stream.flush()

    @contextlib.contextmanager
    def _outlasting_the_reader(self) -> Iterator[None]:
        """When a reader such as `head` has seen enough, the results must still be written."""
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def guard_terminal() -> None:
    for stream in (sys.stdout, sys.stderr):  # a terminal may not have every term's letters
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout, sys.stderr = Printable(sys.stdout, False), Printable(sys.stderr, True)
