"""The recorder that users see: it starts a recording, and saves it and reports on it at the end."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, TypeVar, cast

from ._flatten import flatten
from ._output import Output, absolute
from ._recording import Recording
from ._reference import Reference

if TYPE_CHECKING:
    from torch.nn import Module

    from ._watcher import Watcher

_Value = TypeVar("_Value")


def _patterns(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


class Recorder:
    """Records while it is entered, and writes the file when it is left, even by an exception.

    What it could not see is warned of when it is left, and noted in the file.

    Args:
        model: The module to hook, or None to record only what is given to `add`.
        path: The safetensors file to write. It is replaced if it exists.
        include: Shell patterns for the names of the modules to record; by default, all.
        exclude: Shell patterns for modules to leave out.
        module_inputs: Also record what each module is given, as `NAME.input`.
        gradients: Also record the gradients of outputs and parameters, as `NAME.grad`.
        float32: Save every float as F32 instead of in its own dtype.
        metadata: More strings for the file's header.
        follow: The reference's dump. Each output is recorded and then replaced by the reference's, so that every
            layer is judged alone. The model's results are then the reference's too.
    """

    def __init__(
        self,
        model: Module | None,
        path: str | os.PathLike[str],
        *,
        include: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        module_inputs: bool = False,
        gradients: bool = False,
        float32: bool = False,
        metadata: Mapping[str, str] | None = None,
        follow: str | os.PathLike[str] | None = None,
    ) -> None:
        self._model = model
        self._path = absolute(path)
        self._reference_path = None if follow is None else absolute(follow)
        self._include, self._exclude = _patterns(include), _patterns(exclude)
        self._module_inputs, self._gradients, self._float32 = module_inputs, gradients, float32
        self._metadata = {str(key): str(value) for key, value in (metadata or {}).items()}
        self._recording: Recording | None = None
        self._watcher: Watcher | None = None
        self._cleanup = contextlib.ExitStack()
        self._is_entered = False
        self._is_pickled_copy = False

    @property
    def names(self) -> list[str]:
        """What has been recorded so far, in order."""
        return [] if self._recording is None else list(self._recording.names)

    def add(self, name: str, value: object) -> None:
        """Records a tensor or an array, or a container of them, under a name that is not taken."""
        found = flatten(value)
        if not found.tensors:
            raise TypeError(f"{name!r}: expected a tensor or an array, found {type(value).__name__}")
        if self._is_pickled_copy:
            warnings.warn(f"{self._path}: a pickled copy of a recorder records nothing", stacklevel=2)
        elif self._recording is None:
            raise RuntimeError(f"{name!r}: the recorder is not entered; use it in a with statement")
        else:
            self._recording.add(name, found)

    def follow(self, name: str, value: _Value) -> _Value:
        """Records as `add` does, and returns the reference's values to go on with; without a reference, `value`."""
        self.add(name, value)
        if self._recording is None:
            return value
        written = {path: (name + path, tensor) for path, tensor in flatten(value).tensors}
        return cast("_Value", self._recording.follow(value, written))

    def __enter__(self) -> Recorder:
        if self._is_entered or self.names:
            raise RuntimeError("a recorder can be entered once")
        recording = self._start_recording()
        try:
            if self._model is not None:
                # This import needs PyTorch, which a user who records only arrays may lack.
                from ._watcher import Selection, Watcher

                selection = Selection(self._include, self._exclude, self._module_inputs, self._gradients)
                self._watcher = Watcher(self._model, selection, recording)
                self._watcher.attach(self._cleanup)
        except BaseException:
            self._cleanup.close()
            recording.close()
            raise
        self._recording, self._is_entered = recording, True
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        assert self._recording is not None
        self._is_entered = False
        with contextlib.closing(self._recording) as recording:
            if recording.is_forked:
                self._cleanup.close()
                messages = ["only the process that entered the recorder writes the dump, and this is a fork of it"]
            else:
                messages = self._finish(recording, error)
        # A filter may make a warning an exception, so warnings come after the file and yield to the run's own error.
        with contextlib.nullcontext() if error is None else contextlib.suppress(Warning):
            for message in messages:
                warnings.warn(f"{self._path}: {message}", stacklevel=2)

    def __deepcopy__(self, memo: dict[int, object]) -> Recorder:
        """A copy of an object that holds the recorder goes on adding to the same dump."""
        return self

    def __getstate__(self) -> dict[str, object]:
        """A worker that is spawned with a dataset that holds the recorder gets a copy that records nothing."""
        if self._recording is None:
            return {**vars(self), "_cleanup": contextlib.ExitStack()}
        self._recording.unseen.note("The recorder was pickled, and what its copies were given was not recorded")
        return {**vars(Recorder(None, self._path)), "_is_pickled_copy": True}

    def _start_recording(self) -> Recording:
        output = Output(self._path)
        if self._reference_path is None:
            return Recording(output, self._float32, None)
        reference = Reference(self._reference_path)
        try:
            if output.path.exists() and os.path.samestat(output.path.stat(), reference.status):
                raise ValueError(f"{self._path}: the dump would replace the reference that it follows")
            return Recording(output, self._float32, reference)
        except BaseException:
            reference.close()
            raise

    def _finish(self, recording: Recording, error: BaseException | None) -> list[str]:
        """Saves the dump, and returns the warnings to give."""
        with self._cleanup:
            recording.stop()
        watcher, metadata = self._watcher, dict(self._metadata)
        if error is None and watcher is not None:
            watcher.note_what_was_missed()
        elif error is None and not recording.names:
            recording.unseen.note("The dump is empty, since nothing fired and nothing was added")
        messages = recording.unseen.sentences()
        if watcher is not None:
            messages += [f"The pattern {pattern!r} matches no module." for pattern in watcher.idle_patterns()]
            if precision := watcher.precision.to_note():
                metadata["tensorloupe.precision"] = precision
        # The exception is its own warning, but whoever opens the dump later has not seen it.
        if error is not None:
            recording.unseen.note_loss(f"The run was cut short by {type(error).__name__}, so later tensors are missing")
        try:
            recording.save(metadata)
        except OSError as failure:
            if error is None:
                raise OSError(failure.errno, f"the dump was not written: {failure.strerror}", self._path) from failure
            messages.append(f"The dump was not written: {failure}.")
        return messages


record = Recorder
