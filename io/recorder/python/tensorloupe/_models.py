"""Runs two PyTorch models on the same input, records both, and compares them layer by layer."""

from __future__ import annotations

import copy
import dataclasses
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ._commands import ask, trouble
from ._flatten import flatten, is_torch_tensor
from ._options import DiffOptions, PathLike, flags_of, require_known
from ._output import absolute
from ._programs import COMMAND_LINE, require, run_command_line
from ._recorder import record
from ._results import DiffResult
from ._saving import is_module
from ._trouble import TensorloupeError, warn
from ._workspace import Workspace

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module
    from typing_extensions import Unpack

# Only the comparison that decides writes these.
_OUTPUTS = ("report", "csv", "save_rules", "export_reproduction", "export_differences", "force")
_ONLY_THE_PLAIN_RUN_DIFFERS = (
    "each layer agrees when it is given the reference's values, so this is the result of a plain run; "
    "look for a layer that overwrites another's output, or for small errors that add up"
)


def compare_models(
    reference: Module,
    port: Module,
    /,
    *args: object,
    kwargs: Mapping[str, object] | None = None,
    follow: bool = True,
    keep: PathLike | None = None,
    **options: Unpack[DiffOptions],
) -> DiffResult:
    """Calls both models with the same arguments, and compares the outputs of all their modules.

    Args:
        reference: The model that is known to be right.
        port: The model to test.
        args: The models' positional arguments.
        kwargs: Their keyword arguments. Those that are tensors may also be given directly.
        follow: Run the port a second time, and give each of its layers the reference's values, so that one bug does
            not hide the next.
        keep: A folder to leave the dumps in. Without one they are removed.
        options: The flags of `tensorloupe-cli diff`.
    """
    with Workspace() as workspace:
        result, _ = ModelComparison(workspace, reference, port, args, kwargs, keep, options).run(follow)
    warn(*result.warnings)
    return result


class ModelComparison:
    def __init__(
        self,
        workspace: Workspace,
        reference: Module,
        port: Module,
        args: tuple[object, ...],
        kwargs: Mapping[str, object] | None,
        keep: PathLike | None,
        options: Mapping[str, Any],
    ) -> None:
        for model in (reference, port):
            if not is_module(model):
                raise TypeError(f"expected a torch.nn.Module, found {type(model).__name__}; diff takes anything else")
        tensors = {name: value for name, value in options.items() if is_torch_tensor(value)}
        # The options are used several times, which would exhaust an iterator.
        self.options = {
            name: list(value) if isinstance(value, Iterator) else value
            for name, value in options.items()
            if name not in tensors
        }
        require_known(self.options, DiffOptions, "Arguments of the models that are no tensors go in kwargs={...}.")
        require(COMMAND_LINE)  # The models may take long to run.
        self._workspace, self._keep = workspace, keep
        self._reference, self._port = reference, port
        self._inputs = (args, {**(kwargs or {}), **tensors})
        self._notes = [*_notes_on_training("reference", reference), *_notes_on_training("port", port)]

    def run(self, follow: bool, *, draws: bool = True) -> tuple[DiffResult, list[str]]:
        """The result that decides, and the two dumps that it is about."""
        reference = self._record("reference", self._reference)
        paths = [reference, self._record("port", self._port)]
        if follow:
            paths = self._dumps_that_decide(paths)
        result = ask(DiffResult, self._workspace, paths, self.options, draws=draws)
        return dataclasses.replace(result, warnings=[*self._notes, *result.warnings]), paths

    def _dumps_that_decide(self, plain_paths: list[str]) -> list[str]:
        """Runs the port again, following the reference. Its dump decides, unless only the plain one shows a fault."""
        rules = self._workspace.folder / "pairing.json"
        judging = {name: value for name, value in self.options.items() if name not in _OUTPUTS}
        plain = ask(DiffResult, self._workspace, plain_paths, {**judging, "save_rules": rules}, draws=False)
        followed = self._reference_to_follow(plain, plain_paths, rules)
        paths = [plain_paths[0], self._record("port-following", self._port, followed)]

        # Following hides how errors add up, and an output that a later layer overwrites.
        if plain.ok or not ask(DiffResult, self._workspace, paths, judging, draws=False).ok:
            return paths
        if plain.verdict == "drift" and not plain.doubts:
            self._notes.append(f"each layer agrees, but a plain run is inconclusive: {plain.summary}")
            return paths
        self._notes.append(_ONLY_THE_PLAIN_RUN_DIFFERS)
        return plain_paths

    def _reference_to_follow(self, plain: DiffResult, paths: list[str], rules: PathLike) -> str:
        """The recorder knows no pairing rules, so a port with other names or layouts follows a converted copy."""
        if all(pair.a == pair.b and not any(pair.layout.values()) for pair in plain.pairs):
            return paths[0]
        converted = self._workspace.file("follow", "the reference in the port's layout")
        flags = {"like": paths[1], "rules": rules, "dtype": "f32", "allow_missing": True, "output": converted}
        done = run_command_line(["export", *flags_of(flags), "--", paths[0]])
        if done.returncode != 0:
            messages = self._workspace.labelled(done.stderr).splitlines()
            raise trouble(done.returncode, [*messages, "follow=False compares without following"])
        return converted

    def _record(self, stem: str, model: Module, follow: str | None = None) -> str:
        import torch

        if self._keep is None:
            path = self._workspace.file(stem, f"{stem} ({type(model).__name__})")
        else:
            path = absolute(os.path.join(self._keep, f"{stem}.safetensors"))
        args, kwargs = _inputs_for(model, self._reference, self._inputs)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with warnings.catch_warnings(), torch.no_grad():
                # What the recorder warns of is in the dump too, and the comparison says it.
                warnings.filterwarnings("ignore", re.escape(path))
                with record(model, path, follow=follow):
                    output = model(*args, **kwargs)
        except OSError as error:
            if error.filename not in (path, os.path.dirname(path)):
                raise  # It is the model's own.
            raise TensorloupeError(str(error)) from error
        if follow is None and not flatten(output).tensors:
            self._notes.append(f"the {stem} returns a {type(output).__name__} without tensors, which is not compared")
        return path


def _notes_on_training(role: str, model: Module) -> list[str]:
    import torch

    for name, module in model.named_modules():
        is_random = isinstance(module, torch.nn.modules.dropout._DropoutNd) and module.p > 0
        if module.training and (is_random or isinstance(module, torch.nn.modules.batchnorm._BatchNorm)):
            return [f"{name} of the {role} is in training mode, so runs can differ without a bug; call eval() first"]
    return []


def _first_weight(model: Module) -> Tensor | None:
    return next((each for each in model.parameters() if each.is_floating_point() and not each.is_meta), None)


def _inputs_for(model: Module, reference: Module, inputs: Any) -> Any:  # noqa: ANN401 - any arguments
    """A copy, since a model may change its inputs. What suits the reference's weights is made to suit this model's."""
    theirs, ours = _first_weight(reference), _first_weight(model)
    copies = {}
    for _, tensor in flatten(inputs).tensors:
        if not is_torch_tensor(tensor):
            continue
        copies[id(tensor)] = tensor.detach().clone()
        if theirs is not None and ours is not None:
            device = ours.device if tensor.device == theirs.device else tensor.device
            dtype = ours.dtype if tensor.dtype == theirs.dtype else tensor.dtype
            copies[id(tensor)] = copies[id(tensor)].to(device, dtype)
    return copy.deepcopy(inputs, copies)
