"""Drivers for a PyTorch module.

`settings` holds the constructor's arguments, as a tuple or a dict, or is a lone number or string.
The other arguments go to `forward`.
Each weight is fixed by its shape alone, so the names and the order of the student's layers do not matter.
"""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np

_WEIGHTS_SEED, _UPSTREAM_SEED = 0, 1
# Unlike NumPy's newer generator, this one draws the same numbers in every version. Making one for each
# weight would take half of a small module's time.
_FIXED_DRAWS = np.random.RandomState(0)


def module_outputs(Module: Any, settings: Any, /, *inputs: Any, training: bool = False, **kwargs: Any) -> Any:
    """Return the module's output under fixed weights, and how many of them it used."""
    return _forward_pass(_fixed_module(Module, settings, inputs, training), inputs, kwargs)


def module_gradients(
    Module: Any, settings: Any, /, *inputs: Any, training: bool = False, **kwargs: Any
) -> tuple[Any, dict[str, Any]]:
    """Return what `module_outputs` does, and the gradients of the inputs and the weights."""
    import torch

    module = _fixed_module(Module, settings, inputs, training)
    sources = {
        number: tensor.detach().requires_grad_()
        for number, tensor in enumerate(inputs, 1)
        if torch.is_tensor(tensor) and tensor.is_floating_point()
    }
    # A first layer that works in place may not be given a leaf of the graph.
    copies = [sources[number].clone() if number in sources else x for number, x in enumerate(inputs, 1)]
    output = _forward_pass(module, copies, kwargs)
    if attached := [tensor for tensor in _tensors_in(output) if tensor.requires_grad]:
        torch.autograd.backward(attached, [_fixed_like(tensor, _UPSTREAM_SEED) for tensor in attached])

    gradients = {f"input {number}": _gradient_of(tensor) for number, tensor in sources.items()}
    by_shape: dict[tuple[int, ...], list[Any]] = {}
    for weight in _trainable_weights(module):
        gradient = _gradient_of(weight).squeeze()
        by_shape.setdefault(tuple(gradient.shape), []).append(gradient)
    for shape, alike in sorted(by_shape.items()):
        # Sorted entry by entry, they no longer depend on which layer came first.
        gradients[f"weights of shape {shape}"] = torch.stack(alike).sort(dim=0).values
    return output, gradients


def trained_outputs(train: Any, /, *data: Any, **kwargs: Any) -> Any:
    """Return the output for the last argument, of the module that `train` returns for the others."""
    import torch

    module = train(*data[:-1], **kwargs)
    module.eval()
    with torch.no_grad():
        return module(data[-1])


def _fixed_module(Module: Any, settings: Any, inputs: tuple[Any, ...], training: bool) -> Any:
    import torch

    if isinstance(settings, Number | str):
        settings = (settings,)
    module = Module(**settings) if isinstance(settings, dict) else Module(*settings)
    if any(tensor.dtype == torch.float64 for tensor in _tensors_in(inputs)):
        module.double()
    module.train(training)
    with torch.no_grad():
        for weight in _trainable_weights(module):
            fan_in = weight.shape[1:].numel() if weight.squeeze().dim() > 1 else 1
            weight.copy_(_fixed_like(weight, _WEIGHTS_SEED) / fan_in**0.5)
    return module


def _forward_pass(module: Any, inputs: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Layers of one shape have equal weights, so only the count shows one used in another's place."""
    from torch.overrides import TorchFunctionMode

    used: set[int] = set()

    class NoteUses(TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            used.update(map(id, _tensors_in((args, kwargs))))
            return function(*args, **(kwargs or {}))

    with NoteUses():
        output = module(*inputs, **kwargs)
    count = sum(weight.numel() for weight in _trainable_weights(module) if id(weight) in used)
    return {"output": output, "number of weights used": count}


def _trainable_weights(module: Any) -> list[Any]:
    return [weight for weight in module.parameters() if weight.requires_grad]


def _fixed_like(tensor: Any, seed: int) -> Any:
    """Return values of order 1 that depend only on the seed and on the tensor's shape, without its 1s."""
    _FIXED_DRAWS.seed([seed, *tensor.squeeze().shape])
    return tensor.new_tensor(_FIXED_DRAWS.standard_normal(tuple(tensor.shape)))


def _gradient_of(tensor: Any) -> Any:
    return tensor.new_zeros(tensor.shape) if tensor.grad is None else tensor.grad.to_dense()


def _tensors_in(value: Any) -> Iterator[Any]:
    import torch

    if torch.is_tensor(value):
        yield value
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item)
