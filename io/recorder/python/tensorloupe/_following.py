"""Makes a copy of a tensor or an array that has the reference's values. Imports neither PyTorch nor NumPy."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from ._flatten import is_torch_tensor
from ._reference import Reference, Stored
from ._tensors import unobserved

if TYPE_CHECKING:
    from torch import Tensor
    from torch import dtype as torch_dtype


class CannotFollowError(Exception):
    """The tensor keeps its own values. The message completes "Some tensors kept their own values, since"."""


def replacement(reference: Reference, name: str, value: Any) -> object:  # noqa: ANN401 - the libraries are optional
    """The copy is in the dtype of `value`, and on its device. A tensor that has those values is returned itself."""
    stored = reference.tensors.get(name)
    if stored is None:
        raise CannotFollowError("the reference has no such name")
    is_torch = is_torch_tensor(value)
    if is_torch and not _is_plain(value):
        raise CannotFollowError("they are sparse, quantized, nested, distributed or under torch.func")
    if _without_unit_axes(stored.shape) != _without_unit_axes(value.shape):
        raise CannotFollowError("the reference has them in another shape")
    if stored.dtype is None or _kind_of(stored.dtype) != _kind_of(str(value.dtype) if is_torch else value.dtype.name):
        raise CannotFollowError("the reference has them in another kind of dtype")
    data = reference.read(stored)
    return _like_tensor(value, stored, data) if is_torch else _like_array(value, stored, data)


def _without_unit_axes(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _kind_of(dtype: str) -> str:
    return next((kind for kind in ("float", "complex") if kind in dtype), "integer")


def _is_plain(tensor: Tensor) -> bool:
    torch = sys.modules["torch"]
    is_special = tensor.is_nested or tensor.is_quantized or hasattr(tensor, "full_tensor")
    return (
        tensor.layout == torch.strided
        and not is_special
        and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


def clamped_to_fit(values: Tensor, dtype: torch_dtype) -> Tensor:
    """A mask holds the lowest F32, which a plain cast would turn into an infinity and later into NaN."""
    torch = sys.modules["torch"]
    largest = torch.finfo(dtype).max
    if largest < torch.finfo(values.dtype).max:
        values = values if values.dtype == torch.float64 else values.float()
        values = torch.where(values.isinf(), values, values.clamp(-largest, largest))
    return values


def _like_tensor(tensor: Tensor, stored: Stored, data: bytearray) -> Tensor:
    torch = sys.modules["torch"]
    # A clone keeps the strides that later views rely on, and the way back for gradients.
    copy = tensor.clone()
    if not data:
        return copy
    with unobserved(), torch.no_grad():
        values = torch.frombuffer(data, dtype=getattr(torch, str(stored.dtype))).reshape(tensor.shape)
        if tensor.is_floating_point():
            values = clamped_to_fit(values, tensor.dtype)
        elif not tensor.is_complex() and not torch.equal(values.to(tensor.dtype).to(values.dtype), values):
            raise CannotFollowError("their dtype cannot hold the reference's integers")
        copy.copy_(values)
        # A module that hands on its input must go on sharing it, or a later change in place would do no harm.
        return tensor if torch.equal(copy, tensor) else copy


def _like_array(array: Any, stored: Stored, data: bytearray) -> object:  # noqa: ANN401 - NumPy is optional
    numpy = sys.modules["numpy"]
    if stored.dtype == "bfloat16":
        values = (numpy.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4")
    elif str(stored.dtype).startswith("float8"):
        raise CannotFollowError("NumPy cannot read the reference's dtype")
    else:
        values = numpy.frombuffer(data, stored.dtype)
    values = values.reshape(array.shape)
    if "float" in array.dtype.name:
        largest = float(sys.modules.get("ml_dtypes", numpy).finfo(array.dtype).max)
        values = values.astype("f8")
        values = numpy.where(numpy.isinf(values), values, values.clip(-largest, largest))
    elif array.dtype.kind != "c" and not numpy.array_equal(values.astype(array.dtype), values):
        raise CannotFollowError("their dtype cannot hold the reference's integers")
    copy = numpy.empty_like(array)
    copy[...] = values
    return copy[()] if isinstance(array, numpy.generic) else copy
