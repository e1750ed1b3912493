"""Real models, and PyTorch's own opinion of them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

FIXTURES = Path(__file__).parent.parent / "fixtures" / "data"


@pytest.fixture(scope="module", params=["openai-community/gpt2", "timm/resnet18.a1_in1k"])
def model(request, tmp_path_factory):
    original = hf_hub_download(request.param, "model.safetensors")
    tensors = load_file(original)
    resaved = tmp_path_factory.mktemp("model") / "model.pt"
    torch.save(tensors, resaved)
    yield tensors, [original, resaved]
    resaved.unlink()


def test_statistics_agree_with_float64(cli, model):
    tensors, paths = model
    reports = [{entry["name"]: entry for entry in cli("stats", path, "--bins", 64)["tensors"]} for path in paths]
    assert reports[0] == reports[1]
    assert reports[0].keys() == tensors.keys()
    for name, tensor in tensors.items():
        ours, values = reports[0][name], tensor.double()
        assert (ours["shape"], ours["zeros"]) == (list(tensor.shape), (values == 0).sum())
        assert (ours["min"], ours["max"]) == (values.min(), values.max())
        assert ours["mean"] == pytest.approx(values.mean().item(), rel=1e-10, abs=1e-15)
        assert ours["std"] == pytest.approx(values.std(correction=0).item(), rel=1e-10)
        assert ours["histogram"]["counts"] == np.histogram(values.numpy(), ours["histogram"]["edges"])[0].tolist()


def test_the_window_opens_it(model, tmp_path):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    for number, path in enumerate(model[1]):
        image = tmp_path / f"{number}.png"
        command = ["tensorloupe", path, "--screenshot", image, "--select", max(model[0])]
        subprocess.run(command, env=environment, check=True)
        assert image.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["dtypes", "views", "sparse", "quantized", "special", "objects", "module"])
def test_weights_only_marks_agree(cli, name):
    path = FIXTURES / f"{name}.pt"
    refused = {entry["name"] for entry in cli("ls", path)["globals"] if not entry["weights_only"]}
    assert refused == set(torch.serialization.get_unsafe_globals_in_checkpoint(path))


def test_an_export_loads(cli, model, tmp_path):
    tensors, paths = model
    cli("export", paths[1], "--include", "*.bias", "-o", tmp_path / "biases.safetensors")
    written = load_file(tmp_path / "biases.safetensors")
    assert written.keys() == {name for name in tensors if name.endswith(".bias")}
    assert all(torch.equal(tensor, tensors[name]) for name, tensor in written.items())
