"""Writes a safetensors file from tensors that wait on disk."""

import json
import tempfile
from dataclasses import dataclass

from ._output import Output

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
    def __init__(self, output: Output) -> None:
        self.output = output
        self.entries: dict[str, _Entry] = {}
        # The spool lies beside the output, since the usual temporary folder may be held in memory.
        # It has no buffer, since a forked process would write its copy of one a second time.
        self._spool = tempfile.TemporaryFile(dir=output.path.parent, buffering=0)  # noqa: SIM115 - see close()
        self._size = 0

    def add(self, name: str, tensor: Dense) -> None:
        """A failure leaves the dump as it was."""
        if name in self.entries or name == "__metadata__":
            raise ValueError(f"{self.output.path}: the name {name!r} is taken")
        data = tensor.data.cast("B")
        self._spool.seek(self._size)
        try:
            done = 0
            while done < len(data):
                done += self._spool.write(data[done:])
        except OSError:
            self._spool.truncate(self._size)
            raise
        self.entries[name] = _Entry(tensor.dtype, tensor.shape, self._size, len(data))
        self._size += len(data)

    def save(self, metadata: dict[str, str]) -> None:
        order = sorted(self.entries.items(), key=lambda item: (_LAYOUT_ORDER.index(item[1].dtype), item[0]))
        header: dict[str, object] = {"__metadata__": dict(sorted(metadata.items()))}
        end = 0
        for name, entry in order:
            header[name] = {"dtype": entry.dtype, "shape": entry.shape, "data_offsets": (end, end + entry.size)}
            end += entry.size
        text = compact_json(header).encode(errors="replace")
        text += b" " * (-len(text) % 8)

        with self.output.replacing() as file, open(self._spool.fileno(), "rb", closefd=False) as spool:
            file.write(len(text).to_bytes(8, "little") + text)
            for _, entry in order:
                spool.seek(entry.offset)
                for done in range(0, entry.size, _PIECE_BYTES):
                    file.write(spool.read(min(_PIECE_BYTES, entry.size - done)))

    def close(self) -> None:
        self._spool.close()
