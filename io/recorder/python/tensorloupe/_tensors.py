"""Turns a tensor or an array into bytes. Imports neither PyTorch nor NumPy."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._dump import Dense
from ._flatten import is_torch_tensor

if TYPE_CHECKING:
    from torch import Tensor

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


def dense(value: Any, float32: bool) -> Dense:  # noqa: ANN401 - PyTorch and NumPy are optional
    """Raises `TypeError` for a value that cannot be saved."""
    if is_torch_tensor(value):
        _require_readable_now(value)
        with unobserved():
            return _bytes_of(_plain(unwrapped(value)), float32)
    array = sys.modules["numpy"].asarray(value)
    if array.dtype.kind == "c":
        array = array.astype("<c8")
    elif float32 and "float" in array.dtype.name:
        array = array.astype("<f4")
    array = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return Dense(_spelling(array.dtype.name), array.shape, memoryview(array.tobytes()))


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Hides the recorder's own operations from transforms, tracers and selective checkpointing."""
    torch = sys.modules["torch"]
    with torch.utils._python_dispatch._disable_current_modes(), torch._C._DisableFuncTorch():
        yield


def unwrapped(tensor: Tensor) -> Tensor:
    """The values behind a tensor of `torch.func`. The axes that `vmap` hides come first, the outermost leading."""
    torch = sys.modules["torch"]
    functorch = torch._C._functorch
    ranks = list(range(tensor.dim()))
    while functorch.is_functorch_wrapped_tensor(tensor):
        if functorch.is_functionaltensor(tensor):
            # A change in place reaches the values only when something asks for them.
            torch._sync(tensor)
        if functorch.is_batchedtensor(tensor):
            ranks.insert(functorch.maybe_get_bdim(tensor), min(ranks, default=0) - 1)
        tensor = functorch.get_unwrapped(tensor)
    if ranks == sorted(ranks):
        return tensor
    return tensor.permute(sorted(range(len(ranks)), key=ranks.__getitem__))


def _spelling(dtype: str) -> str:
    if dtype not in _DTYPES:
        raise TypeError(f"safetensors has no dtype for {dtype}")
    return _DTYPES[dtype]


def _require_readable_now(tensor: Tensor) -> None:
    torch = sys.modules["torch"]
    if torch._C._get_tracing_state() is not None:
        raise TypeError("the model was being traced")
    # A copy to the host would make the capture fail.
    if tensor.is_cuda and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        raise TypeError("a CUDA graph was being captured")


def _require_memory(tensor: Tensor) -> None:
    """Reading a subclass that only wraps other tensors, or a storage that was freed, would crash the process."""
    storage = tensor.untyped_storage()
    with contextlib.suppress(RuntimeError):
        if tensor.numel() == 0 or (storage.device.type != "meta" and storage.data_ptr() != 0):
            return
    raise TypeError(f"a {type(tensor).__name__} had no memory to read")


def _padded(nested: Tensor) -> Tensor:
    parts = nested.unbind()
    sizes = [max(lengths) for lengths in zip(*(part.shape for part in parts), strict=True)]
    padded = parts[0].new_zeros([len(parts), *sizes])
    for row, part in zip(padded, parts, strict=True):
        row[tuple(slice(length) for length in part.shape)] = part
    return padded


def _plain(tensor: Tensor) -> Tensor:
    """The same values in an ordinary strided tensor."""
    torch = sys.modules["torch"]
    if tensor.is_meta or isinstance(tensor, torch._subclasses.FakeTensor):
        raise TypeError("meta and fake tensors have no values")
    tensor = tensor.detach()
    # These methods give the values of a distributed tensor, and of one that is still being sent.
    for method in ("full_tensor", "trigger_wait"):
        if hasattr(tensor, method):
            tensor = getattr(tensor, method)()
    if tensor.is_nested:
        return _padded(tensor)
    if tensor.is_quantized:
        return tensor.dequantize()
    if tensor.layout != torch.strided:
        return tensor.to_dense()
    # Other devices, such as XLA's, have no address until the values are copied to the host.
    if tensor.is_cpu or tensor.is_cuda:
        _require_memory(tensor)
    return tensor


def _bytes_of(tensor: Tensor, float32: bool) -> Dense:
    # Converting on the host takes none of the device's memory from the model.
    tensor = tensor.cpu()
    if tensor.is_complex():
        tensor = tensor.to(sys.modules["torch"].complex64)
    elif float32 and tensor.is_floating_point():
        tensor = tensor.float()
    tensor = tensor.resolve_conj().resolve_neg().contiguous()
    dtype, shape = _spelling(str(tensor.dtype).removeprefix("torch.")), tuple(tensor.shape)
    if dtype == "F4":
        shape = (*shape[:-1], 2 * shape[-1])
    if tensor.numel() == 0:
        return Dense(dtype, shape, memoryview(b""))
    _require_memory(tensor)
    memory = (ctypes.c_char * (tensor.numel() * tensor.element_size())).from_address(tensor.data_ptr())
    vars(memory)["owner"] = tensor  # This keeps the bytes alive.
    return Dense(dtype, shape, memoryview(memory))
