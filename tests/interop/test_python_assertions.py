"""assert_close, compare_models and assert_models_close."""

import copy
import random
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorloupe
import torch
from tensorloupe import TensorloupeError, TensorloupeWarning
from torch import nn
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

X = torch.randn(16, 32, generator=torch.Generator().manual_seed(0))

pytestmark = pytest.mark.filterwarnings("error::tensorloupe.TensorloupeWarning")


def folders_in(temporary):
    return list(temporary.glob("tensorloupe*"))


def failure_of(assertion, *arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assertion(*arguments, **options)
    return str(caught.value)


def window_command_in(message):
    return shlex.split(message.partition("To see it in the window:\n")[2].splitlines()[0])


@pytest.fixture
def reference():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(32, 32), nn.GELU(), nn.Linear(32, 32), nn.LayerNorm(32), nn.Linear(32, 32))


def test_the_parity_example_names_the_layer_under_pytest(tmp_path, temporary):
    shutil.copy(Path(__file__).with_name("parity_example.py"), tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "parity_example.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output
    assert "AssertionError: First divergence at transformer.h.3.mlp.act\n" in output
    assert "B applies erf GELU where A applies tanh GELU" in output
    assert "_assertions.py" not in output
    assert len(folders_in(temporary)) == 1


def test_only_a_failure_leaves_its_dumps_and_its_command_opens_them(tmp_path, temporary):
    tensorloupe.assert_close({"x": X}, {"y": X.numpy() * (1 + 1e-7)})
    assert folders_in(temporary) == []

    message = failure_of(tensorloupe.assert_close, {"w": X, "x": X}, {"w": X, "y": X * 2}, rename={"y": "x"})
    assert message.startswith("First divergence at x\nLikely cause: B is A times 2")
    program, *arguments = window_command_in(message)
    subprocess.run([program, *arguments, "--select", "x", "--screenshot", tmp_path / "window.png"], check=True)
    again = subprocess.run(["tensorloupe-cli", "diff", *arguments], capture_output=True, text=True)
    assert again.stdout.splitlines()[:3] == message.splitlines()[:3]


def test_a_failure_on_files_needs_no_folder_and_works_from_anywhere(tmp_path, temporary, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(X, "a.pt")
    torch.save(X + 1, "-b's.pt")
    command = window_command_in(failure_of(tensorloupe.assert_close, "a.pt", "-b's.pt"))
    assert command == ["tensorloupe", str(tmp_path / "a.pt"), str(tmp_path / "-b's.pt")]
    assert folders_in(temporary) == []


def test_trouble_is_no_assertion_error_and_leaves_nothing(temporary):
    with pytest.raises(TensorloupeError, match=r"absent\.pt"):
        tensorloupe.assert_close(X, "absent.pt")
    assert folders_in(temporary) == []


def test_whatever_is_not_an_all_clear_fails(temporary, reference):
    assert "\n  extra" in failure_of(tensorloupe.assert_close, {"x": X, "y": X}, {"x": X, "y": X, "extra": X})
    assert "Nothing to compare" in failure_of(tensorloupe.assert_close, {"x": X}, {"x": X}, include="y")
    drifting = {str(layer): X * (1 + 8e-6 * 1.5**layer) + 1e-6 * X.flip(0) for layer in range(4)}
    message = failure_of(tensorloupe.assert_close, dict.fromkeys(drifting, X), drifting)
    assert message.startswith("Drift")
    assert "follow" in message

    port = copy.deepcopy(reference)
    port[2].bias.data[0] += 1e-6
    assert "\n  2.bias: relative error" in failure_of(tensorloupe.assert_close, reference, port)


def test_a_shape_that_differs_fails_or_is_said(temporary):
    assert "[32, 16]" in failure_of(tensorloupe.assert_close, X, X.T)
    for other in (X.T, X.flatten(), X[None]):
        with pytest.warns(TensorloupeWarning, match=r"reshaped or transposed.*x \(\[16, 32\] and "):
            tensorloupe.assert_close({"x": X}, {"x": other})
    tensorloupe.assert_close({"x": X}, {"x": X[None]}, same_shapes=False)
    tensorloupe.assert_close({"x": X}, {"x": X.T}, layout="x = x | transpose")


def test_a_pass_says_how_much_had_no_partner():
    a, b = {"x": X, "y": X, "z": X}, {"x": X, "y": X}
    with pytest.warns(TensorloupeWarning, match="1 tensor has no partner"):
        tensorloupe.assert_close(a, b, allow_missing=True)
    tensorloupe.assert_close(a, b, allow_missing=True, min_paired=0.5)


def test_a_pass_says_that_both_sides_have_nan():
    with pytest.warns(TensorloupeWarning, match="both sides have NaN in: y$"):
        tensorloupe.assert_close(*[{"x": X, "y": X * torch.nan, "z": X * torch.nan}] * 2, exclude="z")


def test_a_pass_says_that_the_precision_was_guessed():
    rounded = (X * 1.01).bfloat16().float()
    with pytest.warns(TensorloupeWarning, match="no tensor is bf16"):
        tensorloupe.assert_close(X, rounded)
    tensorloupe.assert_close(X, rounded, precision="bf16")


class Returning(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, **others):
        return self.function(x, **others)


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (lambda x: x.sum().item(), "output"),
        (lambda x: {"x": X, "loss": x.sum().item()}, "output.loss"),
        (lambda x: (X, x.int().tolist()), "output.1"),
        (lambda x: {"x": X, "cache": x}, "output.cache"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_every_part_of_the_output_is_compared(wrap, name):
    tensorloupe.assert_models_close(Returning(wrap), Returning(wrap), X)
    assert tensorloupe.compare_models(Returning(wrap), Returning(lambda x: wrap(x * 2)), X).first_divergence == name


def test_a_token_that_is_off_by_one_fails():
    reference, port = (Returning(lambda x, token=token: (x, [token])) for token in (150001, 150002))
    assert tensorloupe.compare_models(reference, port, X).first_divergence == "output.1"


@pytest.mark.parametrize("value", ["cat", 1j, 10**400], ids=lambda value: type(value).__name__)
def test_a_part_of_the_output_that_cannot_be_compared_is_named(value):
    model = Returning(lambda x: {"x": x, "label": value})
    with pytest.warns(TensorloupeWarning, match=r"not compared: output\.label$"):
        tensorloupe.assert_models_close(model, model, X)


def test_an_output_without_a_partner_is_said():
    reference, port = (nn.Sequential(nn.ReLU(), Returning(wrap)) for wrap in (lambda x: x, lambda x: {"logits": x}))
    with pytest.warns(TensorloupeWarning, match="own output has no partner"):
        tensorloupe.assert_models_close(reference, port, X, allow_missing=True, min_paired=0.1)


def test_a_pair_that_is_too_small_to_judge_is_named():
    with pytest.warns(TensorloupeWarning, match="were not judged.*: b$"):
        tensorloupe.assert_close({"a": X, "b": X * 1e-8}, {"a": X, "b": X * -1e-8})


def test_what_a_model_writes_into_its_inputs_is_compared():
    reference, port = (Returning(lambda x, store, k=k: (store.copy_(x * k), x)[1]) for k in (1, 2))
    tensorloupe.assert_models_close(reference, reference, X, store=torch.zeros_like(X))
    result = tensorloupe.compare_models(reference, port, X, store=torch.zeros_like(X))
    assert result.first_divergence == "changed_inputs.store"


def test_a_positional_argument_may_have_another_name_in_the_port():
    tensorloupe.assert_models_close(nn.ReLU(), Returning(torch.relu), X)
    message = failure_of(tensorloupe.assert_models_close, nn.ReLU(), Returning(torch.abs), X)
    again = subprocess.run(["tensorloupe-cli", "diff", *window_command_in(message)[1:]], capture_output=True, text=True)
    assert "None unpaired" in again.stdout


def test_following_under_other_names_keeps_64_bits(reference):
    port = nn.DataParallel(copy.deepcopy(reference.double()))
    tensorloupe.assert_models_close(reference, port, X.double(), rule="exact")


@pytest.mark.parametrize("slip", [{"follow": "no"}, {"port_args": X}], ids=lambda slip: next(iter(slip)))
def test_a_slip_in_an_argument_is_refused(reference, slip):
    with pytest.raises(TypeError, match=next(iter(slip))):
        tensorloupe.compare_models(reference, reference, X, **slip)


def test_a_real_cache_is_compared_as_an_output_and_copied_as_an_input():
    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    ids = torch.arange(1000, 1016)[None]
    ((key, cache),) = [(key, value) for key, value in model(ids).items() if key != "logits"]
    port = copy.deepcopy(model).to(torch.bfloat16)
    tensorloupe.assert_models_close(model, port, ids[:, :1], kwargs={key: cache})
    assert cache.get_seq_length() == 16

    def spoil(_module, _args, output):
        output[key].layers[2].keys.neg_()

    port.register_forward_hook(spoil)
    assert tensorloupe.compare_models(model, port, ids).first_divergence == f"output.{key}.layers.2.keys"


def test_the_output_of_compiled_code_is_compared(reference):
    def doubling(graph, _inputs):
        return lambda *inputs: [output * 2 for output in graph(*inputs)]

    with pytest.warns(TensorloupeWarning, match="uncompiled"):
        tensorloupe.assert_models_close(reference, torch.compile(copy.deepcopy(reference), backend="eager"), X)
    port = torch.compile(copy.deepcopy(reference), backend=doubling)
    assert failure_of(tensorloupe.assert_models_close, reference, port, X).startswith("First divergence at output")


def test_small_errors_that_add_up_fail_unless_only_the_layers_are_judged():
    def chain(factor):
        return nn.Sequential(*(Returning(lambda x: (x.float() * factor).bfloat16()) for _ in range(40)))

    with pytest.warns(TensorloupeWarning, match="small errors that add up"):
        result = tensorloupe.compare_models(chain(1), chain(1.012), X.bfloat16())
    assert (result.ok, result.verdict, result.next_step) == (False, "drift", None)
    assert "small errors that add up" in result.html
    tensorloupe.assert_models_close(chain(1), chain(1.012), X.bfloat16(), follow="only")


def test_each_run_starts_from_the_same_random_state():
    model, state = (
        Returning(lambda x: x + torch.randn_like(x) + np.random.rand() + random.random()),
        torch.get_rng_state(),
    )
    assert tensorloupe.compare_models(model, model, X).verdict == "identical"
    assert torch.equal(torch.get_rng_state(), state)


def test_a_cast_of_the_inputs_keeps_masks_finite_and_can_be_avoided(reference):
    def with_inputs(layer, function):
        model = Returning(lambda x, extra: model.layer(function(x, extra).to(model.layer.weight.dtype)))
        model.layer = layer
        return model

    def pair(function):
        return with_inputs(reference[0], function), with_inputs(copy.deepcopy(reference[0]).bfloat16(), function)

    mask = torch.full_like(X, torch.finfo(torch.float32).min).triu(1)
    tensorloupe.assert_models_close(*pair(lambda x, extra: (x + extra).softmax(-1)), X, extra=mask)

    timed, steps = pair(lambda x, extra: x + extra.float().sin()), torch.linspace(1, 999, 32)
    assert "cast to torch.bfloat16" in failure_of(tensorloupe.assert_models_close, *timed, X, extra=steps)
    tensorloupe.assert_models_close(*timed, X, extra=steps, port_kwargs={"extra": steps})


def test_following_finds_each_bug(temporary, reference):
    port = copy.deepcopy(reference)
    port[0].weight.data = port[0].weight.data.T
    port[3].eps = 1e-3
    result = tensorloupe.compare_models(reference, port, X)
    assert (result.followed, result.first_divergence) == (True, "0")
    assert [each.a for each in result.divergences] == ["0", "3"]
    assert not tensorloupe.compare_models(reference, port, X, follow=False).followed
    assert tensorloupe.compare_models(reference, port, X, exclude=iter(["0"])).first_divergence == "3"
    assert folders_in(temporary) == []


def test_a_real_model_takes_a_tokenizers_output_and_a_port_in_16_bits(temporary):
    name = "distilbert/distilbert-base-uncased"
    tokens = AutoTokenizer.from_pretrained(name)(["A short text.", "And one that is longer."], padding=True)
    tokens = {key: torch.tensor(value) for key, value in tokens.items()}
    model = AutoModel.from_pretrained(name)
    port = copy.deepcopy(model).to(torch.bfloat16)
    result = tensorloupe.compare_models(model, port, **tokens, kwargs={"output_hidden_states": True})
    assert (result.ok, result.verdict, result.precision) == (True, "close", "bf16")
    assert {"inputs.attention_mask", "output.hidden_states.6"} <= {pair.a for pair in result.pairs}
    with pytest.raises(TypeError, match="kwargs="):
        tensorloupe.compare_models(model, port, **tokens, output_hidden_states=True)


def test_each_model_gets_its_own_copy_of_the_input_in_its_dtype(reference):
    reference.insert(0, nn.LeakyReLU(0.5, inplace=True))
    x = X.clone()
    assert tensorloupe.compare_models(reference, copy.deepcopy(reference), x).verdict == "identical"
    assert tensorloupe.compare_models(reference, copy.deepcopy(reference).half(), x).ok
    assert torch.equal(x, X)


@pytest.mark.parametrize("options", [{"match_values": True}, {"rename": r"^blocks\.="}], ids=str)
def test_a_port_with_other_names_follows_too(reference, options):
    class Port(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.ModuleList(copy.deepcopy(reference))
            self.last = self.blocks.pop(4)

        def forward(self, input):
            for block in self.blocks:
                input = block(input)
            return self.last(input)

    port = Port()
    port.blocks[1] = nn.GELU("tanh")
    result = tensorloupe.compare_models(reference, port, X, **options, layout="4 = last")
    assert (result.followed, [(each.a, each.b) for each in result.divergences]) == (True, [("1", "blocks.1")])


def test_a_bug_that_following_hides_still_fails(temporary):
    class Scale(nn.Module):
        def __init__(self, factor, buffer):
            super().__init__()
            self.factor, self.buffer = factor, buffer

        def forward(self, x):
            return x * self.factor if self.buffer is None else torch.mul(x / 7, 7 * self.factor, out=self.buffer)

    class Sum(nn.Module):
        def __init__(self, buffer):
            super().__init__()
            self.first, self.second = Scale(2, buffer), Scale(3, buffer)

        def forward(self, x):
            return self.first(x) + self.second(x)

    message = failure_of(tensorloupe.assert_models_close, Sum(None), Sum(torch.empty_like(X)), X)
    assert message.startswith("First divergence at output")
    assert "overwrites another's output" in message
    assert window_command_in(message)[2].endswith("/port.safetensors")


def test_dumps_and_reports_can_be_kept(tmp_path, temporary, reference):
    options = {"keep": tmp_path / "dumps", "export_differences": tmp_path / "differences.npz"}
    port = copy.deepcopy(reference)
    port[1] = nn.ReLU()
    assert not tensorloupe.compare_models(reference, port, X, **options).ok
    assert {each.stem for each in options["keep"].iterdir()} == {"reference", "port", "port-following"}
    assert [each.name for each in tensorloupe.stats(options["export_differences"])] == ["1"]
    tensorloupe.compare_models(reference, port, X, keep=options["keep"], follow=False)
    assert {each.stem for each in options["keep"].iterdir()} == {"reference", "port"}
    with pytest.raises(TensorloupeError, match=r"differences\.npz"):
        tensorloupe.compare_models(reference, port, X, keep=options["export_differences"])


def test_training_mode_is_said(reference):
    reference.append(nn.Dropout())
    with pytest.warns(TensorloupeWarning, match="5 of the (reference|port) is in training mode"):
        tensorloupe.compare_models(reference, reference, X)


def test_a_models_own_exception_passes_through(temporary, reference):
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        tensorloupe.compare_models(reference, nn.Linear(3, 3), X)
    assert folders_in(temporary) == []
