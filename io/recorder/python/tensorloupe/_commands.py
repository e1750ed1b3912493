"""`diff`, `stats` and `check`: each runs that command of the program, and returns its answer."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ._options import CheckOptions, DiffOptions, StatsOptions, flags_of, require_known
from ._programs import COMMAND_LINE, run_command_line
from ._results import CheckResult, DiffResult, StatsResult, from_json
from ._trouble import TensorloupeError, warn
from ._workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Result = TypeVar("_Result", DiffResult, StatsResult, CheckResult)

_COMMANDS = {DiffResult: "diff", StatsResult: "stats", CheckResult: "check"}
# The exit statuses that come with a complete answer: all clear, something found, and inconclusive.
_ANSWERED = (0, 1, 3)


def diff(a: object, b: object, **options: Unpack[DiffOptions]) -> DiffResult:
    """Compares B with the reference A, and finds where they first differ.

    Each may be a path, the id of a cached model, a tensor or an array, a container of tensors, or a module. The options
    are the flags of `tensorloupe-cli diff`.
    """
    require_known(options, DiffOptions)
    return _answer_about(DiffResult, options, a=a, b=b)


def stats(source: object, **options: Unpack[StatsOptions]) -> StatsResult:
    """Exact statistics and a histogram of every tensor. The options are the flags of `tensorloupe-cli stats`."""
    require_known(options, StatsOptions)
    return _answer_about(StatsResult, options, source=source)


def check(source: object, **options: Unpack[CheckOptions]) -> CheckResult:
    """Finds NaN, Inf and failed checksums. The options are the flags of `tensorloupe-cli check`."""
    require_known(options, CheckOptions)
    return _answer_about(CheckResult, options, source=source)


def _answer_about(kind: type[_Result], options: Mapping[str, Any], **sources: object) -> _Result:
    with Workspace() as workspace:
        result = ask(kind, workspace, workspace.paths_of(**sources), options)
    warn(*result.warnings)
    return result


def ask(
    kind: type[_Result], workspace: Workspace, paths: Sequence[str], options: Mapping[str, Any], *, draws: bool = True
) -> _Result:
    """Gives no warning, since some answers are only a step towards another. Without `draws` it needs no report."""
    our_page = str(workspace.folder / "report.html") if draws else ""
    report: str = os.path.expanduser(options.get("report") or our_page)
    done = run_command_line([_COMMANDS[kind], "--json", *flags_of({**options, "report": report or None}), "--", *paths])
    messages = [workspace.labelled(line) for line in done.stderr.split("\n") if line]
    result: _Result | None = None
    if done.stdout.endswith("}\n"):
        answer = json.loads(done.stdout)
        # After trouble, a page at the user's path may be left from an earlier run.
        has_page = done.returncode in _ANSWERED or not options.get("report")
        added = {
            "ok": done.returncode == 0,
            "warnings": [line.removeprefix("warning: ") for line in messages if line.startswith("warning: ")],
            "json": answer,
            "html": workspace.labelled_page(Path(report)) if report and has_page else "",
        }
        result = from_json(kind, answer | added)
    if result is None or done.returncode not in _ANSWERED:
        raise trouble(done.returncode, messages, result)
    return result


def trouble(
    status: int, messages: Sequence[str], result: DiffResult | StatsResult | CheckResult | None = None
) -> TensorloupeError:
    """The errors come first, since a test's summary shows only the first line."""
    lines = [line.removeprefix("error: ") for line in messages if line.startswith("error: ")]
    if status < 0:
        lines.append(f"{COMMAND_LINE} was ended by signal {-status}")
    elif not lines:
        lines.append(f"{COMMAND_LINE} gave no answer, and exited with {status}" if result is None else repr(result))
    error = TensorloupeError("\n".join([*lines, *(line for line in messages if not line.startswith("error: "))]))
    error.result = result
    return error
