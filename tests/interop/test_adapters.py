"""LoRAs on a real model, against PEFT's own merge."""

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

MODEL = "distilbert/distilgpt2"
TOKENS = torch.arange(8)[None]


def adapted(dtype=torch.float32, **settings):
    torch.manual_seed(0)
    config = LoraConfig(r=4, lora_alpha=8, target_modules=["c_attn", "c_proj"], fan_in_fan_out=True, **settings)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype), config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter += 0.01 * torch.randn_like(parameter)
    return model


@pytest.mark.parametrize("settings", [{"use_rslora": True, "alpha_pattern": {"c_attn": 3}}, {"use_dora": True}])
def test_the_exported_merge_behaves_like_the_adapter(cli, tmp_path, settings):
    model = adapted(modules_to_save=["ln_f"], **settings)
    model.save_pretrained(tmp_path / "lora")
    AutoModelForCausalLM.from_pretrained(MODEL).save_pretrained(tmp_path / "base")
    cli("export", tmp_path / "base", "--adapter", tmp_path / "lora", "-o", tmp_path / "merged")
    merged = AutoModelForCausalLM.from_pretrained(tmp_path / "merged")
    torch.testing.assert_close(merged(TOKENS).logits, model(TOKENS).logits, atol=2e-3, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("use_dora", [False, True])
def test_diff_checks_a_merge(cli, tmp_path, dtype, use_dora):
    base, lora, merged = (tmp_path / name for name in ("base", "lora", "merged"))
    AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype).save_pretrained(base)
    model = adapted(dtype, use_dora=use_dora)
    model.save_pretrained(lora)
    model.merge_and_unload().save_pretrained(merged)
    assert cli("diff", base, merged, "--adapter", lora)["verdict"] in ("identical", "close")
    unmerged = cli("diff", base, base, "--adapter", lora, expect=1)
    assert sum(pair["status"] == "changed" for pair in unmerged["pairs"]) == 18


def test_singular_values_are_those_of_the_product(cli, tmp_path):
    model = adapted()
    model.save_pretrained(tmp_path)
    update = cli("stats", tmp_path, "--include", "*.h.0.attn.c_attn.*")["updates"][0]
    delta = model.base_model.model.transformer.h[0].attn.c_attn.get_delta_weight("default").double()
    assert update["singular_values"] == pytest.approx(torch.linalg.svdvals(delta)[:4].tolist(), rel=1e-5)
