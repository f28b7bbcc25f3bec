"""SciPy's sparse matrices and arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.values.records import Path, Record, changed_floats, exactly, vector

CLASSES = frozenset(
    f"{layout}_{kind}"
    for layout in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    for kind in ("matrix", "array")
)
# One with more entries than this, zeros included, is compared without being made dense.
MAX_DENSE_ENTRIES = 10**6
MAX_ENTRIES = 2**62
_MAX_AXES = 32


@dataclass(frozen=True, eq=False)
class Sparse(Record):
    # One of `CLASSES`.
    kind: str
    shape: tuple[int, ...]
    # Of the entries that are not zero, in the flattened matrix, in rising order.
    positions: Any
    values: Any

    tag = "sparse"

    @classmethod
    def from_parts(cls, kind: str, shape: tuple[int, ...], positions: Any, values: Any) -> "Sparse":
        if kind not in CLASSES or not 0 < len(exactly(tuple, shape)) <= _MAX_AXES:
            raise ValueError("not a sparse matrix")
        if (
            not all(0 <= exactly(int, side) <= MAX_ENTRIES for side in shape)
            or math.prod(shape) > MAX_ENTRIES
        ):
            raise ValueError("a malformed shape")
        is_rising = (vector(positions, "i")[1:] > positions[:-1]).all()
        is_inside = not positions.size or (positions[0] >= 0 and int(positions[-1]) < math.prod(shape))
        if not (is_rising and is_inside and len(vector(values)) == len(positions)):
            raise ValueError("malformed entries")
        return cls(kind, shape, positions, values)

    @classmethod
    def from_dense(cls, kind: str, array: Any) -> "Sparse":
        positions = np.flatnonzero(array)
        return cls(kind, array.shape, positions, array.ravel()[positions])

    @property
    def is_large(self) -> bool:
        return math.prod(side or 1 for side in self.shape) > MAX_DENSE_ENTRIES

    def parts(self) -> Sequence[Any]:
        return self.kind, self.shape, self.positions, self.values

    def restored(self) -> Any:
        import scipy.sparse  # type: ignore[import-untyped, unused-ignore]

        # SciPy keeps the dtype of these, and scikit-learn refuses 64-bit indices.
        index_dtype = np.int32 if max(self.shape) < 2**31 else np.int64
        coordinates = tuple(axis.astype(index_dtype) for axis in np.unravel_index(self.positions, self.shape))
        entries = scipy.sparse.coo_array((self.values, coordinates), shape=self.shape)
        return getattr(scipy.sparse, self.kind)(entries)

    def dense(self) -> Any:
        """Return it as an array. A host may claim any shape, so check that first."""
        array = np.zeros(self.shape, self.values.dtype)
        array.flat[self.positions] = self.values
        return array

    def plain(self) -> Any:
        return self if self.is_large else self.dense()

    def leaves(self) -> Iterator[tuple[Path, Any]]:
        yield (), self.values if self.is_large else self.dense()

    def stored_leaves(self) -> Iterator[tuple[Path, Any]]:
        yield ("positions",), self.positions
        yield ("values",), self.values

    def for_judges(self) -> Any:
        dtype = complex if self.values.dtype.kind == "c" else float
        return replace(self, values=self.values.astype(dtype)).restored()

    def map_arrays(self, change: Callable[[Any], Any]) -> "Sparse":
        return replace(self, values=changed_floats(change, self.values))

    def filled(self, number: float) -> "Sparse":
        return replace(self, values=np.full(len(self.values), number, float))

    def blanked(self) -> "Sparse":
        return replace(self, positions=np.zeros(0, np.int64), values=np.zeros(0))

    def source(self, literal: Callable[[Any], str]) -> str:
        if not self.is_large:
            return f"scipy.sparse.{self.kind}({literal(self.dense())})"
        entries = self.values, np.unravel_index(self.positions, self.shape)
        return f"scipy.sparse.{self.kind}(scipy.sparse.coo_array({literal(entries)}, shape={self.shape}))"

    def description(self) -> str:
        return f"a sparse matrix of shape {self.shape}"


def as_record(matrix: Any, kind: str) -> Sparse:
    """Return the same record however the entries are stored, since reading a matrix may reorder them."""
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    coordinates = (entries.row, entries.col) if entries.ndim == 2 else entries.coords
    positions = np.asarray(np.ravel_multi_index(coordinates, entries.shape), np.int64)
    order = np.argsort(positions)
    return Sparse(kind, tuple(map(int, entries.shape)), positions[order], entries.data[order])
