"""What the Python recorder's tests share."""

import json
import warnings
from collections import OrderedDict

import tensorloupe
import torch
from safetensors import safe_open
from torch import nn

PERCEPTRON_NAMES = ["inputs.input", "first", "squash", "second", "output"]


def perceptron():
    torch.manual_seed(3)
    return nn.Sequential(OrderedDict(first=nn.Linear(3, 5), squash=nn.Tanh(), second=nn.Linear(5, 2)))


def rows():
    return torch.linspace(-2, 2, 12).view(4, 3)


class Run:
    """Records like `tensorloupe.record`, and afterwards holds the dump as the official library reads it."""

    def __init__(self, model, folder, **options):
        self.path = folder / "dump.safetensors"
        self.recorder = tensorloupe.record(model, self.path, **options)

    def __enter__(self):
        self.recorder.__enter__()
        return self

    def __exit__(self, *error):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.recorder.__exit__(*error)
        self.warnings = [str(each.message).removeprefix(f"{self.path}: ") for each in caught]
        with safe_open(self.path, "pt") as file:
            self.metadata = file.metadata()
            self.names = json.loads(self.metadata["tensorloupe.order"])
            self.tensors = {name: file.get_tensor(name).clone() for name in self.names}
        self.lost = json.loads(self.metadata.get("tensorloupe.lost", "[]"))
        self.unseen = json.loads(self.metadata.get("tensorloupe.unseen", "[]")) + self.lost

    def says(self, *words):
        """True if one sentence has all the words, and is both in the dump and among the warnings."""
        return any(all(word in each for word in words) and each in self.warnings for each in self.unseen)


def test_a_plain_run_has_nothing_to_say(tmp_path):
    model = perceptron()
    with Run(model, tmp_path) as run:
        model(rows())
    assert (run.names, run.warnings) == (PERCEPTRON_NAMES, [])
    assert sorted(run.metadata) == ["tensorloupe.order", "tensorloupe.version"]
