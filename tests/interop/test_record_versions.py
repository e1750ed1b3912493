"""Holds the Python package to what PyTorch 2.3 has.

To use another name, add it here and run the test_record_*.py and test_python_*.py files once with PyTorch 2.3.
"""

import ast
import functools
from pathlib import Path

import pytest
import tensorloupe
import torch

IN_PYTORCH_2_3 = """
    Tensor _C._DisableFuncTorch _C._current_graph_task_id _C._functorch _C._functorch.get_unwrapped
    _C._functorch.is_batchedtensor _C._functorch.is_functionaltensor _C._functorch.is_functorch_wrapped_tensor
    _C._functorch.maybe_get_bdim _C._get_tracing_state __version__ __version__.split _compile._disable_dynamo
    _subclasses.FakeTensor _sync backends.cuda.matmul backends.cudnn backends.cudnn.enabled
    backends.cudnn.is_available backends.mha.get_fastpath_enabled bfloat16 bool compiler.is_dynamo_compiling
    cuda.device_count cuda.get_device_capability cuda.is_current_stream_capturing cuda.is_initialized device dtype
    equal finfo float16 float32 float64 frombuffer get_autocast_cpu_dtype get_autocast_gpu_dtype int64
    is_autocast_cpu_enabled is_autocast_enabled is_grad_enabled nn nn.Bilinear nn.DataParallel nn.Dropout nn.Identity
    nn.Linear nn.Module nn.Module.forward nn.Module.register_forward_hook nn.Module.register_forward_pre_hook
    nn.ModuleDict nn.ModuleList nn.MultiheadAttention nn.Parameter nn.ParameterDict nn.ParameterList nn.RNNBase
    nn.RNNCellBase nn.TransformerEncoderLayer nn.UninitializedParameter nn.modules.batchnorm._BatchNorm
    nn.modules.conv._ConvNd nn.modules.dropout._DropoutNd nn.modules.linear.NonDynamicallyQuantizableLinear
    nn.parallel.DistributedDataParallel no_grad random.fork_rng strided tensor
    utils._python_dispatch._disable_current_modes utils.hooks.RemovableHandle version.hip where
"""
# The recorder asks whether these exist, and test_record_precision.py runs it without them.
NEWER = {"get_autocast_dtype", "amp.is_autocast_available"}
ALIASES = {"torch": "", "nn": "nn.", "cudnn": "backends.cudnn.", "functorch": "_C._functorch."}


def names_used(node):
    """Yields each name below `torch` that the code imports or spells out."""
    if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "torch":
        yield from (f"{node.module}.{each.name}".removeprefix("torch.") for each in node.names)
    root, *parts = ast.unparse(node).split(".") if isinstance(node, ast.Attribute) else [""]
    if root in ALIASES and all(map(str.isidentifier, parts)):
        yield ALIASES[root] + ".".join(parts)
        return
    for child in ast.iter_child_nodes(node):
        yield from names_used(child)


def test_the_recorder_uses_only_names_that_pytorch_2_3_has():
    sources = Path(tensorloupe.__file__).parent.glob("*.py")
    used = {name for source in sources for name in names_used(ast.parse(source.read_text()))}
    assert used - NEWER == set(IN_PYTORCH_2_3.split())


def test_this_pytorch_has_those_names():
    for name in IN_PYTORCH_2_3.split():
        functools.reduce(getattr, name.split("."), torch)


def test_an_older_pytorch_is_refused_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.2.2+cpu")
    with pytest.raises(RuntimeError, match=r"needs PyTorch 2\.3 or later, and this is 2\.2\.2"):
        tensorloupe.record(torch.nn.Identity(), tmp_path / "dump").__enter__()
