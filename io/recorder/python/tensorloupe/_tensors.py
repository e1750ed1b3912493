"""Finds tensors and arrays in a value, and turns them into bytes. Imports neither PyTorch nor NumPy."""

import ctypes
import dataclasses
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ._dump import Dense

# By the name that PyTorch, NumPy and ml_dtypes share.
_DTYPES = {
    **{f"{kind}{bits}": f"{kind[0].upper()}{bits}" for kind in ("int", "uint", "float") for bits in (8, 16, 32, 64)},
    "bool": "BOOL",
    "bfloat16": "BF16",
    "complex64": "C64",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2": "F8_E5M2",
    "float8_e4m3fnuz": "F8_E4M3FNUZ",
    "float8_e5m2fnuz": "F8_E5M2FNUZ",
    "float8_e8m0fnu": "F8_E8M0",
    "float4_e2m1fn_x2": "F4",
}
_CACHE_KEYS = ("past_key_value", "cache", "layer_past", "presents")


def is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_tensor(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return is_torch_tensor(value) or (numpy is not None and isinstance(value, (numpy.ndarray, numpy.generic)))


def flatten(value: object, suffix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each tensor in a value with its path there, such as `.0` or `.logits`."""
    if is_tensor(value):
        yield suffix, value
        return
    members: list[tuple[object, object]] = []
    if "Cache" in type(value).__name__:
        return
    if isinstance(value, Mapping):
        members = list(value.items())
    elif isinstance(value, (tuple, list)):
        members = list(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        members = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    for key, member in members:
        if not str(key).startswith(_CACHE_KEYS) or (is_tensor(member) and "position" in str(key)):
            yield from flatten(member, f"{suffix}.{key}")


def _spelling(dtype: str) -> str:
    if dtype not in _DTYPES:
        raise TypeError(f"safetensors has no dtype for {dtype}")
    return _DTYPES[dtype]


def _dense_tensor(tensor: Any, float32: bool) -> Dense:  # noqa: ANN401 - PyTorch is optional
    torch = sys.modules["torch"]
    if tensor.is_meta or tensor.is_nested:
        raise TypeError("it has no dense values")
    tensor = tensor.detach()
    tensor = tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    if tensor.is_complex():
        tensor = tensor.to(torch.complex64)
    elif float32 and tensor.is_floating_point():
        tensor = tensor.float()
    tensor = tensor.resolve_conj().resolve_neg().cpu().contiguous()
    dtype, shape = _spelling(str(tensor.dtype).removeprefix("torch.")), tuple(tensor.shape)
    if dtype == "F4":
        shape = (*shape[:-1], 2 * shape[-1])
    if tensor.numel() == 0:
        return Dense(dtype, shape, memoryview(b""))
    if tensor.data_ptr() == 0:
        raise TypeError("it has no memory to read")
    memory = (ctypes.c_char * (tensor.numel() * tensor.element_size())).from_address(tensor.data_ptr())
    memory.owner = tensor  # Keeps the bytes alive.
    return Dense(dtype, shape, memoryview(memory))


def dense(value: Any, float32: bool) -> Dense:  # noqa: ANN401 - PyTorch and NumPy are optional
    if is_torch_tensor(value):
        return _dense_tensor(value, float32)
    array = sys.modules["numpy"].asarray(value)
    if array.dtype.kind == "c":
        array = array.astype("<c8")
    elif float32 and "float" in array.dtype.name:
        array = array.astype("<f4")
    array = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return Dense(_spelling(array.dtype.name), array.shape, memoryview(array.tobytes()))
