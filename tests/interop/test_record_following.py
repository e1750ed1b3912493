"""The Python recorder hands the reference's outputs to the port."""

import copy
import json
import os
import random
from collections import namedtuple
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import pytest
import tensorloupe
import torch
from safetensors.torch import load_file, save, save_file
from test_record_support import Run, perceptron, rows
from torch import nn
from transformers.modeling_outputs import BaseModelOutput


@pytest.fixture
def reference(tmp_path):
    return tmp_path / "reference.safetensors"


class Giving(nn.Module):
    def __init__(self, make):
        super().__init__()
        self.make = make

    def forward(self, x):
        return self.make(x)


def test_each_layer_starts_from_the_reference(tmp_path, reference):
    model = perceptron()
    with tensorloupe.record(model, reference):
        expected = model(rows())
    port = copy.deepcopy(model).bfloat16()
    port.first.bias.data += 1
    with Run(port, tmp_path, follow=reference, gradients=True) as run:
        result = port(rows().bfloat16())
        result.sum().backward()
    recorded = load_file(reference)
    assert torch.equal(result, expected.bfloat16())
    assert torch.equal(run.tensors["first"], port.first(rows().bfloat16()))
    assert torch.equal(run.tensors["squash"], recorded["first"].bfloat16().tanh())
    assert (run.metadata["tensorloupe.follow"], run.warnings) == ("1", [])
    assert [name for name in json.loads(run.metadata["tensorloupe.unfollowed"]) if "grad" not in name] == [
        "inputs.input"
    ]
    assert "first.weight.grad" in run.names


class Residual(nn.Module):
    def __init__(self, in_place):
        super().__init__()
        self.first, self.skip, self.relu = Giving(torch.sin), nn.Identity(), nn.ReLU(in_place)

    def forward(self, x):
        h = self.first(x)
        return self.relu(self.skip(h)) + h


def test_a_change_in_place_still_spoils_the_residual(cli, tmp_path, reference):
    model, port, x = Residual(False), Residual(True), torch.linspace(-3, 3, 512)
    with tensorloupe.record(model, reference):
        model(x)
    with tensorloupe.record(port, tmp_path / "port.safetensors", follow=reference):
        port(x.bfloat16())
    assert cli("diff", reference, tmp_path / "port.safetensors", expect=1)["first_divergence"] == "output"


Pair = namedtuple("Pair", ["values", "picks"])


@dataclass(frozen=True)
class Frozen:
    inner: object


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda x: (x, None, [x.long()]), lambda y: y[2][0]),
        (lambda x: (x,), lambda y: y[0]),
        (lambda x: Pair(x, x.int()), lambda y: y.picks),
        (lambda x: {"a": {"b.c": x}}, lambda y: y["a"]["b.c"]),
        (lambda x: Frozen((x, x)), lambda y: y.inner[1]),
        (lambda x: BaseModelOutput(last_hidden_state=x), lambda y: y.last_hidden_state * y[0] / 7),
        (lambda x: x[None].max(0), lambda y: y.values),
    ],
)
def test_containers_keep_their_type(tmp_path, reference, wrap, unwrap):
    model = Giving(wrap)
    with tensorloupe.record(model, reference):
        model(torch.full((3,), 7.0))
    x = torch.zeros(3)
    with Run(model, tmp_path, follow=reference) as run:
        result = model(x)
    assert type(result) is type(wrap(x))
    assert (unwrap(result).tolist(), x.tolist(), run.warnings) == ([7] * 3, [0] * 3, [])


def test_what_cannot_follow_passes_through_and_is_said(tmp_path, reference):
    lowest = torch.finfo(torch.float32).min
    stored = {"shape": torch.ones(3), "kind": torch.ones(2), "large": torch.tensor([1, 300]), "fixed.x": torch.ones(2)}
    save_file({**stored, "mask": torch.tensor([[lowest, -torch.inf]]), "strided": torch.ones(2, 3)}, reference)
    with Run(None, tmp_path, follow=reference) as run:
        for name, dtype in {"absent": torch.half, "shape": torch.half, "kind": torch.long, "large": torch.int8}.items():
            own = torch.zeros(2, dtype=dtype)
            assert run.recorder.follow(name, own) is own
        assert not run.recorder.follow("fixed", MappingProxyType({"x": torch.zeros(2)}))["x"].any()
        assert run.recorder.follow("mask", torch.zeros(2).half()).tolist() == [-65504, -torch.inf]
        assert run.recorder.follow("strided", torch.zeros(3, 2).T).stride() == (1, 2)
    assert json.loads(run.metadata["tensorloupe.unfollowed"]) == ["absent", "shape", "kind", "large", "fixed.x"]
    for words in ("no such name: absent", "shape: shape", "dtype: kind", "integers: large", "changed: fixed.x"):
        assert run.says(words)


def test_arrays_follow_too_and_a_plain_run_changes_nothing(tmp_path, reference):
    save_file({"x": torch.tensor([1.5, -2]).bfloat16(), "ids": torch.tensor([4, 5])}, reference)
    with Run(None, tmp_path, follow=reference) as run:
        x, ids = run.recorder.follow("x", np.zeros(2, "f2")), run.recorder.follow("ids", np.zeros(2, "u1"))
    assert (x.tolist(), x.dtype, ids.tolist(), ids.dtype) == ([1.5, -2], "f2", [4, 5], "u1")
    with Run(None, tmp_path) as run:
        assert run.recorder.follow("x", x) is x
    assert "tensorloupe.follow" not in run.metadata


def test_a_bad_reference_is_refused_before_the_run(tmp_path, reference):
    def enter(path):
        with tensorloupe.record(None, tmp_path / "port.safetensors", follow=path) as recorder:
            recorder.follow("x", torch.zeros(4))

    whole = save({"x": torch.ones(4), "y": torch.ones(4)})
    for content, cause in (
        (whole[:-1], "'y': its data lies outside the file"),
        (whole.replace(b'"y"', b'"x"'), "'x' twice"),
        (whole.replace(b"[16,32]", b"[12,28]"), "'y': its data overlaps"),
        (whole.replace(b"[4]", b"[5]"), "not as long as its shape"),
        (b"PK\3\4" * 9, "not safetensors"),
    ):
        reference.write_bytes(content)
        with pytest.raises(ValueError, match=f"reference.safetensors: cannot be followed: .*{cause}"):
            enter(reference)
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path, tmp_path / "absent"):
        with pytest.raises(OSError, match=path.name):
            enter(path)
    assert not (tmp_path / "port.safetensors").exists()
    reference.write_bytes(whole)
    with pytest.raises(ValueError, match="would replace the reference"):
        tensorloupe.record(None, reference, follow=reference).__enter__()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_mutated_header_is_followed_or_refused(tmp_path, reference):
    whole, generator, refused = save({"x": torch.ones(4), "y": torch.ones(2, 2).int()}), random.Random(0), 0
    for _ in range(500):
        content = bytearray(whole)
        content[generator.randrange(len(whole) - 32)] = generator.choice(b'0189-.e[]{}",:\\ \xff')
        reference.write_bytes(content)
        try:
            with tensorloupe.record(None, tmp_path / "port.safetensors", follow=reference) as recorder:
                assert recorder.follow("x", torch.zeros(4)).tolist() in ([0] * 4, [1] * 4)
        except ValueError as error:
            refused += "cannot be followed" in str(error)
    assert 300 < refused < 500


def test_a_port_with_other_names_and_layouts_follows_an_export(cli, tmp_path, reference):
    torch.manual_seed(0)
    layers = [nn.Conv2d(6, 6, 1) for _ in range(4)]
    x = torch.randn(1, 6, 5, 7)
    model = nn.Sequential(*layers).requires_grad_(False)
    with tensorloupe.record(model, reference, exclude="output"):
        model(x)

    def run_port(path, follow=None):
        with tensorloupe.record(None, path, follow=follow) as recorder:
            y = x.permute(0, 2, 3, 1).contiguous().numpy()
            for i, layer in enumerate(layers):
                y = y @ layer.weight[..., 0, 0].numpy().T + layer.bias.numpy() * {1: 0, 3: 1.01}.get(i, 1)
                y = recorder.follow(f"conv{i}", y)

    port, like = tmp_path / "port.safetensors", tmp_path / "follow.safetensors"
    pairing = ["--rename", r"^(\d)$=conv\1", "--allow-missing"]
    run_port(port)
    assert [each["a"] for each in cli("diff", reference, port, *pairing, expect=1)["divergences"]] == ["1"]
    cli("export", reference, "--like", port, *pairing, "--dtype", "f32", "-o", like)
    run_port(port, like)
    assert [each["a"] for each in cli("diff", reference, port, *pairing, expect=1)["divergences"]] == ["1", "3"]
