"""Finds compiled code that would skip hooks, and the plain code that can run in its place."""

import gc
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import nn

from ._overrides import original


@dataclass(frozen=True)
class Bypass:
    """Setting this attribute of the module to this value makes it run uncompiled."""

    module: nn.Module
    attribute: str
    value: object


def is_compiled_wrapper(module: nn.Module) -> bool:
    """True for what `torch.compile(module)` returns."""
    frames = sys.modules.get("torch._dynamo.eval_frame")
    return frames is not None and isinstance(module, frames.OptimizedModule)


def bypasses(model: nn.Module, hooked: set[int]) -> Iterator[Bypass]:
    """Code that calls none of the modules whose ids are in `hooked` stays compiled."""
    frames = sys.modules.get("torch._dynamo.eval_frame")
    if frames is None:
        return

    def has_hooks(module: nn.Module) -> bool:
        return any(id(each) in hooked for each in module.modules())

    # A model does not know its wrappers, and users often record the one and call the other.
    wrappers: list[Any] = [
        each for each in gc.get_referrers(frames.OptimizedModule) if type(each) is frames.OptimizedModule
    ]
    for wrapper in wrappers:
        is_compiled = not isinstance(vars(wrapper).get("dynamo_ctx"), frames.DisableContext | None)
        if is_compiled and has_hooks(wrapper._orig_mod):
            yield Bypass(wrapper, "forward", wrapper._orig_mod.__call__)

    for module in model.modules():
        # This is what `module.compile()` sets.
        if original(module, "_compiled_call_impl") is not None and has_hooks(module):
            yield Bypass(module, "_compiled_call_impl", None)
        plain_forward = _plain_function(original(module, "forward"))
        if plain_forward and not is_compiled_wrapper(module) and any(map(has_hooks, module.children())):
            yield Bypass(module, "forward", plain_forward)


def _plain_function(function: object) -> object:
    """What `torch.compile` was given, if it returned this function. Otherwise None."""
    plain = getattr(function, "_torchdynamo_orig_callable", None)
    # A decorator around a compiled function copies its attributes, and must not be bypassed with it.
    return plain if getattr(function, "__wrapped__", None) is plain else None
