"""PyTorch's tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.values.records import Record, changed_floats, exactly

_SHARED_DTYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64"
# The NumPy dtype that holds each of PyTorch's without loss.
_HELD_AS = {
    **{name: name for name in (*_SHARED_DTYPES.split(), "complex64", "complex128")},
    "bfloat16": "float32",
}
# An attribute of a restored tensor: its `requires_grad` and `grad` on arrival.
_ON_ARRIVAL = "_autograd_on_arrival"


@dataclass(frozen=True, eq=False)
class Tensor(Record):
    array: Any
    # PyTorch's name for it, such as "float32".
    dtype: str
    requires_grad: bool = False
    is_parameter: bool = False
    # An array. Only an argument has one.
    grad: Any = None

    tag = "tensor"

    @classmethod
    def from_parts(
        cls, array: Any, dtype: str, requires_grad: bool, is_parameter: bool, grad: Any
    ) -> "Tensor":
        if exactly(np.ndarray, array).dtype != _HELD_AS[dtype]:
            raise ValueError("not its dtype")
        if grad is not None and exactly(np.ndarray, grad).shape != array.shape:
            raise ValueError("not its gradient")
        return cls(array, dtype, exactly(bool, requires_grad), exactly(bool, is_parameter), grad)

    @property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(self.array.shape)

    def parts(self) -> Sequence[Any]:
        return self.array, self.dtype, self.requires_grad, self.is_parameter, self.grad

    def restored(self) -> Any:
        import torch

        dtype = getattr(torch, self.dtype)
        tensor = torch.tensor(self.array, dtype=dtype, requires_grad=self.requires_grad)
        if self.is_parameter:
            tensor = torch.nn.Parameter(tensor, self.requires_grad)
        if self.grad is not None:
            tensor.grad = torch.tensor(self.grad, dtype=dtype)
        setattr(tensor, _ON_ARRIVAL, (self.requires_grad, self.grad))
        return tensor

    def plain(self) -> Any:
        return self.array

    def map_arrays(self, change: Callable[[Any], Any]) -> "Tensor":
        return replace(self, array=changed_floats(change, self.array))

    def filled(self, number: float) -> "Tensor":
        return Tensor(np.full(self.shape, number, float), "float64", self.requires_grad)

    def source(self, literal: Callable[[Any], str]) -> str:
        text = self._tensor_source(self.array, literal, self.requires_grad and not self.is_parameter)
        if self.is_parameter:
            text = f"torch.nn.Parameter({text}{'' if self.requires_grad else ', requires_grad=False'})"
        if self.grad is None:
            return text
        grad = self._tensor_source(self.grad, literal, requires_grad=False)
        return f"(lambda t: setattr(t, 'grad', {grad}) or t)({text})"

    def _tensor_source(self, array: Any, literal: Callable[[Any], str], requires_grad: bool) -> str:
        if array.dtype.kind == "f":
            # The shortest digits that give the same number in this dtype.
            array = array.astype(str).astype(float)
        arguments = [literal(array.tolist())]
        if not array.size:
            arguments = [f"np.empty({array.shape})"]
        if self.dtype not in ("float32", "int64", "bool") or not array.size:
            arguments.append(f"dtype=torch.{self.dtype}")
        if requires_grad:
            arguments.append("requires_grad=True")
        return f"torch.tensor({', '.join(arguments)})"

    def description(self) -> str:
        return f"a tensor of shape {self.shape}" if self.shape else "a single number"


def as_argument(tensor: Any) -> Tensor | None:
    """Return the record from which the tensor can be made again, if there is one."""
    import torch

    is_parameter = type(tensor) is torch.nn.Parameter
    is_plain = type(tensor) is torch.Tensor or is_parameter
    if not is_plain or tensor.layout != torch.strided or not _is_readable(tensor):
        return None
    # Taking a gradient by an argument does not change it, so it goes on being written as it arrived.
    state = getattr(tensor, _ON_ARRIVAL, None)
    if state is None:
        has_grad = tensor.is_leaf and tensor.grad is not None
        state = tensor.requires_grad, _array_of(tensor.grad) if has_grad else None
    requires_grad, grad = state
    return Tensor(_array_of(tensor), _dtype_of(tensor), requires_grad, is_parameter, grad)


def as_answer(tensor: Any) -> Tensor | None:
    """Return the record of a result, if it has values."""
    if not _is_readable(tensor):
        return None
    return Tensor(_array_of(tensor), _dtype_of(tensor), tensor.requires_grad)


def _is_readable(tensor: Any) -> bool:
    return _dtype_of(tensor) in _HELD_AS and not tensor.is_meta and not tensor.is_nested


def _dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _array_of(tensor: Any) -> Any:
    dense = tensor.detach().to_dense()
    return (dense.float() if _dtype_of(dense) == "bfloat16" else dense).numpy(force=True)
