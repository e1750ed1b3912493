"""Clean and faulty ports of a convolutional net, a vision transformer and a mixture of experts."""

import copy
from functools import partial

import pytest
import tensorloupe
import torch
from torch import nn
from transformers import AutoModel, MixtralConfig

# The port's attention also returns its weights, which the reference lacks.
pytestmark = pytest.mark.filterwarnings("ignore:.*(Some modules were not seen|the reference has no such name)")
DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def picture():
    """Smooth, so that many places are zero after a ReLU, as in a photograph."""
    coarse = torch.randn(1, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    return nn.functional.interpolate(coarse, 84, mode="bicubic")


def mixtral():
    torch.manual_seed(0)
    sizes = {"vocab_size": 512, "hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 4}
    config = MixtralConfig(**sizes, num_attention_heads=4, num_key_value_heads=2, initializer_range=0.06)
    return AutoModel.from_config(config, experts_implementation="eager")


def without_bias(module):
    module.bias.zero_()


def mirrored(module):
    module.weight.copy_(module.weight.flip(-1))


def applying(function):
    return lambda module: setattr(module, "forward", function)


def setting(**values):
    return lambda module: vars(module).update(values)


# Each bug has the module to change, the change, and the cause that must be named. They are in the order of the layers.
SUBJECTS = {
    "resnet": (
        partial(AutoModel.from_pretrained, "microsoft/resnet-50"),
        picture,
        [
            ("encoder.stages.0.layers.1.layer.0.activation", applying(nn.functional.leaky_relu), "activation"),
            ("encoder.stages.1.layers.2.layer.1.convolution", mirrored, None),
            ("encoder.stages.3.layers.0.layer.0.normalization", without_bias, None),
        ],
    ),
    "dinov2": (
        partial(AutoModel.from_pretrained, "facebook/dinov2-small"),
        picture,
        [
            ("encoder.layer.0.norm1", setting(eps=1e-5), "epsilon"),
            (
                "encoder.layer.4.mlp.activation_fn",
                applying(partial(nn.functional.gelu, approximate="tanh")),
                "activation",
            ),
            ("encoder.layer.9.attention.o_proj", mirrored, None),
        ],
    ),
    "mixtral": (
        mixtral,
        lambda: torch.randint(512, (1, 96), generator=torch.Generator().manual_seed(0)),
        [
            ("layers.0.input_layernorm", setting(variance_epsilon=1e-4), "epsilon"),
            ("layers.1.self_attn.o_proj", mirrored, None),
            ("layers.2.mlp.experts", lambda module: module.down_proj.copy_(module.down_proj.roll(1, 0)), None),
        ],
    ),
}


class Subject:
    def __init__(self, name, folder):
        load, make_input, self.bugs = SUBJECTS[name]
        self.name, self.input, self.folder = name, make_input(), folder
        self.model = load().eval().requires_grad_(False)
        self.reference = folder / "reference.safetensors"
        with tensorloupe.record(self.model, self.reference):
            self.model(self.input)

    def run_port(self, dtype, bugs=(), follows=False):
        """The port has other kernels for attention and convolution, so that even f32 differs by rounding."""
        port = copy.deepcopy(self.model).to(dtype)
        if self.name == "resnet":
            port.to(memory_format=torch.channels_last)
        else:
            port.set_attn_implementation("eager")
        for name, plant, _ in bugs:
            plant(port.get_submodule(name))
        path = self.folder / "port.safetensors"
        with tensorloupe.record(port, path, follow=self.reference if follows else None):
            port(self.input.to(dtype) if self.input.is_floating_point() else self.input)
        return "diff", self.reference, path, "--allow-missing"


@pytest.fixture(scope="module", params=SUBJECTS)
def subject(request, tmp_path_factory):
    return Subject(request.param, tmp_path_factory.mktemp("diagnosis"))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_clean_port_raises_no_alarm(cli, subject, dtype):
    has_tie = subject.name == "mixtral" and dtype != torch.float32
    report = cli(*subject.run_port(dtype), expect=(0, 3) if has_tie else 0)
    if report["verdict"] == "drift":
        assert "a near tie in expert routing" in report["summary"]
        assert f'follow="{subject.reference}"' in report["next_step"]["code"]
    assert cli(*subject.run_port(dtype, follows=True))["followed"]


def test_rows_that_are_alike_show_no_other_norm(cli, tmp_path):
    """A steady tone gives every frame much the same values, and so much the same rounding."""
    model = AutoModel.from_pretrained("facebook/wav2vec2-base-960h").eval().requires_grad_(False)
    tone = torch.randn(1, 8000, generator=torch.Generator().manual_seed(0)) / 2 + torch.sin(torch.arange(8000) / 20)
    paths = tmp_path / "reference.safetensors", tmp_path / "port.safetensors"
    for path, dtype in zip(paths, (torch.float32, torch.bfloat16), strict=True):
        with tensorloupe.record(model.to(dtype), path, include="*layer_norm", module_inputs=True):
            model(tone.to(dtype))
    assert cli("diff", *paths)["divergences"] == []


@pytest.mark.parametrize("bug", range(3))
def test_one_bug_is_located_in_bf16(cli, subject, bug):
    report = cli(*subject.run_port(torch.bfloat16, subject.bugs[bug : bug + 1]), expect=1)
    assert report["first_divergence"] == subject.bugs[bug][0]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_following_shows_every_bug_and_nothing_else(cli, subject, dtype):
    report = cli(*subject.run_port(dtype, subject.bugs, follows=True), expect=1)
    causes = {each["a"]: (each["cause"] or {}).get("kind") for each in report["divergences"]}
    assert causes.keys() == {name for name, _, _ in subject.bugs}
    assert all(causes[name] == kind for name, _, kind in subject.bugs if kind)
