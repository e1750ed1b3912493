"""Trains a small Llama on the bytes of a text, and plants a fault in the run.

Usage: training_run.py OUTPUT TEXT [spike | frozen | nan]
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, LlamaConfig, Trainer, TrainingArguments

STEPS = 400
SAVE_EVERY = 20
FAULT_AT = 265
LENGTH = 48


def plant(fault: str, step: int, layer: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    """Runs before each step of the optimizer."""
    if fault == "spike" and FAULT_AT <= step < FAULT_AT + 5:
        for group in optimizer.param_groups:
            group["lr"] *= 100
    elif fault == "frozen" and step >= FAULT_AT:
        layer.zero_grad()
    elif fault == "nan" and step == FAULT_AT:
        layer.get_parameter("mlp.up_proj.weight").data[0, 0] = torch.nan


def train(output: Path, text: bytes, fault: str = "") -> None:
    torch.manual_seed(0)
    config = LlamaConfig.from_dict(
        {
            "vocab_size": 256,
            "hidden_size": 48,
            "intermediate_size": 96,
            "num_hidden_layers": 8,
            "num_attention_heads": 4,
        }
    )
    rows = [list(text[start : start + LENGTH]) for start in range(0, len(text) - LENGTH, 8)]
    settings = TrainingArguments(
        str(output),
        max_steps=STEPS,
        save_steps=SAVE_EVERY,
        logging_steps=5,
        warmup_steps=20,
        per_device_train_batch_size=8,
        save_only_model=True,
        use_cpu=True,
        report_to=[],
        disable_tqdm=True,
    )
    samples = [{"input_ids": row, "labels": row} for row in rows]
    model = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    layer = model.get_submodule("model.layers.3")
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, weight_decay=0)
    trainer = Trainer(model, settings, train_dataset=samples, optimizers=(optimizer, None))
    optimizer.register_step_pre_hook(lambda *_: plant(fault, trainer.state.global_step, layer, optimizer))
    trainer.train()


if __name__ == "__main__":
    train(Path(sys.argv[1]), Path(sys.argv[2]).read_bytes(), *sys.argv[3:])
