"""Recording leaves a model working as it did: its copies, its results, its other processes and its threads."""

import copy
import io
import multiprocessing
import os
import pickle
import threading
import warnings

import pytest
import tensorloupe
import torch
from test_record_support import Run, perceptron, rows
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torch.utils.hooks import RemovableHandle


def hook_count(model):
    tables = ("_forward_hooks", "_forward_pre_hooks", "_forward_pre_hooks_with_kwargs")
    return sum(len(getattr(module, table)) for module in model.modules() for table in tables)


def saved_and_loaded(model):
    file = io.BytesIO()
    torch.save(model, file)
    assert b"tensorloupe" not in file.getvalue()
    file.seek(0)
    return torch.load(file, weights_only=False)


def double_output(_module, _args, output):
    return 2 * output


@pytest.mark.parametrize("duplicate", [copy.deepcopy, saved_and_loaded, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_has_the_users_hooks_and_none_of_the_recorders(tmp_path, duplicate):
    model = perceptron()
    model.first.register_forward_hook(double_output)
    expected = model(rows())
    with Run(model, tmp_path, module_inputs=True, gradients=True) as run:
        twin = duplicate(model)
        assert torch.equal(twin(rows()), expected)
        assert run.recorder.names == []
        model(rows()).sum().backward()
    assert (hook_count(twin), hook_count(model)) == (1, 1)
    assert not vars(model.first._forward_hooks)
    assert torch.equal(run.tensors["first"], model.first(rows()))
    assert run.unseen == []


def test_hooks_that_were_numbered_by_another_process_survive(tmp_path):
    model = nn.Identity()
    model._forward_hooks[RemovableHandle.next_id + 1] = double_output
    with Run(model, tmp_path):
        assert torch.equal(model(rows()), 2 * rows())
    assert list(model._forward_hooks.values()) == [double_output]


def test_a_parametrized_model_can_be_copied(tmp_path):
    model = perceptron()
    nn.utils.parametrizations.weight_norm(model.first)
    with Run(model, tmp_path):
        twin = copy.deepcopy(model)
        assert torch.equal(twin(rows()), model(rows()))
    assert hook_count(twin) == 0


def test_two_recorders_may_end_in_either_order(tmp_path):
    model = perceptron()
    early, late = (tensorloupe.record(model, tmp_path / name).__enter__() for name in "ab")
    model(rows())
    early.__exit__(None, None, None)
    assert hook_count(copy.deepcopy(model)) == 0
    model(rows())
    late.__exit__(None, None, None)
    assert (len(early.names), len(late.names), hook_count(model)) == (5, 10, 0)


def test_training_gives_the_same_bits_and_random_state(tmp_path):
    def step(model):
        torch.manual_seed(5)
        model(rows()).square().sum().backward()
        return [torch.get_rng_state(), *model.buffers(), *(each.grad for each in model.parameters())]

    plain = nn.Sequential(perceptron(), nn.Dropout(), nn.BatchNorm1d(2))
    recorded = copy.deepcopy(plain)
    with Run(recorded, tmp_path, module_inputs=True, gradients=True):
        results = step(recorded)
    assert all(map(torch.equal, results, step(plain)))


def test_a_failure_in_a_hook_never_reaches_the_model(tmp_path):
    class Unlistable(dict):
        def items(self):
            raise KeyError("no items")

    model, value = nn.Sequential(nn.Identity()), Unlistable()
    with Run(model, tmp_path) as run:
        assert model(value) is value
    assert run.unseen == ["Some values were left out (KeyError: 'no items'): inputs, 0, output."]


def test_warnings_that_are_errors_wait_until_the_dump_is_written(tmp_path):
    model, results = nn.Identity(), []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="meta"), tensorloupe.record(model, tmp_path / "dump"):
            results.append(model(torch.ones(2, device="meta")))
        with pytest.raises(KeyError), tensorloupe.record(model, tmp_path / "other"):
            raise KeyError(model(torch.ones(2, device="meta")))
    assert len(results) == 1
    assert (tmp_path / "dump").exists()


class Features(Dataset):
    """Runs the recorded model in each worker, and adds to the recorder there too."""

    def __init__(self, model, recorder):
        self.model, self.recorder = model, recorder

    def __len__(self):
        return 2

    def __getitem__(self, index):
        self.recorder.add(f"worker.{index}", torch.full((64,), 9.0))
        return self.model(rows() + index).detach()


@pytest.mark.parametrize(("method", "words"), [("fork", "forked processes"), ("spawn", "was pickled")])
def test_workers_of_a_data_loader_leave_the_dump_alone(tmp_path, method, words):
    model = perceptron()
    with Run(model, tmp_path) as run:
        before = model(rows())
        loader = DataLoader(Features(model, run.recorder), None, num_workers=1, multiprocessing_context=method)
        batches = list(loader)
        after = model(-rows())
    assert torch.equal(batches[1], model(rows() + 1))
    assert len(run.tensors) == 10
    assert torch.equal(run.tensors["output"], before)
    assert torch.equal(run.tensors["output#2"], after)
    assert run.says(words)


def test_a_fork_that_leaves_the_block_writes_nothing(tmp_path):
    path = tmp_path / "dump.safetensors"
    parent = os.getpid()
    try:
        with Run(None, tmp_path) as run:
            run.recorder.add("before", rows())
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0
                assert not path.exists()
                run.recorder.add("after", -rows())
    finally:
        if os.getpid() != parent:
            os._exit(0 if "this is a fork" in run.warnings[-1] else 1)
    assert torch.equal(run.tensors["before"], rows())
    assert torch.equal(run.tensors["after"], -rows())
    assert run.unseen == []


def test_a_fork_does_not_wait_for_a_lock_that_another_thread_held(tmp_path):
    is_inside, may_leave = threading.Event(), threading.Event()

    class Slow(dict):
        def items(self):
            is_inside.set()
            may_leave.wait(30)
            return []

    model = nn.Identity()
    with Run(model, tmp_path):
        thread = threading.Thread(target=model, args=(Slow(),))
        thread.start()
        is_inside.wait(30)
        child = multiprocessing.get_context("fork").Process(target=model, args=(rows(),), daemon=True)
        child.start()
        child.join(20)
        may_leave.set()
        thread.join()
    assert child.exitcode == 0


def test_calls_from_several_threads_are_all_kept_and_their_order_is_doubted(tmp_path):
    model = nn.Identity()
    threads = [threading.Thread(target=model, args=(torch.full((999,), number),)) for number in range(4)]
    with Run(model, tmp_path) as run:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    outputs = [tensor.unique().item() for name, tensor in run.tensors.items() if name.startswith("output")]
    assert sorted(outputs) == [0, 1, 2, 3]
    assert run.says("Several threads")


def test_a_copy_of_the_recorders_owner_adds_to_the_same_dump(tmp_path):
    with Run(None, tmp_path) as run:
        copy.deepcopy({"recorder": run.recorder})["recorder"].add("x", rows())
    assert run.names == ["x"]
