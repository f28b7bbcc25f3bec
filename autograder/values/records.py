"""The base of the inert stand-ins for PyTorch's, pandas' and SciPy's values.

A record holds only arrays and labels, so the grader can judge one without importing its library.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

LIBRARIES = frozenset({"torch", "pandas", "scipy"})
Path = tuple[Any, ...]


class TooLarge(ValueError):
    """The value is past the limit of size or of nesting."""


class InColumn(NamedTuple):
    """The last step of the path to a table's leaf. Each column has two: its numbers, and all else."""

    # As a student would type it. A Series has none.
    label: str
    # How many earlier columns have that label.
    occurrence: int
    is_numbers: bool


class Record:
    # Of its codec.
    tag: str
    shape: tuple[int, ...]

    def parts(self) -> Sequence[Any]:
        """Return the plain values from which the class's `from_parts` makes it again."""
        raise NotImplementedError

    def restored(self) -> Any:
        """Return the library's own object. Only for a record that the grader made."""
        raise NotImplementedError

    def plain(self) -> Any:
        """Return its values alone, as an array or as lists."""
        raise NotImplementedError

    def leaves(self) -> Iterator[tuple[Path, Any]]:
        """Yield the pieces that are compared, each with the steps that lead to it."""
        yield (), self.plain()

    def stored_leaves(self) -> Iterator[tuple[Path, Any]]:
        """Yield pieces that take no more room than the record, whose shape a host may have made up."""
        return self.leaves()

    def for_judges(self) -> Any:
        """Return what an instructor's own judge gets for this answer."""
        return self.plain()

    def map_arrays(self, change: Callable[[Any], Any]) -> "Record":
        """Return a copy in which arrays of floats are changed, and keep their dtypes."""
        return self

    def filled(self, number: float) -> "Record":
        """Return a copy with `number` in every entry."""
        return self

    def blanked(self) -> "Record":
        """Return a copy that tells nothing of the values."""
        return self.filled(0.0)

    def source(self, literal: Callable[[Any], str]) -> str:
        """Return Python that makes the library's object. `literal` does so for plain values."""
        raise NotImplementedError

    def description(self) -> str:
        """Return words such as "a tensor of shape (2, 3)"."""
        raise NotImplementedError


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def is_from_a_library(value: Any) -> bool:
    """Return whether the value's class, or a base of it, belongs to one of `LIBRARIES`."""
    return any(package_of(kind) in LIBRARIES for kind in type(value).__mro__)


def exactly(kind: type, value: Any) -> Any:
    """Return `value`, which a host may have forged, or raise `TypeError`."""
    if type(value) is not kind:
        raise TypeError(f"not a {kind.__name__}")
    return value


def vector(value: Any, kinds: str = "biufc") -> Any:
    """Return `value` if it is a 1-D array of one of these kinds of dtype, or raise `TypeError`."""
    if exactly(np.ndarray, value).ndim != 1 or value.dtype.kind not in kinds:
        raise TypeError("not a vector of the right dtype")
    return value


def changed_floats(change: Callable[[Any], Any], array: Any) -> Any:
    """Return `change(array)` in the dtype of `array`, if that holds floats, and otherwise `array`."""
    return np.asarray(change(array), array.dtype) if array.dtype.kind == "f" else array
