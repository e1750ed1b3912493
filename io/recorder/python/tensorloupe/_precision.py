"""Works out what dtypes do not tell: autocast leaves many outputs in float32, and TF32 leaves all of them."""

import os

import torch
from torch import nn

_FINEST_FIRST = ("f32", "tf32", "f16", "bf16")
_AUTOCAST_NAMES = {torch.float16: "f16", torch.bfloat16: "bf16"}
_MULTIPLYING_MODULES = (nn.Linear, nn.Bilinear, nn.MultiheadAttention, nn.RNNCellBase)


class Precision:
    """The coarsest precision that was in force for any recorded module."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._coarsest = "f32"
        self._has_seen_bf16 = False

    def observe(self, module: nn.Module, output: torch.Tensor) -> None:
        self._has_seen_bf16 |= output.dtype == torch.bfloat16
        self._coarsest = max(self._coarsest, _in_force(module, output), key=_FINEST_FIRST.index)

    def to_note(self) -> str | None:
        """None leaves it to the reader, which judges by dtypes and values."""
        if self._coarsest == "f32":
            return None
        # A note overrules the dtypes, so TF32 would make a BF16 model seem finer than it is.
        has_bf16 = self._has_seen_bf16 or any(each.dtype == torch.bfloat16 for each in self._model.parameters())
        return None if self._coarsest == "tf32" and has_bf16 else self._coarsest


def _in_force(module: nn.Module, output: torch.Tensor) -> str:
    # Neither autocast nor TF32 touches double precision.
    if output.dtype == torch.float64:
        return "f32"
    if (dtype := _autocast_dtype(output.device.type)) in _AUTOCAST_NAMES:
        return _AUTOCAST_NAMES[dtype]
    if output.dtype == torch.float32 and _has_tf32(output.device) and _asks_for_tf32(module):
        return "tf32"
    return "f32"


def _autocast_dtype(device: str) -> torch.dtype | None:
    if hasattr(torch, "get_autocast_dtype"):
        is_enabled = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
        return torch.get_autocast_dtype(device) if is_enabled else None
    # PyTorch 2.3 has separate functions for each device.
    if device == "cuda" and torch.is_autocast_enabled():
        return torch.get_autocast_gpu_dtype()
    if device == "cpu" and torch.is_autocast_cpu_enabled():
        return torch.get_autocast_cpu_dtype()
    return None


def _has_tf32(device: torch.device) -> bool:
    # AMD's cards are also called "cuda", and have capabilities of 9 and more.
    if device.type != "cuda" or torch.version.hip or os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        return False
    return torch.cuda.get_device_capability(device)[0] >= 8


def _asks_for_tf32(module: nn.Module) -> bool:
    """Looks at the module's children too, since they may not be recorded themselves."""
    return any(map(_own_work_asks_for_tf32, module.modules()))


def _own_work_asks_for_tf32(module: nn.Module) -> bool:
    cudnn = torch.backends.cudnn
    is_convolution = isinstance(module, nn.modules.conv._ConvNd)
    if is_convolution or isinstance(module, nn.RNNBase):
        if cudnn.enabled and cudnn.is_available():  # type: ignore[no-untyped-call]
            return _allows_tf32(cudnn, "conv" if is_convolution else "rnn")
    # PyTorch's other modules multiply no matrices themselves, but a user's may.
    elif type(module).__module__.startswith("torch.nn.") and not isinstance(module, _MULTIPLYING_MODULES):
        return False
    return _allows_tf32(torch.backends.cuda.matmul, "matmul")


def _allows_tf32(backend: object, operation: str) -> bool:
    """Newer releases have a setting for each operation, and refuse to read the older flag once the two disagree."""
    settings = backend if operation == "matmul" else getattr(backend, operation, backend)
    try:
        precision = getattr(settings, "fp32_precision", None)
    except AssertionError:  # This is how older releases refuse an unknown name.
        precision = None
    return bool(getattr(backend, "allow_tf32", False)) if precision is None else precision == "tf32"
