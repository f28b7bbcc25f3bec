"""Chooses what to say about wrong values when the rubric names no mistake."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun, Finding, capitalized
from autograder.judge.compare import Mismatch, as_array, conform, is_close, leaves, part_of, wrong_leaves
from autograder.judge.relations import Sample, find_relation, separating_argument
from autograder.judge.shape_errors import diagnose_form
from autograder.judge.tolerance import rules_for
from autograder.key.model import Case
from autograder.sandbox.answers import Answer, Job, Runner, answers_to

_NEAR = 1e-3
_WARNINGS = {
    "overflow encountered in exp": "exp overflowed: it cannot hold the result for an input above about 709",
    "divide by zero encountered in log": "the logarithm of 0 was taken",
    "invalid value encountered in log": "the logarithm of a negative number was taken",
    "invalid value encountered in sqrt": "the root of a negative number was taken",
    "divide by zero": "something was divided by 0",
    "invalid value encountered in divide": "0 was divided by 0, or infinity by infinity",
    "overflow": "a number grew too large for its type",
}


def diagnose(run: CheckRun, part: int | None, runner: Runner) -> Finding:
    first = run.wrong_cases(part)[0]
    if _parts_swapped(run):
        order = f"({', '.join(run.task.parts)})" if run.task.parts else "the other way round"
        return Finding("parts-swapped", f"The values are right but swapped. Return them as {order}.")
    if finding := _form(run, part, first):
        # In one case, a wrong length can be that of another axis by chance.
        slugs = [getattr(_form(run, part, index), "slug", None) for index in run.wrong_cases(part)]
        if finding.slug == "wrong-axis" and (len(slugs) < 3 or set(slugs) != {"wrong-axis"}):
            message = f"{capitalized(run.describe((), part))} has the wrong shape."
            return finding._replace(slug="wrong-shape", message=message)
        return finding
    case, answer = run.pairs[first]
    actual, expected = part_of(answer.value, case, part)
    conformed = conform(actual, expected)
    for path, leaf in leaves(conformed):
        if isinstance(leaf, np.ndarray) and not np.isfinite(leaf).all():
            return _not_finite(leaf, run.describe(path, part), answer)
    if run.check.judge.of(part).function:
        return _judges_words(run, part, first)
    path, _, _ = next(wrong_leaves(conformed, expected, rules_for(run.check.judge.of(part), case)))
    found = [*filter(None, [*_patterns(run, part, path), _other_parts(run, part, runner)])]
    if not found:
        return Finding(None, f"{capitalized(run.describe(path, part))} has wrong values.")
    message, detail = " ".join(f.message for f in found), " ".join(f.detail for f in found)
    return Finding(found[0].slug, message, detail.strip())


def _form(run: CheckRun, part: int | None, index: int) -> Finding | None:
    case, answer = run.pairs[index]
    try:
        actual, expected = part_of(answer.value, case, part)
    except Mismatch as mismatch:
        return diagnose_form(run, mismatch, None, case.args)
    try:
        conform(actual, expected)
    except Mismatch as mismatch:
        return diagnose_form(run, mismatch, part, case.args)
    return None


def _judges_words(run: CheckRun, part: int | None, index: int) -> Finding:
    said = run.verdicts[part][index] or ""
    assert isinstance(said, str)
    slug = None if run.check.judge.threshold is None else "score-too-low"
    if said and not run.check.hidden:
        return Finding(slug, said)
    return Finding(slug, f"{capitalized(run.describe((), part))} does not meet this check's standard.", said)


def _patterns(run: CheckRun, part: int | None, path: Any) -> list[Finding | None]:
    """A relation that holds on all cases, or else an argument that matters and a relation where it does."""
    everywhere, wrong = range(len(run.pairs)), run.wrong_cases(part)
    # For a near miss, which relations hold and which cases pass is a matter of luck.
    if all(_is_near(answer, case, part) for case, answer in run.pairs):
        advice = "Look for rounding, an added epsilon, a shortened constant or float32."
        subject = capitalized(run.describe(path, part))
        return [Finding("imprecise", f"{subject} is near but not exact. {advice}")]
    if relation := _relation(run, part, path, everywhere, run.describe(path, part)):
        return [relation]
    arguments = [run.named_arguments(case) for case in run.check.cases]
    right = [arguments[index] for index in everywhere if index not in wrong]
    shown = [run.named_arguments(case) for case in run.shown_cases]
    if separation := separating_argument(right, [arguments[index] for index in wrong], shown):
        return [
            separation,
            _relation(run, part, path, wrong, f"where it fails, {run.describe(path, part)}"),
        ]
    return []


def _is_near(answer: Answer, case: Case, part: int | None) -> bool:
    try:
        return is_close(*part_of(answer.value, case, part), _NEAR)
    except Mismatch:
        return False


def _parts_swapped(run: CheckRun) -> bool:
    return all(
        type(case.expected) is tuple
        and len(case.expected) == 2
        and type(answer.value) in (tuple, list)
        and is_close(answer.value[::-1], case.expected, run.check.judge.rtol)
        for case, answer in run.pairs
    )


def _not_finite(leaf: Any, subject: str, answer: Answer) -> Finding:
    message = f"{capitalized(subject)} holds {'NaN' if np.isnan(leaf).any() else 'infinity'}."
    if answer.warned_at:
        meaning = next(
            (f": {text}" for start, text in _WARNINGS.items() if answer.warning.startswith(start)), ""
        )
        message += f" NumPy first warned on this line{meaning}.\n{answer.warned_at}"
    return Finding("not-finite", message, answer.warning and f"RuntimeWarning: {answer.warning}")


def _relation(
    run: CheckRun, part: int | None, path: Any, cases: Iterable[int], subject: str
) -> Finding | None:
    samples = []
    for case, answer in map(run.pairs.__getitem__, cases):
        try:
            actual, expected = part_of(answer.value, case, part)
            mine, theirs = dict(leaves(conform(actual, expected))).get(path), dict(leaves(expected)).get(path)
        except Mismatch:
            return None
        if not isinstance(theirs, np.ndarray) or not isinstance(mine, np.ndarray):
            return None
        samples.append(Sample(mine.real.astype(float), theirs.real.astype(float), run.named_arguments(case)))
    return find_relation(samples, subject)


def _other_parts(run: CheckRun, part: int | None, runner: Runner) -> Finding | None:
    names = run.task.parts
    if part is None:
        return None
    right = [names[other] for other in range(len(names)) if not run.wrong_cases(other)]
    if right:
        slug = f"{names[part]}-wrong".replace(" ", "-")
        return Finding(slug, f"Your {' and '.join(right)} is right, but your {names[part]} is not.")
    slopes = _slopes(run, runner) if part == 1 else None
    if slopes is None:
        return None
    measured, claimed = slopes
    if abs(measured - claimed) <= 1e-2 * max(abs(measured), abs(claimed)):
        message = (
            f"Your {names[1]} does match your own {names[0]}, so mend the {names[0]} and carry that through."
        )
        return Finding(f"{names[0]}-wrong", message)
    detail = f"In one direction your {names[0]} has slope {measured:.5g}; your {names[1]} says {claimed:.5g}."
    return Finding("gradient-disagrees", f"Your {names[1]} is not the slope of your own {names[0]}.", detail)


def _slopes(run: CheckRun, runner: Runner) -> tuple[float, float] | None:
    """The slope of the student's loss by central differences, and what their gradient says that it is."""
    slope = run.task.slope
    if slope is None or run.check is not run.task.checks[0]:
        return None
    answers = answers_to(runner, Job(run.task, [slope.below, slope.above]))
    case, answer = run.pairs[slope.case]
    try:
        below, above = (as_array(conform(a.value, case.expected)[0]).real for a in answers)
        gradient = conform(answer.value, case.expected)[1]
    except (Mismatch, ValueError):
        return None
    measured, claimed = along(
        slope.below.args[slope.argument], slope.above.args[slope.argument], above - below, gradient
    )
    return (measured, claimed) if np.isfinite([measured, claimed]).all() else None


def along(start: Any, end: Any, rise: Any, gradient: Any) -> tuple[float, float]:
    """The rate of a `rise` between two points, and the rate that `gradient` predicts."""
    starts, slopes = dict(leaves(start)), dict(leaves(gradient))
    steps = {path: leaf - starts[path] for path, leaf in leaves(end)}
    length = np.sqrt(sum(np.sum(step**2) for step in steps.values()))
    with np.errstate(all="ignore"):
        predicted = sum(np.sum(slopes[path].real * step) for path, step in steps.items())
        return float(rise / length), float(predicted / length)
