"""Trains a small Llama on the bytes of a text, and plants a fault in the run.

Usage: training_run.py OUTPUT TEXT [spike | frozen | nan]
"""

import sys
from pathlib import Path
from typing import Any

import torch
from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainerCallback, TrainingArguments

STEPS = 400
SAVE_EVERY = 20
FAULT_AT = 265
LENGTH = 48


class PlantedFault(TrainerCallback):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        layer = parts["model"].model.layers[3]
        if self.kind == "spike" and FAULT_AT <= state.global_step < FAULT_AT + 5:
            for group in parts["optimizer"].param_groups:
                group["lr"] *= 100
        elif self.kind == "frozen" and state.global_step >= FAULT_AT:
            layer.zero_grad()
        elif self.kind == "nan" and state.global_step == FAULT_AT:
            layer.mlp.up_proj.weight.grad[0, 0] = torch.nan


def train(output: Path, text: bytes, fault: str = "") -> None:
    torch.manual_seed(0)
    config = LlamaConfig.from_dict(
        {"vocab_size": 256, "hidden_size": 48, "intermediate_size": 96, "num_hidden_layers": 8, "num_attention_heads": 4}
    )
    rows = [list(text[start : start + LENGTH]) for start in range(0, len(text) - LENGTH, 8)]
    settings = TrainingArguments(
        str(output),
        max_steps=STEPS,
        save_steps=SAVE_EVERY,
        logging_steps=5,
        warmup_steps=20,
        learning_rate=2e-3,
        per_device_train_batch_size=8,
        save_only_model=True,
        use_cpu=True,
        report_to=[],
        disable_tqdm=True,
    )
    samples = [{"input_ids": row, "labels": row} for row in rows]
    Trainer(LlamaForCausalLM(config), settings, train_dataset=samples, callbacks=[PlantedFault(fault)]).train()


if __name__ == "__main__":
    train(Path(sys.argv[1]), Path(sys.argv[2]).read_bytes(), *sys.argv[3:])
