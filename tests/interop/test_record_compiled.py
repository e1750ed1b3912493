"""The Python recorder with PyTorch's compilers, transforms and wrappers."""

import copy

import pytest
import torch
from test_record_support import PERCEPTRON_NAMES, Run, perceptron, rows
from torch import nn
from torch.jit._script import script
from torch.jit._trace import trace


class Backend:
    """Counts how often compiled code runs."""

    def __init__(self):
        self.runs = 0

    def __call__(self, graph, _inputs):
        def run(*inputs):
            self.runs += 1
            return graph(*inputs)

        return run


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = perceptron()

    def forward(self, x):
        return self.inner(x) + 1


OUTER_NAMES = ["inputs.x", "inner.first", "inner.squash", "inner.second", "inner", "output"]


def plain_names(run):
    return [name.replace("_orig_mod.", "") for name in run.names]


@pytest.fixture
def backend():
    torch.compiler.reset()
    return Backend()


def compile_whole(model, **options):
    wrapper = torch.compile(model, **options)
    return wrapper, wrapper


def compile_unknown_to_the_recorder(model, **options):
    return model, torch.compile(model, **options)


def compile_in_place(model, **options):
    model.compile(**options)
    return model, model


def compile_forward(model, **options):
    model.forward = torch.compile(model.forward, **options)
    return model, model


def compile_child(model, **options):
    model.inner = torch.compile(model.inner, **options)
    return model, model


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize(
    "compile_", [compile_whole, compile_unknown_to_the_recorder, compile_in_place, compile_forward, compile_child]
)
def test_a_compiled_model_is_recorded_as_the_plain_one_and_is_compiled_afterwards(tmp_path, backend, compile_, has_run):
    recorded, called = compile_(Outer(), backend=backend, fullgraph=True)
    if has_run:
        called(rows())
    with Run(recorded, tmp_path) as run:
        result = called(rows())
    assert plain_names(run) == OUTER_NAMES
    assert torch.equal(result, Outer()(rows()))
    assert torch.equal(run.tensors[run.names[1]], perceptron().first(rows()))
    assert run.says("ran uncompiled")
    assert len(run.unseen) == 1
    assert backend.runs == has_run
    called(rows())
    assert backend.runs == has_run + 1


def test_the_output_alone_is_recorded_from_the_compiled_code(tmp_path, backend):
    model = torch.compile(Outer(), backend=backend, fullgraph=True)
    with Run(model, tmp_path, include="output") as run:
        result = model(rows())
    assert (run.names, run.unseen, backend.runs) == (["inputs.x", "output"], [], 1)
    assert torch.equal(run.tensors["output"], result)


def test_other_compiled_code_stays_compiled_and_an_idle_wrapper_is_not_mentioned(tmp_path, backend):
    model, other = Outer(), torch.compile(Outer(), backend=backend)
    idle = torch.compile(model, backend=backend)
    with Run(model, tmp_path) as run:
        model(rows())
        other(rows())
    assert (run.names, run.unseen, backend.runs) == (OUTER_NAMES, [], 1)
    assert idle._orig_mod is model


@pytest.mark.parametrize("pattern", ["inner.first", "_orig_mod.inner.first"])
def test_patterns_match_with_or_without_the_wrappers_name(tmp_path, backend, pattern):
    model = torch.compile(Outer(), backend=backend)
    with Run(model, tmp_path, include=pattern) as run:
        model(rows())
    assert run.names == ["inputs.x", "_orig_mod.inner.first"]


def test_a_copy_of_a_compiled_model_is_compiled(tmp_path, backend):
    model = torch.compile(Outer(), backend="eager")
    with Run(model, tmp_path) as run:
        twin = copy.deepcopy(model)
        assert torch.equal(twin(rows()), model(rows()))
    assert plain_names(run) == OUTER_NAMES
    assert hasattr(twin.forward, "_torchdynamo_orig_callable")


def test_a_function_compiled_in_the_block_is_recorded_in_pieces(tmp_path, backend):
    model = Outer()
    step = torch.compile(lambda x: model(x) * 2, backend=backend)
    with Run(model, tmp_path) as run:
        result = step(rows())
    assert run.names == OUTER_NAMES
    assert torch.equal(run.tensors["output"] * 2, result)
    assert run.says("Compiled code was split")
    backend.runs = 0
    assert torch.equal(step(rows()), result)
    assert backend.runs == 1


@pytest.mark.parametrize("has_run", [False, True])
def test_a_function_compiled_as_one_graph_still_runs_and_compilation_is_blamed(tmp_path, backend, has_run):
    model = Outer()
    step = torch.compile(lambda x: model(x) * 2, backend=backend, fullgraph=True)
    if has_run:
        step(rows())
    with Run(model, tmp_path) as run:
        result = step(rows())
    assert torch.equal(result, Outer()(rows()) * 2)
    assert run.names == []
    assert run.says("compiled")


def test_a_model_can_be_exported_traced_and_scripted(tmp_path, backend):
    model = Outer()
    with Run(model, tmp_path) as run:
        program = torch.export.export(model, (rows(),), strict=False)
        traced = trace(model, rows(), check_trace=False)
        scripted = script(model)
    assert torch.equal(scripted(-rows()), model(-rows()))
    assert torch.equal(program.module()(-rows()), model(-rows()))
    assert torch.equal(traced(-rows()), model(-rows()))
    assert run.names == []
    assert run.says("being traced")


def test_a_scripted_module_gives_its_output_and_its_inside_is_named_as_unseen(tmp_path):
    model = Outer()
    model.inner = script(model.inner)
    with Run(model, tmp_path) as run:
        model(rows())
    assert run.names == ["inputs.x", "inner", "output"]
    assert torch.equal(run.tensors["inner"], perceptron()(rows()))
    assert run.says("scripted", "inner.first, inner.squash, inner.second")


def test_vmap_is_recorded_with_its_axes_first(tmp_path):
    model, x = perceptron(), torch.linspace(-1, 1, 24).view(3, 2, 4)
    with Run(model, tmp_path) as run:
        result = torch.vmap(torch.vmap(model, in_dims=1), in_dims=2)(x)
    assert (run.names, run.unseen) == (PERCEPTRON_NAMES, [])
    assert torch.equal(run.tensors["inputs.input"], x.permute(2, 1, 0))
    assert torch.equal(run.tensors["output"], result)


@pytest.mark.parametrize(
    "transform",
    [
        lambda model: torch.func.grad(lambda x: model(x).sum()),
        torch.func.jacrev,
        torch.func.jacfwd,
        torch.func.functionalize,
    ],
)
@pytest.mark.parametrize("gradients", [False, True])
def test_transforms_give_their_results_and_the_plain_values_are_recorded(tmp_path, transform, gradients):
    model = perceptron()
    with Run(model, tmp_path, gradients=gradients) as run:
        result = transform(model)(rows())
    assert torch.equal(result, transform(model)(rows()))
    assert torch.equal(run.tensors["first"], model.first(rows()))
    assert not run.says("left out")


def test_a_parallel_wrapper_adds_only_its_prefix(tmp_path):
    model = nn.DataParallel(perceptron())
    with Run(model, tmp_path) as run:
        model(rows())
    assert run.names == ["inputs.input", "module.first", "module.squash", "module.second", "output"]
    assert run.unseen == []


@pytest.mark.parametrize("is_padded", [False, True])
def test_an_encoder_at_inference_is_recorded_and_its_lost_fusion_is_said(tmp_path, is_padded):
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 6, batch_first=True), 1).eval()
    x = torch.linspace(-1, 1, 24).view(2, 3, 4).sin()
    mask = torch.tensor([[False, True, True], [False, False, False]]) if is_padded else None
    with torch.no_grad():
        with Run(model, tmp_path) as run:
            result = model(x, src_key_padding_mask=mask)
        torch.testing.assert_close(result, model(x, src_key_padding_mask=mask))
    assert torch.equal(run.tensors["layers.0"], result)
    assert run.says("padded with zeros") == is_padded
    assert run.says("fused kernel", "layers.0") == ("layers.0.linear1" in run.names)
    assert "layers.0.linear1" in run.names or run.says("not seen", "layers.0.linear1")
