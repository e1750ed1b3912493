"""Holds what has been recorded, under unique names and in order, on behalf of one process."""

import contextlib
import mmap
import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ._dump import Dump, compact_json
from ._flatten import Found, with_tensors
from ._following import CannotFollowError, replacement
from ._output import Output
from ._reference import Reference
from ._tensors import dense
from ._unseen import Unseen


class Recording:
    def __init__(self, output: Output, float32: bool, reference: Reference | None) -> None:
        self.names: list[str] = []
        self.unseen = Unseen()
        self.float32 = float32
        self._dump = Dump(output)
        self._reference = reference
        self._followed: set[str] = set()
        self._calls: Counter[str] = Counter()
        self._lock = threading.RLock()
        self._is_open = True
        self._process = os.getpid()
        # Forked processes share this byte, and set it to say that they had something to record.
        self._fork_flag = mmap.mmap(-1, 1)

    @property
    def is_forked(self) -> bool:
        """True in a forked process, which shares the spool and must never touch it or the lock."""
        return os.getpid() != self._process

    @property
    def follows(self) -> bool:
        return self._reference is not None

    def add(self, name: str, found: Found) -> None:
        """Records under exactly this name. Failures are raised, since the user asked for these values."""
        if self._turns_away_fork():
            return
        with self._lock:
            if not self._is_open:
                raise RuntimeError(f"{name!r}: the recorder is not entered; use it in a with statement")
            self._note_unopened(name, found)
            for suffix, tensor in found.tensors:
                try:
                    self._write(name + suffix, tensor)
                except TypeError as error:
                    raise TypeError(f"{name + suffix!r}: {error}") from error

    @contextlib.contextmanager
    def in_hook(self, name: str) -> Iterator[bool]:
        """Yields whether the hook may record. A failure inside is noted, and never reaches the model."""
        if self._turns_away_fork():
            yield False
            return
        with self._lock:
            try:
                yield self._is_open
            except Exception as error:
                self.unseen.note_failure(name, error)

    def capture(self, name: str, found: Found) -> dict[str, tuple[str, Any]]:
        """Records one call, from `in_hook`. Returns the name and the tensor of each suffix that was written.

        It writes at once, since in-place operations change an output later.
        """
        while True:
            self._calls[name] += 1
            call = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
            if all(call + suffix not in self._dump.entries for suffix, _ in found.tensors):
                break
        self._note_unopened(call, found)
        written = {}
        for suffix, tensor in found.tensors:
            try:
                self._write(call + suffix, tensor)
                written[suffix] = (call + suffix, tensor)
            except Exception as error:
                self.unseen.note_failure(call + suffix, error)
        return written

    def follow(self, value: object, written: Mapping[str, tuple[str, Any]]) -> object:
        """The value with the reference's tensors in place of those that were written, which are given by their path."""
        if self._reference is None or self.is_forked:
            return value
        with self._lock:
            copies = {}
            for path, (name, tensor) in written.items():
                try:
                    copies[path] = replacement(self._reference, name, tensor)
                except CannotFollowError as reason:
                    self._note_unfollowed(str(reason), name)
            names = [written[path][0] for path in copies]
            try:
                changed = with_tensors(value, copies)
            except TypeError:
                self._note_unfollowed("their container cannot be copied or changed", *names)
                return value
            self._followed.update(names)
            return changed

    def stop(self) -> None:
        """Waits for hooks that other threads are running, and turns away any later ones."""
        with self._lock:
            self._is_open = False
        if self._fork_flag[0]:
            self.unseen.note("What forked processes computed or added was not recorded")
        if self.follows and not self._followed:
            hint = "for other names or layouts, follow the file that `tensorloupe-cli export --like` writes"
            self.unseen.note(f"Nothing followed the reference; {hint}")
        if self._dump.output.has_changed():
            self.unseen.note("This dump replaced a file that was written during the run, perhaps by another process")

    def save(self, metadata: dict[str, str]) -> None:
        metadata = {**metadata, "tensorloupe.version": "1", "tensorloupe.order": compact_json(self.names)}
        if self.follows:
            metadata["tensorloupe.follow"] = "1"
            metadata["tensorloupe.unfollowed"] = compact_json([n for n in self.names if n not in self._followed])
        for key, sentences in self.unseen.by_metadata_key().items():
            metadata[key] = compact_json(sentences)
        self._dump.save(metadata)

    def close(self) -> None:
        self._dump.close()
        if self._reference is not None:
            self._reference.close()

    def _turns_away_fork(self) -> bool:
        if self.is_forked:
            self._fork_flag[0] = 1
        return self.is_forked

    def _note_unfollowed(self, reason: str, *names: str) -> None:
        self.unseen.note(f"Some tensors kept their own values, since {reason}", *names)

    def _note_unopened(self, name: str, found: Found) -> None:
        for suffix, value in found.unopened:
            self.unseen.note(f"Tensors inside a {type(value).__name__} were left out", name + suffix)

    def _write(self, name: str, tensor: object) -> None:
        self._dump.add(name, dense(tensor, self.float32))
        self.names.append(name)
        if getattr(tensor, "is_nested", False):
            self.unseen.note("Nested tensors were padded with zeros to their longest row", name)
