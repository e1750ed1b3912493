"""Writes a safetensors file from tensors that wait on disk."""

import json
import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

_LAYOUT_ORDER = (
    *("U64", "I64", "F64", "C64", "F32", "U32", "I32", "BF16", "F16", "U16", "I16"),
    *("F8_E5M2FNUZ", "F8_E4M3FNUZ", "F8_E8M0", "F8_E4M3", "F8_E5M2", "I8", "U8", "F4", "BOOL"),
)
_PIECE_BYTES = 1 << 22


@dataclass(frozen=True)
class Dense:
    """A tensor as row-major, little-endian bytes."""

    dtype: str
    shape: tuple[int, ...]
    data: memoryview


@dataclass(frozen=True)
class _Entry:
    dtype: str
    shape: tuple[int, ...]
    offset: int
    size: int


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Dump:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, _Entry] = {}
        # Beside the output, since the usual temporary folder may be held in memory.
        self._spool = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115 - it lives until close()

    def add(self, name: str, tensor: Dense) -> None:
        if name in self.entries or name == "__metadata__":
            raise ValueError(f"{self.path}: the name {name!r} is taken")
        offset = self._spool.seek(0, os.SEEK_END)
        self.entries[name] = _Entry(tensor.dtype, tensor.shape, offset, self._spool.write(tensor.data))

    def save(self, metadata: dict[str, str]) -> None:
        """The file appears whole or not at all."""
        order = sorted(self.entries.items(), key=lambda item: (_LAYOUT_ORDER.index(item[1].dtype), item[0]))
        header: dict[str, object] = {"__metadata__": dict(sorted(metadata.items()))}
        end = 0
        for name, entry in order:
            header[name] = {"dtype": entry.dtype, "shape": entry.shape, "data_offsets": (end, end + entry.size)}
            end += entry.size
        text = compact_json(header).encode()
        text += b" " * (-len(text) % 8)

        partial = self.path.with_name(f".tensorloupe-{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                file.write(len(text).to_bytes(8, "little") + text)
                for _, entry in order:
                    self._spool.seek(entry.offset)
                    for done in range(0, entry.size, _PIECE_BYTES):
                        file.write(self._spool.read(min(_PIECE_BYTES, entry.size - done)))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._spool.close()
