"""From a path to bytes, to text and to lines, a block at a time."""

import codecs
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from topic_core import limits
from topic_core.errors import InputError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
COMPRESSED_SUFFIXES = tuple(_CODECS)
_BLOCK = 2**20
# The encodings that chardet may guess. With more candidates, above all DOS's cp850, it often
# misidentifies Windows-1252.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 tis-620
    mac-roman iso8859-2 cp866 koi8-r koi8-u big5hkscs gb18030 cp949 euc_kr
    cp932 shift_jis_2004 euc_jis_2004 iso2022_jp_2 iso2022_jp_2004 iso2022_jp_ext
"""


def format_suffix(path: Path) -> str:
    """Return the suffix that tells a file's format: `.csv` for `Notes.CSV.gz`."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix


def byte_blocks(path: Path) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked if its name says so. Blocks end at a line end if they can."""
    codec, size = _CODECS.get(path.suffix.lower()), 0
    try:
        with path.open("rb") as file:
            stream = _unpacking(file, codec) if codec else file
            while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
                size += len(block)
                if codec:
                    limits.check_unpacked(size, file.tell(), path)
                yield block
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _unpacking(file: io.BufferedReader, codec: str) -> io.BufferedReader:
    import pyarrow as pa

    return io.BufferedReader(pa.CompressedInputStream(file, codec))


def read_bytes(path: Path) -> bytes:
    return b"".join(_held_whole(byte_blocks(path), path))


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Return the whole of a small file's text, and the name of its encoding."""
    file = TextFile(path, encoding)
    return "".join(_held_whole(file.blocks(), path)), file.encoding or "ascii"


def _held_whole(blocks: Iterable, path: Path) -> Iterator:
    size = 0
    for block in blocks:
        size += len(block)
        limits.WHOLE_FILE.check(size, path)
        yield block


class TextFile:
    """Streams a file's text. Unless given, `encoding` is `None` for as long as all is ASCII."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding

    def lines(self) -> Iterator[str]:
        return itertools.chain.from_iterable(_line_batches(self.blocks(), self.path))

    def blocks(self) -> Iterator[str]:
        named, decoder, line, stray_line = bool(self.encoding), None, 1, 0
        for number, block in enumerate(itertools.chain(byte_blocks(self.path), [b""])):
            is_ascii = block.isascii() and (number > 0 or b"\0" not in block[:2])  # else UTF-16
            if not (self.encoding or is_ascii):
                self.encoding = _detect(block, self.path)
            try:
                if not (named or is_ascii or str(self.encoding).startswith("utf")):
                    stray_line = stray_line or line + _lines_of_utf8(block)
                    _refuse_damaged_utf8(block, stray_line, self.path)
                if self.encoding and not decoder:
                    "".encode(self.encoding)  # refuses codecs that are not for text
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block, not block) if decoder else block.decode("ascii")
            except (UnicodeError, LookupError) as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                raise InputError(
                    f"Cannot read line {line} of {self.path} as {self.encoding} "
                    f"({getattr(error, 'reason', error)}). "
                    "Mend that line, or name the file's encoding with --encoding."
                ) from error
            line += text.count("\n")
            yield text if number else text.removeprefix("\ufeff")


def _detect(block: bytes, path: Path) -> str:
    import chardet

    guess = chardet.detect(
        block, include_encodings=_ENCODINGS.split(), max_bytes=len(block), prefer_superset=True
    )
    encoding = guess["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. Use plain text, CSV, TSV, JSON Lines, Parquet or Excel, "
            "with the usual ending in its name."
        )
    return encoding.lower()


def _lines_of_utf8(block: bytes) -> int:
    """Count the lines before the first that is not UTF-8."""
    lines = block.split(b"\n")
    return next(
        (at for at, line in enumerate(lines) if line.decode(errors="ignore").encode() != line), 0
    )


def _refuse_damaged_utf8(block: bytes, line: int, path: Path) -> None:
    """One stray byte makes UTF-8 look like another encoding, in which it would be garbled."""
    text = block.decode(errors="ignore")
    whole_characters = len(text) - len(text.encode("ascii", errors="ignore"))
    if whole_characters >= len(block) - len(text.encode()):
        raise InputError(
            f"{path} is UTF-8, but line {line} has a byte that is not. "
            "Mend that line, or name the file's encoding with --encoding."
        )


def split_lines(text: str) -> list[str]:
    """Split at line ends alone; `str.splitlines` also splits at form feeds and the like."""
    return [line for batch in _line_batches([text], "The text") for line in batch]


def _line_batches(blocks: Iterable[str], subject: object) -> Iterator[list[str]]:
    """A carriage return by itself ends lines only in a file where it is the usual line end."""
    pieces: list[str] = []  # of the line that the last block left open
    held, old_mac, count = "", None, 0
    for block in itertools.chain(filter(None, blocks), [""]):
        text = held + block
        held = "\r" if block.endswith("\r") else ""  # its line feed may open the next block
        text = text.removesuffix(held)
        if "\r" in text:
            text = text.replace("\r\n", "\n")
        if old_mac is None and ("\n" in text or "\r" in text):
            old_mac = text.count("\r") > text.count("\n")
        first, *others = (text.replace("\r", "\n") if old_mac else text).split("\n")
        pieces.append(first)
        limits.LINE_LENGTH.check(sum(map(len, pieces)), f"Line {count + 1} of {subject}")
        if others:
            count += len(others)
            batch, pieces = ["".join(pieces), *others[:-1]], others[-1:]
            yield batch
    if any(pieces):
        pieces = ["".join(pieces)]
        yield pieces
