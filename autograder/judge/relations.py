"""General diagnoses for wrong values: a simple relation to the right ones that holds on every case."""

import math
from collections.abc import Callable, Iterable, Iterator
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


_LOST_FRACTIONS = "lost its fractions. Look for `//`, or for an array of integers that you fill."
# Each has its diagnosis, what is said of the result, and the function of the right answer that gives it.
_RELATIONS: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("transposed", "is transposed: the values are right, with rows and columns exchanged.", np.transpose),
    ("sign-flipped", "has the right size and the wrong sign.", np.negative),
    ("squared", "is the square of the right answer. Is a square root missing?", np.square),
    ("rooted", "is the square root of the right answer. Is a square missing, or a root extra?", np.sqrt),
    ("complement", "is 1 minus the right answer.", lambda expected: 1 - expected),
    ("all-zeros", "is zero everywhere.", np.zeros_like),
    ("truncated", _LOST_FRACTIONS, np.trunc),
    ("truncated", _LOST_FRACTIONS, np.floor),
    ("exponentiated", "is the exponential of the right answer. Is a logarithm missing?", np.exp),
    ("logarithm", "is the logarithm of the right answer.", np.log),
    ("reversed", "is in reverse order.", lambda expected: expected[::-1] if expected.ndim else expected),
]
# These also take a term, such as the number of rows.
_RELATIONS_BY_A_TERM: list[tuple[str, str, Callable[[Any, float], Any]]] = [
    ("constant-factor", "is the right answer times {}.", np.multiply),
    ("constant-factor", "is the right answer divided by {}.", np.divide),
    ("constant-offset", "is the right answer plus {}.", np.add),
    ("constant-offset", "is the right answer minus {}.", np.subtract),
]
_CONSTANTS = {"2": 2.0, "ln 2": math.log(2), "ln 10": math.log(10), "100": 100.0}
# Far below any tolerance, so that a small error does not meet it by luck.
_EXACT = Rules(rtol=1e-12)
# A rough fit is within this many tolerances.
_ROUGH = 100


def find_relation(samples: list[Sample], subject: str, axis: str) -> Finding | None:
    """Return the first relation that holds on all samples. `axis` is the library's keyword for one."""
    if not _are_evidence(samples):
        return None
    opening = capitalized(subject)
    with np.errstate(all="ignore"):
        for slug, predicate, relation in _RELATIONS:
            if _match(samples, (relation(sample.expected) for sample in samples)):
                return Finding(slug, f"{opening} {predicate}")
        if all(map(_normalized_on_other_axis, samples)):
            advice = f"Check each `{axis}` argument, and that none is missing."
            return Finding("wrong-axis", f"{opening} sums to 1 over the wrong entries. {advice}")
        return _by_a_term(samples, opening) or _by_any_constant(samples, opening)


def exact_relation(samples: list[Sample], subject: str) -> Finding | None:
    """Return the factor or offset, such as 1 or N, that accounts for every digit of a small error."""
    exact = [sample._replace(rules=_EXACT) for sample in samples]
    with np.errstate(all="ignore"):
        return _by_a_term(exact, capitalized(subject)) if _are_evidence(exact) else None


def _are_evidence(samples: list[Sample]) -> bool:
    # One number can stand in any relation to another by chance.
    has_several = sum(sample.expected.size for sample in samples) > 1
    # Integers too long for a float can be wrong and yet stand in every relation that changes nothing.
    return has_several and not _match(samples, (sample.expected for sample in samples))


def _match(samples: list[Sample], predictions: Iterable[Any]) -> bool:
    """Return whether the student's values are the predicted ones in every sample."""
    return all(
        np.isfinite(predicted).all() and is_close(sample.actual, predicted, sample.rules)
        for sample, predicted in zip(samples, predictions, strict=True)
    )


def _by_a_term(samples: list[Sample], opening: str) -> Finding | None:
    for name, slug, predicate, relation in _likely_terms(max(samples, key=_largest_size)):
        terms = (_terms(sample.arguments).get(name, math.nan) for sample in samples)
        if _match(samples, map(relation, (sample.expected for sample in samples), terms)):
            return Finding(slug, f"{opening} {predicate.format(name)}")
    return None


def _likely_terms(sample: Sample) -> Iterator[tuple[str, str, str, Callable[[Any, float], Any]]]:
    """Yield each term and relation that roughly fits one entry, which is far quicker to try than all."""
    if not sample.expected.size:
        return
    largest = np.abs(sample.expected).argmax()
    actual, expected = sample.actual.flat[largest], sample.expected.flat[largest]
    for name, term in _terms(sample.arguments).items():
        for slug, predicate, relation in _RELATIONS_BY_A_TERM:
            predicted = relation(expected, term)
            if abs(actual - predicted) <= _ROUGH * sample.rules.rtol * (abs(predicted) + abs(expected) + 1):
                yield name, slug, predicate, relation


def _largest_size(sample: Sample) -> float:
    return float(np.abs(sample.expected).max(initial=0))


def _by_any_constant(samples: list[Sample], opening: str) -> Finding | None:
    """Fit a factor and an offset to the largest sample, and return one that holds on the others too."""
    largest = max(samples, key=_largest_size)
    factor = np.vdot(largest.expected, largest.actual) / np.vdot(largest.expected, largest.expected)
    if _match(samples, (sample.expected * factor for sample in samples)):
        detail = f"It is {factor:.6g} times the right answer."
        return Finding("constant-factor", f"{opening} is off by a constant factor.", detail)
    offset = np.mean(largest.actual - largest.expected)
    if _match(samples, (sample.expected + offset for sample in samples)):
        detail = f"It is the right answer plus {offset:.6g}."
        return Finding("constant-offset", f"{opening} is off by a constant amount.", detail)
    return None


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
