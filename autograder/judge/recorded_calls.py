"""The calls that right solutions made of other tasks in one case, and the matching of a student's with them.

A call is stored as a digest of its arguments, with the reference's answer, so the key holds no code.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from autograder.host.replay import Outcome
from autograder.judge.batches import (
    Arguments,
    Batch,
    KnownExamples,
    Lookup,
    array_in,
    arrays_in,
    split,
    with_arrays,
)
from autograder.judge.digests import Digest, Index, digest_of, find
from autograder.judge.kinds import Place, kinds_in
from autograder.key.model import Case, Check
from autograder.values import wire
from autograder.values.references import Target

# Among a call's arguments: the attributes of a method's object, and what `*args` takes.
OBJECT, SURPLUS = ".", "*"
_MAX_REMEMBERED_QUESTION_BYTES = 2**14


class Parameters(NamedTuple):
    """What the reference's function takes. For a method, `attributes` are those that its object has."""

    names: tuple[str, ...]
    defaults: Mapping[str, Any]
    attributes: tuple[str, ...]

    def arguments_in(self, question: bytes) -> Arguments:
        """Return a call's arguments by name, however it passes them. Raises one of `wire.MALFORMED`."""
        state, args, kwargs = wire.decode(question)
        return {
            **self.defaults,
            **dict(zip(self.names, args, strict=False)),
            **kwargs,
            SURPLUS: args[len(self.names) :],
            OBJECT: {name: state.get(name) for name in self.attributes},
        }

    def digest(self, arguments: Arguments) -> Digest:
        """Return the digest of a whole call. Stored keys hold these, so its form must not change."""
        named = dict(arguments)
        surplus, state = named.pop(SURPLUS), named.pop(OBJECT)
        return digest_of((named, surplus, [state.get(name) for name in self.attributes]))


class Swap(NamedTuple):
    """Two parameters whose arguments may change places, for the same result or its transpose."""

    first: str
    second: str
    transposes: bool

    def arguments(self, arguments: Arguments) -> Arguments:
        return {**arguments, self.first: arguments[self.second], self.second: arguments[self.first]}

    def result(self, value: Any) -> Any:
        return with_arrays(value, (array.T for array in arrays_in(value))) if self.transposes else value


class Traits(NamedTuple):
    """Other ways to make a call, which running the reference's function has shown to give the same values."""

    # The parameters that take a list as well as an array, and those that take floats for whole numbers.
    listed: tuple[str, ...] = ()
    floated: tuple[str, ...] = ()
    swaps: tuple[Swap, ...] = ()
    batches: tuple[Batch, ...] = ()

    def in_one_form(self, arguments: Arguments) -> Arguments:
        """Return the arguments with arrays for lists and floats for whole numbers, where either will do."""
        usual = dict(arguments)
        for name in self.listed:
            if isinstance(usual.get(name), list | tuple):
                usual[name] = as_array(usual[name])
        for name in self.floated:
            usual[name] = as_floats(usual.get(name))
        return usual


class Recording(NamedTuple):
    """All calls of one function."""

    parameters: Parameters
    traits: Traits
    # Each call's `Outcome`, under the digest of its arguments.
    calls: Index
    # Each `Lookup`, under the digest of the arguments that it holds fixed.
    lookups: Index
    # Whether a call sets attributes of its object, which a student may have named otherwise.
    sets_attributes: bool = False
    # Each place where the kind of value matters to the function, with the kinds that it was given there.
    kinds: tuple[tuple[Place, tuple[str, ...]], ...] = ()

    def answer_to(self, question: bytes) -> bytes | None:
        """Return the encoded `Outcome` of a student's call, or None if it is not known."""
        try:
            with np.errstate(all="ignore"):
                return next(self._answers(self.parameters.arguments_in(question)), None)
        except wire.MALFORMED:
            return None

    def _answers(self, arguments: Arguments) -> Iterator[bytes]:
        yield from self._answers_as_given(arguments)
        for swap in self.traits.swaps:
            for answer in self._answers_as_given(swap.arguments(arguments)):
                outcome = Outcome(*wire.decode_inert(answer))
                # References to the arguments would lead to the wrong ones.
                if not outcome.changes and arrays_in(outcome.value):
                    yield _answer_of(swap.result(outcome.value))

    def _has_known_kinds(self, arguments: Arguments) -> bool:
        given = kinds_in([{place[0]: arguments.get(place[0]) for place, _ in self.kinds if place[0]}])
        return all(given.get(place, set()).issubset(known) for place, known in self.kinds)

    def _answers_as_given(self, arguments: Arguments) -> Iterator[bytes]:
        if self.kinds and not self._has_known_kinds(arguments):
            return
        arguments = self.traits.in_one_form(arguments)
        yield from find(self.calls, self.parameters.digest(arguments))
        if self.lookups and (parts := split(arguments, self.traits.batches)):
            rest, examples = parts
            for lookup in map(_decode_lookup, find(self.lookups, digest_of(rest))):
                value = lookup.result_for(self.traits.batches, examples)
                if value is not None:
                    yield _answer_of(value)


class RecordedRelay:
    """Answers a check's calls of the `failing` targets from its recordings, and notes for which it could."""

    def __init__(self, check: Check, failing: Sequence[Target]) -> None:
        # A class is answered for in each of its methods.
        methods = {method: method.top_level for method in called_in(check) if method.top_level in failing}
        self._blamed = methods | {target: target for target in failing}
        self.targets = tuple(self._blamed)
        self.answered: set[Target] = set()
        self.refused: set[Target] = set()
        self.has_set_attributes = False

    def answer(self, case: Case, position: int, question: bytes) -> bytes | None:
        target = self.targets[position]
        recording = recordings_in(case).get(target)
        is_short = len(question) <= _MAX_REMEMBERED_QUESTION_BYTES
        answer_to = _remembered_answer if is_short else _answer
        answer = answer_to(case.recorded, target, question) if recording else None
        if recording and answer:
            self.answered.add(self._blamed[target])
            self.has_set_attributes |= recording.sets_attributes
        else:
            self.refused.add(self._blamed[target])
        return answer


def _answer(recorded: bytes | memoryview, target: Target, question: bytes) -> bytes | None:
    return _decode_recordings(recorded)[target].answer_to(question)


# Most of a class asks the very same questions.
_remembered_answer = lru_cache(maxsize=1024)(_answer)


def as_array(items: Sequence[Any]) -> Any:
    """Return a list of numbers, or of rows of them, as an array, and any other list as it is."""
    try:
        array = array_in(np.array(items))
    except ValueError:
        return items
    return items if array is None else array


def as_floats(value: Any) -> Any:
    """Return an array of whole numbers as floats, and any other value as it is."""
    return value.astype(float) if type(value) is np.ndarray and value.dtype.kind in "biu" else value


def called_in(check: Check) -> list[Target]:
    """Return the functions, classes and methods that right solutions call on the check's cases."""
    return list(dict.fromkeys(target for case in check.cases for target in recordings_in(case)))


def recordings_in(case: Case) -> Mapping[Target, Recording]:
    return _decode_recordings(case.recorded) if case.recorded else {}


def encode_recordings(recordings: Mapping[Target, Recording]) -> bytes:
    """Return what `Case.recorded` holds."""
    return wire.encode(list(recordings.items()), convert=_untitled) if recordings else b""


def encode_lookup(lookup: Lookup) -> bytes:
    return wire.encode(lookup, convert=_untitled)


def _untitled(value: Any) -> Any:
    """Return a named tuple as a plain one."""
    return tuple(value) if isinstance(value, tuple) else value


@lru_cache(maxsize=256)
def _decode_recordings(recorded: bytes | memoryview) -> Mapping[Target, Recording]:
    recordings = {}
    for target, *fields in wire.decode(recorded):
        is_format_2 = len(fields) == 2
        recordings[Target(*target)] = _of_format_2(*fields) if is_format_2 else _recording_from(*fields)
    return recordings


def _recording_from(plain: Sequence[Any]) -> Recording:
    parameters, (listed, floated, swaps, batches), *rest = plain
    traits = Traits(listed, floated, tuple(map(Swap._make, swaps)), tuple(map(Batch._make, batches)))
    return Recording(Parameters(*parameters), traits, *rest)


def _of_format_2(parameters: Sequence[Any], calls: Index) -> Recording:
    """Return the recording in a key of format 2, which holds only whole calls and their bare values."""
    outcomes = {
        form: (sums, tolerances, [_answer_of(wire.decode_inert(value)) for value in values])
        for form, (sums, tolerances, values) in calls.items()
    }
    return Recording(Parameters(*parameters), Traits(), outcomes, {})


@lru_cache(maxsize=64)
def _decode_lookup(encoded: bytes) -> Lookup:
    known, results = wire.decode_inert(encoded)
    return Lookup([KnownExamples(*fields) for fields in known], results)


def _answer_of(value: Any) -> bytes:
    return wire.encode(tuple(Outcome(value)))
