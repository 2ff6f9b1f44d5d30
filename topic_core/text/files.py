"""From a path to bytes and to text."""

from pathlib import Path

import chardet
import pyarrow as pa

from topic_core.errors import InputError

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".zst")


def format_suffix(path: Path) -> str:
    """Return the suffix that tells a file's format: `.csv` for `Notes.CSV.gz`."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix


def open_bytes(path: Path) -> pa.NativeFile:
    """Open a file for reading, unpacking it if its name says that it is compressed."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    codecs = dict(zip(COMPRESSED_SUFFIXES, ("gzip", "bz2", "zstd"), strict=True))
    return pa.input_stream(path.open("rb"), compression=codecs.get(path.suffix.lower()))


def read_bytes(path: Path) -> bytes:
    try:
        with open_bytes(path) as stream:
            return stream.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Return a file's text and the name of the encoding that it was read in."""
    data = read_bytes(path)
    encoding = encoding or chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True).get(
        "encoding"
    )
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. Use plain text, CSV, TSV, JSON Lines, Parquet or Excel, "
            "with the usual ending in its name."
        )
    try:
        return data.decode(encoding).removeprefix(
            "\ufeff"
        ), "ascii" if data.isascii() and b"\0" not in data else encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as {encoding}: {error}. Name its encoding with --encoding."
        ) from error


def split_lines(text: str) -> list[str]:
    """Split at line ends alone; `str.splitlines` also splits at form feeds and the like."""
    lines = text.replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    return lines if lines[-1] else lines[:-1]
