"""One recorded run of a PyTorch model, for `compare_models`. This module needs PyTorch."""

import contextlib
import copy
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ._compiled import bypasses
from ._flatten import flatten, is_tensor
from ._hooks import skip_taken_hook_ids
from ._leaves import leaves_of, shape_of_numbers
from ._modules import layers_of
from ._recorder import Recorder, record
from ._trouble import TensorloupeError


@dataclass(frozen=True)
class Inputs:
    args: tuple[object, ...]
    kwargs: Mapping[str, object]

    def tensors(self) -> list[Tensor]:
        return [leaf for _, leaf in leaves_of((self.args, self.kwargs)) if isinstance(leaf, Tensor)]

    def with_tensors(self, tensors: Mapping[int, Tensor]) -> "Inputs":
        """A deep copy, with these tensors in place of those that have these ids."""
        try:
            return Inputs(*copy.deepcopy((self.args, dict(self.kwargs)), dict(tensors)))
        except TypeError as error:
            raise TensorloupeError(f"each run needs its own copy of the inputs: {error}") from error

    def copied(self) -> "Inputs":
        return self.with_tensors({id(tensor): tensor.detach().clone() for tensor in self.tensors()})


def fitted_to(port: nn.Module, reference: nn.Module, inputs: Inputs) -> tuple[Inputs, list[str]]:
    """What has the device or dtype of the reference's weights gets that of the port's. A cast comes with a note."""
    theirs, ours = _first_weight(reference), _first_weight(port)
    if theirs is None or ours is None:
        return inputs, []
    fitted, is_cast = {}, False
    for tensor in inputs.tensors():
        values = tensor.detach().to(ours.device if tensor.device == theirs.device else tensor.device)
        if tensor.dtype == theirs.dtype != ours.dtype:
            # A mask holds the lowest F32, which a plain cast would turn into an infinity.
            largest = min(torch.finfo(ours.dtype).max, torch.finfo(theirs.dtype).max)
            values, is_cast = torch.where(values.isinf(), values, values.clamp(-largest, largest)).to(ours.dtype), True
        fitted[id(tensor)] = values
    note = f"the port's inputs were cast to {ours.dtype}; port_args and port_kwargs give it others"
    return inputs.with_tensors(fitted), [note] if is_cast else []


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


def record_run(model: nn.Module, inputs: Inputs, path: str, *, follow: str | None, runs_compiled: bool) -> None:
    """With `runs_compiled`, the model's own output comes from a run without hooks, which would bypass compiled code."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        compiled_output = _call(model, inputs) if runs_compiled else None
        recorder = record(model, path, follow=follow)
        with warnings.catch_warnings(), _completing_output(model, recorder, compiled_output):
            # What the recorder warns of is in the dump too, and the comparison says it.
            warnings.filterwarnings("ignore", re.escape(path))
            with recorder:
                _call(model, inputs)
    except OSError as error:
        if error.filename not in (path, os.path.dirname(path)):
            raise  # It is the model's own.
        raise TensorloupeError(str(error)) from error


def _call(model: nn.Module, inputs: Inputs) -> object:
    """Each call starts from the same random state and its own inputs, since a model may change both."""
    own = inputs.copied()
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()  # type: ignore[no-untyped-call]
    with torch.random.fork_rng(devices), torch.no_grad():
        return model(*own.args, **own.kwargs)


@contextlib.contextmanager
def _completing_output(model: nn.Module, recorder: Recorder, replacement: object) -> Iterator[None]:
    """Records the parts of the model's output that the recorder passes over, such as a cache or a Python number."""

    def complete(_module: nn.Module, _args: object, own_output: object) -> object:
        output = own_output if replacement is None else replacement
        recorded = {path for path, _ in flatten(output).tensors}
        for path, leaf in leaves_of(output):
            if path in recorded:
                continue
            if not is_tensor(leaf) and shape_of_numbers(leaf) is not None:
                leaf = torch.tensor(leaf, dtype=torch.float64)
            if is_tensor(leaf):
                # A module of the model may be called `output` too.
                recorder.follow(f"returned{path}" if f"output{path}" in recorder.names else f"output{path}", leaf)
        return output

    # This hook comes before the recorder's. TorchScript modules refuse the method, but run the hook.
    skip_taken_hook_ids(model)
    with nn.Module.register_forward_hook(layers_of(model)[0].innermost, complete):
        yield


def _first_weight(model: nn.Module) -> Tensor | None:
    return next((each for each in model.parameters() if each.is_floating_point() and not each.is_meta), None)
