"""Walks a value down to its tensors, its numbers and whatever else it holds.

The recorder's `flatten` passes over caches and numbers to keep a dump small. This takes them too, since the user has
pointed at the whole value.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import ItemsView, Iterable, Iterator, ValuesView
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeGuard

from ._flatten import attributes_of, contents_of, is_array, members_of

if TYPE_CHECKING:
    from torch.nn import Module

# An encoder-decoder's cache holds two caches, each with a list of layers that hold the tensors. Without a
# limit, an object that refers to many others would lead through the whole program.
_DEEPEST_OBJECT = 6


def is_module(value: object) -> TypeGuard[Module]:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def shape_of_numbers(value: Any) -> tuple[int, ...] | None:  # noqa: ANN401 - anything
    """For a Python number, or a rectangular list of them. None for anything else."""
    if isinstance(value, (int, float)):
        return ()
    if type(value) not in (list, tuple) or not value or (inner := shape_of_numbers(value[0])) is None:
        return None
    return (len(value), *inner) if all(shape_of_numbers(each) == inner for each in value) else None


def dtype_of_numbers(numbers: Iterable[object]) -> str:
    """Integers stay integers, since a token that is off by one is no rounding error."""
    kinds = {type(each) for each in numbers}
    if kinds == {bool}:
        return "BOOL"
    return "I64" if all(issubclass(kind, int) for kind in kinds) else "F64"


def numbers_in(value: Any) -> list[Any]:  # noqa: ANN401 - what `shape_of_numbers` accepts
    return [value] if isinstance(value, (int, float)) else [number for each in value for number in numbers_in(each)]


def leaves_of(value: object, path: str = "", containers: tuple[object, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each has its path in the value, such as `.cache.layers.0.keys`. A module is a leaf."""
    if value is None or any(value is each for each in containers):
        return
    is_leaf = is_array(value) or is_module(value) or shape_of_numbers(value) is not None
    members = None if is_leaf else _members_of_any(value, len(containers))
    if members is None:
        yield path, value
    for key, member in members or ():
        yield from leaves_of(member, f"{path}.{key}", (*containers, value))


def _members_of_any(value: Any, depth: int) -> list[tuple[object, object]] | None:  # noqa: ANN401 - anything
    if isinstance(value, (Iterator, ValuesView, ItemsView, deque, set, frozenset)):
        items = list(value)
        # `named_parameters()` and `items()` give pairs.
        are_named = all(type(item) is tuple and len(item) == 2 and isinstance(item[0], str) for item in items)
        return items if are_named else list(enumerate(items))
    if (members := members_of(value)) is not None:
        return members
    if hasattr(type(value), "state_dict"):
        return members_of(value.state_dict())  # An optimizer is one.
    if _is_code(value) or depth > _DEEPEST_OBJECT:
        return None
    # A private number, such as a cached hash, is bookkeeping.
    attributes = attributes_of(value).items()
    return [(name, each) for name, each in attributes if _holds_values(each, not name.startswith("_"))] or None


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _holds_values(value: object, counts_numbers: bool, depth: int = _DEEPEST_OBJECT) -> bool:
    if is_array(value) or is_module(value) or (counts_numbers and isinstance(value, (int, float))):
        return True
    if depth == 0 or _is_code(value):
        return False
    return any(_holds_values(each, counts_numbers, depth - 1) for each in contents_of(value))
