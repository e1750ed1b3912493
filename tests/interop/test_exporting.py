"""What we write, read by the libraries that define the formats."""

import struct
import zipfile

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

FP8 = [torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz, torch.float8_e8m0fnu]
NUMPY = [torch.float64, torch.float32, torch.float16, torch.complex64, torch.bool, torch.uint8, torch.uint16]
NUMPY += [torch.uint32, torch.uint64, torch.int8, torch.int16, torch.int32, torch.int64]
SAFETENSORS = [*NUMPY, *FP8, torch.bfloat16, torch.float4_e2m1fn_x2]


def raw(tensor):
    return tensor.contiguous().view(-1).view(torch.uint8)


def one_of_each(dtypes):
    generator = torch.Generator().manual_seed(0)
    tensors = {"scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3), "é\n": torch.ones(1)}
    for dtype in dtypes:
        high = 2 if dtype == torch.bool else 120
        tensors[str(dtype)] = torch.randint(high, (3, 32), dtype=torch.uint8, generator=generator).view(dtype)
    return tensors


def assert_same(written, expected):
    assert written.keys() == expected.keys()
    for name, tensor in expected.items():
        assert (written[name].dtype, written[name].shape) == (tensor.dtype, tensor.shape), name
        assert torch.equal(raw(written[name]), raw(tensor)), name


def test_safetensors_are_the_official_bytes(cli, tmp_path):
    tensors = one_of_each(SAFETENSORS)
    torch.save(tensors, tmp_path / "in.pt")
    save_file(tensors, tmp_path / "official.safetensors", {"format": "pt"})
    cli("export", tmp_path / "in.pt", "-o", tmp_path / "ours.safetensors")
    assert (tmp_path / "ours.safetensors").read_bytes() == (tmp_path / "official.safetensors").read_bytes()


@pytest.mark.parametrize("mmap", [False, True])
def test_pt_loads_safely_and_aligned(cli, tmp_path, mmap):
    tensors = one_of_each([*SAFETENSORS, torch.complex128, torch.complex32])
    tensors |= {"tied": tensors["torch.float32"], "transposed": tensors["torch.int16"].T}
    torch.save(tensors, tmp_path / "in.pt")
    cli("export", tmp_path / "in.pt", "-o", tmp_path / "out.pt")
    written = torch.load(tmp_path / "out.pt", weights_only=True, mmap=mmap)
    assert_same(written, tensors)
    assert list(written) == list(tensors)
    assert written["tied"].data_ptr() == written["torch.float32"].data_ptr()
    content = (tmp_path / "out.pt").read_bytes()
    with zipfile.ZipFile(tmp_path / "out.pt") as archive:
        assert archive.testzip() is None
        for entry in archive.infolist():
            assert (
                entry.header_offset + 30 + sum(struct.unpack_from("<HH", content, entry.header_offset + 26))
            ) % 64 == 0


def test_numpy_formats_hold_every_value(cli, tmp_path):
    tensors = one_of_each([*NUMPY, torch.complex128, torch.bfloat16, *FP8])
    torch.save(tensors, tmp_path / "in.pt")
    cli("export", tmp_path / "in.pt", "-o", tmp_path / "out.npz")
    archive = np.load(tmp_path / "out.npz")
    for name, tensor in tensors.items():
        expected = (tensor.float() if tensor.dtype in (torch.bfloat16, *FP8) else tensor).numpy()
        np.testing.assert_array_equal(archive[name], expected, strict=True)
        cli("export", tmp_path / "in.pt", "--include", name, "-o", tmp_path / "ours.npy", "--force")
        np.save(tmp_path / "official.npy", expected)
        assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "official.npy").read_bytes()


def test_a_slice_goes_to_csv_and_png(cli, tmp_path):
    images = torch.rand(2, 3, 5, 7, generator=torch.Generator().manual_seed(0))
    torch.save(images, tmp_path / "in.pt")
    cli("export", tmp_path / "in.pt", "--slice", "1, 2, ::-1", "-o", tmp_path / "out.csv")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "out.csv", "f4", delimiter=","), images[1, 2].flip(0))
    cli("export", tmp_path / "in.pt", "--slice", "1", "-o", tmp_path / "out.png")
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), (images[1].permute(1, 2, 0) * 255).round())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, *FP8], ids=str)
def test_casts_round_bit_for_bit(cli, tmp_path, dtype):
    # Every sign, exponent and leading digits, each on a tie and to both sides of it.
    bits = (torch.arange(1 << 20)[:, None] << 12) + torch.tensor([-1, 0, 1])
    floats = bits.to(torch.int32).view(torch.float32)
    sources = {"f32": floats, "f64": floats[::7].double() * (1 + 2**-30), "f16": floats[::5].half()}
    save_file(sources, tmp_path / "in.safetensors")
    cli("export", tmp_path / "in.safetensors", "--dtype", str(dtype)[6:], "-o", tmp_path / "out.safetensors")
    for name, ours in load_file(tmp_path / "out.safetensors").items():
        theirs = sources[name].to(dtype)
        is_number = ~theirs.float().isnan()
        assert torch.equal(~ours.float().isnan(), is_number), name
        assert torch.equal(raw(ours.float()[is_number]), raw(theirs.float()[is_number])), name


def test_a_training_checkpoint_becomes_a_pretrained_model(cli, tmp_path):
    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    weights = {f"module._orig_mod.{name}": tensor for name, tensor in model.state_dict().items()}
    torch.save({"state_dict": weights, "optimizer": {"exp_avg": torch.ones(3)}, "epoch": 3}, tmp_path / "last.ckpt")
    config = hf_hub_download("distilbert/distilgpt2", "config.json")
    options = ["--root", "state_dict", "--strip-wrappers", "--dtype", "bf16", "--max-shard-size", "100MB"]
    report = cli("export", tmp_path / "last.ckpt", *options, "--config", config, "-o", tmp_path / "model")
    assert len(report["files"]) > 3
    assert report["warnings"] == []

    loaded, info = AutoModelForCausalLM.from_pretrained(tmp_path / "model", dtype="auto", output_loading_info=True)
    assert not any(info.values())
    assert loaded.dtype == torch.bfloat16
    tokens = torch.arange(0, 8000, 1000)[None]
    assert torch.equal(loaded(tokens).logits, model.bfloat16()(tokens).logits)
