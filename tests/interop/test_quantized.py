"""Models against GGUFs that the `gguf` package names and quantizes, and exports that transformers must load."""

import json
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

Type = gguf.GGMLQuantizationType
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "vocab_size": 48,
    "pad_token_id": 0,
}
MODEL_TYPES = {
    "llama": "llama",
    "mistral": "llama",
    "qwen2": "qwen2",
    "qwen3": "qwen3",
    "qwen3_moe": "qwen3moe",
    "gemma": "gemma",
    "gemma2": "gemma2",
    "gemma3_text": "gemma3",
    "phi3": "phi3",
    "gpt2": "gpt2",
}


def converted(name, values, architecture, config):
    if architecture == "llama" and ("q_proj" in name or "k_proj" in name):
        heads = config.num_attention_heads if "q_proj" in name else config.num_key_value_heads
        return values.reshape(heads, 2, -1, values.shape[-1]).swapaxes(1, 2).reshape(values.shape)
    if architecture.startswith("gemma") and name.endswith("norm.weight"):
        return values + 1
    return values.T if architecture == "gpt2" and ".c_" in name else values


def write_gguf(folder, path, architecture, kind, forgets=False, states_base=True):
    config = transformers.AutoConfig.from_pretrained(folder)
    known = {name: number for number, name in gguf.MODEL_ARCH_NAMES.items()}
    names = gguf.get_tensor_name_map(known[architecture], config.num_hidden_layers)
    stacks = {}
    for name, tensor in load_file(folder / "model.safetensors").items():
        values = tensor.float().numpy()
        words = name.split(".")
        expert = int(words.pop(words.index("experts") + 1)) if "experts" in words else None
        target = names.get_name(".".join(words), try_suffixes=(".weight", ".bias"))
        stacks.setdefault(target, {})[expert] = values if forgets else converted(name, values, architecture, config)

    writer = gguf.GGUFWriter(path, architecture)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(getattr(config, "num_key_value_heads", config.num_attention_heads))
    if states_base and (rope := getattr(config, "rope_parameters", None)):
        writer.add_rope_freq_base(rope.get("full_attention", rope)["rope_theta"])
    for name, parts in stacks.items():
        values = np.ascontiguousarray(parts[None] if None in parts else np.stack([parts[i] for i in sorted(parts)]))
        stored = kind if values.ndim > 1 else Type.F32
        writer.add_tensor(name, gguf.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.mark.parametrize(("model_type", "architecture"), MODEL_TYPES.items())
def test_each_architecture_pairs_with_no_rules(cli, tmp_path, model_type, architecture):
    experts = {"num_experts": 12, "num_experts_per_tok": 2, "moe_intermediate_size": 32} if "moe" in model_type else {}
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(model_type, **SIZES, **experts)
    )
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    model.save_pretrained(tmp_path / "model")

    report = cli(
        "diff", tmp_path / "model", write_gguf(tmp_path / "model", tmp_path / "a.gguf", architecture, Type.Q4_0)
    )
    assert (report["verdict"], report["architecture"], report["warnings"]) == ("close", architecture, [])
    assert len(report["pairs"]) == len(load_file(tmp_path / "model/model.safetensors"))
    if architecture == "gemma3":
        baseless = write_gguf(tmp_path / "model", tmp_path / "c.gguf", architecture, Type.Q4_0, states_base=False)
        assert "lacks gemma3.rope.freq_base" in cli("diff", tmp_path / "model", baseless, expect=3)["summary"]
    if architecture.startswith(("llama", "gemma", "gpt2")):
        wrong = write_gguf(tmp_path / "model", tmp_path / "b.gguf", architecture, Type.F32, forgets=True)
        changed = [
            pair for pair in cli("diff", tmp_path / "model", wrong, expect=1)["pairs"] if pair["status"] == "changed"
        ]
        assert changed
        assert all("the converter must" in pair["cause"]["detail"] for pair in changed)


@pytest.fixture(scope="module")
def smol():
    return Path(
        snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["config.json", "model.safetensors"])
    )


def test_a_real_model_against_its_gguf(cli, tmp_path, smol):
    baseless = write_gguf(smol, tmp_path / "baseless.gguf", "llama", Type.Q5_0, states_base=False)
    assert "lacks llama.rope.freq_base" in cli("diff", smol, baseless, expect=3)["summary"]

    path = write_gguf(smol, tmp_path / "smol.gguf", "llama", Type.Q5_0)
    pairs = {pair["b"]: pair for pair in cli("diff", smol, path)["pairs"]}
    assert {pair["status"] for pair in pairs.values()} == {"quantized", "cast"}

    tensor = next(t for t in gguf.GGUFReader(path).tensors if t.name == "blk.7.ffn_down.weight")
    original = load_file(smol / "model.safetensors")["model.layers.7.mlp.down_proj.weight"].double().numpy()
    error = np.linalg.norm(gguf.dequantize(tensor.data, tensor.tensor_type) - original) / np.linalg.norm(original)
    assert pairs[tensor.name]["sqnr_db"] == pytest.approx(-20 * np.log10(error), rel=1e-6)


def test_a_dequantized_export_loads_as_a_plain_model(cli, tmp_path, smol):
    stored, expected = load_file(smol / "model.safetensors"), {}
    for name in [name for name in stored if name.endswith("_proj.weight")]:
        scale = stored[name].float().abs().amax(1, keepdim=True) / 448
        stored[name], stored[name + "_scale"] = (stored[name] / scale).to(torch.float8_e4m3fn), scale
        expected[name] = (stored[name].float() * scale).bfloat16()
    source = tmp_path / "fp8"
    source.mkdir()
    save_file(stored, source / "model.safetensors", {"format": "pt"})
    config = json.loads((smol / "config.json").read_text()) | {"quantization_config": {"quant_method": "fbgemm_fp8"}}
    (source / "config.json").write_text(json.dumps(config))

    assert cli("diff", smol, source, "--dequantize")["verdict"] == "close"
    cli("export", source, "--dequantize", "--dtype", "bf16", "-o", f"{tmp_path}/plain/")
    loaded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "plain").state_dict()
    assert all(torch.equal(loaded[name], values) for name, values in expected.items())
    shutil.rmtree(tmp_path)
