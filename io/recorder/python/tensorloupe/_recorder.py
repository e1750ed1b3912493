"""Hooks a model, and names what the hooks see."""

from __future__ import annotations

import inspect
import os
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from ._dump import Dump, compact_json
from ._tensors import dense, flatten, is_torch_tensor

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module
    from torch.utils.hooks import RemovableHandle

_PRECISIONS = ("f32", "tf32", "f16", "bf16")


def _patterns(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _precision_in_force(module: Module, tensor: Tensor) -> str:
    """What dtypes do not tell: autocast leaves many outputs in float32, and TF32 leaves all of them."""
    torch = sys.modules["torch"]
    device = tensor.device.type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        return "f16" if torch.get_autocast_dtype(device) == torch.float16 else "bf16"
    if device != "cuda" or tensor.dtype != torch.float32:
        return "f32"
    backend = torch.backends.cudnn if "Conv" in type(module).__name__ else torch.backends.cuda.matmul
    setting = getattr(getattr(backend, "conv", backend), "fp32_precision", "none")
    return "tf32" if (backend.allow_tf32 if setting == "none" else setting == "tf32") else "f32"


class Recorder:
    """Records while it is entered, and writes the file when it is left, even by an exception.

    Args:
        model: The module to hook, or None to record only what is given to `add`.
        path: The safetensors file to write. It is replaced if it exists.
        include: Shell patterns for the names of the modules to record; by default, all.
        exclude: Shell patterns for modules to leave out.
        module_inputs: Also record what each module is given, as `NAME.input`.
        gradients: Also record the gradients of outputs and parameters, as `NAME.grad`.
        float32: Save every float as F32 instead of in its own dtype.
        metadata: More strings for the file's header.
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
    ) -> None:
        self._model = model
        self._path = Path(path).absolute()
        self._include, self._exclude = _patterns(include), _patterns(exclude)
        self._module_inputs, self._gradients, self._float32 = module_inputs, gradients, float32
        self._metadata = {str(key): str(value) for key, value in (metadata or {}).items()}
        self._dump: Dump | None = None
        self._names: list[str] = []
        self._calls: Counter[str] = Counter()
        self._handles: list[RemovableHandle] = []
        self._lock = threading.RLock()
        self._precision = "f32"
        self._has_fired = False

    @property
    def names(self) -> list[str]:
        """What has been recorded so far, in order."""
        return list(self._names)

    def add(self, name: str, value: object) -> None:
        """Records a tensor or an array, or a container of them, under a name that is not taken."""
        found = list(flatten(value))
        if not found:
            raise TypeError(f"{name!r}: expected a tensor or an array, found {type(value).__name__}")
        for suffix, tensor in found:
            self._write(name + suffix, tensor)

    def __enter__(self) -> Recorder:
        if self._dump is not None or self._names:
            raise RuntimeError("a recorder can be entered once")
        self._dump = Dump(self._path)
        try:
            if self._model is not None:
                self._hook(self._model)
        except BaseException:
            self._unhook()
            self._dump.close()
            raise
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._unhook()
        with self._lock:
            dump, self._dump = self._dump, None
        assert dump is not None
        metadata = {**self._metadata, "tensorloupe.version": "1", "tensorloupe.order": compact_json(self._names)}
        if self._precision != "f32":
            metadata["tensorloupe.precision"] = self._precision
        try:
            dump.save(metadata)
        finally:
            dump.close()
        if error is None and not (self._has_fired if self._model is not None else self._names):
            hint = "call the model itself rather than its forward(), and check the patterns"
            warnings.warn(f"{self._path}: nothing fired; {hint}", stacklevel=2)

    def _hook(self, model: Module) -> None:
        self._handles.append(model.register_forward_pre_hook(self._on_model_inputs, with_kwargs=True))
        for name, module in model.named_modules():
            if not self._wants(name or "output"):
                continue
            if name and self._module_inputs:
                self._handles.append(module.register_forward_pre_hook(partial(self._on_inputs, name), with_kwargs=True))
            self._handles.append(module.register_forward_hook(partial(self._on_output, name or "output")))
            for parameter, tensor in module.named_parameters(prefix=name, recurse=False):
                self._watch_gradient(parameter, tensor)

    def _unhook(self) -> None:
        while self._handles:
            self._handles.pop().remove()

    def _wants(self, name: str) -> bool:
        is_included = not self._include or any(fnmatchcase(name, pattern) for pattern in self._include)
        return is_included and not any(fnmatchcase(name, pattern) for pattern in self._exclude)

    def _on_model_inputs(self, model: Module, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        parameters = inspect.signature(model.forward).parameters.values()
        names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        positional = {names[i] if i < len(names) else str(i): value for i, value in enumerate(args)}
        self._capture("inputs", list(flatten(positional | kwargs)))

    def _on_inputs(self, name: str, _module: Module, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        found = [*flatten(args), *flatten(kwargs)]
        self._capture(f"{name}.input", [("", found[0][1])] if len(found) == 1 else found)

    def _on_output(self, name: str, module: Module, _args: object, output: object) -> None:
        self._has_fired = True
        found = list(flatten(output))
        # Blocks return their result first, with or without extras after it.
        if isinstance(output, tuple):
            found = [("" if suffix == ".0" else suffix, tensor) for suffix, tensor in found]
        for written, tensor in self._capture(name, found):
            if is_torch_tensor(tensor):
                self._precision = max(self._precision, _precision_in_force(module, tensor), key=_PRECISIONS.index)
                self._watch_gradient(written, tensor)

    def _watch_gradient(self, name: str, tensor: Tensor) -> None:
        def on_gradient(gradient: Tensor) -> None:
            self._capture(f"{name}.grad", list(flatten(gradient)))

        if self._gradients and tensor.requires_grad:
            self._handles.append(tensor.register_hook(on_gradient))  # type: ignore[no-untyped-call]

    def _capture(self, name: str, found: list[tuple[str, Tensor]]) -> list[tuple[str, Tensor]]:
        """Writes at once, since in-place operations change an output later. Never disturbs the model."""
        written = []
        with self._lock:
            assert self._dump is not None
            while True:
                self._calls[name] += 1
                call = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
                if all(call + suffix not in self._dump.entries for suffix, _ in found):
                    break
            for suffix, tensor in found:
                try:
                    self._write(call + suffix, tensor)
                    written.append((call + suffix, tensor))
                except TypeError as error:
                    warnings.warn(f"{error}; it is left out", stacklevel=2)
        return written

    def _write(self, name: str, tensor: object) -> None:
        with self._lock:
            if self._dump is None:
                raise RuntimeError(f"{name!r}: the recorder is not entered; use it in a with statement")
            try:
                self._dump.add(name, dense(tensor, self._float32))
            except TypeError as error:
                raise TypeError(f"{name!r}: {error}") from error
            self._names.append(name)


record = Recorder
