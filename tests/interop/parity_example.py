"""Parity tests as a user writes them. The second is meant to fail, so other tests run this file and read its output."""

import copy

import pytest
import tensorloupe
import torch
from transformers import AutoModelForCausalLM

INPUT_IDS = torch.randint(50000, (2, 24), generator=torch.Generator().manual_seed(0))
# Only the port returns these.
ATTENTION_WEIGHTS = "*.attn.1"


@pytest.fixture(scope="module")
def reference():
    return AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")


@pytest.fixture
def port(reference):
    """It computes attention another way, so that even f32 differs by rounding."""
    port = copy.deepcopy(reference)
    port.set_attn_implementation("eager")
    return port


def test_clean_port(reference, port):
    tensorloupe.assert_models_close(reference, port, INPUT_IDS, exclude=ATTENTION_WEIGHTS)


def test_faulty_port(reference, port):
    port.transformer.h[3].mlp.act = torch.nn.GELU()  # GPT-2 has the tanh approximation.
    tensorloupe.assert_models_close(reference, port, INPUT_IDS, exclude=ATTENTION_WEIGHTS)
