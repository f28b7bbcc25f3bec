"""Short summaries of values, by which equal ones are found again in spite of rounding."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from autograder.values.records import Record
from autograder.values.references import Opaque

# Far above rounding, and far below what a check lets pass.
_RTOL, _SINGLE_PRECISION_RTOL = 1e-8, 1e-5
# Whole numbers are not rounded, and a seed or a time may be large. This allows for rounding in their sums.
_WHOLE_RTOL = 1e-12
# A larger integer is compared as text, since that tolerance would soon reach its neighbours.
_MAX_INTEGER = 2**32
# An array is summed with the cosines of these multiples of each position, no two of which move in step.
_FREQUENCIES = np.sqrt([2.0, 3.0, 5.0, 7.0])


class Digest(NamedTuple):
    """Equal values have the same `form`, and `sums` that differ by less than the `tolerances`."""

    form: int
    sums: Any
    tolerances: Any


# For each form: the sums and the tolerances of its digests, a row for each, and what is filed under each.
Index = Mapping[int, tuple[Any, Any, Sequence[bytes]]]


def digest_of(value: Any) -> Digest:
    """Return the value's digest. Raises TypeError if some of it is not data."""
    form = 0
    sums: list[float] = []
    tolerances: list[float] = []
    for piece in _pieces(value):
        if isinstance(piece, str):
            form = zlib.crc32(piece.encode(errors="replace") + b"\0", form)
            continue
        numbers = piece.ravel().astype(float)
        if not math.isfinite(numbers.sum()):
            # Which entries are NaN or infinite is a matter of form.
            form = zlib.crc32(np.nan_to_num(numbers * ~np.isfinite(numbers), nan=1).tobytes(), form)
            numbers = np.nan_to_num(numbers, nan=0, posinf=0, neginf=0)
        own_sums = numbers if numbers.size <= len(_FREQUENCIES) else weights(numbers.size) @ numbers
        sums += own_sums.tolist()
        tolerances += [rtol_of(piece) * _length(numbers)] * len(own_sums)
    return Digest(form, np.array(sums), np.array(tolerances))


def are_equal(first: Any, second: Any) -> bool:
    """Return whether two values differ by no more than rounding."""
    return bool(find(index_of([(digest_of(first), b"")]), digest_of(second)))


def index_of(entries: Iterable[tuple[Digest, bytes]]) -> Index:
    by_form: dict[int, list[tuple[Any, Any, bytes]]] = {}
    for digest, content in entries:
        by_form.setdefault(digest.form, []).append((digest.sums, digest.tolerances, content))
    index = {}
    for form, rows in by_form.items():
        sums, tolerances, contents = zip(*rows, strict=True)
        index[form] = np.array(sums), np.array(tolerances), contents
    return index


def find(index: Index, digest: Digest) -> list[bytes]:
    """Return what is filed under the digests that match, the nearest first."""
    if digest.form not in index:
        return []
    sums, tolerances, contents = index[digest.form]
    if sums.shape[1:] != digest.sums.shape:
        return []
    gaps = np.abs(sums - digest.sums)
    matching = np.flatnonzero((gaps <= tolerances).all(axis=1))
    # The last steps of a descent all match.
    return [contents[row] for row in matching[gaps[matching].sum(axis=1).argsort(kind="stable")]]


def rtol_of(array: Any) -> float:
    if array.dtype.kind in "iu":
        return _WHOLE_RTOL
    return _SINGLE_PRECISION_RTOL if array.dtype in (np.float32, np.float16) else _RTOL


def kind_of(array: Any) -> str:
    """Return the kind of its dtype. A right function may need whole numbers, and fail on floats."""
    return str(array.dtype.kind).replace("u", "i")


@lru_cache(maxsize=16)
def weights(size: int) -> Any:
    """Return a row of weights for each of a digest's sums of `size` numbers."""
    return np.cos(np.outer(_FREQUENCIES, np.arange(size)))


def _length(numbers: Any) -> float:
    with np.errstate(over="ignore"):
        length = math.sqrt(numbers @ numbers)
    # An infinite tolerance would match anything.
    return length if math.isfinite(length) else float(np.abs(numbers).max())


def _pieces(value: Any) -> Iterator[Any]:
    """Yield text that must be equal, and arrays that must be close."""
    if isinstance(value, Opaque):
        raise TypeError("not data")
    if isinstance(value, np.ndarray) and value.ndim:
        yield f"{value.shape} {kind_of(value)}"
        yield from _pieces(getattr(value, "mask", None))
        array = np.asarray(value)
        yield from (array.real, array.imag) if array.dtype.kind == "c" else (array,)
    elif isinstance(value, np.ndarray):
        yield from _pieces(np.asarray(value)[()])
    elif isinstance(value, complex | np.complexfloating):
        yield np.array([value.real, value.imag])
    elif (
        isinstance(value, int | np.integer)
        and not isinstance(value, np.timedelta64)
        and abs(int(value)) > _MAX_INTEGER
    ):
        yield hex(int(value))
    elif isinstance(value, int | float | np.generic):
        yield np.asarray(value)
    elif isinstance(value, dict):
        for name in sorted(value, key=repr):
            yield repr(name)
            yield from _pieces(value[name])
    elif isinstance(value, list | tuple):
        yield f"{len(value)} items"
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, Record):
        yield value.tag
        yield from _pieces(list(value.parts()))
    else:
        yield repr(sorted(map(repr, value)) if isinstance(value, set | frozenset) else value)
