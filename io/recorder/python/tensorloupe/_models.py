"""Runs two PyTorch models on the same input, and compares them layer by layer."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._commands import ask, trouble
from ._flatten import is_torch_tensor
from ._leaves import is_module
from ._notebook import with_notes
from ._options import ModelOptions, PathLike, RunOptions, flags_of, require_known, words_of
from ._output import absolute
from ._programs import COMMAND_LINE, require, run_command_line
from ._results import DiffResult
from ._trouble import naming, warn
from ._workspace import Workspace

if TYPE_CHECKING:
    from torch.nn import Module
    from typing_extensions import Unpack

# Only the comparison that decides writes these.
_OUTPUTS = ("report", "csv", "save_rules", "export_reproduction", "export_differences", "force")
_ONLY_THE_PLAIN_RUN_FAILS = (
    "each layer agrees when it is given the reference's values, so this is the result of a plain run; look for small "
    'errors that add up, or a layer that overwrites another\'s output (follow="only" judges each layer alone)'
)
_ONLY_THE_OUTPUT_IS_COMPILED = "the port's `output` is from its compiled code, but its layers had to run uncompiled"
# Two warnings of the recorder. The comparison names what the reference lacks, and we record the whole output ourselves.
_SAID_ELSEWHERE = re.compile(r"since the reference has no such name|were left out: output[^,]*\.$")


def _is_of_output(name: str) -> bool:
    return name == "output" or name.startswith("output.")


def compare_models(reference: Module, port: Module, /, *args: object, **options: Unpack[ModelOptions]) -> DiffResult:
    """Calls both models with the same arguments, and compares the outputs of all their modules.

    Args:
        reference: The model that is known to be right.
        port: The model to test.
        args: The models' positional arguments. Keyword arguments that are tensors go to the models too.
        options: The flags of `tensorloupe-cli diff`, and these:
            kwargs: The models' other keyword arguments.
            port_args, port_kwargs: The port's arguments, if they are not those of the reference.
            follow: By default the port runs a second time, in which each of its layers is given the reference's
                values, so that one bug does not hide the next. False leaves that run out, and "only" judges it alone.
            keep: A folder to leave the dumps in. Without one they are removed.
    """
    with Workspace() as workspace:
        result, _ = ModelComparison(workspace, reference, port, args, options).run()
    warn(*result.warnings)
    return result


class ModelComparison:
    def __init__(
        self, workspace: Workspace, reference: Module, port: Module, args: tuple[object, ...], given: Mapping[str, Any]
    ) -> None:
        for model in (reference, port):
            if not is_module(model):
                raise TypeError(f"expected a torch.nn.Module, found {type(model).__name__}; diff takes anything else")
        if given.get("follow", True) not in (True, False, "only"):
            raise TypeError(f'follow is True, False or "only", and not {given["follow"]!r}')
        if is_torch_tensor(given.get("port_args")):
            raise TypeError("port_args is a list of arguments, such as [x]")
        tensors = {name: value for name, value in given.items() if is_torch_tensor(value)}
        require_known(given.keys() - tensors, ModelOptions, "The models' other arguments go in kwargs={...}.")
        require(COMMAND_LINE)  # The models may take long to run.
        # These imports need PyTorch, which a user who compares only files may lack.
        from ._model_inputs import Inputs, fitted_to, has_padding, renames_of_inputs
        from ._model_runs import notes_on_training

        # The options of `diff` are used several times, which would exhaust an iterator.
        self.options = {
            name: list(value) if isinstance(value, Iterator) else value
            for name, value in given.items()
            if name not in tensors and name not in RunOptions.__annotations__
        }
        self._workspace, self._keep, self._follow = workspace, given.get("keep"), given.get("follow", True)
        self._reference, self._port = reference, port
        self._notes = [*notes_on_training("reference", reference), *notes_on_training("port", port)]
        self._inputs = Inputs(args, {**(given.get("kwargs") or {}), **tensors})
        shared = Inputs(() if "port_args" in given else args, {} if "port_kwargs" in given else self._inputs.kwargs)
        fitted, self._notes_on_failure = fitted_to(port, reference, shared)
        self._port_inputs = Inputs(tuple(given.get("port_args", fitted.args)), given.get("port_kwargs", fitted.kwargs))
        if "port_args" not in given and (renames := renames_of_inputs(reference, port, self._inputs)):
            self.options["rename"] = [*renames, *words_of(self.options.get("rename") or [])]
        if has_padding(self._inputs) and not self.options.get("mask"):
            self._notes_on_failure.append('padding can differ without a bug; mask="inputs.attention_mask" ignores it')

    def run(self, *, draws: bool = True) -> tuple[DiffResult, list[str]]:
        """The result that decides, and the two dumps that it is about."""
        from ._model_runs import is_compiled, record_run

        paths = [self._path_of("reference", self._reference), self._path_of("port", self._port)]
        runs_compiled = is_compiled(self._port) and self._follow != "only"
        left_out = record_run(self._reference, self._inputs, paths[0], follow=None, runs_compiled=False)
        left_out += record_run(self._port, self._port_inputs, paths[1], follow=None, runs_compiled=runs_compiled)
        self._notes += naming("these are no tensors, and were not compared", list(dict.fromkeys(left_out)))
        if runs_compiled:
            self._notes.append(_ONLY_THE_OUTPUT_IS_COMPILED)
        following = self._path_of("port-following", self._port)
        if self._follow:
            paths = self._dumps_that_decide(paths, following)
        else:
            Path(following).unlink(missing_ok=True)  # It would pass for this run's.
        return self._with_notes(ask(DiffResult, self._workspace, paths, self.options, draws=draws)), paths

    def _dumps_that_decide(self, plain_paths: list[str], following: str) -> list[str]:
        """Runs the port again, following the reference. That dump decides, unless only the plain one shows a fault."""
        from ._model_runs import record_run

        rules = self._workspace.folder / "pairing.json"
        judging = {name: value for name, value in self.options.items() if name not in _OUTPUTS}
        plain = ask(DiffResult, self._workspace, plain_paths, {**judging, "save_rules": rules}, draws=False)
        followed = self._reference_to_follow(plain, plain_paths, rules)
        record_run(self._port, self._port_inputs, following, follow=followed, runs_compiled=False)
        paths = [plain_paths[0], following]

        # Following hides how errors add up, and an output that a later layer overwrites.
        if self._follow == "only" or plain.ok or not ask(DiffResult, self._workspace, paths, judging, draws=False).ok:
            return paths
        # A near tie is no bug, and only following can judge what comes after it.
        if plain.verdict == "drift" and any(pair.cause and pair.cause.kind == "near_tie" for pair in plain.pairs):
            self._notes.append(f"each layer agrees, but a plain run is inconclusive: {plain.summary}")
            return paths
        self._notes.insert(0, _ONLY_THE_PLAIN_RUN_FAILS)
        return plain_paths

    def _reference_to_follow(self, plain: DiffResult, paths: list[str], rules: PathLike) -> str:
        """The recorder knows no pairing rules, so a port with other names or layouts follows a converted copy."""
        outputs = [pair for pair in plain.pairs if not pair.a.startswith("inputs.")]
        if all(pair.a == pair.b and not any(pair.layout.values()) for pair in outputs):
            return paths[0]
        converted = self._workspace.file("follow", "the reference in the port's layout")
        dtype = "f64" if any(pair.dtype_a == "F64" for pair in outputs) else "f32"
        flags = {"like": paths[1], "rules": rules, "dtype": dtype, "allow_missing": True, "output": converted}
        done = run_command_line(["export", *flags_of(flags), "--", paths[0]])
        if done.returncode != 0:
            messages = self._workspace.labelled(done.stderr).splitlines()
            raise trouble(done.returncode, [*messages, "follow=False compares without following"])
        return converted

    def _path_of(self, stem: str, model: Module) -> str:
        if self._keep is None:
            return self._workspace.file(stem, f"{stem} ({type(model).__name__})")
        return absolute(os.path.join(self._keep, f"{stem}.safetensors"))

    def _with_notes(self, result: DiffResult) -> DiffResult:
        notes = self._notes if result.ok else [*self._notes, *self._notes_on_failure]
        if any(map(_is_of_output, result.only_a)) and not any(_is_of_output(pair.a) for pair in result.pairs):
            notes = [*notes, "the reference's own output has no partner, so it was not compared"]
        warnings = [each for each in result.warnings if not _SAID_ELSEWHERE.search(each)]
        next_step = None if _ONLY_THE_PLAIN_RUN_FAILS in notes else result.next_step  # It would be to follow.
        page = with_notes(result.html, notes)
        return dataclasses.replace(result, warnings=[*notes, *warnings], html=page, next_step=next_step)
