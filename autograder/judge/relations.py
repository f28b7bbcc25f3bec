"""General diagnoses for wrong values: a simple relation to the right ones that holds on every case."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.check_run import Finding, capitalized
from autograder.judge.compare import is_close
from autograder.judge.mismatch import is_tensor
from autograder.judge.tolerance import Rules
from autograder.values.records import Record


class Sample(NamedTuple):
    """One array of one case, as floats, with that case's arguments by name."""

    actual: Any
    expected: Any
    arguments: dict[str, Any]
    # The default for the case's precision.
    rules: Rules


_RELATIONS: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("transposed", "is transposed: the values are right, with rows and columns exchanged.", np.transpose),
    ("sign-flipped", "has the right size and the wrong sign.", np.negative),
    ("squared", "is the square of the right answer. Is a square root missing?", np.square),
    ("rooted", "is the square root of the right answer. Is a square missing, or a root extra?", np.sqrt),
    ("complement", "is 1 minus the right answer.", lambda expected: 1 - expected),
    ("all-zeros", "is zero everywhere.", np.zeros_like),
    ("truncated", "lost its fractions. Look for `//`, or for an array of integers that you fill.", np.trunc),
    ("truncated", "lost its fractions. Look for `//`, or for an array of integers that you fill.", np.floor),
    ("exponentiated", "is the exponential of the right answer. Is a logarithm missing?", np.exp),
    ("logarithm", "is the logarithm of the right answer.", np.log),
    ("reversed", "is in reverse order.", lambda expected: expected[::-1] if expected.ndim else expected),
]
_CONSTANTS = {"2": 2.0, "ln 2": math.log(2), "ln 10": math.log(10), "100": 100.0}


def find_relation(samples: list[Sample], subject: str, axis: str) -> Finding | None:
    """Return the first relation that holds on all samples. `axis` is the library's keyword for one."""
    opening = capitalized(subject)

    def holds(predict: Callable[[Sample], Any]) -> bool:
        return all(np.isfinite(p := predict(s)).all() and is_close(s.actual, p, s.rules) for s in samples)

    # One number can stand in any relation to another by chance.
    if sum(sample.expected.size for sample in samples) < 2:
        return None
    # Integers too long for a float can be wrong and yet stand in every relation that changes nothing.
    if holds(lambda sample: sample.expected):
        return None
    with np.errstate(all="ignore"):
        for slug, predicate, relation in _RELATIONS:
            if holds(lambda sample: relation(sample.expected)):  # noqa: B023
                return Finding(slug, f"{opening} {predicate}")
        if all(map(_normalized_on_other_axis, samples)):
            advice = f"Check each `{axis}` argument, and that none is missing."
            return Finding("wrong-axis", f"{opening} sums to 1 over the wrong entries. {advice}")
        for slug, predicate, predict in _in_terms_of_the_case(samples):
            if holds(predict):
                return Finding(slug, f"{opening} {predicate}")
        largest = max(samples, key=lambda sample: np.abs(sample.expected).max(initial=0))
        factor = np.vdot(largest.expected, largest.actual) / np.vdot(largest.expected, largest.expected)
        if holds(lambda sample: sample.expected * factor):
            return Finding(
                "constant-factor",
                f"{opening} is off by a constant factor.",
                f"It is {factor:.6g} times the right answer.",
            )
        offset = np.mean(largest.actual - largest.expected)
        if holds(lambda sample: sample.expected + offset):
            return Finding(
                "constant-offset",
                f"{opening} is off by a constant amount.",
                f"It is the right answer plus {offset:.6g}.",
            )
    return None


def _in_terms_of_the_case(samples: list[Sample]) -> Iterator[tuple[str, str, Callable[[Sample], Any]]]:
    terms = {id(sample): _terms(sample.arguments) for sample in samples}
    shared = [name for name in terms[id(samples[0])] if all(name in found for found in terms.values())]
    forms: list[tuple[str, str, Callable[[Any, float], Any]]] = [
        ("constant-factor", "is the right answer times {}.", np.multiply),
        ("constant-factor", "is the right answer divided by {}.", np.divide),
        ("constant-offset", "is the right answer plus {}.", np.add),
        ("constant-offset", "is the right answer minus {}.", np.subtract),
    ]
    for name in shared:
        for slug, predicate, apply in forms:
            yield slug, predicate.format(name), lambda s: apply(s.expected, terms[id(s)][name])  # noqa: B023


def _terms(arguments: dict[str, Any]) -> dict[str, float]:
    """Return the numbers by which a result is often off, under the words for them."""
    terms = {**_CONSTANTS, "1": 1.0}
    for name, value in arguments.items():
        if isinstance(value, int | float | np.number):
            terms[f"`{name}`"] = float(value)
        shape = _shape_of(value)
        nouns = ("length",) if len(shape) == 1 else ("number of rows", "number of columns")
        for side, noun in zip(shape, nouns, strict=False):
            meaning = f"where N is the {noun} of `{name}`"
            terms |= {f"N, {meaning}": side, f"N - 1, {meaning}": side - 1, f"2N, {meaning}": 2 * side}
            terms |= {f"N / 2, {meaning}": side / 2, f"the root of N, {meaning}": math.sqrt(side)}
            if side > 1:
                terms[f"N / (N - 1), {meaning}"] = side / (side - 1)
        if len(shape) > 1:
            terms[f"the number of entries of `{name}`"] = math.prod(shape)
    return terms


def _shape_of(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray | Record):
        return tuple(value.shape)
    return (len(value),) if type(value) is list else ()


def _normalized_on_other_axis(sample: Sample) -> bool:
    def sums_to_one(array: Any, axis: int | None) -> bool:
        return bool(np.allclose(array.sum(axis), 1) or np.allclose(np.exp(array).sum(axis), 1))

    axes = range(sample.expected.ndim)
    return len(axes) > 1 and any(
        sums_to_one(sample.expected, axis)
        and not sums_to_one(sample.actual, axis)
        and sums_to_one(sample.actual, other)
        for axis in axes
        for other in (*axes, None)
    )


def separating_argument(
    right: list[dict[str, Any]], wrong: list[dict[str, Any]], shown: list[dict[str, Any]]
) -> Finding | None:
    """Return a finding if just one argument tells the cases that pass from those that fail.

    That is no reason to blame its use: a wrong tie rule shows only for a large `k`.
    Its value is quoted only if it is also that of one of the `shown` cases.
    """
    if len(right) < 2 or len(wrong) < 2:
        return None
    found = []
    for name in right[0]:
        passing, failing = ({_trait(arguments.get(name)) for arguments in side} for side in (right, wrong))
        if "" in passing | failing or passing & failing:
            continue
        if 1 not in (len(passing), len(failing)):
            continue
        outcome, (trait,) = ("right", passing) if len(passing) == 1 else ("wrong", failing)
        is_shown = any(_trait(arguments.get(name)) == trait for arguments in shown)
        condition = f"when `{name}` {trait}" if is_shown else f"for some values of `{name}`"
        found.append(f"In this check it is {outcome} only {condition}.")
    return Finding("depends-on-argument", found[0]) if len(found) == 1 else None


def _trait(value: Any) -> str:
    if is_tensor(value):
        return f"is a {len(value.shape)}-D tensor of {value.dtype}"
    if isinstance(value, np.ndarray):
        return f"is a {value.ndim}-D array of {value.dtype}"
    if isinstance(value, float | np.number):
        return f"is {value:g}"
    return f"is {value!r}" if value is None or isinstance(value, int | str) else ""
