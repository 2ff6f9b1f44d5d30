"""Read a user's corpus, from a file or a folder."""

import os
from collections.abc import Sequence

from topic_core.errors import InputError
from topic_core.paths import user_path
from topic_core.reading.documents import Documents, read_file, read_folder
from topic_core.storage.output_folder import users_files


def read_documents(
    path: str | os.PathLike[str],
    text_column: str | None = None,
    columns: Sequence[str] = (),
    encoding: str | None = None,
) -> Documents:
    """Read plain text (a document a line), CSV, TSV, JSON Lines, Parquet, Excel or a folder.

    The file's ending tells its format, and may be followed by `.gz`, `.bz2` or `.zst`. A folder
    gives one document per text file, with the columns `file` and `folder`. Large inputs are
    streamed, and their texts kept on disk.
    """
    path = user_path(path)
    if not os.path.exists(path):  # noqa: PTH110 (`Path` raises for a name that is too long)
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return read_folder(path, users_files(path), text_column, columns, encoding)
    return read_file(path, text_column, columns, encoding)
