"""Hooks a model, and passes what the hooks see to a recording. This module and those it imports need PyTorch."""

import contextlib
import threading
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from ._compiled import bypasses
from ._flatten import flatten, is_torch_tensor
from ._gradients import Gradients
from ._hooks import Hooks, skip_taken_hook_ids
from ._modules import Layer, is_expected_to_run, layers_of, module_to_hook, named_arguments
from ._overrides import overridden
from ._precision import Precision
from ._recording import Recording


@dataclass(frozen=True)
class Selection:
    include: list[str]
    exclude: list[str]
    module_inputs: bool
    gradients: bool

    def wants(self, layer: Layer) -> bool:
        is_included = not self.include or any(map(layer.matches, self.include))
        return is_included and not any(map(layer.matches, self.exclude))


def _is_in_backward_pass() -> bool:
    return bool(torch._C._current_graph_task_id() != -1)


def _could_have_fused(layer: nn.TransformerEncoderLayer) -> bool:
    """At inference such a layer runs as one kernel, unless it or a module in it has a hook."""
    needs_graph = torch.is_grad_enabled() and any(each.requires_grad for each in layer.parameters())
    is_inference = not layer.training and not needs_graph and not torch.is_autocast_enabled()
    is_supported = getattr(layer.self_attn, "batch_first", False) and layer.activation_relu_or_gelu != 0
    return is_inference and is_supported and torch.backends.mha.get_fastpath_enabled()


class Watcher:
    def __init__(self, model: nn.Module, selection: Selection, recording: Recording) -> None:
        if [int(number) for number in torch.__version__.split(".")[:2]] < [2, 3]:
            raise RuntimeError(f"recording a model needs PyTorch 2.3 or later, and this is {torch.__version__}")
        self._model = model
        self._selection = selection
        self._recording = recording
        self._layers = layers_of(model)
        self._fired: set[str] = set()
        self._threads: set[threading.Thread] = set()
        self._gradients: Gradients | None = None
        self.precision = Precision(model)

    def attach(self, cleanup: contextlib.ExitStack) -> None:
        """Closing `cleanup` leaves the model as it was."""
        skip_taken_hook_ids(self._model)
        hooks = Hooks(self._recording, cleanup)
        if self._selection.gradients:
            self._gradients = Gradients(self._recording, hooks)
        root = self._layers[0]
        wanted = [layer for layer in self._layers if self._selection.wants(layer)]
        recorded = {id(module) for layer in wanted for _, module in layer.modules}

        hooked_root = module_to_hook(root, recorded)
        hooked = {id(hooked_root)}
        hooks.before(hooked_root, "inputs", self._on_model_inputs)
        for layer in wanted:
            module = module_to_hook(layer, recorded)
            hooked.add(id(module))
            if layer is not root and self._selection.module_inputs:
                hooks.before(module, f"{layer.name}.input", partial(self._on_inputs, layer))
            hooks.after(module, layer.name, partial(self._on_output, layer))
            if self._gradients is not None and any(layer.named_parameters()):
                self._gradients.watch_parameters(layer)
                hooks.before(module, layer.name, partial(self._gradients.watch_parameters, layer))

        for bypass in bypasses(self._model, hooked):
            cleanup.enter_context(overridden(bypass.module, bypass.attribute, bypass.value))
            hooks.before(bypass.module, "compiled code", self._on_bypass)
        for layer in self._layers:
            module = layer.innermost
            if not isinstance(module, nn.TransformerEncoderLayer) or not hasattr(module, "linear1"):
                continue
            if hooked.intersection(map(id, module.modules())):
                # The fused kernel would not call this child.
                hooks.before(module.linear1, layer.name, partial(self._on_unfused_layer, layer.name, module))

    def note_what_was_missed(self) -> None:
        """It is called after a run that came to its end."""
        unseen = self._recording.unseen
        if not self._fired:
            hint = "call the model itself rather than its forward() or a compiled function, and check the patterns"
            unseen.note(f"The model was not recorded, since nothing fired; {hint}")
            return
        # The model is searched again, to find modules that were added during the run.
        layers = [layer for layer in layers_of(self._model) if self._selection.wants(layer)]
        hooked = {id(layer.innermost) for layer in self._layers}
        for layer in filter(is_expected_to_run, layers):
            if id(layer.innermost) not in hooked:
                unseen.note("Modules that were added during the run were not recorded", layer.name)
            elif layer.name not in self._fired:
                cause = "Some modules were not seen, being unused, run by forward(), or in compiled or scripted code"
                unseen.note(cause, layer.name)
        if len(self._threads) > 1:
            unseen.note("Several threads ran the model, so the order and the numbers of repeated calls may vary")
        if self._gradients is not None:
            self._gradients.note_missing()

    def idle_patterns(self) -> list[str]:
        patterns = self._selection.include + self._selection.exclude
        return [pattern for pattern in patterns if not any(layer.matches(pattern) for layer in self._layers)]

    def _is_recomputing(self, layer: Layer) -> bool:
        """Activation checkpointing calls modules a second time during the backward pass."""
        return layer.name in self._fired and _is_in_backward_pass()

    def _on_bypass(self, *_: object) -> None:
        self._recording.unseen.note("Compiled modules ran uncompiled, so this dump does not test the compiler's code")

    def _on_unfused_layer(self, name: str, module: nn.TransformerEncoderLayer, *_: object) -> None:
        if _could_have_fused(module):
            cause = "Hooks switched off the fused kernel of some layers, so they may round differently"
            self._recording.unseen.note(cause, name)

    def _on_model_inputs(self, _module: nn.Module, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        if not (self._fired and _is_in_backward_pass()):
            self._recording.capture("inputs", flatten(named_arguments(self._layers[0].innermost, args, kwargs)))

    def _on_inputs(self, layer: Layer, _module: nn.Module, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        if self._is_recomputing(layer):
            return
        found = flatten(args, kwargs)
        if len(found.tensors) == 1:
            found.tensors = [("", found.tensors[0][1])]
        self._recording.capture(f"{layer.name}.input", found)

    def _on_output(self, layer: Layer, module: nn.Module, _args: object, output: object) -> object:
        """Returns the output to go on with, or None for the module's own."""
        is_recomputing = self._is_recomputing(layer)
        self._fired.add(layer.name)
        found = flatten(output)
        # Blocks return their result first, with or without extras after it.
        first = ".0" if isinstance(output, tuple) else ""
        found.tensors = [("" if suffix == first else suffix, tensor) for suffix, tensor in found.tensors]
        if is_recomputing:
            for suffix, tensor in found.tensors:
                if self._gradients is not None and is_torch_tensor(tensor):
                    self._gradients.watch_recomputed(layer.name + suffix, tensor)
            if self._recording.follows:
                self._recording.unseen.note("Calls that checkpointing repeated did not follow the reference")
            return None

        self._threads.add(threading.current_thread())
        written = self._recording.capture(layer.name, found)
        for suffix, (name, tensor) in written.items():
            if not is_torch_tensor(tensor):
                continue
            self.precision.observe(module, tensor)
            if self._gradients is not None:
                self._gradients.watch_output(layer.name + suffix, name, tensor)
        if not self._recording.follows:
            return None
        return self._recording.follow(output, {suffix or first: each for suffix, each in written.items()})
