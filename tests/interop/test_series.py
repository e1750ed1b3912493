"""Real Trainer runs with planted faults, and the names of a real optimizer's state."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, Trainer, TrainingArguments

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("fault", ["spike", "frozen", "nan", ""])
def test_a_planted_fault_is_found_at_its_step(cli, tmp_path, fault):
    script = [sys.executable, ROOT / "resources/samples/training_run.py", tmp_path, ROOT / "LICENSE", fault]
    subprocess.run(script, check=True, capture_output=True)
    found = cli("series", tmp_path, expect=1 if fault else 0)["first_abnormal"]
    # A layer that stops within one interval stands still for the whole of the next.
    expected = {"spike": (280, "spike"), "frozen": (300, "frozen"), "nan": (280, "nonfinite"), "": None}
    assert (found and (found["step"], found["kind"])) == expected[fault]


@pytest.mark.parametrize("model_type", ["llama", "mistral", "qwen2", "qwen3", "gemma", "gpt2", "phi3"])
def test_no_state_of_a_trainer_is_misnamed(cli, tmp_path, model_type):
    sizes = {"vocab_size": 50, "hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 11, "head_dim": 8}
    config = AutoConfig.for_model(model_type, num_attention_heads=2, num_key_value_heads=2, pad_token_id=0, **sizes)
    model = AutoModelForCausalLM.from_config(config)
    settings = TrainingArguments(tmp_path, max_steps=1, save_steps=1, use_cpu=True, report_to=[])
    trainer = Trainer(model, settings, train_dataset=[{"input_ids": torch.arange(5), "labels": torch.arange(5)}])
    trainer.train()
    names = {parameter: name for name, parameter in model.named_parameters()}
    truth = [names[parameter] for group in trainer.optimizer.param_groups for parameter in group["params"]]

    tensors = cli("ls", tmp_path / "checkpoint-1/optimizer.pt", "--include", "*.exp_avg")["tensors"]
    named = {int(tensor["name"].split(".")[1]): tensor["parameter"] for tensor in tensors if "parameter" in tensor}
    assert named == {number: truth[number] for number in named}
    assert model_type in ("gpt2", "phi3") or len(named) == len(truth)
