"""From a real Trainer run to a model that generates, and back into training."""

import os
import shutil
import subprocess

import numpy as np
import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from PIL import Image
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, pipeline

MODEL = "distilbert/distilgpt2"
PROMPT = "The checkpoint was"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    tokenizer = AutoTokenizer.from_pretrained(MODEL, pad_token="<|endoftext|>")
    tokens = tokenizer("The checkpoint was saved after three steps of training.")["input_ids"]
    settings = TrainingArguments(
        run, max_steps=3, save_steps=3, per_device_train_batch_size=2, use_cpu=True, report_to=[]
    )
    samples = [{"input_ids": tokens, "labels": tokens}] * 6
    Trainer(
        AutoModelForCausalLM.from_pretrained(MODEL), settings, train_dataset=samples, processing_class=tokenizer
    ).train()
    yield run / "checkpoint-3"
    shutil.rmtree(run)


def red_pixels_at_the_top(folder, image):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "XDG_CACHE_HOME": str(image.parent)}
    subprocess.run(["tensorloupe", folder, "--screenshot", image, "--theme", "light"], env=environment, check=True)
    red, green, _ = np.moveaxis(np.asarray(Image.open(image).convert("RGB"), int)[:130], 2, 0)
    return (red - green > 12).sum()


def test_a_nan_in_the_optimizer_is_found_from_the_folder(cli, checkpoint, tmp_path):
    assert cli("check", checkpoint)["unread"] == []
    calm = red_pixels_at_the_top(checkpoint, tmp_path / "clean.png")

    state = torch.load(checkpoint / "optimizer.pt")
    state["state"][7]["exp_avg_sq"].view(-1)[5] = torch.nan
    torch.save(state, checkpoint / "optimizer.pt")
    findings = cli("check", checkpoint, expect=1)["findings"]
    assert [(finding["name"], finding["count"]) for finding in findings] == [("optimizer.state.7.exp_avg_sq", 1)]
    assert red_pixels_at_the_top(checkpoint, tmp_path / "nan.png") > calm + 10_000, "the window shows no alarm"


def test_the_exported_folder_alone_generates_text(cli, checkpoint, tmp_path):
    cli("export", checkpoint, "--dtype", "torch.bfloat16", "-o", tmp_path / "model")
    generate = pipeline("text-generation", model=str(tmp_path / "model"))
    assert generate.model.dtype == torch.bfloat16
    text = generate(PROMPT, max_new_tokens=8, do_sample=False)[0]["generated_text"]

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    original = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.bfloat16)
    tokens = original.generate(**tokenizer(PROMPT, return_tensors="pt"), max_new_tokens=8, do_sample=False)
    assert text == tokenizer.decode(tokens[0])
    assert len(text) > len(PROMPT)


def test_an_adapter_cut_from_a_state_dict_loads(cli, tmp_path):
    config = LoraConfig(r=2, target_modules=["c_attn"], modules_to_save=["ln_f"], use_dora=True, fan_in_fan_out=True)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(MODEL), config, adapter_name="legal").eval()
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter += 0.01 * torch.randn_like(parameter)
    torch.save(model.state_dict(), tmp_path / "last.pt")
    config.save_pretrained(tmp_path / "adapter")
    picks = ["--include", "*.lora_*", "--include", "*.modules_to_save.*"]
    assert cli("export", tmp_path / "last.pt", *picks, "--strip-wrappers", "-o", tmp_path / "adapter")["warnings"] == []

    loaded = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(MODEL), tmp_path / "adapter").eval()
    tokens = torch.arange(5)[None]
    assert torch.equal(loaded(tokens).logits, model(tokens).logits)


def test_a_kept_structure_is_what_torch_saved(cli, tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(4, 3)).sum().backward()
    optimizer.step()
    plain = {"epoch": 2, "seed": -(2**100), "tags": {"a"}, "blob": b"\x00\xff", "size": torch.Size([2]), "best": None}
    saved = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "ema": {"w": torch.ones(2)}} | plain
    torch.save(saved | {"scale": torch.nn.Parameter(torch.ones(2))}, tmp_path / "in.pt")
    options = ["--keep-structure", "--exclude", "ema.*", "--dtype", "bf16", "--keep-dtype", "optimizer.*"]
    cli("export", tmp_path / "in.pt", *options, "-o", tmp_path / "out.pt")

    written = torch.load(tmp_path / "out.pt", weights_only=True)
    assert {key: written[key] for key in plain} == plain
    assert written["ema"] == {}
    assert (type(written["scale"]), written["scale"].dtype) == (torch.nn.Parameter, torch.bfloat16)
    assert written["model"]._metadata == saved["model"]._metadata
    torch.testing.assert_close(written["model"], model.bfloat16().state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(written["optimizer"], saved["optimizer"], rtol=0, atol=0)


def test_module_versions_follow_the_names(cli, tmp_path):
    model = torch.nn.Sequential(torch.nn.Conv2d(1, 1, 1), torch.nn.BatchNorm2d(1))
    torch.save({"state_dict": torch.nn.DataParallel(model).state_dict()}, tmp_path / "in.pt")
    cli("export", tmp_path / "in.pt", "--strip-wrappers", "-o", tmp_path / "out.pt")
    assert torch.load(tmp_path / "out.pt", weights_only=True)._metadata == model.state_dict()._metadata
