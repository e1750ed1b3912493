"""The two recorders, against the official libraries and against each other."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorloupe
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import nn
from transformers import GPT2Config, GPT2LMHeadModel

ROOT = Path(__file__).parent.parent.parent
TWINS = Path(__file__).parent / "twins"


def run(*command):
    subprocess.run([*map(str, command)], check=True)


def metadata_of(path):
    with safe_open(path, "np") as file:
        return file.metadata()


def order_of(path):
    return json.loads(metadata_of(path)["tensorloupe.order"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "dump.safetensors"


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    work = tmp_path_factory.mktemp("twins")
    run("cmake", "-S", ROOT / "io/recorder", "-B", work / "recorder", "-G", "Ninja")
    run("cmake", "--install", work / "recorder", "--prefix", work / "prefix")
    run("cmake", "-S", TWINS, "-B", work, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={work / 'prefix'}")
    run("cmake", "--build", work)
    run(work / "same_bytes", work)
    return work


def test_in_place_changes_repeats_and_explicit_names(path):
    linear = nn.Linear(3, 3)
    model = nn.Sequential(linear, nn.ReLU(inplace=True), linear)
    x = torch.linspace(-9, 9, 12).view(4, 3)
    with tensorloupe.record(model, path) as recorder:
        recorder.add("mine", {"a": x.T, "b": None, "c": [np.arange(3, dtype=">i2")]})
        model(x)
        with pytest.raises(ValueError, match=r"'mine\.a' is taken"):
            recorder.add("mine.a", x)
    assert order_of(path) == ["mine.a", "mine.c.0", "inputs.input", "0", "1", "0#2", "output"]
    dump = load_file(path)
    assert torch.equal(dump["0"], linear(x))
    assert torch.equal(dump["mine.a"], x.T)
    assert dump["mine.c.0"].tolist() == [0, 1, 2]
    assert not linear._forward_hooks


def test_model_outputs_are_flattened_without_caches(path):
    model = GPT2LMHeadModel(GPT2Config(n_layer=1, n_embd=8, n_head=2, vocab_size=9)).bfloat16().eval()
    with tensorloupe.record(model, path, include=["*.h.0", "output"], float32=True):
        model(torch.arange(4)[None], attention_mask=torch.ones(1, 4), use_cache=True)
    assert order_of(path) == ["inputs.input_ids", "inputs.attention_mask", "transformer.h.0", "output.logits"]
    assert load_file(path)["output.logits"].dtype == torch.float32


def test_module_inputs_gradients_and_autocast(path):
    model = nn.Sequential(nn.Linear(3, 2, bias=False), nn.Tanh())
    with tensorloupe.record(model, path, exclude="output", module_inputs=True, gradients=True):
        with torch.autocast("cpu"):
            loss = model(torch.ones(3)).sum()
        loss.backward()
    assert order_of(path)[1:] == ["0.input", "0", "1.input", "1", "1.grad", "0.grad", "0.weight.grad"]
    assert torch.equal(load_file(path)["0.weight.grad"], model[0].weight.grad)
    assert metadata_of(path)["tensorloupe.precision"] == "bf16"


def test_an_exception_keeps_what_was_seen(path):
    model = nn.Sequential(nn.Identity(), nn.Linear(5, 5))
    with pytest.raises(RuntimeError, match="shapes"), tensorloupe.record(model, path):
        model(torch.ones(1, 2))
    assert order_of(path) == ["inputs.input", "0"]
    with pytest.warns(UserWarning, match="nothing fired"), tensorloupe.record(model, path):
        pass
    assert [entry.name for entry in path.parent.iterdir()] == [path.name]


def test_it_installs_from_git_and_works_without_torch(tmp_path, path):
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path, f"git+file://{ROOT}")
    assert (tmp_path / "tensorloupe/py.typed").exists()
    script = f"""import sys; sys.modules["torch"] = None; sys.path.insert(0, {str(tmp_path)!r})
import numpy, tensorloupe
assert tensorloupe.__file__.startswith(sys.path[0])
with tensorloupe.record(None, {str(path)!r}) as recorder:
    recorder.add("x", numpy.eye(2)[:, ::-1])"""
    run(sys.executable, "-c", script)
    assert load_file(path)["x"].tolist() == [[0, 1], [1, 0]]


def test_cpp_writes_the_bytes_of_the_official_library(twins):
    """`save` hands the tensors to the Rust crate, which writes every byte."""
    chunk = twins / "000000.safetensors"
    tensors = load_file(chunk)
    assert len({tensor.dtype for tensor in tensors.values()}) == 16
    assert chunk.read_bytes() == save(tensors)
    # The official writer puts metadata keys in a random order, so it gets several tries.
    hooks = twins / "hooks.safetensors"
    assert any(hooks.read_bytes() == save(tensors, metadata_of(hooks)) for _ in range(40))


def test_the_twins_agree_until_the_bug_is_planted(cli, twins, tmp_path, path):
    run(sys.executable, ROOT / "resources/samples/reference.py", path)
    run(twins / "port", tmp_path / "clean")
    run(twins / "port", tmp_path / "buggy", "--bug")
    assert cli("diff", path, tmp_path / "clean")["verdict"] == "close"
    report = cli("diff", path, tmp_path / "buggy", expect=1)
    assert report["first_divergence"] == "layers.2.attention.context"
    assert [pair["cause"]["kind"] for pair in report["pairs"] if pair["cause"]] == ["permuted"]
    # The bundled pair is this one.
    cli("diff", path, ROOT / "resources/samples/reference.safetensors")
    cli("diff", tmp_path / "buggy", ROOT / "resources/samples/port.safetensors")


def test_the_following_twin_shows_both_bugs_in_one_run(cli, twins, tmp_path):
    reference, port = ROOT / "resources/samples/reference.safetensors", tmp_path / "port"
    run(twins / "port", port, "--follow", reference)
    assert cli("diff", reference, port)["followed"]
    run(twins / "port", port, "--bug", "--gelu-bug", "--follow", reference)
    found = [(each["a"], each["cause"]["kind"]) for each in cli("diff", reference, port, expect=1)["divergences"]]
    assert found == [("layers.2.attention.context", "permuted"), ("layers.3.activation", "activation")]
