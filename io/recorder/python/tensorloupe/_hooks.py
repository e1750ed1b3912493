"""Attaches hooks that leave no trace in a copy of the model, and that never make its compilation fail."""

import contextlib
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import nn
from torch._compile import _disable_dynamo
from torch.utils.hooks import RemovableHandle

from ._overrides import overridden
from ._recording import Recording

# These are the ids of the hooks of every recorder, since two may watch one model.
_hook_ids: set[int] = set()


def _without_recorders(table: dict[int, object]) -> dict[int, object]:
    return {key: hook for key, hook in table.items() if key not in _hook_ids}


def _reduce_without_recorders(table: dict[int, object], _protocol: int) -> tuple[object, ...]:
    return OrderedDict, (), None, None, iter(_without_recorders(table).items())


def _values_without_recorders(table: dict[int, object]) -> Iterable[object]:
    return _without_recorders(table).values()


def skip_taken_hook_ids(model: nn.Module) -> None:
    """A model that was unpickled has another process's ids, and a new hook with one of them would replace the old."""
    for module in model.modules():
        taken = [key for key in (*module._forward_hooks, *module._forward_pre_hooks) if isinstance(key, int)]
        RemovableHandle.next_id = max(RemovableHandle.next_id, max(taken, default=-1) + 1)


def _may_split_graph() -> bool:
    """Asks the compiler, as it traces a hook, whether it can stop there and call Python."""
    try:
        tracer = sys.modules["torch._dynamo.symbolic_convert"].InstructionTranslator.current_tx()
        is_in_operator = tracer.output.current_tracer.parent is not None
        return not (tracer.one_graph or is_in_operator or getattr(tracer, "error_on_graph_break", False))
    except (AttributeError, KeyError):
        return False


class Hooks:
    """Each callback runs within `Recording.in_hook`. The hooks are removed when `cleanup` is closed."""

    def __init__(self, recording: Recording, cleanup: contextlib.ExitStack) -> None:
        self._recording = recording
        self._cleanup = cleanup
        self._has_split_graphs = False
        cleanup.callback(self._forget_split_graphs)

    def before(self, module: nn.Module, name: str, callback: Callable[..., None]) -> None:
        """The callback is given the module, its positional arguments and its keyword arguments."""
        # TorchScript modules refuse this method, but run the hook when Python calls them.
        handle = nn.Module.register_forward_pre_hook(module, self._hook(name, callback), with_kwargs=True)
        self._hide(handle, module._forward_pre_hooks, module._forward_pre_hooks_with_kwargs)

    def after(self, module: nn.Module, name: str, callback: Callable[..., object]) -> None:
        """The callback is given the module, its positional arguments and its output, and may return another output."""
        handle = nn.Module.register_forward_hook(module, self._hook(name, callback))
        self._hide(handle, module._forward_hooks)

    def on_gradient(self, tensor: torch.Tensor, name: str, callback: Callable[[torch.Tensor], None]) -> None:
        hook = self._hook(name, callback)
        # Without this mark, pickling the tensor warns that the hook is dropped.
        vars(hook)["__torch_unserializable__"] = True
        self._cleanup.callback(tensor.register_hook(hook).remove)  # type: ignore[no-untyped-call]

    def _forget_split_graphs(self) -> None:
        """The compiler would go on running the pieces after the hooks are gone."""
        if self._has_split_graphs:
            sys.modules["torch._dynamo"].reset()

    def _hide(self, handle: RemovableHandle, *tables: dict[int, Any]) -> None:
        """Calling a module reads the `items` of its tables of hooks, and only that shows the recorder's.

        Both `copy` and `pickle` ask a table for `__reduce_ex__`, and TorchScript asks it for `values`.
        """
        _hook_ids.add(handle.id)
        self._cleanup.callback(_hook_ids.discard, handle.id)
        for table in tables:
            self._cleanup.enter_context(overridden(table, "__reduce_ex__", partial(_reduce_without_recorders, table)))
            self._cleanup.enter_context(overridden(table, "values", partial(_values_without_recorders, table)))
        self._cleanup.callback(handle.remove)

    def _hook(self, name: str, callback: Callable[..., object]) -> Callable[..., Any]:
        recording = self._recording

        def run(*arguments: object) -> object:
            with recording.in_hook(name) as may_record:
                if may_record:
                    return callback(*arguments)
            return None

        def run_between_graphs(*arguments: object) -> object:
            self._has_split_graphs = True
            recording.unseen.note("Compiled code was split at each recorded module, so it may round differently")
            return run(*arguments)

        def may_leave_graph() -> bool:
            may_split = _may_split_graph()
            if not may_split:
                recording.unseen.note("Calls in code that is compiled as one graph were not recorded", name)
            return may_split

        # The compiler runs a function with this mark instead of tracing it. `assume_constant_result` sets the same
        # mark, but takes seconds to import the compiler.
        vars(may_leave_graph)["_dynamo_marked_constant"] = True
        run_untraced = _disable_dynamo(run)
        run_untraced_between_graphs = _disable_dynamo(run_between_graphs)

        def hook(*arguments: object) -> object:
            if torch.compiler.is_dynamo_compiling():
                return run_untraced_between_graphs(*arguments) if may_leave_graph() else None
            if "torch._dynamo" in sys.modules:
                # A compiler that has given up on this function would still trace the ones that it calls.
                return run_untraced(*arguments)
            return run(*arguments)

        return hook
