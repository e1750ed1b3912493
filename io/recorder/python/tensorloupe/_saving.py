"""Saves what is in memory as a safetensors file, so that the programs can read it."""

from __future__ import annotations

import array
import contextlib
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._dump import Dense, Dump, compact_json
from ._flatten import is_array, is_tensor
from ._leaves import dtype_of_numbers, is_module, leaves_of, numbers_in, shape_of_numbers
from ._output import Output
from ._tensors import dense
from ._trouble import TensorloupeError
from ._unseen import Unseen

if TYPE_CHECKING:
    from torch.nn import Module

_NAME_OF_LONE_TENSOR = "tensor"
_TYPE_CODES = {"BOOL": "B", "I64": "q", "F64": "d"}


def save(value: object, path: Path, label: str, *, with_unsaved_buffers: bool) -> None:
    """What is left out is noted in the file, so the programs say it. `label` names the value in errors."""
    with contextlib.closing(Dump(Output(str(path)))) as dump:
        saver = _Saver(dump, label, with_unsaved_buffers)
        saver.add(value, "")
        if not dump.entries:
            raise TensorloupeError(f"{label}: it holds no tensor, and is no path")
        notes = {key: compact_json(sentences) for key, sentences in saver.unseen.by_metadata_key().items()}
        dump.save({**notes, "tensorloupe.mapping_order": compact_json(list(dump.entries))})


def _numbers_as_tensor(value: object, shape: tuple[int, ...]) -> Dense:
    numbers = numbers_in(value)
    dtype = dtype_of_numbers(numbers)
    return Dense(dtype, shape, memoryview(array.array(_TYPE_CODES[dtype], numbers)))


class _Saver:
    def __init__(self, dump: Dump, label: str, with_unsaved_buffers: bool) -> None:
        self.unseen = Unseen()
        self._dump = dump
        self._label = label
        self._with_unsaved_buffers = with_unsaved_buffers

    def add(self, value: object, path: str) -> None:
        for inner_path, leaf in leaves_of(value, path):
            if is_module(leaf):
                self.add(self._state_of(leaf, inner_path), inner_path)
                continue
            name = inner_path[1:] if inner_path else _NAME_OF_LONE_TENSOR
            try:
                self._add_leaf(name, leaf)
            except (TypeError, ValueError, OverflowError, RuntimeError) as error:
                raise TensorloupeError(f"{self._label}: tensor {name!r}: {error}") from error

    def _add_leaf(self, name: str, leaf: object) -> None:
        if name in self._dump.entries or name == "__metadata__":
            raise ValueError("that name is taken")
        if is_array(leaf):
            self._dump.add(name, self._array_as_tensor(name, leaf))
        elif (shape := shape_of_numbers(leaf)) is not None:
            self._dump.add(name, _numbers_as_tensor(leaf, shape))
        else:
            self.unseen.note("Values that are no tensors were left out", name)

    def _array_as_tensor(self, name: str, value: Any) -> Dense:  # noqa: ANN401 - of any library
        if type(value).__name__ == "MaskedArray":
            self.unseen.note("Masked arrays were read without their masks", name)
        if not is_tensor(value):
            value = importlib.import_module("numpy").asarray(value)
        if str(value.dtype).endswith(("complex128", "complex256")):
            self.unseen.note("Complex values were rounded to 32-bit parts", name)
        if getattr(value, "is_nested", False):
            self.unseen.note("Nested tensors were padded with zeros to their longest row", name)
        return dense(value, float32=False)

    def _state_of(self, module: Module, path: str) -> dict[str, object]:
        state = dict(module.state_dict())
        others = dict(module.named_buffers())
        for prefix, part in module.named_modules():
            others |= {f"{prefix}.{key}".lstrip("."): each for key, each in vars(part).items() if is_tensor(each)}
        for name, tensor in others.items():
            if name in state:
                continue
            if self._with_unsaved_buffers:
                state[name] = tensor
            else:
                self.unseen.note("Tensors that are not in the state_dict were left out", f"{path}.{name}"[1:])
        return state
