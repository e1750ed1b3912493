"""Reads the safetensors file that a port follows, one tensor at a time. Imports neither PyTorch nor NumPy."""

import errno
import json
import math
import os
import stat
from dataclasses import dataclass

_LONGEST_HEADER = 100_000_000
_MOST_AXES = 64
# The dtypes that can be followed, with their bytes and the name that PyTorch and NumPy have for them.
_READABLE = {
    **{
        f"{kind[0].upper()}{bits}": (bits // 8, f"{kind}{bits}") for kind in ("int", "uint") for bits in (8, 16, 32, 64)
    },
    **{f"F{bits}": (bits // 8, f"float{bits}") for bits in (16, 32, 64)},
    "BOOL": (1, "bool"),
    "BF16": (2, "bfloat16"),
    "C64": (8, "complex64"),
    "F8_E4M3": (1, "float8_e4m3fn"),
    "F8_E5M2": (1, "float8_e5m2"),
}


@dataclass(frozen=True)
class Stored:
    # None for a dtype that cannot be followed.
    dtype: str | None
    shape: tuple[int, ...]
    begin: int
    end: int


def _are_sizes(value: object) -> bool:
    return isinstance(value, list) and all(type(each) is int and 0 <= each < 1 << 63 for each in value)


def _without_repeats(members: list[tuple[str, object]]) -> dict[str, object]:
    unique: dict[str, object] = {}
    for name, value in members:
        if name in unique:
            raise ValueError(f"it has {name!r} twice")
        unique[name] = value
    return unique


def _stored(description: object, data_bytes: int) -> Stored:
    fields = description if isinstance(description, dict) else {}
    dtype, shape, offsets = (fields.get(key) for key in ("dtype", "shape", "data_offsets"))
    if not isinstance(dtype, str) or not isinstance(shape, list) or not isinstance(offsets, list):
        raise ValueError("it lacks a dtype, a shape or offsets")
    if not _are_sizes(shape) or len(shape) > _MOST_AXES or not _are_sizes(offsets) or len(offsets) != 2:
        raise ValueError("its shape or its offsets are impossible")
    begin, end = offsets
    if not begin <= end <= data_bytes:
        raise ValueError("its data lies outside the file, which may be cut short")
    width, name = _READABLE.get(dtype, (None, None))
    if width is not None and width * math.prod(shape) != end - begin:
        raise ValueError("its data is not as long as its shape and dtype need")
    return Stored(name, tuple(shape), begin, end)


class Reference:
    """The file stays open, so replacing it during the run changes nothing. Making one checks the whole header."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.status = os.stat(path)
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(self.status.st_mode):
            raise OSError(errno.EINVAL, "the reference to follow must be one safetensors file", path)
        self._file = open(path, "rb")  # noqa: SIM115 - see close()
        try:
            self.tensors = self._read_header()
        except ValueError as error:
            self._file.close()
            raise ValueError(f"{path}: cannot be followed: {error}") from None

    def read(self, stored: Stored) -> bytearray:
        data = bytearray(stored.end - stored.begin)
        self._file.seek(self._data_start + stored.begin)
        if self._file.readinto(data) != len(data):
            raise OSError(f"{self.path} was cut short during the run")
        return data

    def close(self) -> None:
        self._file.close()

    def _read_header(self) -> dict[str, Stored]:
        length = int.from_bytes(self._file.read(8), "little")
        self._data_start = 8 + length
        if length > _LONGEST_HEADER or self._data_start > self.status.st_size:
            raise ValueError("it is cut short, or is not safetensors; `tensorloupe-cli export` converts other formats")
        try:
            header = json.loads(self._file.read(length).decode(), object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"its header is damaged ({error})") from None
        if not isinstance(header, dict):
            raise ValueError("its header is not a JSON object")
        header.pop("__metadata__", None)
        tensors = {}
        for name, description in header.items():
            try:
                tensors[name] = _stored(description, self.status.st_size - self._data_start)
            except ValueError as error:
                raise ValueError(f"{name!r}: {error}") from None
        end = 0
        for name, stored in sorted(tensors.items(), key=lambda item: item[1].begin):
            if stored.begin < min(end, stored.end):
                raise ValueError(f"{name!r}: its data overlaps another tensor's")
            end = max(end, stored.end)
        return tensors
