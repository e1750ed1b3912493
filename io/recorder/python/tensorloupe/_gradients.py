"""Records the gradients of outputs and parameters, and notices those that never come."""

import zlib
from collections import defaultdict
from weakref import WeakValueDictionary

import torch

from ._flatten import flatten
from ._hooks import Hooks
from ._modules import Layer
from ._recording import Recording
from ._tensors import dense, unobserved, unwrapped


def _checksum(tensor: torch.Tensor) -> int:
    return zlib.crc32(dense(tensor, float32=False).data)


def _change_counter(tensor: torch.Tensor) -> torch.Tensor | None:
    """For a view, an empty tensor whose `_version` follows the view's without keeping its memory."""
    is_transformed = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    if type(tensor) is not torch.Tensor or is_transformed or tensor.is_nested or not tensor._is_view():
        return None
    with unobserved():
        counter = tensor.detach()
        counter.data = counter.new_empty(0)
    return counter


class Gradients:
    def __init__(self, recording: Recording, hooks: Hooks) -> None:
        self._recording = recording
        self._hooks = hooks
        self._has_arrived: dict[str, bool] = {}
        self._parameters: WeakValueDictionary[tuple[str, int], torch.Tensor] = WeakValueDictionary()
        # Reentrant checkpointing runs a module first without a graph, and again with one during the backward pass.
        # For each source, these are the checksums and the names of the outputs that may be computed again.
        self._without_graph: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    def watch_parameters(self, layer: Layer, *_: object) -> None:
        """It is called again before each run, since a parameter may be lazy, thawed, or gathered from its shards."""
        for name, parameter in layer.named_parameters():
            is_ready = parameter.requires_grad and not isinstance(parameter, torch.nn.UninitializedParameter)
            if is_ready and (name, id(parameter)) not in self._parameters:
                self._parameters[name, id(parameter)] = parameter
                self._watch(name, parameter)

    def watch_output(self, source: str, name: str, tensor: torch.Tensor) -> None:
        """`source` is the name that the output has in its module's first call."""
        if tensor.requires_grad:
            self._watch(name, tensor)
        elif not torch.is_grad_enabled():
            self._without_graph[source].append((_checksum(tensor), name))
        else:
            # Under `vmap` a tensor may have a gradient that no hook can reach.
            with unobserved():
                if unwrapped(tensor).requires_grad:
                    self._has_arrived[name] = False

    def watch_recomputed(self, source: str, tensor: torch.Tensor) -> None:
        """Gives the gradient the name of the call that is being repeated, which its values identify."""
        calls = self._without_graph[source]
        if not calls or not tensor.requires_grad:
            return
        checksum = _checksum(tensor)
        matches = [call for call in calls if call[0] == checksum] or calls
        if len(matches) > 1:
            self._recording.unseen.note("Under checkpointing, gradients may have another call's number", source)
        # The backward pass comes to the latest call first.
        call = matches[-1]
        calls.remove(call)
        self._watch(call[1], tensor)

    def note_missing(self) -> None:
        missing = [name for name, has_arrived in self._has_arrived.items() if not has_arrived]
        if len(missing) == len(self._has_arrived):
            self._recording.unseen.note("No gradient was seen; backward() has to run inside the with block")
        elif missing:
            cause = "No gradient was seen for tensors that were unused, changed in place or under vmap"
            self._recording.unseen.note(cause, *missing)

    def _watch(self, name: str, tensor: torch.Tensor) -> None:
        counter = _change_counter(tensor)
        version = None if counter is None else counter._version

        def on_gradient(gradient: torch.Tensor) -> None:
            self._has_arrived[name] = True
            self._recording.capture(f"{name}.grad", flatten(gradient))
            if counter is not None and counter._version != version:
                cause = "The gradients of views that were changed in place cover only their uses before the change"
                self._recording.unseen.note(cause, name)

        self._has_arrived.setdefault(name, False)
        self._hooks.on_gradient(tensor, f"{name}.grad", on_gradient)
