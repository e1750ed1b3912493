"""The package's one exception and one warning."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._unseen import first_few

if TYPE_CHECKING:
    from ._results import CheckResult, DiffResult, StatsResult


class TensorloupeError(Exception):
    """There is no complete answer. The message is that of the program, where it gave one."""

    __module__ = "tensorloupe"

    result: DiffResult | StatsResult | CheckResult | None = None
    """What was found in the part that could be read, if there was one."""


class TensorloupeWarning(UserWarning):
    """Something was passed over, guessed or had no effect."""

    __module__ = "tensorloupe"


def printable(lines: Iterable[str]) -> str:
    """Joins lines, and spells out whatever in a tensor's name could steer a terminal."""
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def naming(what: str, names: list[str]) -> list[str]:
    """One message with the first few names, or none if there are none."""
    return [f"{what}: {first_few(names)}"] if names else []


def warn(*messages: str) -> None:
    """Each warning points at the user's line, however deep in this package it is given."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(printable([message]), TensorloupeWarning, stacklevel=level)
