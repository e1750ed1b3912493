"""The temporary folder of one call."""

from __future__ import annotations

import html
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ._leaves import is_module
from ._saving import save
from ._trouble import TensorloupeError


class Workspace:
    """Holds the arguments that were in memory, and what the program writes for us. Leaving it removes them."""

    def __init__(self) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="tensorloupe-"))
        except OSError as error:
            raise TensorloupeError(f"cannot make a temporary folder: {error}") from error
        self.is_kept = False
        self._labels: dict[str, str] = {}

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.is_kept:
            shutil.rmtree(self.folder, ignore_errors=True)

    def file(self, stem: str, label: str) -> str:
        """The path for a dump. Messages call it by the label, since it is gone by the time that they are read."""
        path = str(self.folder / f"{stem}.safetensors")
        self._labels[path] = label
        return path

    def paths_of(self, **sources: object) -> list[str]:
        """A path for each argument. Those in memory are saved under the name of their keyword."""
        # A file or a dict lacks the buffers that are not in a state_dict, so they would find no partner there.
        with_unsaved_buffers = len(sources) == 1 or all(map(is_module, sources.values()))
        paths = []
        for stem, source in sources.items():
            if isinstance(source, (str, bytes, os.PathLike)):
                paths.append(os.fsdecode(source))
                continue
            label = f"{stem} ({type(source).__name__} in memory)"
            paths.append(self.file(stem, label))
            try:
                save(source, Path(paths[-1]), label, with_unsaved_buffers=with_unsaved_buffers)
            except OSError as error:
                advice = "TMPDIR can name another folder"
                raise TensorloupeError(f"{label}: cannot save it in {self.folder} ({advice}): {error}") from error
        return paths

    def labelled(self, text: str, escape: Callable[[str], str] = str) -> str:
        for path, label in self._labels.items():
            text = text.replace(escape(f"{path}: its recorder says"), escape(path)).replace(escape(path), escape(label))
        return text

    def labelled_page(self, path: Path) -> str:
        """Empty if the program has written none."""
        return self.labelled(path.read_text("utf-8", "replace"), html.escape) if path.is_file() else ""
