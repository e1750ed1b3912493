"""Saves what is in memory as a safetensors file, so that the programs can read it."""

from __future__ import annotations

import array
import contextlib
import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from ._dump import Dense, Dump, compact_json
from ._flatten import holds_tensors, is_cache, is_tensor, members_of
from ._output import Output
from ._tensors import dense
from ._trouble import TensorloupeError
from ._unseen import Unseen

if TYPE_CHECKING:
    from torch.nn import Module

_NAME_OF_LONE_TENSOR = "tensor"
_TYPE_CODES = {"BOOL": "B", "I64": "q", "F64": "d"}


def is_module(value: object) -> TypeGuard[Module]:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def is_array(value: object) -> bool:
    return is_tensor(value) or hasattr(type(value), "__array__")


def save(value: object, path: Path, label: str, *, with_unsaved_buffers: bool) -> None:
    """What is left out is noted in the file, so the programs say it. `label` names the value in errors."""
    with contextlib.closing(Dump(Output(str(path)))) as dump:
        saver = _Saver(dump, label, with_unsaved_buffers)
        saver.add(value, "", ())
        if not dump.entries:
            raise TensorloupeError(f"{label}: it holds no tensor, and is no path")
        notes = {key: compact_json(sentences) for key, sentences in saver.unseen.by_metadata_key().items()}
        dump.save({**notes, "tensorloupe.mapping_order": compact_json(list(dump.entries))})


def _numbers_as_tensor(value: object) -> Dense | None:
    """For a Python number, or a list of them: a loss is compared like any other output."""
    is_list = type(value) in (list, tuple)
    numbers: Any = value if is_list else [value]
    if not numbers or not all(isinstance(each, (int, float)) for each in numbers):
        return None
    if all(isinstance(each, bool) for each in numbers):
        dtype = "BOOL"
    elif all(isinstance(each, int) for each in numbers):
        dtype = "I64"
    else:
        dtype = "F64"
    shape = (len(numbers),) if is_list else ()
    return Dense(dtype, shape, memoryview(array.array(_TYPE_CODES[dtype], numbers)))


class _Saver:
    def __init__(self, dump: Dump, label: str, with_unsaved_buffers: bool) -> None:
        self.unseen = Unseen()
        self._dump = dump
        self._label = label
        self._with_unsaved_buffers = with_unsaved_buffers

    def add(self, value: object, prefix: str, containers: tuple[int, ...]) -> None:
        """`prefix` is the value's name and a dot, or empty for the whole argument."""
        if value is None or id(value) in containers:
            return
        name = prefix.removesuffix(".") if prefix else _NAME_OF_LONE_TENSOR
        try:
            if self._add_if_tensor(name, value):
                return
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:
            raise TensorloupeError(f"{self._label}: tensor {name!r}: {error}") from error
        members = self._state_of(value, prefix) if is_module(value) else members_of(value)
        if members is None:
            self._leave_out(name, value)
        for key, member in members or ():
            self.add(member, f"{prefix}{key}.", (*containers, id(value)))

    def _add_if_tensor(self, name: str, value: Any) -> bool:  # noqa: ANN401 - of any library
        tensor = self._array_as_tensor(name, value) if is_array(value) else _numbers_as_tensor(value)
        if tensor is None:
            return False
        if name in self._dump.entries or name == "__metadata__":
            raise ValueError("that name is taken")
        self._dump.add(name, tensor)
        return True

    def _array_as_tensor(self, name: str, value: Any) -> Dense:  # noqa: ANN401 - of any library
        if not is_tensor(value):
            value = importlib.import_module("numpy").asarray(value)
        if str(value.dtype).endswith(("complex128", "complex256")):
            self.unseen.note("Complex values were rounded to 32-bit parts", name)
        if getattr(value, "is_nested", False):
            self.unseen.note("Nested tensors were padded with zeros to their longest row", name)
        return dense(value, float32=False)

    def _state_of(self, module: Module, prefix: str) -> list[tuple[object, object]]:
        state = dict(module.state_dict())
        for name, buffer in module.named_buffers():
            if name in state:
                continue
            if self._with_unsaved_buffers:
                state[name] = buffer
            else:
                self.unseen.note("Buffers that are not in the state_dict were left out", prefix + name)
        return list(state.items())

    def _leave_out(self, name: str, value: object) -> None:
        kind = type(value).__name__
        if is_cache(value):
            self.unseen.note("Key-value caches were left out", name)
        elif holds_tensors(value):
            raise TensorloupeError(f"{self._label}: {name!r} is a {kind}, whose tensors have no names; give a dict")
        else:
            self.unseen.note("Values that are no tensors were left out", name)
