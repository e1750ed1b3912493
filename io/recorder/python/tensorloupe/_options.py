"""The keyword options. Each is the flag of the same name, which the program checks and explains."""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict

from ._flatten import is_array

PathLike = str | os.PathLike[str]
Texts = str | Iterable[str]


class MachineOptions(TypedDict, total=False):
    device: str | None
    threads: int | None
    results: PathLike | None
    adapter: PathLike | None


class ReadingOptions(MachineOptions, total=False):
    include: Texts | None
    exclude: Texts | None
    dequantize: bool
    consolidate: bool
    report: PathLike | None


class CheckOptions(ReadingOptions, total=False):
    cache: bool


class StatsOptions(ReadingOptions, total=False):
    all_files: bool
    slice: str | None
    bins: int | None


class DiffOptions(ReadingOptions, total=False):
    all_files: bool
    root_a: str | None
    root_b: str | None
    mask: str | None
    rename: Texts | Mapping[str, str] | None
    layout: Texts | None
    match_values: bool
    accept: Texts | Mapping[str, str] | None
    rules: PathLike | None
    save_rules: PathLike | None
    rule: Literal["activations", "weights", "exact", "allclose"] | None
    precision: str | None
    atol: float | None
    rtol: float | None
    limit: Texts | Mapping[str, float] | None
    same_shapes: bool
    allow_missing: bool
    min_paired: float | None
    causes: bool
    csv: PathLike | None
    export_reproduction: PathLike | None
    export_differences: PathLike | None
    force: bool


class RunOptions(TypedDict, total=False):
    """These are no flags. `compare_models` explains them."""

    kwargs: Mapping[str, object] | None
    port_args: Iterable[object]
    port_kwargs: Mapping[str, object]
    follow: bool | Literal["only"]
    keep: PathLike | None


class ModelOptions(DiffOptions, RunOptions, total=False):
    pass


class ShowOptions(MachineOptions, total=False):
    rules: PathLike | None
    theme: Literal["system", "light", "dark"] | None


_SWITCHES = {
    name for kind in (CheckOptions, DiffOptions) for name, hint in kind.__annotations__.items() if hint is bool
}


def require_known(options: Iterable[str], known: type, advice: str = "") -> None:
    """A mistyped option must not pass, even if its value would give no flag."""
    names = sorted(known.__annotations__)
    for name in options:
        if name not in names:
            guesses = "".join(f" Did you mean {guess!r}?" for guess in difflib.get_close_matches(name, names, 1))
            raise TypeError(f"there is no option {name!r}.{guesses} {advice}".strip())


def flags_of(options: Mapping[str, object]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in _SWITCHES:
            flags += [flag] if value else []
        elif value is not None and value is not False:
            for word in words_of(value):
                flags += [flag, word]
    return flags


def words_of(value: object) -> list[str]:
    if isinstance(value, (str, bytes, os.PathLike)):
        return [os.fsdecode(value)]
    if is_array(value) and getattr(value, "ndim", 1) > 0:
        raise TypeError("an option takes names and numbers, and no tensor; `mask` is the name of one that is compared")
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, Iterable) and not is_array(value):
        return [str(each) for each in value]
    return [str(value)]
