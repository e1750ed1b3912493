"""Real models against ports of themselves with a planted bug. Run with -s to see the table."""

import copy

import pytest
import tensorloupe
import torch
from torch import nn
from transformers import AutoModel

GENERATOR = torch.Generator().manual_seed(0)
ONE_PLACE = torch.tensor([0, 3, 5]).unbind()
MODELS = {
    "distilbert/distilgpt2": {
        "inputs": {"input_ids": torch.randint(50000, (2, 24), generator=GENERATOR)},
        "transpose": "h.2.attn.c_proj",
        "activation": "h.3.mlp.act",
        "mask": "h.1.attn",
        "wrong_mask": torch.zeros(2, 1, 24, 24),
        "nan": "h.4.mlp.c_fc",
    },
    "google/vit-base-patch16-224": {
        "inputs": {"pixel_values": torch.randn(1, 3, 224, 224, generator=GENERATOR)},
        "transpose": "layers.2.attention.o_proj",
        "activation": "layers.5.mlp.activation_fn",
        "mask": "layers.1.attention",
        "wrong_mask": torch.full((1, 1, 197, 197), -1e4).triu(1),
        "nan": "layers.9.mlp.fc1",
    },
}


@pytest.fixture(scope="module", params=MODELS)
def reference(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("ports") / "reference.safetensors"
    torch.manual_seed(0)
    model = AutoModel.from_pretrained(request.param).eval().requires_grad_(False)
    with tensorloupe.record(model, path):
        model(**MODELS[request.param]["inputs"])
    # The port computes attention another way, so that even f32 differs by rounding.
    model.set_attn_implementation("eager")
    return request.param, model, path


def plant(bug, port, facts):
    module = port.get_submodule(facts[bug])
    if bug == "transpose":
        module.weight.copy_(module.weight.T.clone())
    elif bug == "activation":
        module.forward = nn.functional.silu
    elif bug == "mask":
        forward, mask = module.forward, facts["wrong_mask"].to(port.dtype)
        module.forward = lambda x, *_, **others: forward(x, **others | {"attention_mask": mask})
    else:
        module.register_forward_hook(lambda _, __, output: output.index_put(ONE_PLACE, output.new_tensor(torch.nan)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("bug", [None, "transpose", "activation", "mask", "nan"])
def test_the_bug_is_located(cli, reference, tmp_path, dtype, bug):
    name, model, reference_path = reference
    facts, port = MODELS[name], copy.deepcopy(model).to(dtype)
    if bug:
        plant(bug, port, facts)
    with tensorloupe.record(port, tmp_path / "port.safetensors"):
        port(**facts["inputs"])
    report = cli("diff", reference_path, tmp_path / "port.safetensors", "--allow-missing", expect=1 if bug else 0)
    print(f"\n{name}, {dtype}, {bug}: {report['summary']}")
    if bug == "mask":
        # The first output that a mask changes is that of the projection after the attention.
        assert report["first_divergence"] in (f"{facts[bug]}.c_proj", f"{facts[bug]}.o_proj")
    else:
        assert report["first_divergence"] == facts.get(bug)
