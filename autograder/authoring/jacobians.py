"""Finds how the tensors that a call returns depend on those that it was given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.values import wire

# Of the whole matrix, which is held only while the key is built.
_MAX_ENTRIES = 2**24


def sparse_jacobian(outputs: Sequence[Any], inputs: Sequence[Any]) -> tuple[Any, Any, Any]:
    """Return the row, the column and the value of each derivative that is not zero.

    The rows are the entries of all outputs in order, and the columns those of all inputs.
    """
    if not outputs or not inputs:
        raise ValueError("no gradient flows")
    import torch

    entries = torch.cat([output.flatten() for output in outputs])
    if len(entries) * max(len(entries), sum(tensor.numel() for tensor in inputs)) > _MAX_ENTRIES:
        raise wire.TooLarge("it is too large")
    identity = torch.eye(len(entries), dtype=entries.dtype)
    blocks = torch.autograd.grad(entries, inputs, identity, is_grads_batched=True, allow_unused=True)
    matrix = np.hstack(
        [
            np.zeros((len(entries), tensor.numel()), np.float32)
            if block is None
            else block.reshape(len(entries), -1).numpy()
            for block, tensor in zip(blocks, inputs, strict=True)
        ]
    )
    rows, columns = np.nonzero(matrix)
    return rows.astype(np.int32), columns.astype(np.int32), matrix[rows, columns]
