"""Finds the tensors and arrays in a value, and puts others in their place. Imports neither PyTorch nor NumPy."""

import contextlib
import copy
import dataclasses
import sys
from collections import deque
from collections.abc import Mapping
from typing import Any


def _names_a_cache(key: str) -> bool:
    return key.startswith(("past_key_value", "layer_past", "presents")) or key in ("cache", "caches", "cache_params")


def is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_tensor(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return is_torch_tensor(value) or (numpy is not None and isinstance(value, (numpy.ndarray, numpy.generic)))


def is_array(value: object) -> bool:
    """Also true for the arrays of other libraries, such as JAX."""
    return is_tensor(value) or hasattr(type(value), "__array__")


@dataclasses.dataclass
class Found:
    """What a value holds. Each item has its path in the value, such as `.0` or `.logits`."""

    tensors: list[tuple[str, Any]] = dataclasses.field(default_factory=list)
    # These objects hold tensors, but are not containers whose members have agreed names.
    unopened: list[tuple[str, object]] = dataclasses.field(default_factory=list)


def flatten(*values: object) -> Found:
    found = Found()
    for value in values:
        _search(value, "", found, ())
    return found


def with_tensors(value: Any, tensors: Mapping[str, object], path: str = "") -> object:  # noqa: ANN401 - any container
    """A shallow copy of the value with other tensors at these paths. Parts without one are not copied."""
    if path in tensors and is_tensor(value):
        return tensors[path]
    if not any(each.startswith(f"{path}.") for each in tensors):
        return value
    members = [(key, with_tensors(member, tensors, f"{path}.{key}")) for key, member in members_of(value) or ()]
    if isinstance(value, tuple):
        items = [member for _, member in members]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    changed = copy.copy(value)
    for key, member in members:
        if isinstance(value, (Mapping, list)):
            changed[key] = member
        else:
            object.__setattr__(changed, str(key), member)  # The dataclass may be frozen.
    return changed


def members_of(value: object) -> list[tuple[object, object]] | None:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, (tuple, list)):
        return list(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    return None


def contents_of(value: object) -> list[object]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, (tuple, list, set, frozenset, deque)):
        return list(value)
    return list(attributes_of(value).values())


def attributes_of(value: object) -> dict[str, object]:
    attributes = dict(getattr(value, "__dict__", {}))
    for slot in getattr(type(value), "__slots__", ()):
        # A slot may be empty, or belong to a type that is written in C.
        with contextlib.suppress(Exception):
            attributes[slot] = getattr(value, slot)
    return attributes


def _holds_tensors(value: object, depth: int = 3) -> bool:
    if is_array(value):
        return True
    # Functions and modules are code that is passed along, and not results.
    if depth == 0 or callable(value):
        return False
    return any(_holds_tensors(each, depth - 1) for each in contents_of(value))


def _search(value: object, path: str, found: Found, containers: tuple[int, ...]) -> None:
    if is_tensor(value):
        found.tensors.append((path, value))
        return
    if "Cache" in type(value).__name__ or id(value) in containers:
        return
    members = members_of(value)
    if members is None and _holds_tensors(value):
        found.unopened.append((path, value))
    for key, member in members or ():
        if not _names_a_cache(str(key)):
            _search(member, f"{path}.{key}", found, (*containers, id(value)))
