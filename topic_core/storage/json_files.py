"""Write JSON that people can read."""

import json
from pathlib import Path
from typing import Any


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    """Arrays become lists. A surrogate, as in a file name that is not UTF-8, gets JSON's escape."""
    text = json.dumps(content, ensure_ascii=False, indent=indent, default=lambda x: x.tolist())
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
