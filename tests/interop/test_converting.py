"""Real models laid out in another way: converted by a pairing, and compared as fused ports."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import tensorloupe
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from transformers import AutoModelForCausalLM

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples"
GPT2 = "openai-community/gpt2"
IDS = torch.randint(50000, (2, 12), generator=torch.Generator().manual_seed(0))
RULES = {
    "tensorloupe_rules": 2,
    "layouts": [
        "wte.weight = tokens.weight",
        "wte.weight = head.weight",
        "wpe.weight = positions.weight",
        *(
            rule
            for leaf, turn in (("weight", " | transpose"), ("bias", ""))
            for rule in (
                f"ln_f.{leaf} = norm.{leaf}",
                f"h.{{n}}.ln_1.{leaf} = blocks.{{n}}.norm1.{leaf}",
                f"h.{{n}}.ln_2.{leaf} = blocks.{{n}}.norm2.{leaf}",
                f"h.{{n}}.attn.c_attn.{leaf} | slice(-1, 0:768) = blocks.{{n}}.q.{leaf}{turn}",
                f"h.{{n}}.attn.c_attn.{leaf} | slice(-1, 768:1536) = blocks.{{n}}.k.{leaf}{turn}",
                f"h.{{n}}.attn.c_attn.{leaf} | slice(-1, 1536:) = blocks.{{n}}.v.{leaf}{turn}",
                f"h.{{n}}.attn.c_proj.{leaf} = blocks.{{n}}.out.{leaf}{turn}",
                f"h.{{n}}.mlp.c_fc.{leaf} = blocks.{{n}}.up.{leaf}{turn}",
                f"h.{{n}}.mlp.c_proj.{leaf} = blocks.{{n}}.down.{leaf}{turn}",
            )
        ),
    ],
    "only_a": ["h.{*}.attn.bias"],
}


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(768), nn.LayerNorm(768)
        self.q, self.k, self.v, self.out = (nn.Linear(768, 768) for _ in range(4))
        self.up, self.down = nn.Linear(768, 3072), nn.Linear(3072, 768)

    def forward(self, x):
        normed = self.norm1(x)
        q, k, v = (part(normed).unflatten(-1, (12, 64)).transpose(1, 2) for part in (self.q, self.k, self.v))
        x = x + self.out(nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.down(nn.functional.gelu(self.up(self.norm2(x)), approximate="tanh"))


class LinearGpt2(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(50257, 768), nn.Embedding(1024, 768)
        self.blocks = nn.Sequential(*(Block() for _ in range(12)))
        self.norm, self.head = nn.LayerNorm(768), nn.Linear(768, 50257, bias=False)

    def forward(self, ids):
        return self.head(self.norm(self.blocks(self.tokens(ids) + self.positions(torch.arange(ids.shape[1])))))


def empty_model():
    with torch.device("meta"):
        return LinearGpt2()


def loaded(state):
    model = empty_model()
    model.load_state_dict(state, strict=True, assign=True)
    return model.requires_grad_(False)


@pytest.fixture(scope="module")
def gpt2():
    return AutoModelForCausalLM.from_pretrained(GPT2).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def converted(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    (folder / "rules.json").write_text(json.dumps(RULES))
    weights = hf_hub_download(GPT2, "model.safetensors")
    cli("export", weights, "--rules", folder / "rules.json", "-o", folder / "linear.safetensors")
    return weights, folder / "rules.json", folder / "linear.safetensors"


def test_gpt2_with_linear_layers_gives_the_same_logits(gpt2, converted):
    torch.testing.assert_close(loaded(load_file(converted[2]))(IDS), gpt2(IDS).logits, atol=1e-3, rtol=0)


def test_a_model_without_values_serves_as_the_template(cli, converted, tmp_path):
    weights, rules, linear = converted
    torch.save(empty_model().state_dict(), tmp_path / "empty.pt")
    cli("export", weights, "--like", tmp_path / "empty.pt", "--rules", rules, "-o", tmp_path / "linear.pt")
    state = loaded(torch.load(tmp_path / "linear.pt", weights_only=True, mmap=True)).state_dict()
    assert all(torch.equal(state[name], tensor) for name, tensor in load_file(linear).items())


def test_the_values_alone_give_the_same_converter(cli, converted, tmp_path):
    weights, _, linear = converted
    report = cli("diff", weights, linear, "--match-values", "--allow-missing", "--save-rules", tmp_path / "found.json")
    assert (report["verdict"], report["only_b"]) == ("identical", [])
    assert len(json.loads((tmp_path / "found.json").read_text())["layouts"]) <= len(RULES["layouts"])
    cli("export", weights, "--rules", tmp_path / "found.json", "-o", tmp_path / "again.safetensors")
    assert cli("diff", linear, tmp_path / "again.safetensors", "--same-shapes")["verdict"] == "identical"


@pytest.mark.parametrize("bug", [None, "blocks.0.k", "blocks.5.out"])
def test_a_port_with_separate_projections_is_lined_up(cli, gpt2, converted, tmp_path, bug):
    state = load_file(converted[2])
    if bug:
        state[f"{bug}.weight"] = state[f"{bug}.weight"].T
    port = loaded(state)
    with tensorloupe.record(gpt2, tmp_path / "a.safetensors"):
        gpt2(IDS, use_cache=False)
    with tensorloupe.record(port, tmp_path / "b.safetensors"):
        port(IDS)
    paths = tmp_path / "a.safetensors", tmp_path / "b.safetensors"
    report = cli("diff", *paths, "--match-values", "--allow-missing", expect=1 if bug else 0)
    assert [pair["b"] for pair in report["pairs"] if pair["status"] == "diverges"] == ([bug] if bug else [])
    assert "blocks.11.v" in {pair["b"] for pair in report["pairs"]}


def test_the_manuals_fused_port(cli, tmp_path):
    paths = SAMPLES / "reference.safetensors", tmp_path / "fused.npz"
    subprocess.run([sys.executable, SAMPLES / "fused_port.py", paths[1], "--bug"], check=True)
    report = cli("diff", *paths, "--match-values", expect=1)
    (convention,) = (pair["cause"]["accept"] for pair in report["pairs"] if pair["status"] == "diverges")
    assert convention == "layers.{*}.attention.query = scale(2.8284271247461903)"
    flags = "--match-values", "--accept", convention, "--allow-missing", "--save-rules", tmp_path / "rules.json"
    assert cli("diff", *paths, *flags, expect=1)["first_divergence"] == "layers.2.attention.context"
    subprocess.run([sys.executable, SAMPLES / "fused_port.py", paths[1]], check=True)
    assert cli("diff", *paths, "--rules", tmp_path / "rules.json")["verdict"] == "close"
