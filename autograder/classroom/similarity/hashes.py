"""A fragment as 32 bits: a hash of its content, then the number of its task, then its kind."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

_KIND_BITS, _TASK_BITS = 2, 5
_LABEL_BITS = _TASK_BITS + _KIND_BITS
# Further tasks share numbers.
TASKS = 1 << _TASK_BITS

Hashes = NDArray[np.uint32]


class Kind(IntEnum):
    LOGIC = 0
    # Shapes, keywords, the order of tuples, constants and comments.
    STYLE = 1
    # Names, and the spellings of operations.
    WORDING = 2


def label_of(task_number: int, kind: Kind) -> int:
    """Return the low bits of a fragment."""
    return task_number % TASKS << _KIND_BITS | kind


def labelled(contents: NDArray[np.int64], labels: NDArray[np.int64] | int) -> Hashes:
    return (contents << _LABEL_BITS | labels).astype(np.uint32)


def in_tasks(contents: NDArray[np.int64], task_numbers: NDArray[np.int64]) -> Hashes:
    """Return fragments that have no kind."""
    return labelled(contents, task_numbers % TASKS << _KIND_BITS)


def kinds_of(hashes: Hashes) -> NDArray[np.uint8]:
    return (hashes % (1 << _KIND_BITS)).astype(np.uint8)


def tasks_of(hashes: Hashes) -> NDArray[np.uint8]:
    return ((hashes >> _KIND_BITS) % TASKS).astype(np.uint8)


def starts_a_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return which values differ from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
