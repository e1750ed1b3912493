"""What an assertion that passes has to warn of, since nobody reads the verdict of a green test."""

from collections.abc import Mapping
from typing import Any

from ._commands import ask
from ._options import StatsOptions
from ._results import DiffResult, StatsResult
from ._trouble import TensorloupeError, naming
from ._workspace import Workspace

_PAIRING_OPTIONS = ("layout", "accept", "match_values", "rules")


def reservations_about(
    result: DiffResult, workspace: Workspace, reference: str, options: Mapping[str, Any]
) -> list[str]:
    said = []
    has_unpaired = (result.only_a or result.only_b) and options.get("min_paired") is None
    if has_unpaired or any(pair.guessed for pair in result.pairs):
        said.append(result.summary)

    if options.get("same_shapes") is None and not any(options.get(name) for name in _PAIRING_OPTIONS):
        fitted = [pair for pair in result.pairs if pair.shape_a != pair.shape_b or pair.layout["b"]]
        shapes = [f"{pair.a} ({pair.shape_a} and {pair.shape_b})" for pair in fitted]
        said += naming("these agree only once reshaped or transposed (same_shapes=True or False decides)", shapes)

    # An additive mask is zero apart from its fill values, and those are judged.
    negligible = [pair.a for pair in result.pairs if pair.status == "negligible" and not pair.fill_values]
    said += naming("these are nearly zero on both sides, and were not judged (atol= and rtol= judge them)", negligible)

    dtypes = {dtype for pair in result.pairs for dtype in (pair.dtype_a, pair.dtype_b)}
    is_loose = result.rule == "activations" and result.verdict == "close" and result.precision in ("f16", "bf16")
    if is_loose and result.precision.upper() not in dtypes and not options.get("precision"):
        said.append(f"no tensor is {result.precision}, but its rounding was allowed for (precision= decides)")

    return said + naming("both sides have NaN in", _names_with_nan(result, workspace, reference, options))


def _names_with_nan(result: DiffResult, workspace: Workspace, reference: str, options: Mapping[str, Any]) -> list[str]:
    """NaN equals NaN in a comparison, so two broken models agree."""
    reading = options.keys() & StatsOptions.__annotations__.keys() - {"include", "exclude", "report", "results"}
    try:
        tensors = ask(StatsResult, workspace, [reference], {name: options[name] for name in reading}, draws=False)
    except TensorloupeError as error:
        if not isinstance(error.result, StatsResult):
            raise
        tensors = error.result  # What could not be read is in no pair, or the comparison would have failed.
    paired = {pair.a for pair in result.pairs}
    return [tensor.name for tensor in tensors if tensor.nan and tensor.name in paired]
