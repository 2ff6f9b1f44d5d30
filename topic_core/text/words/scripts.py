"""Scripts that put no spaces between words: Chinese, Japanese, Thai, Lao, Khmer and Burmese."""

import functools
import importlib.util
import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc
import regex

from topic_core.errors import InputError

# The last four are the Japanese long-vowel and voicing marks, which Unicode gives no script.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    "\u30fc\uff70\uff9e\uff9f]"
)
_RUN = regex.compile(rf"((?:{UNSPACED}\p{{M}}*+)++)")
_FALSE_SPACE = regex.compile(rf"(?<={UNSPACED}\p{{M}}?) (?={UNSPACED})")
# Putting marks in order takes quadratic time, and no language has more than 30 on a letter.
_PILED_MARKS = regex.compile("[\\p{M}\uff9e\uff9f]{30}\\K[\\p{M}\uff9e\uff9f]++")
# NFKC takes the Thai and Lao vowel AM apart, which no keyboard or dictionary does.
_RECOMPOSED = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


def normalise(text: str) -> str:
    """Return text in Unicode form NFKC."""
    text = _PILED_MARKS.sub("", text)
    # By lines, since a line that is in that form already then costs almost nothing.
    text = "\n".join(map(functools.partial(unicodedata.normalize, "NFKC"), text.split("\n")))
    for apart, whole in _RECOMPOSED.items():
        text = text.replace(apart, whole)
    return text


@functools.cache
def can_segment() -> bool:
    return importlib.util.find_spec("icu4py") is not None


def missing_segmenter(subject: str) -> InputError:
    return InputError(
        f"{subject} Chinese, Japanese, Thai or other text without spaces between its words. That "
        "needs the package of the extra 'segment': python -m pip install icu4py"
    )


def is_unspaced(texts: pa.Array) -> pa.BooleanArray:
    """Mark the texts that hold any of these scripts."""
    wide = pc.invert(pc.string_is_ascii(texts))
    has_script = pc.match_substring_regex(texts.filter(wide), UNSPACED)
    return pc.replace_with_mask(wide, wide, has_script)


def put_spaces(texts: pa.Array) -> pa.Array:
    """Put spaces around the words of these scripts, as ICU's dictionaries find them."""
    return _rewrite(texts, _segment)


def drop_false_spaces(terms: pa.Array) -> pa.Array:
    """Remove the spaces between words of these scripts, which are written without them."""
    return _rewrite(terms, lambda term: _FALSE_SPACE.sub("", term))


def _rewrite(texts: pa.Array, change: Callable[[str], str]) -> pa.Array:
    chosen = is_unspaced(texts)
    if not chosen.true_count:
        return texts
    changed = [change(text) for text in texts.filter(chosen).to_pylist()]
    return pc.replace_with_mask(texts, chosen, pa.array(changed, texts.type))


def _segment(text: str) -> str:
    from icu4py.breakers import WordBreaker

    parts = _RUN.split(text)
    if len(parts) > 1:  # Arrow and `regex` may know different versions of Unicode
        runs = WordBreaker(normalise("\n".join(parts[1::2])), "")
        parts[1::2] = " ".join(runs).split("\n")
    return " ".join(parts)
