"""Chooses the modules to record, and names them and the model's arguments."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from torch import nn

from ._compiled import is_compiled_wrapper

# Wrappers for compiling, sharding and checkpointing keep the real module under these names.
_WRAPPED_NAMES = ("_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module")
_PARALLEL_WRAPPERS = (nn.DataParallel, nn.parallel.DistributedDataParallel)


@dataclass
class Layer:
    """One module, together with the wrappers around it. They all give the same output, which is recorded once."""

    name: str
    # The outermost wrapper comes first. Each module has the prefix of its parameters' names.
    modules: list[tuple[str, nn.Module]]
    # A pattern may match any of these.
    spellings: set[str]

    @property
    def outermost(self) -> nn.Module:
        return self.modules[0][1]

    @property
    def innermost(self) -> nn.Module:
        return self.modules[-1][1]

    def matches(self, pattern: str) -> bool:
        return any(fnmatchcase(spelling, pattern) for spelling in self.spellings)

    def named_parameters(self) -> Iterator[tuple[str, nn.Parameter]]:
        for prefix, module in self.modules:
            yield from module.named_parameters(prefix=prefix, recurse=False)


def layers_of(model: nn.Module) -> list[Layer]:
    """The first is the model itself."""
    layers: dict[str, Layer] = {}
    parallel_models: set[str] = set()
    for full_name, module in model.named_modules():
        name = ".".join(part for part in full_name.split(".") if part not in _WRAPPED_NAMES)
        if isinstance(module, _PARALLEL_WRAPPERS):
            parallel_models.add(f"{name}.module".lstrip("."))
        outer_name = name.rpartition(".")[0] if name in parallel_models else name
        layer = layers.setdefault(outer_name, Layer(full_name or "output", [], set()))
        layer.modules.append((full_name, module))
        layer.spellings |= {layer.name, name, full_name} - {""}
    return list(layers.values())


def module_to_hook(layer: Layer, recorded: set[int]) -> nn.Module:
    """`recorded` has the ids of the modules of all the layers that are recorded.

    A compiled wrapper can be hooked from outside, and stay compiled, if nothing inside it is recorded.
    """
    own = {id(module) for _, module in layer.modules}
    if not any(id(each) in recorded and id(each) not in own for each in layer.outermost.modules()):
        return layer.outermost
    return next((module for _, module in layer.modules if not is_compiled_wrapper(module)), layer.outermost)


def is_expected_to_run(layer: Layer) -> bool:
    """False for containers, and for modules that are often skipped and whose output is recorded elsewhere."""
    module = layer.innermost
    if isinstance(module, (nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict, nn.Identity, nn.Dropout)):
        return False
    # `MultiheadAttention` uses only the weights of its output projection, and returns that projection's result.
    if isinstance(module, nn.modules.linear.NonDynamicallyQuantizableLinear):
        return False
    return "forward" in vars(module) or inspect.getattr_static(module, "forward") is not nn.Module.forward


def named_arguments(module: nn.Module, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
    """Arguments that `forward` gives no name are numbered."""
    try:
        parameters = list(inspect.signature(module.forward).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    named: dict[str, object] = {}
    for index, value in enumerate(args):
        has_name = index < len(names) and names[index] not in kwargs
        named[names[index] if has_name else str(index)] = value
    return named | kwargs
