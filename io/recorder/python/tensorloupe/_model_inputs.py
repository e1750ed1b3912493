"""The arguments with which `compare_models` calls the models. This module needs PyTorch."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor, nn

from ._flatten import flatten
from ._following import clamped_to_fit
from ._leaves import leaves_of
from ._modules import layers_of, named_arguments
from ._trouble import TensorloupeError


@dataclass(frozen=True)
class Inputs:
    args: tuple[object, ...]
    kwargs: Mapping[str, object]

    def tensors(self) -> dict[str, Tensor]:
        """By their paths, such as `.0` or `.attention_mask`."""
        leaves = leaves_of({**{str(index): each for index, each in enumerate(self.args)}, **self.kwargs})
        return {path: leaf for path, leaf in leaves if isinstance(leaf, Tensor)}

    def with_tensors(self, tensors: Mapping[int, Tensor]) -> "Inputs":
        """A deep copy, with these tensors in place of those that have these ids."""
        try:
            return Inputs(*copy.deepcopy((self.args, dict(self.kwargs)), dict(tensors)))
        except TypeError as error:
            raise TensorloupeError(f"each run needs its own copy of the inputs: {error}") from error

    def copied(self) -> "Inputs":
        return self.with_tensors({id(tensor): tensor.detach().clone() for tensor in self.tensors().values()})


def fitted_to(port: nn.Module, reference: nn.Module, inputs: Inputs) -> tuple[Inputs, list[str]]:
    """What has the device or dtype of the reference's weights gets that of the port's. A cast comes with a note."""
    theirs, ours = _first_weight(reference), _first_weight(port)
    if theirs is None or ours is None:
        return inputs, []
    fitted, is_cast = {}, False
    for tensor in inputs.tensors().values():
        values = tensor.detach().to(ours.device if tensor.device == theirs.device else tensor.device)
        if tensor.dtype == theirs.dtype != ours.dtype:
            values = clamped_to_fit(values, ours.dtype).to(ours.dtype)
            is_cast = True
        fitted[id(tensor)] = values
    note = f"the port's inputs were cast to {ours.dtype}; port_args and port_kwargs give it others"
    return inputs.with_tensors(fitted), [note] if is_cast else []


def renames_of_inputs(reference: nn.Module, port: nn.Module, inputs: Inputs) -> list[str]:
    """The recorder names a positional argument after its parameter, which each model may call something else."""
    theirs, ours = (named_arguments(layers_of(model)[0].innermost, inputs.args, {}) for model in (reference, port))
    return [
        rf"^inputs\.{our_name}\b=inputs.{their_name}"
        for (their_name, value), our_name in zip(theirs.items(), ours, strict=True)
        if our_name not in theirs and flatten(value).tensors
    ]


def has_padding(inputs: Inputs) -> bool:
    mask = inputs.kwargs.get("attention_mask")
    return isinstance(mask, Tensor) and mask.dim() == 2 and not mask.all()


def _first_weight(model: nn.Module) -> Tensor | None:
    return next((each for each in model.parameters() if each.is_floating_point() and not each.is_meta), None)
