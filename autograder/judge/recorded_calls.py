"""The calls that the reference made of other tasks in one case, and the matching of a student's with them.

A call is stored as a digest of its arguments, with its answer, so the key holds data and no code.
"""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from autograder.key.model import Case
from autograder.values import wire
from autograder.values.records import Record
from autograder.values.references import Opaque, Target

# Far above rounding, and far below what a check lets pass.
_RTOL, _SINGLE_PRECISION_RTOL = 1e-8, 1e-5
# An array is summed with the cosines of these multiples of each position, no two of which move in step.
_FREQUENCIES = np.sqrt([2.0, 3.0, 5.0, 7.0])


class Digest(NamedTuple):
    """Equal arguments have the same `form`, and `sums` that differ by less than the `tolerances`."""

    form: int
    sums: Any
    tolerances: Any


class Parameters(NamedTuple):
    """What the reference's function takes. For a method, `attributes` are those that its object has."""

    names: tuple[str, ...]
    defaults: Mapping[str, Any]
    attributes: tuple[str, ...]

    def digest(self, question: bytes) -> Digest | None:
        """Return the digest of a call, however it passes its arguments, or None if they are not data."""
        try:
            state, args, kwargs = wire.decode(question)
            named = {**self.defaults, **dict(zip(self.names, args, strict=False)), **kwargs}
            return _digest((named, args[len(self.names) :], [state.get(name) for name in self.attributes]))
        except wire.MALFORMED:
            return None


class Calls(NamedTuple):
    """Calls of one function whose arguments have one form. Each is a row of the arrays."""

    sums: Any
    tolerances: Any
    answers: Sequence[bytes]


class Recording(NamedTuple):
    """All calls of one function, by the form of their arguments."""

    parameters: Parameters
    calls: Mapping[int, Calls]

    @classmethod
    def of(cls, parameters: Parameters, made: Sequence[tuple[bytes, bytes]]) -> "Recording":
        """`made` holds each call's question and answer."""
        by_form: dict[int, list[tuple[Any, Any, bytes]]] = {}
        for question, answer in dict(made).items():
            if digest := parameters.digest(question):
                by_form.setdefault(digest.form, []).append((digest.sums, digest.tolerances, answer))
        calls = {}
        for form, rows in by_form.items():
            sums, tolerances, answers = zip(*rows, strict=True)
            calls[form] = Calls(np.array(sums), np.array(tolerances, np.float32), answers)
        return cls(parameters, calls)

    def answer_to(self, question: bytes) -> bytes | None:
        digest = self.parameters.digest(question)
        if digest is None or digest.form not in self.calls:
            return None
        calls = self.calls[digest.form]
        if calls.sums.shape[1:] != digest.sums.shape:
            return None
        gaps = np.abs(calls.sums - digest.sums)
        matching = np.flatnonzero((gaps <= calls.tolerances).all(axis=1))
        # The last steps of a descent are all alike.
        return calls.answers[matching[gaps[matching].sum(axis=1).argmin()]] if len(matching) else None


def encode_recordings(recordings: Mapping[Target, Recording]) -> bytes:
    """Return what `Case.recorded` holds."""
    plain = [
        (tuple(target), tuple(parameters), {form: tuple(rows) for form, rows in calls.items()})
        for target, (parameters, calls) in recordings.items()
    ]
    return wire.encode(plain) if plain else b""


@lru_cache(maxsize=64)
def recordings_in(recorded: bytes) -> dict[Target, Recording]:
    return {
        Target(*target): Recording(Parameters(*parameters), {form: Calls(*calls[form]) for form in calls})
        for target, parameters, calls in (wire.decode(recorded) if recorded else ())
    }


class RecordedRelay:
    """Answers calls of the `targets` from each case's recordings, and notes for which it could."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = tuple(targets)
        self.answered: set[Target] = set()
        self.refused: set[Target] = set()

    def answer(self, case: Case, position: int, question: bytes) -> bytes | None:
        target = self.targets[position]
        recording = recordings_in(case.recorded).get(target)
        answer = recording.answer_to(question) if recording else None
        (self.refused if answer is None else self.answered).add(target)
        return answer


def _digest(value: Any) -> Digest:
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
        own_sums = numbers if numbers.size <= len(_FREQUENCIES) else _weights(numbers.size) @ numbers
        rtol = _SINGLE_PRECISION_RTOL if piece.dtype in (np.float32, np.float16) else _RTOL
        sums += own_sums.tolist()
        tolerances += [rtol * math.sqrt(numbers @ numbers)] * len(own_sums)
    return Digest(form, np.array(sums), np.array(tolerances))


def _pieces(value: Any) -> Iterator[Any]:
    """Yield text that must be equal, and arrays that must be close."""
    if isinstance(value, Opaque):
        raise TypeError("not data")
    if isinstance(value, np.ndarray) and value.ndim:
        # A right function may need whole numbers, as labels, and fail on floats.
        yield f"{value.shape} {value.dtype.kind.replace('u', 'i')}"
        yield from _pieces(getattr(value, "mask", None))
        array = np.asarray(value)
        yield from (array.real, array.imag) if array.dtype.kind == "c" else (array,)
    elif isinstance(value, int | float | np.ndarray | np.generic):
        yield np.real(np.asarray(value, complex if np.iscomplexobj(value) else None) + 0.0)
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


@lru_cache(maxsize=16)
def _weights(size: int) -> Any:
    return np.cos(np.outer(_FREQUENCIES, np.arange(size)))
