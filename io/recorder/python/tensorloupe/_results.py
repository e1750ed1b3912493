"""The answers of the command line as dataclasses. Each field is the JSON field of the same name."""

import dataclasses
import functools
import types
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from ._notebook import notebook_html
from ._trouble import printable


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    summary: str
    warnings: list[str]
    """All that the program warned of."""
    json: dict[str, Any] = field(compare=False)
    """The program's whole answer, with the fields that have no attribute."""
    html: str = field(compare=False)
    """The report, as a self-contained page."""

    def __repr__(self) -> str:
        return printable([self.summary])

    def _repr_html_(self) -> str | None:
        return notebook_html(self.html)

    def __bool__(self) -> NoReturn:
        """`assert diff(a, b)` and `if diff(a, b)` want opposite answers, and the wrong one would hide a bug."""
        raise TypeError("a result is neither true nor false; for that of diff or check, use its attribute `ok`")


@dataclass(frozen=True)
class Cause:
    kind: str
    detail: str
    rel_l2_after: float | None
    accept: str | None
    """The value of the option `accept` that takes this cause as a convention."""


@dataclass(frozen=True)
class Divergence:
    a: str
    b: str
    rel_l2: float | None
    cause: Cause | None


@dataclass(frozen=True)
class Pair:
    """A tensor of A and its partner in B. A metric is None if it is not finite, or could not be measured."""

    a: str
    b: str
    dtype_a: str
    dtype_b: str
    shape_a: list[int]
    shape_b: list[int]
    status: str
    rel_l2: float | None
    worst_row: float | None
    max_abs: float | None
    max_abs_index: list[int] | None
    mean_abs: float | None
    rmse: float | None
    cosine: float | None
    sqnr_db: float | None
    non_finite_differences: int | None
    fill_values: int | None
    layout: dict[str, str]
    partial: bool
    guessed: bool
    notes: list[str]
    cause: Cause | None


@dataclass(frozen=True)
class NextStep:
    advice: str
    code: str


@dataclass(frozen=True, repr=False, kw_only=True)
class DiffResult(Result):
    ok: bool
    """True if the verdict is `identical` or `close`, and no tensor lacks a partner without `allow_missing`."""
    verdict: Literal["identical", "close", "drift", "different"]
    summary_lines: list[str]
    first_divergence: str | None
    last_good: str | None
    divergences: list[Divergence]
    pairs: list[Pair]
    only_a: list[str]
    only_b: list[str]
    rule: str
    precision: str
    followed: bool
    doubts: list[str]
    not_read: list[str]
    ignored: int
    next_step: NextStep | None

    def __repr__(self) -> str:
        return printable(self.summary_lines)


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    counts: list[int]


@dataclass(frozen=True)
class TensorStats:
    """`min`, `max`, `mean` and `std` are over the finite values. The counts are None if it is `unavailable`."""

    name: str
    dtype: str
    shape: list[int]
    bytes: int
    count: int | None
    nan: int | None
    pos_inf: int | None
    neg_inf: int | None
    zeros: int | None
    min: float | None
    max: float | None
    mean: float | None
    std: float | None
    unavailable: str | None
    histogram: Histogram | None = field(repr=False)


@dataclass(frozen=True, repr=False, kw_only=True)
class StatsResult(Result):
    tensors: list[TensorStats]

    def __getitem__(self, name: str) -> TensorStats:
        return self._tensors_by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._tensors_by_name

    def __iter__(self) -> Iterator[TensorStats]:
        return iter(self.tensors)

    @functools.cached_property
    def _tensors_by_name(self) -> dict[str, TensorStats]:
        return {tensor.name: tensor for tensor in self.tensors}


@dataclass(frozen=True)
class Finding:
    name: str
    kind: Literal["nan", "inf", "checksum"]
    count: int
    first_index: list[int] | None


@dataclass(frozen=True, repr=False, kw_only=True)
class CheckResult(Result):
    ok: bool
    """True if everything was read, and nothing was found."""
    findings: list[Finding]
    ignored: int

    def __repr__(self) -> str:
        shown = self.findings[:10]
        lines = [self.summary, *(f"  {each.name}: {each.count} {each.kind}" for each in shown)]
        return printable(lines if shown == self.findings else [*lines, "  ..."])


def from_json(kind: Any, value: Any) -> Any:  # noqa: ANN401 - any of the dataclasses above
    """Makes a `kind` of an object, or of each object in a list. A field that it lacks is None."""
    if kind is None or value is None:
        return value
    if isinstance(value, list):
        return [from_json(kind, each) for each in value]
    return kind(**{name: from_json(inner, value.get(name)) for name, inner in _fields_of(kind)})


@functools.cache
def _fields_of(kind: Any) -> list[tuple[str, object]]:  # noqa: ANN401 - any of the dataclasses above
    """Each name, with the dataclass that the field or its items are, or None."""
    found: list[tuple[str, object]] = []
    for each in dataclasses.fields(kind):
        is_wrapped = typing.get_origin(each.type) in (list, types.UnionType, typing.Union)
        inner = typing.get_args(each.type)[0] if is_wrapped else each.type
        found.append((each.name, inner if dataclasses.is_dataclass(inner) else None))
    return found
