"""An array is found whichever object holds it."""

import array
import collections
import io
import pickle
import types
import zipfile

import numpy as np
import pytest
import torch

BAD = np.array([1, np.nan], np.float32)


class Rebuilt:
    """Pickles as a call, and then takes a state."""

    def __init__(self, arguments=(), state=None):
        self.parts = types.SimpleNamespace, arguments, state

    def __reduce__(self):
        return self.parts


def with_hook(tensor):
    module = torch.nn.Linear(1, 1)
    module._forward_hooks[0] = types.SimpleNamespace(last=tensor)
    return module


def saved_bytes(value):
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return buffer


READ = {
    "masked": lambda: np.ma.array(BAD, mask=[True, False]),
    "matrix": lambda: BAD.view(np.matrix),
    "state of another class": lambda: Rebuilt(state=BAD.__reduce__()[2]),
    "state among arguments": lambda: Rebuilt(("version 2", BAD.__reduce__()[2])),
    "key": lambda: {torch.tensor(BAD): "value"},
    "deque": lambda: collections.deque([BAD]),
    "hook": lambda: with_hook(torch.tensor(BAD)),
    "file in memory": lambda: saved_bytes({"x": torch.tensor(BAD)}),
    "pickle in bytes": lambda: pickle.dumps(BAD),
    "array of objects": lambda: np.array([None, BAD], object),
}
UNREAD = {
    "records": lambda: np.array([(np.nan, 1)], [("loss", "f4"), ("step", "i4")]),
    "long double": lambda: BAD.astype(np.longdouble),
    "bytes with a dtype": lambda: Rebuilt((BAD.tobytes(), "float32")),
    "ragged lists": lambda: np.array([[1.0], [np.nan, 2.0]], object),
    "standard array": lambda: array.array("f", BAD),
}


def save_both_ways(folder, value):
    (folder / "plain.pkl").write_bytes(pickle.dumps({"fine": np.ones(2), "held": value}, 5))
    torch.save({"fine": np.ones(2), "held": value}, folder / "torch.pt")
    return folder / "plain.pkl", folder / "torch.pt"


@pytest.mark.parametrize("holder", READ)
def test_its_nan_is_found(cli, tmp_path, holder):
    for path in save_both_ways(tmp_path, READ[holder]()):
        assert [finding["kind"] for finding in cli("check", path, expect=1)["findings"]] == ["nan"]


@pytest.mark.parametrize("holder", UNREAD)
def test_it_is_named_as_unread(cli, tmp_path, holder):
    for path in save_both_ways(tmp_path, UNREAD[holder]()):
        assert [entry["name"].split(".")[0] for entry in cli("check", path, expect=2)["unread"]] == ["held"]


def test_text_in_an_npz_is_compared(cli, tmp_path):
    for name, label in ("a", "cat"), ("b", "cat"), ("c", "cow"):
        np.savez(tmp_path / name, x=np.ones(2), labels=[label, "dog"])
    assert cli("diff", tmp_path / "a.npz", tmp_path / "b.npz")["verdict"] == "identical"
    assert cli("diff", tmp_path / "a.npz", tmp_path / "c.npz", expect=1)["verdict"] == "different"


@pytest.mark.parametrize("form", ["pickled", "scripted", "fx"])
def test_a_module_exports_as_its_state_dict(cli, tmp_path, form):
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.GRU(2, 2))
    model[1].table = torch.ones(3)
    if form == "scripted":
        torch.jit._script.script(model).save(str(tmp_path / "model.pt"))
    else:
        torch.save(torch.fx.symbolic_trace(model) if form == "fx" else model, tmp_path / "model.pt")
    listed = cli("ls", tmp_path / "model.pt")["tensors"]
    assert {tensor["name"] for tensor in listed if tensor.get("extra")} == {"1.table"}
    written = cli("export", tmp_path / "model.pt", "-o", tmp_path / "out.safetensors")["tensors"]
    assert {tensor["name"] for tensor in written} == set(model.state_dict())


def test_a_zip_may_use_bzip2(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "run.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("last.pt", saved_bytes({"x": torch.tensor(BAD)}).getvalue())
    assert cli("check", tmp_path / "run.zip", expect=1)["findings"][0]["name"] == "x"


def test_a_traced_module_is_clean(cli, tmp_path):
    torch.jit._trace.trace(torch.nn.Linear(4, 4), torch.ones(1, 4)).save(str(tmp_path / "traced.pt"))
    assert cli("check", tmp_path / "traced.pt")["unread"] == []
    assert [tensor["name"] for tensor in cli("ls", tmp_path / "traced.pt")["tensors"]] == ["weight", "bias"]


@pytest.mark.parametrize(("dtype", "can_learn"), [("bf16", True), ("f8_e4m3", False)])
def test_a_kept_structure_keeps_requires_grad(cli, tmp_path, dtype, can_learn):
    torch.save({"log_alpha": torch.zeros(2, requires_grad=True), "plain": torch.ones(2)}, tmp_path / "in.pt")
    cli("export", tmp_path / "in.pt", "--keep-structure", "--dtype", dtype, "-o", tmp_path / "out.pt")
    assert [tensor.requires_grad for tensor in torch.load(tmp_path / "out.pt").values()] == [can_learn, False]


def test_a_view_that_keeps_its_storage_is_warned_of(cli, tmp_path):
    whole = torch.ones(1000)
    torch.save({"whole": whole, "part": whole[:2]}, tmp_path / "in.pt")
    done = cli("export", tmp_path / "in.pt", "--keep-structure", "--include", "part", "-o", tmp_path / "out.pt")
    assert any("whole storage" in warning for warning in done["warnings"])
