"""Mirrors PyTorch's tensors, and carries gradients back across to where a tensor was computed."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from autograder.values.records import exactly
from autograder.values.shared.mirror import Copied, Kind
from autograder.values.shared.obstacles import CannotCross, Obstacle


class Tensor(Kind):
    tag = "tensor"

    def __init__(self, may_cross: Callable[[Any], bool]) -> None:
        """`may_cross` tells the leaves of a tensor's graph that the other side may have."""
        self._may_cross = may_cross

    def header(self, item: Any) -> tuple[Any, ...]:
        origin = None
        if item.grad_fn is not None:
            leaves = _leaves_of(item)
            shown = tuple(filter(self._may_cross, leaves))
            hidden = tuple(leaf for leaf in leaves if not self._may_cross(leaf))
            # An alias, so that this function does not keep the tensor itself in the mirror.
            origin = partial(_pull_back, _alias_of(item), shown, hidden), shown
        return self.state(item), type(item).__name__ == "Parameter", origin

    def make(self, *header: Any) -> Any:
        import torch

        state, is_parameter, origin = header
        tensor = _tensor_from(state[0])
        if origin:
            pull_back, leaves = origin
            if not all(map(is_tensor, leaves)):
                raise ValueError("not a graph")
            with torch.enable_grad():
                # With this leaf the result has a graph, even if all the real ones are hidden.
                anchor = torch.zeros((), requires_grad=True)
                return _bridge().apply(pull_back, [tensor], anchor, *leaves)
        tensor = torch.nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor
        _set_gradient(tensor, *state[1:])
        return tensor

    def state(self, item: Any) -> Any:
        return (Copied(_array_of(item)), str(item.dtype)), item.requires_grad, _gradient_of(item)

    def restore(self, item: Any, state: Any) -> None:
        values = _tensor_from(state[0])
        if (values.shape, values.dtype) != (item.shape, item.dtype):
            item.data = values
        elif _array_of(values).tobytes() != _array_of(item).tobytes():
            item.data.copy_(values)
        if item.is_leaf:
            _set_gradient(item, *state[1:])

    def snapshot(self, item: Any) -> Any:
        return _description_of(item), _gradient_of(item), None if item._is_view() else item.grad_fn

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        description, gradient, origin = self.snapshot(item)
        if origin is not snapshot[2]:
            raise CannotCross(Obstacle.GRAPH_CHANGED)
        return bool(description == snapshot[0] and gradient is snapshot[1])

    def is_aliased(self, item: Any) -> bool:
        import torch

        storage = item.untyped_storage()
        # One user is the tensor, and one the object above. A storage that NumPy owns has a fixed size.
        is_shared = torch._C._storage_Use_Count(storage._cdata) > 2 or not storage.resizable()
        return bool(is_shared or item._use_count() > 1)


def is_tensor(value: Any) -> bool:
    kind = type(value)
    if kind.__name__ not in ("Tensor", "Parameter") or not kind.__module__.startswith("torch"):
        return False
    from autograder.values.tensors import as_answer

    is_real = not hasattr(kind, "_remote_")
    return is_real and str(value.layout) == "torch.strided" and as_answer(value.new_empty(0)) is not None


def _array_of(tensor: Any) -> Any:
    # Through DLPack, since `numpy()` would fix the size of the storage for good.
    values = tensor.detach().resolve_conj().resolve_neg()
    return np.from_dlpack(values.float() if str(values.dtype) == "torch.bfloat16" else values)


def _description_of(tensor: Any) -> tuple[Any, ...]:
    return _array_of(tensor).tobytes(), tensor.shape, tensor.dtype, tensor.requires_grad


def _gradient_of(tensor: Any) -> Any:
    return tensor.grad if tensor.is_leaf else None


def _tensor_from(values: Any) -> Any:
    from autograder.values.tensors import Tensor as Record

    array, dtype = values
    record = Record.from_parts(array, exactly(str, dtype).removeprefix("torch."), False, False, None)
    import torch

    return torch.tensor(record.array, dtype=getattr(torch, record.dtype))


def _set_gradient(tensor: Any, requires_grad: bool, gradient: Any) -> None:
    if gradient is not None and not is_tensor(gradient):
        raise ValueError("not a gradient")
    tensor.requires_grad_(exactly(bool, requires_grad))
    tensor.grad = gradient


def _alias_of(tensor: Any) -> Any:
    import torch

    with torch.enable_grad():
        return tensor.clone()


def _leaves_of(tensor: Any) -> list[Any]:
    nodes = [tensor.grad_fn]
    seen = set(nodes)
    for node in nodes:
        for parent, _ in node.next_functions:
            if parent is not None and parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    return [node.variable for node in nodes if type(node).__name__ == "AccumulateGrad"]


def _pull_back(tensor: Any, shown: Any, hidden: Any, gradient: Any, makes_graph: bool) -> tuple[Any, ...]:
    """Return the gradient by each of the leaves that are `shown`. The `hidden` ones get theirs here."""
    import torch

    found = torch.autograd.grad(
        tensor, (*shown, *hidden), gradient, retain_graph=True, create_graph=makes_graph, allow_unused=True
    )
    for leaf, part in zip(hidden, found[len(shown) :], strict=True):
        if part is not None:
            leaf.grad = part.clone() if leaf.grad is None else leaf.grad + part
    return tuple(found[: len(shown)])


@cache
def _bridge() -> Any:
    import torch

    class OtherSide(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
        @staticmethod
        def forward(context: Any, pull_back: Any, values: list[Any], *leaves: Any) -> Any:
            context.pull_back = pull_back
            return values.pop()

        @staticmethod
        def backward(context: Any, gradient: Any) -> Any:
            return None, None, None, *context.pull_back(gradient, torch.is_grad_enabled())

    return OtherSide
