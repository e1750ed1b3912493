"""diff, stats and check from Python: what they take, and what they return."""

import dataclasses
import logging
import pickle
import re
import subprocess
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorloupe
import torch
from tensorloupe import TensorloupeError, TensorloupeWarning, _options
from torch import nn
from transformers import AutoModelForCausalLM

SAMPLES = Path(__file__).parents[2] / "resources/samples"
REFERENCE, PORT = SAMPLES / "reference.safetensors", SAMPLES / "port.safetensors"
VALUES = np.random.default_rng(0).standard_normal((8, 40)).astype(np.float32)

pytestmark = pytest.mark.filterwarnings("error::tensorloupe.TensorloupeWarning")


@pytest.fixture(autouse=True)
def nothing_is_left(temporary):
    yield
    assert list(temporary.glob("tensorloupe*")) == []


class ForeignArray:
    def __array__(self, dtype=None, copy=None):
        return VALUES


@dataclasses.dataclass
class Outputs:
    x: object


def test_a_result_is_the_programs_answer(cli):
    result = tensorloupe.diff(REFERENCE, str(PORT), causes=True)
    answer = cli("diff", REFERENCE, PORT, "--causes", expect=1)
    assert result.json == answer
    assert (result.ok, result.verdict, result.first_divergence) == (False, "different", "layers.2.attention.context")
    assert result.divergences[0].cause.kind == "permuted"
    for pair, wanted in zip(result.pairs, answer["pairs"], strict=True):
        assert dataclasses.asdict(pair).items() <= wanted.items()
    assert repr(result).startswith("First divergence at layers.2.attention.context\nLikely cause: ")
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("command", ["diff", "stats", "check"])
def test_each_attribute_is_a_field_of_the_json(command):
    result = getattr(tensorloupe, command)(*([REFERENCE, PORT] if command == "diff" else [PORT]))
    assert {field.name for field in dataclasses.fields(result)} - set(result.json) <= {"ok", "json", "html"}


@pytest.mark.parametrize(
    ("command", "options", "left_out"),
    [
        ("diff", _options.DiffOptions, {"all"}),
        ("stats", _options.StatsOptions, {"cache"}),
        ("check", _options.CheckOptions, set()),
    ],
)
def test_the_options_are_the_flags(command, options, left_out):
    text = subprocess.check_output(["tensorloupe-cli", command, "--help"], text=True)
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", text, re.MULTILINE)}
    assert set(options.__annotations__) == flags - {"json", "part"} - left_out


@pytest.mark.parametrize(
    "value",
    [
        VALUES,
        np.asfortranarray(VALUES),
        VALUES.astype(">f4"),
        torch.from_numpy(VALUES).requires_grad_(),
        torch.from_numpy(VALUES).T.contiguous().T,
        torch.from_numpy(VALUES).to_sparse(),
        ForeignArray(),
        VALUES.tolist(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_array_stands_alone_or_in_a_container(value, tmp_path):
    np.savez(tmp_path / "x.npz", x=VALUES)
    for given in (value, {"x": value}, Outputs(value)):
        assert tensorloupe.diff(tmp_path / "x.npz", given).verdict == "identical"


def test_statistics_are_those_of_numpy():
    values = {"a": {"b": VALUES.astype(ml_dtypes.bfloat16)}, "list": [None, torch.arange(5)], "loss": 0.25}
    result = tensorloupe.stats(values, bins=4)
    assert [(each.name, each.dtype) for each in result] == [("a.b", "BF16"), ("list.1", "I64"), ("loss", "F64")]
    wide = values["a"]["b"].astype(np.float64)
    assert (result["a.b"].min, result["a.b"].max, result["a.b"].shape) == (wide.min(), wide.max(), [8, 40])
    assert result["a.b"].std == pytest.approx(wide.std())
    assert result["a.b"].histogram.counts == np.histogram(wide, 4)[0].tolist()
    assert "loss" in result
    assert "a" not in result


def test_a_module_is_compared_with_the_model_that_it_was_loaded_from():
    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    result = tensorloupe.diff("distilbert/distilgpt2", model, exclude="*.attn.bias")
    assert (result.ok, result.verdict, result.rule) == (True, "identical", "weights")
    model.transformer.h[1].ln_1.weight.data[7] += 1e-6
    result = tensorloupe.diff("distilbert/distilgpt2", model, exclude="*.attn.bias")
    assert [pair.a for pair in result.pairs if pair.status == "changed"] == ["transformer.h.1.ln_1.weight"]


def test_a_buffer_outside_the_state_dict_is_looked_at_or_named():
    good, bad = nn.Linear(2, 2), nn.Linear(2, 2)
    bad.load_state_dict(good.state_dict())
    good.register_buffer("inv_freq", torch.tensor([1.0, 2.0]), persistent=False)
    bad.register_buffer("inv_freq", torch.tensor([1.0, torch.nan]), persistent=False)
    assert tensorloupe.check(bad).findings == [tensorloupe.Finding("inv_freq", "nan", 1, [1])]
    assert not tensorloupe.diff(good, bad).ok
    with pytest.warns(TensorloupeWarning, match=r"b \(Linear in memory\).*were left out: inv_freq"):
        assert tensorloupe.diff(good.state_dict(), bad).ok


@pytest.mark.parametrize("name", ["cache", "past_key_values", "loss"])
@pytest.mark.parametrize("bad", [torch.tensor([torch.nan]), float("nan"), [1, float("inf")]], ids=repr)
def test_no_name_or_plain_number_hides_a_nan(name, bad):
    result = tensorloupe.check({"x": VALUES, name: bad})
    assert (result.ok, [finding.name for finding in result.findings]) == (False, [name])


def test_a_tensor_that_a_module_has_not_registered_is_checked():
    model = nn.Sequential(nn.Linear(2, 2))
    model[0].table = torch.tensor([torch.nan])
    assert [finding.name for finding in tensorloupe.check(model).findings] == ["0.table"]


def test_an_object_that_refers_to_the_whole_program_is_no_hang():
    with warnings.catch_warnings(action="ignore"):
        assert tensorloupe.check({"x": VALUES, "log": logging.getLogger("transformers"), "library": torch}).ok


def test_a_mapping_keeps_its_order():
    result = tensorloupe.diff({"z": VALUES, "m": VALUES, "a": VALUES}, {"a": VALUES + 1, "m": VALUES + 1, "z": VALUES})
    assert (result.first_divergence, result.last_good) == ("m", "z")


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("text", "no tensors were left out: extra"),
        (np.array([1j + 1e-12]), "rounded to 32-bit parts: extra"),
        (np.ma.array([1.0], mask=[1]), "without their masks: extra"),
    ],
)
def test_what_is_left_out_or_altered_is_said(value, said):
    with pytest.warns(TensorloupeWarning, match=said) as caught:
        result = tensorloupe.check({"x": VALUES, "extra": value})
    assert [str(each.message) for each in caught] == result.warnings
    assert caught[0].filename == __file__
    assert said in result.html


class Opaque:
    def __init__(self, hidden):
        self.hidden, self.note = hidden, "no tensor"


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (Opaque, "v.hidden"),
        (lambda nan: Opaque(Opaque(nan.item())), "v.hidden.hidden"),
        (lambda nan: Opaque([Opaque({"k": Opaque(nan)})]), "v.hidden.0.hidden.k.hidden"),
        (lambda nan: Opaque([nn.ParameterList([nan])]), "v.hidden.0.0"),
        (lambda nan: torch.optim.SGD([{"params": [torch.ones(1)], "lr": nan.item()}]), "v.param_groups.0.lr"),
        (lambda nan: {"k": nan}.values(), "v.0"),
        (lambda nan: iter([("k", nan)]), "v.k"),
        (lambda nan: [[1, 2], [3, nan.item()]], "v"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_no_container_hides_a_nan(wrap, name):
    findings = tensorloupe.check({"x": VALUES, "v": wrap(torch.tensor(torch.nan))}).findings
    assert [finding.name for finding in findings] == [name]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ({}, r"source \(dict in memory\): it holds no tensor"),
        (None, "it holds no tensor"),
        (nn.Linear(2, 2, device="meta"), "tensor 'weight': meta and fake tensors have no values"),
        ({"a.b": VALUES, "a": {"b": VALUES}}, "tensor 'a.b': that name is taken"),
        (np.array(["text"]), "no dtype for str"),
        ({"n": 1 << 70}, "tensor 'n'"),
        ("absent.safetensors", "^absent.safetensors: "),
        ("--help", "^--help: "),
        ("nobody/no-model", "hf download"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_trouble_is_one_exception(value, said):
    with pytest.raises(TensorloupeError, match=said):
        tensorloupe.check(value)


def test_a_damaged_file_raises_with_what_could_be_read(tmp_path):
    cut = tmp_path / "cut.safetensors"
    cut.write_bytes(REFERENCE.read_bytes()[:-100])
    for ask in (tensorloupe.check, tensorloupe.stats, lambda path: tensorloupe.diff(REFERENCE, path)):
        with pytest.raises(TensorloupeError, match=r"cut\.safetensors") as caught:
            ask(cut)
        assert not getattr(caught.value.result, "ok", False)
        assert "Not read" in caught.value.result.html


def test_a_check_that_could_not_read_everything_raises(tmp_path):
    np.savez(tmp_path / "a.npz", x=VALUES)
    (tmp_path / "model.onnx").write_bytes(b"\x08\x07" + bytes(100))
    with pytest.raises(TensorloupeError, match=r"(?s)^Incomplete.*model\.onnx"):
        tensorloupe.check(tmp_path)


def test_options_take_the_forms_that_python_gives_them():
    a, b = {"-x": VALUES, "[y,z]": VALUES}, {"-u": VALUES * 1.01, "[y,z]": VALUES}
    assert tensorloupe.diff(a, b, rename={"u": "x"}, limit={"-x": 0.02}, mask=None, causes=np.True_, same_shapes=0).ok
    assert tensorloupe.diff(a, b, rename="u=x", exclude=(name for name in ["*z]"])).ignored == 1
    assert tensorloupe.diff(VALUES, VALUES + 1e-6, rtol=0, atol=np.float32(1e-5)).ok
    assert not tensorloupe.diff(VALUES, VALUES * np.float32(1 + 1e-6), rtol=0, atol=0).ok
    with pytest.raises(TensorloupeError, match="--rule"):
        tensorloupe.diff(a, b, rule="loose")
    with pytest.raises(TypeError, match="`mask` is the name"):
        tensorloupe.diff(a, b, mask=torch.ones(8))
    with pytest.raises(TypeError, match="Did you mean 'same_shapes'"):
        tensorloupe.diff(a, b, same_shape=False)


def test_a_report_can_be_kept(tmp_path):
    assert tensorloupe.stats(PORT, report=tmp_path / "page.html").html == (tmp_path / "page.html").read_text()


def test_a_result_has_no_truth_value():
    for result in (tensorloupe.diff(REFERENCE, PORT), tensorloupe.check(PORT)):
        with pytest.raises(TypeError, match="`ok`"):
            bool(result)


def test_a_name_cannot_steer_the_terminal():
    values = {"a\x1b[2J\nb": np.array([np.nan])}
    with warnings.catch_warnings(action="ignore"):
        for result in (tensorloupe.check(values), tensorloupe.diff(values, np.array([1.0]))):
            assert "\x1b" not in repr(result)
            assert "[2J" in repr(result)
