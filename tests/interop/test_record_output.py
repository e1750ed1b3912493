"""Where the Python recorder writes, what it refuses to replace, and what it does when the disk is full."""

import contextlib
import os
import resource
import stat

import pytest
import tensorloupe
import torch
from safetensors.torch import load_file
from test_record_support import Run, rows
from torch import nn


def write_rows(path):
    with tensorloupe.record(None, path) as recorder:
        recorder.add("rows", rows())


@contextlib.contextmanager
def files_limited_to(size):
    """Writes past the limit fail as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_it_writes_through_a_link_and_keeps_the_mode(tmp_path):
    link, target = tmp_path / "latest", tmp_path / "dump"
    link.symlink_to(target.name)
    write_rows(link)
    target.write_text("old")
    target.chmod(0o620)
    write_rows(link)
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o620
    assert torch.equal(load_file(target)["rows"], rows())


def test_a_tilde_means_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_rows("~/dump")
    assert list(load_file(tmp_path / "dump")) == ["rows"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("hub", "this is a folder"),
        ("new/", "this is a folder"),
        ("absent/dump", "does not exist"),
        ("pipe", "not a regular file"),
        ("loop", "symbolic links"),
        ("snapshot", "Hugging Face cache"),
        ("hub/blobs/12/1234", "Hugging Face cache"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(tmp_path, name, reason):
    for file in ("hub/models--a--b/blobs/1234", "hub/blobs/12/1234", "hub/blobs/.huggingface-shared-blobs"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    (tmp_path / "snapshot").symlink_to("hub/models--a--b/blobs/1234")
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    model = nn.Identity()
    with pytest.raises(OSError, match=reason):
        tensorloupe.record(model, f"{tmp_path}/{name}").__enter__()
    assert not model._forward_hooks


def test_replacing_what_another_writer_wrote_during_the_run_is_said(tmp_path):
    with Run(None, tmp_path) as run:
        run.recorder.add("mine", rows())
        write_rows(run.path)
    assert run.names == ["mine"]
    assert run.says("written during the run")


def test_a_tensor_that_does_not_fit_is_named_and_the_others_are_kept(tmp_path):
    model, large = nn.Identity(), torch.ones(1 << 20)
    with files_limited_to(1 << 20), Run(model, tmp_path) as run:
        assert model(large) is large
        model(rows())
    assert run.names == ["inputs#2.input", "output#2"]
    assert torch.equal(run.tensors["output#2"], rows())
    assert run.says("too large", "inputs.input, output")


def test_a_dump_that_does_not_fit_is_an_error_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "dump"
    path.write_text("old")
    with (
        files_limited_to(1 << 20),
        pytest.raises(OSError, match="the dump was not written"),
        tensorloupe.record(None, path) as recorder,
    ):
        recorder.add("x", torch.ones(1 << 18))
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("dump", "old")]


def test_a_dump_that_does_not_fit_does_not_hide_the_runs_own_error(tmp_path):
    with (
        files_limited_to(1 << 20),
        pytest.warns(UserWarning, match="The dump was not written"),
        pytest.raises(KeyError),
        tensorloupe.record(None, tmp_path / "dump") as recorder,
    ):
        recorder.add("x", torch.ones(1 << 18))
        raise KeyError
