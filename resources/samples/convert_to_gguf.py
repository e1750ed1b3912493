"""Writes the weights of a cached Llama model as a GGUF: `convert_to_gguf.py MODEL_ID OUTPUT.gguf TYPE [--bug]`.

It stands in for llama.cpp's converter, and leaves out the tokenizer. TYPE is one that the `gguf` package can write,
such as F16, Q8_0 or Q4_0. The bug is that the rows of Q and K keep the order that they have in transformers.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from gguf import GGMLQuantizationType
from huggingface_hub import hf_hub_download


def read_cached(model: str, name: str) -> bytes:
    return Path(hf_hub_download(model, name, local_files_only=True)).read_bytes()


def convert(model: str, output: str, kind: GGMLQuantizationType, has_bug: bool) -> None:
    config = json.loads(read_cached(model, "config.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

    writer = gguf.GGUFWriter(output, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tensors = safetensors.deserialize(read_cached(model, "model.safetensors"))  # type: ignore[no-untyped-call]
    for name, tensor in sorted(tensors):
        module = name.removesuffix(".weight")
        # NumPy has no BF16, but the gguf package decodes it.
        data = np.frombuffer(tensor["data"], np.uint8).reshape(*tensor["shape"][:-1], -1)
        values = gguf.dequantize(data, GGMLQuantizationType[tensor["dtype"]])
        if (count := heads.get(module.rpartition(".")[2])) and not has_bug:
            values = values.reshape(count, 2, -1, values.shape[-1]).swapaxes(1, 2).reshape(values.shape)
        stored = kind if values.ndim > 1 else GGMLQuantizationType.F32
        writer.add_tensor(f"{names[module]}.weight", gguf.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1], sys.argv[2], GGMLQuantizationType[sys.argv[3]], "--bug" in sys.argv)
