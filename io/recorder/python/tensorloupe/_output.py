"""Decides which file a path means, and replaces that file without harming anything else."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_REPOSITORY_PREFIXES = ("models--", "datasets--", "spaces--")


def _is_cached_blob(path: Path) -> bool:
    """Hugging Face names a blob by its content, and links to it from every snapshot that has that content."""
    for folder in path.parents:
        is_in_repository = folder.parent.name.startswith(_REPOSITORY_PREFIXES)
        if folder.name == "blobs" and (is_in_repository or (folder / ".huggingface-shared-blobs").exists()):
            return True
    return False


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def absolute(path: str | os.PathLike[str]) -> str:
    """Keeps a final slash, which says that the user meant a folder."""
    return os.path.join(os.getcwd(), os.path.expanduser(path))


class Output:
    """A file that may be written. Making one raises `OSError` if it may not."""

    def __init__(self, path: str) -> None:
        self.path = Path(os.path.realpath(path))
        status = _status(Path(path))
        if path.endswith(("/", os.sep)) or self.path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "a dump is a file, and this is a folder", path)
        if status is not None and not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it exists and is not a regular file", path)
        if not self.path.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, f"the folder {self.path.parent} does not exist", path)
        if _is_cached_blob(self.path):
            raise PermissionError(errno.EPERM, "it is in the Hugging Face cache; choose another path", path)
        self._first_version = self._version()

    def has_changed(self) -> bool:
        """True if something else has written the file since this object was made."""
        return self._version() not in (None, self._first_version)

    @contextlib.contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        """The file appears whole or not at all, with the mode of the one that it replaces."""
        partial = self.path.with_name(f".tensorloupe-{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                if (old := _status(self.path)) is not None:
                    # The mode is set first, so that a private file's new data is never readable by others.
                    partial.chmod(stat.S_IMODE(old.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def _version(self) -> tuple[int, int] | None:
        status = _status(self.path)
        return None if status is None else (status.st_ino, status.st_mtime_ns)
