"""Sets an attribute of an object for a while. Recorders that overlap may end in any order."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

_ABSENT = object()


@dataclass
class _Override:
    original: object
    users: int = 0


_overrides: dict[tuple[int, str], _Override] = {}
_lock = threading.Lock()


def original(owner: object, attribute: str) -> object:
    """The attribute as the instance held it before any override, or None."""
    override = _overrides.get((id(owner), attribute))
    return vars(owner).get(attribute) if override is None else override.original


@contextlib.contextmanager
def overridden(owner: object, attribute: str, value: object) -> Iterator[None]:
    """Works on the instance's dictionary, since modules and their wrappers redirect `setattr`."""
    key, attributes = (id(owner), attribute), vars(owner)
    with _lock:
        if key not in _overrides:
            _overrides[key] = _Override(attributes.get(attribute, _ABSENT))
            attributes[attribute] = value
        override = _overrides[key]
        override.users += 1
        installed = attributes.get(attribute)
    try:
        yield
    finally:
        with _lock:
            override.users -= 1
            if override.users == 0:
                del _overrides[key]
            # A value that the user has set in the meantime stays.
            if override.users == 0 and attributes.get(attribute, _ABSENT) is installed:
                attributes[attribute] = override.original
                if override.original is _ABSENT:
                    del attributes[attribute]
