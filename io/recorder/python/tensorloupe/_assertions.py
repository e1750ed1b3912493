"""Assertions for parity tests, and the message with which they fail."""

from __future__ import annotations

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._commands import ask
from ._flatten import is_array
from ._models import ModelComparison
from ._options import DiffOptions, ModelOptions, flags_of, require_known
from ._programs import WINDOW, advice_on_missing, find
from ._reservations import reservations_about
from ._results import DiffResult, Pair
from ._trouble import printable, warn
from ._workspace import Workspace

if TYPE_CHECKING:
    from torch.nn import Module
    from typing_extensions import Unpack

_MOST_NAMES = 8


def assert_close(reference: object, port: object, **options: Unpack[DiffOptions]) -> None:
    """Raises `AssertionError` unless `diff(reference, port, **options).ok`.

    Two lone tensors must also have the same shape, unless `same_shapes` is False. The message names the first layer
    that differs and the cause, and ends with the command that opens the window. The dumps stay for that command.
    """
    __tracebackhide__ = True
    require_known(options, DiffOptions)
    if is_array(reference) and is_array(port):
        options.setdefault("same_shapes", True)
    with Workspace() as workspace:
        paths = workspace.paths_of(reference=reference, port=port)
        result = ask(DiffResult, workspace, paths, _saving_rules(workspace, options), draws=False)
        _conclude(workspace, result, paths, options)


def assert_models_close(reference: Module, port: Module, /, *args: object, **options: Unpack[ModelOptions]) -> None:
    """Raises `AssertionError`, as `assert_close` does, unless `compare_models` with these arguments is `ok`."""
    __tracebackhide__ = True
    with Workspace() as workspace:
        comparison = ModelComparison(workspace, reference, port, args, _saving_rules(workspace, options))
        result, paths = comparison.run(draws=False)
        _conclude(workspace, result, paths, {**comparison.options, "save_rules": options.get("save_rules")})


def _saving_rules(workspace: Workspace, options: Mapping[str, Any]) -> dict[str, Any]:
    """The window takes the options of a comparison only as a rule file."""
    return {**options, "save_rules": options.get("save_rules") or workspace.folder / "rules.json"}


def _conclude(workspace: Workspace, result: DiffResult, paths: Sequence[str], options: Mapping[str, Any]) -> None:
    __tracebackhide__ = True
    if result.ok:
        warn(*result.warnings, *reservations_about(result, workspace, paths[0], options))
        return
    window = {"adapter": options.get("adapter"), "results": options.get("results")}
    if any(value is not None for value in options.values()):
        window["rules"] = _saving_rules(workspace, options)["save_rules"]
    words = [_from_anywhere(word) for word in [*paths, *flags_of(window)]]
    workspace.is_kept = any(word.startswith(str(workspace.folder)) for word in words)
    lines = [*_findings_of(result), "", "To see it in the window:", f"  {shlex.join([WINDOW, *words])}"]
    if find(WINDOW) is None:
        lines.append(advice_on_missing(WINDOW))
    raise AssertionError(printable(lines))


def _from_anywhere(word: str) -> str:
    """A test may run in another folder than the user's shell."""
    path = os.path.expanduser(word)
    return os.path.abspath(path) if os.path.exists(path) else word


def _findings_of(result: DiffResult) -> list[str]:
    lines = list(result.summary_lines)
    wrong = [pair for pair in result.pairs if pair.status in ("diverges", "changed")]
    if [pair.a for pair in wrong] != [result.first_divergence]:
        wrong.sort(key=lambda pair: math.inf if pair.rel_l2 is None else pair.rel_l2, reverse=True)
        lines += _listed("These differ, the largest error first:", [_describe(pair) for pair in wrong])
    lines += _listed("Only the reference has these (allow_missing=True accepts that):", result.only_a)
    lines += _listed("Only the port has these (allow_missing=True accepts that):", result.only_b)
    if result.next_step is not None:
        lines += _listed(result.next_step.advice, result.next_step.code.splitlines())
    return lines + _listed("Warnings:", result.warnings)


def _describe(pair: Pair) -> str:
    remarks = [] if pair.rel_l2 is None else [f"relative error {pair.rel_l2:.3g}"]
    remarks += pair.notes if pair.cause is None else [*pair.notes, pair.cause.detail]
    return f"{pair.a}: {'; '.join(remarks)}"


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    lines = [f"  {item}" for item in items[:_MOST_NAMES]]
    if len(items) > _MOST_NAMES:
        lines.append(f"  and {len(items) - _MOST_NAMES} more")
    return ["", heading, *lines] if items else []
