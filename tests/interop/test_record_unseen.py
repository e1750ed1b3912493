"""Values and modules that the Python recorder reads in a special way, or says that it could not read."""

from types import SimpleNamespace

import pytest
import torch
from test_record_support import Run, perceptron, rows
from torch import nn
from torch._subclasses import FakeTensorMode


class Tagged(torch.Tensor):
    pass


class Hollow(torch.Tensor):
    """Has no memory of its own, as quantized weights often do. Its offset gives it an address that is not null."""

    @staticmethod
    def __new__(cls):
        return torch.Tensor._make_wrapper_subclass(cls, (4,), strides=(1,), storage_offset=64)

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return cls()


def freed():
    tensor = torch.ones(100)[50:]
    tensor.untyped_storage().resize_(0)
    return tensor


def passed_through(value, folder):
    model = nn.Identity()
    with Run(model, folder) as run:
        assert model(value) is value
    return run


@pytest.mark.parametrize(
    "convert",
    [torch.Tensor.to_sparse, torch.Tensor.to_sparse_csr, torch.Tensor.to_mkldnn, lambda x: x.as_subclass(Tagged)],
)
def test_other_layouts_and_subclasses_give_their_values(tmp_path, convert):
    run = passed_through(convert(rows()), tmp_path)
    assert torch.equal(run.tensors["output"], rows())
    assert run.unseen == []


@pytest.mark.skipif(not hasattr(torch, "quantize_per_tensor"), reason="this PyTorch has no quantized tensors")
def test_a_quantized_tensor_gives_the_values_that_it_stands_for(tmp_path):
    run = passed_through(torch.quantize_per_tensor(torch.tensor([0.5, -2]), 0.5, 3, torch.qint8), tmp_path)
    assert run.tensors["output"].tolist() == [0.5, -2]


@pytest.mark.parametrize("layout", [torch.strided, torch.jagged])
def test_a_nested_tensor_is_padded(tmp_path, layout):
    run = passed_through(torch.nested.nested_tensor([torch.ones(1, 1), torch.ones(2, 1)], layout=layout), tmp_path)
    assert run.tensors["output"].tolist() == [[[1], [0]], [[1], [1]]]
    assert run.says("padded with zeros", "output")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: torch.ones(2, device="meta"), "no values"),
        (lambda: FakeTensorMode().from_tensor(rows()), "no values"),
        (Hollow, "a Hollow had no memory"),
        (freed, "no memory"),
        (lambda: torch.empty(2, dtype=torch.bits8), "no dtype for bits8"),
        (lambda: SimpleNamespace(hidden=[rows()]), "inside a SimpleNamespace"),
        (lambda: torch.distributions.Normal(rows(), 1), "inside a Normal"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_reason(tmp_path, make, reason):
    run = passed_through(make(), tmp_path)
    assert run.names == []
    assert run.says(reason, "inputs.input, output")


def test_a_container_that_holds_itself_is_read_once(tmp_path):
    values = [rows()]
    values.append(values)
    assert passed_through(values, tmp_path).names == ["inputs.input.0", "output.0"]


def test_nothing_is_copied_while_a_cuda_graph_is_captured(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    run = passed_through(rows(), tmp_path)
    assert run.names == []
    assert run.says("CUDA graph")


def test_modules_that_never_fired_are_named_but_containers_are_not(tmp_path):
    class Direct(nn.Module):
        def __init__(self):
            super().__init__()
            self.steps = nn.ModuleList(nn.Tanh() for _ in range(8))
            self.dropout = nn.Dropout()

        def forward(self, x):
            return self.steps[1].forward(self.steps[0](x))

    model = Direct()
    with Run(model, tmp_path) as run:
        model(rows())
    assert len(run.unseen) == 1
    assert run.says("not seen", ": steps.1, steps.2, steps.3, steps.4, steps.5 and 2 more.")


def test_a_module_that_is_put_in_during_the_run_is_named(tmp_path):
    model = perceptron()
    with Run(model, tmp_path) as run:
        model.squash = nn.ReLU()
        model(rows())
    assert run.says("added during the run", "squash")


def test_a_pattern_that_matches_nothing_is_warned_of(tmp_path):
    model = perceptron()
    with Run(model, tmp_path, include=["first", "third"], exclude="*.bias") as run:
        model(rows())
    assert run.warnings == ["The pattern 'third' matches no module.", "The pattern '*.bias' matches no module."]


def test_the_dump_of_a_failed_run_says_that_it_is_cut_short(tmp_path):
    model = perceptron()
    with pytest.raises(RuntimeError, match="shapes"), Run(model, tmp_path) as run:
        model(rows().T)
    assert run.unseen == ["The run was cut short by RuntimeError, so later tensors are missing."]
    assert run.lost == run.unseen


def test_an_array_of_another_library_costs_no_other_value(tmp_path):
    class Foreign:
        __slots__ = ("data",)

        def __getattribute__(self, name):
            if name == "data":
                raise RuntimeError(name)
            return super().__getattribute__(name)

    class Convertible:
        def __array__(self):
            return rows().numpy()

    run = passed_through((rows(), Convertible(), Foreign()), tmp_path)
    assert run.names == ["inputs.input.0", "output"]
    assert run.says("inside a Convertible")
    assert run.lost == []


def test_only_real_caches_are_skipped(tmp_path):
    run = passed_through({"cache_loss": rows(), "cache": rows(), "past_key_values": (rows(),)}, tmp_path)
    assert run.names == ["inputs.input.cache_loss", "output.cache_loss"]


def test_arguments_keep_their_own_names(tmp_path):
    class Odd(nn.Module):
        def forward(self, a, b, /, c, *rest, **options):
            return a

    model = Odd()
    with Run(model, tmp_path) as run:
        model(*torch.arange(4), b=torch.tensor(4))
    inputs = {name: tensor.item() for name, tensor in run.tensors.items() if name != "output"}
    assert inputs == {"inputs.a": 0, "inputs.1": 1, "inputs.c": 2, "inputs.3": 3, "inputs.b": 4}
