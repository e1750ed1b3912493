"""One recorded run of a PyTorch model, for `compare_models`. This module needs PyTorch."""

import contextlib
import os
import random
import re
import sys
import warnings
from collections.abc import Iterator, Mapping

import torch
from torch import Tensor, nn

from ._compiled import bypasses
from ._flatten import flatten, is_tensor
from ._hooks import skip_taken_hook_ids
from ._leaves import dtype_of_numbers, leaves_of, numbers_in, shape_of_numbers
from ._model_inputs import Inputs
from ._modules import layers_of
from ._recorder import Recorder, record
from ._trouble import TensorloupeError

_TORCH_DTYPES = {"BOOL": torch.bool, "I64": torch.int64, "F64": torch.float64}


def notes_on_training(role: str, model: nn.Module) -> list[str]:
    for name, module in model.named_modules():
        is_random = isinstance(module, nn.modules.dropout._DropoutNd) and module.p > 0
        if module.training and (is_random or isinstance(module, nn.modules.batchnorm._BatchNorm)):
            return [f"{name} of the {role} is in training mode, so runs can differ without a bug; call eval() first"]
    return []


def is_compiled(model: nn.Module) -> bool:
    """`bypasses` also lists the wrappers around the model, which calling the model does not run."""
    own = set(map(id, model.modules()))
    return any(id(bypass.module) in own for bypass in bypasses(model, own))


def record_run(model: nn.Module, inputs: Inputs, path: str, *, follow: str | None, runs_compiled: bool) -> list[str]:
    """Returns the names of the parts of the output that could not be recorded.

    With `runs_compiled`, the model's own output comes from a run without hooks, which would bypass compiled code.
    """
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        compiled_output = _call(model, inputs.copied()) if runs_compiled else None
        recorder = record(model, path, follow=follow)
        with warnings.catch_warnings(), _completing_output(model, recorder, compiled_output) as left_out:
            # What the recorder warns of is in the dump too, and the comparison says it.
            warnings.filterwarnings("ignore", re.escape(path))
            with recorder:
                used = inputs.copied()
                tensors = used.tensors()
                _call(model, used)
                _record_changed_inputs(recorder, inputs.tensors(), tensors)
        return left_out
    except OSError as error:
        if error.filename not in (path, os.path.dirname(path)):
            raise  # It is the model's own.
        raise TensorloupeError(str(error)) from error


def _call(model: nn.Module, inputs: Inputs) -> object:
    """It leaves the random generators as they were, so that every run draws the same numbers."""
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()  # type: ignore[no-untyped-call]
    with contextlib.ExitStack() as restoring, torch.random.fork_rng(devices), torch.no_grad():
        restoring.callback(random.setstate, random.getstate())
        if (numpy := sys.modules.get("numpy")) is not None:
            restoring.callback(numpy.random.set_state, numpy.random.get_state())
        return model(*inputs.args, **inputs.kwargs)


def _record_changed_inputs(recorder: Recorder, originals: Mapping[str, Tensor], used: Mapping[str, Tensor]) -> None:
    """A model may leave a result in an input, as it does with a key-value cache that was allocated beforehand."""
    for path, tensor in used.items():
        if tensor.layout == torch.strided and not tensor.is_nested and not torch.equal(tensor, originals[path]):
            recorder.follow(f"changed_inputs{path}", tensor)


@contextlib.contextmanager
def _completing_output(model: nn.Module, recorder: Recorder, replacement: object) -> Iterator[list[str]]:
    """Records the parts of the model's output that the recorder passes over, such as a cache or a Python number."""
    left_out: list[str] = []

    def complete(_module: nn.Module, _args: object, own_output: object) -> object:
        output = own_output if replacement is None else replacement
        recorded = {path for path, _ in flatten(output).tensors}
        for path, leaf in leaves_of(output):
            if path in recorded:
                continue
            # A module of the model may be called `output` too.
            name = f"returned{path}" if f"output{path}" in recorder.names else f"output{path}"
            if (tensor := _as_tensor(leaf)) is None:
                left_out.append(name)
            else:
                recorder.follow(name, tensor)
        return output

    # This hook comes before the recorder's. TorchScript modules refuse the method, but run the hook.
    skip_taken_hook_ids(model)
    with nn.Module.register_forward_hook(layers_of(model)[0].innermost, complete):
        yield left_out


def _as_tensor(leaf: object) -> object:
    """None if it cannot be one."""
    if shape_of_numbers(leaf) is None:
        return leaf if is_tensor(leaf) else None
    try:
        return torch.tensor(leaf, dtype=_TORCH_DTYPES[dtype_of_numbers(numbers_in(leaf))])
    except (OverflowError, RuntimeError, ValueError):
        return None
