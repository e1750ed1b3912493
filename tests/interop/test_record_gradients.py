"""The gradients that the Python recorder keeps, and those that it says it missed."""

import pytest
import torch
from test_record_support import Run, perceptron, rows
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.utils.checkpoint import checkpoint


class Repeated(nn.Module):
    """Calls one activation twice in each of two segments."""

    def __init__(self, run_segment):
        super().__init__()
        torch.manual_seed(0)
        self.mix, self.squash, self.run_segment = nn.Linear(3, 3), nn.Tanh(), run_segment

    def forward(self, x):
        x = self.mix(x)
        for _ in range(2):
            x = self.run_segment(lambda y: self.squash(3 * self.squash(y)) + y, x)
        return x


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_changes_neither_names_nor_values(tmp_path, reentrant):
    runs = []
    for run_segment in (lambda segment, x: segment(x), lambda *both: checkpoint(*both, use_reentrant=reentrant)):
        model = Repeated(run_segment)
        with Run(model, tmp_path, gradients=True, module_inputs=True) as run:
            model(rows()).square().sum().backward()
        runs.append(run)
    plain, checkpointed = runs
    assert "squash#4.grad" in plain.names
    assert (checkpointed.names, checkpointed.unseen) == (plain.names, [])
    torch.testing.assert_close(checkpointed.tensors, plain.tensors)


def test_a_checkpointing_wrapper_and_its_module_are_recorded_once(tmp_path):
    model = nn.Sequential(checkpoint_wrapper(nn.Linear(3, 3, bias=False)))
    with Run(model, tmp_path, gradients=True, exclude="output") as run:
        model(rows()).sum().backward()
    assert (run.names, run.unseen) == (["inputs.input", "0", "0.grad", "0._checkpoint_wrapped_module.weight.grad"], [])


def test_parameters_that_are_swapped_in_for_a_call_get_gradients(tmp_path):
    model = nn.Linear(3, 1, bias=False)

    def loss(weight):
        return torch.func.functional_call(model, {"weight": weight}, rows()).sum()

    with Run(model, tmp_path, gradients=True) as run:
        gradient = torch.func.grad(loss)(torch.ones(1, 3))
        (2 * model(rows())).sum().backward()
    assert [name for name in run.names if "weight" in name] == ["weight.grad", "weight.grad#2"]
    assert torch.equal(run.tensors["weight.grad"], gradient)
    assert torch.equal(run.tensors["weight.grad#2"], model.weight.grad)


def test_parameters_that_are_lazy_or_thawed_in_the_block_get_gradients(tmp_path):
    model = nn.Sequential(nn.LazyLinear(2), nn.Linear(2, 2).requires_grad_(False))
    with Run(model, tmp_path, gradients=True) as run:
        model[1].requires_grad_(True)
        model(rows()).sum().backward()
    for name, parameter in model.named_parameters():
        assert torch.equal(run.tensors[f"{name}.grad"], parameter.grad)
    assert run.unseen == []


def test_a_gradient_that_a_change_in_place_drops_is_named(tmp_path):
    model = nn.Sequential(nn.Linear(3, 2), nn.Flatten(0), nn.ReLU(inplace=True))
    with Run(model, tmp_path, gradients=True) as run:
        model(rows()).sum().backward()
    assert "1.grad" not in run.names
    assert run.says("changed in place", ": 1.")


def test_a_gradient_that_a_change_in_place_cuts_short_is_named(tmp_path):
    model = nn.Sequential(nn.Linear(3, 2), nn.Flatten(0))
    with Run(model, tmp_path, gradients=True, include="1") as run:
        view = model(rows())
        early = 2 * view
        (early + view.add_(1)).sum().backward()
    assert run.tensors["1.grad"].tolist() == [2] * 8
    assert run.says("only their uses before the change", ": 1.")


def test_gradients_under_vmap_are_named_as_missed(tmp_path):
    model = perceptron()
    with Run(model, tmp_path, gradients=True) as run:
        torch.vmap(model)(rows()).sum().backward()
    assert torch.equal(run.tensors["first.weight.grad"], model.first.weight.grad)
    assert run.says("vmap", "first, squash, second, output")


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_run_without_backward_says_so(tmp_path, mode):
    model = perceptron()
    with Run(model, tmp_path, gradients=True) as run, mode():
        result = model(rows())
    assert torch.equal(run.tensors["output"], result)
    assert run.says("backward() has to run")
    assert len(run.unseen) == 1
