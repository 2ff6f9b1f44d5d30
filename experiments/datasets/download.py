"""Download a file once, and verify it."""

import dataclasses
import hashlib
import http.client
import shutil
import tempfile
import urllib.request
from pathlib import Path

from tqdm import tqdm

from topic_core import InputError

_TIMEOUT_SECONDS = 5


@dataclasses.dataclass(frozen=True)
class Archive:
    """A file in a git repository, pinned by its blob id."""

    url: str
    blob_id: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha1(header))
        return digest.hexdigest() == self.blob_id


def download(archive: Archive, folder: Path) -> Path:
    """Put the archive in `folder`. Nothing is left there unless it arrived whole."""
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / archive.name
    advice = (
        f"Get {archive.url} another way and put it at {target}, or in a folder given as "
        "--data_dir. The demo, --config=sotu_topics, needs no network."
    )
    with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as scratch:
        partial = Path(scratch) / "partial"
        try:
            with urllib.request.urlopen(archive.url, timeout=_TIMEOUT_SECONDS) as response:
                size = int(response.headers.get("Content-Length", 0)) or None
                bar = tqdm.wrapattr(response, "read", size, desc=archive.name, disable=None)
                with bar as source, partial.open("wb") as file:
                    shutil.copyfileobj(source, file)
        except (OSError, http.client.HTTPException) as error:
            raise InputError(f"Could not download {archive.name} ({error}). {advice}") from error
        if not archive.matches(partial):
            raise InputError(f"The download of {archive.name} failed its checksum. {advice}")
        return partial.replace(target)
