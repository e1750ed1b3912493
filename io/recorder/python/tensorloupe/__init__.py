"""Compares, checks, shows and records tensors.

    tensorloupe.assert_close(reference_output, port_output)
    tensorloupe.compare_models(reference_model, port_model, input_ids)
    with tensorloupe.record(model, "reference.safetensors"):
        model(input_ids)

Recording needs no other program. All the rest runs `tensorloupe-cli`, except `show`, which opens the window.
"""

from ._assertions import assert_close, assert_models_close
from ._commands import check, diff, stats
from ._models import compare_models
from ._recorder import Recorder, record
from ._results import (
    Cause,
    CheckResult,
    DiffResult,
    Divergence,
    Finding,
    Histogram,
    NextStep,
    Pair,
    StatsResult,
    TensorStats,
)
from ._trouble import TensorloupeError, TensorloupeWarning
from ._window import show

__all__ = [
    "Cause",
    "CheckResult",
    "DiffResult",
    "Divergence",
    "Finding",
    "Histogram",
    "NextStep",
    "Pair",
    "Recorder",
    "StatsResult",
    "TensorStats",
    "TensorloupeError",
    "TensorloupeWarning",
    "assert_close",
    "assert_models_close",
    "check",
    "compare_models",
    "diff",
    "record",
    "show",
    "stats",
]
