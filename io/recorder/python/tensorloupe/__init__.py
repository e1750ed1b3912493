"""Records a model's activations, in order, to a safetensors file that Tensorloupe compares.

with tensorloupe.record(model, "reference.safetensors") as recorder:
    model(x)

Recording a model needs PyTorch 2.3 or later.
"""

from ._recorder import Recorder, record

__all__ = ["Recorder", "record"]
