"""The precision that the Python recorder notes, and the calls to PyTorch that it makes to find it."""

import pytest
import torch
from test_record_support import PERCEPTRON_NAMES, Run, perceptron, rows
from torch import nn


class Conv1D(nn.Module):
    """A matrix product with the name of a convolution, as GPT-2 has."""

    def forward(self, x):
        return x @ x.T


class Widened(nn.Linear):
    def forward(self, x):
        return super().forward(x.bfloat16()).float()


def noted(model, folder, **options):
    with Run(model, folder, **options) as run:
        model(rows())
    assert run.unseen == []
    return run.metadata.get("tensorloupe.precision")


@pytest.fixture
def on_card(monkeypatch):
    """Makes finished tensors claim to be on a card. The work is still done by the processor."""

    def claim(generation):
        monkeypatch.setattr(torch.Tensor, "device", torch.device("cuda:0"), raising=False)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _device: (generation, 0))
        monkeypatch.setattr(torch.backends.cudnn, "is_available", lambda: True)

    yield claim
    torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(
    ("model", "generation", "products", "expected"),
    [
        (nn.Conv1d(4, 1, 1), 8, "highest", "tf32"),
        (nn.Conv1d(4, 1, 1), 7, "high", None),
        (nn.Sequential(nn.Sequential(nn.ConvTranspose1d(4, 1, 1))), 9, "highest", "tf32"),
        (Conv1D(), 8, "highest", None),
        (Conv1D(), 8, "high", "tf32"),
        (nn.Linear(3, 3), 8, "highest", None),
        (nn.Linear(3, 3), 8, "high", "tf32"),
        (nn.Sequential(nn.LayerNorm(3), nn.Tanh()), 8, "high", None),
        (Widened(3, 3, dtype=torch.bfloat16), 8, "high", None),
    ],
)
def test_tf32_is_noted_only_where_it_runs(tmp_path, on_card, model, generation, products, expected):
    on_card(generation)
    torch.set_float32_matmul_precision(products)
    assert noted(model, tmp_path, include="output") == expected


@pytest.mark.parametrize(("has_cudnn", "expected"), [(True, "tf32"), (False, None)])
def test_a_recurrent_layer_follows_cudnn(tmp_path, on_card, monkeypatch, has_cudnn, expected):
    model, state = nn.GRU(3, 2), torch.zeros(1, 2)
    on_card(8)
    monkeypatch.setattr(torch.backends.cudnn, "is_available", lambda: has_cudnn)
    with Run(model, tmp_path) as run:
        model(rows(), state)
    assert run.metadata.get("tensorloupe.precision") == expected


def test_the_drivers_override_switches_tf32_off(tmp_path, on_card, monkeypatch):
    model = nn.Conv1d(4, 1, 1)
    on_card(8)
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    assert noted(model, tmp_path) is None


@pytest.mark.skipif(not hasattr(torch.backends.cudnn, "conv"), reason="this PyTorch has only the older flags")
def test_the_setting_for_convolutions_overrules_the_older_flag(tmp_path, on_card):
    model, settings = nn.Conv1d(4, 1, 1), torch.backends.cudnn.conv
    on_card(8)
    default, settings.fp32_precision = settings.fp32_precision, "ieee"
    try:
        assert noted(model, tmp_path) is None
    finally:
        settings.fp32_precision = default


def test_autocast_does_not_touch_double_precision(tmp_path):
    model = perceptron().double()
    with Run(model, tmp_path) as run, torch.autocast("cpu"):
        model(rows().double())
    assert "tensorloupe.precision" not in run.metadata


@pytest.mark.parametrize(("dtype", "expected"), [(torch.bfloat16, "bf16"), (torch.float16, "f16")])
def test_autocast_is_read_with_the_calls_of_pytorch_2_3(tmp_path, monkeypatch, dtype, expected):
    model = perceptron()
    with Run(model, tmp_path) as run, torch.autocast("cpu", dtype), monkeypatch.context() as older:
        older.delattr(torch, "get_autocast_dtype", raising=False)
        older.delattr(torch.amp, "is_autocast_available", raising=False)
        older.setattr(torch, "is_autocast_enabled", lambda: False)
        older.setattr(torch, "is_autocast_cpu_enabled", lambda: True, raising=False)
        older.setattr(torch, "get_autocast_cpu_dtype", lambda: dtype, raising=False)
        model(rows())
    assert (run.names, run.unseen) == (PERCEPTRON_NAMES, [])
    assert run.metadata["tensorloupe.precision"] == expected
