"""Chooses what to say about wrong values when the rubric names no mistake."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun, Finding, capitalized, inert_arguments, value_at
from autograder.judge.compare import conform, is_close, is_finite, leaves, wrong_leaves
from autograder.judge.credits import Credit
from autograder.judge.mismatch import Mismatch, as_array
from autograder.judge.relations import Sample, exact_relation, find_relation, separating_argument
from autograder.judge.shape_errors import diagnose_form
from autograder.judge.tolerance import rules_for
from autograder.key.model import Case, Judge
from autograder.sandbox.answers import Answer, Job, Runner, answers_to
from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.records import InColumn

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


def diagnose(run: CheckRun, credit: Credit, runner: Runner, plain: CheckRun) -> Finding:
    """Return the surest cause of the credit's wrong values: their form first, then the values themselves.

    `plain` is the run of the task's first check, which may be this one.
    """
    first = run.wrong_cases(credit)[0]
    if _parts_swapped(run):
        order = f"({', '.join(run.task.parts)})" if run.task.parts else "the other way round"
        return Finding("parts-swapped", f"The values are right but swapped. Return them as {order}.")
    if finding := _form(run, credit, first):
        # In one case, a wrong length can be that of another axis by chance.
        if finding.slug == "wrong-axis" and not _always_has_wrong_axis(run, credit):
            message = f"{capitalized(run.describe(credit.path))} has the wrong shape."
            return finding._replace(slug="wrong-shape", message=message)
        return finding
    case, answer = run.pairs[first]
    rules = credit.rules(case)
    actual, expected = credit.values(answer.value, case)
    conformed = conform(actual, expected, (), rules)
    if finding := _not_finite(run, credit, conformed, expected, answer):
        return finding
    if credit.judge.function:
        return _judges_words(run, credit, first)
    path, _, _ = next(wrong_leaves(conformed, expected, rules))
    if finding := _left_unchanged(run, credit.path + path):
        return finding
    if finding := _table_cells(run, credit, path, conformed, case):
        return finding
    # For a near miss, which relations hold and which cases pass is a matter of luck.
    patterns = (
        [_near_miss(run, credit, path, plain)] if _is_near(run, credit) else _patterns(run, credit, path)
    )
    found = [finding for finding in (*patterns, _other_parts(run, credit, runner)) if finding]
    if not found:
        return Finding(None, f"{capitalized(run.describe(credit.path + path))} has wrong values.")
    message, detail = " ".join(f.message for f in found), " ".join(f.detail for f in found)
    return Finding(found[0].slug, message, detail.strip())


def _form(run: CheckRun, credit: Credit, index: int) -> Finding | None:
    case, answer = run.pairs[index]
    try:
        actual, expected = credit.values(answer.value, case)
    except Mismatch as mismatch:
        return diagnose_form(run, mismatch, run.whole, case)
    try:
        conform(actual, expected, (), credit.rules(case))
    except Mismatch as mismatch:
        return diagnose_form(run, mismatch, credit, case)
    return None


def _always_has_wrong_axis(run: CheckRun, credit: Credit) -> bool:
    findings = [_form(run, credit, index) for index in run.wrong_cases(credit)]
    return len(findings) > 2 and all(finding and finding.slug == "wrong-axis" for finding in findings)


def _judges_words(run: CheckRun, credit: Credit, index: int) -> Finding:
    said = run.verdicts[credit.path][index] or ""
    assert isinstance(said, str)
    slug = None if run.check.judge.threshold is None else "score-too-low"
    if said and not run.check.hidden:
        return Finding(slug, said)
    return Finding(
        slug, f"{capitalized(run.describe(credit.path))} does not meet this check's standard.", said
    )


def _patterns(run: CheckRun, credit: Credit, path: Any) -> list[Finding | None]:
    """Return a relation that holds on all cases, or else an argument that matters and a relation there."""
    everywhere, wrong = range(len(run.pairs)), run.wrong_cases(credit)
    subject = run.describe(credit.path + path)
    if relation := find_relation(_samples(run, credit, path, everywhere), subject, run.axis_keyword):
        return [relation]
    arguments = [run.named_arguments(case) for case in run.check.cases]
    right = [arguments[index] for index in everywhere if index not in wrong]
    shown = [run.named_arguments(case) for case in run.shown_cases]
    if separation := separating_argument(right, [arguments[index] for index in wrong], shown):
        samples = _samples(run, credit, path, wrong)
        return [separation, find_relation(samples, f"where it fails, {subject}", run.axis_keyword)]
    return []


def _near_miss(run: CheckRun, credit: Credit, path: Any, plain: CheckRun) -> Finding | None:
    """Return the cause of a small error. Beside large values, a whole wrong term is small too."""
    subject = run.describe(credit.path + path)
    if relation := exact_relation(_samples(run, credit, path, range(len(run.pairs))), subject):
        return relation
    if not _is_near(plain, credit):
        return None
    advice = "Look for rounding, an added epsilon, a shortened constant or float32."
    return Finding("imprecise", f"{capitalized(subject)} is near but not exact. {advice}")


def _is_near(run: CheckRun, credit: Credit) -> bool:
    try:
        return all(
            is_close(*credit.values(answer.value, case), credit.rules(case)._replace(rtol=_NEAR))
            for case, answer in run.pairs
        )
    except Mismatch:
        return False


def _parts_swapped(run: CheckRun) -> bool:
    return not run.task.mutation and all(
        type(case.expected) is tuple
        and len(case.expected) == 2
        and type(answer.value) in (tuple, list)
        and is_close(answer.value[::-1], case.expected, run.whole.rules(case))
        for case, answer in run.pairs
    )


def _left_unchanged(run: CheckRun, path: Any) -> Finding | None:
    """Return a finding if the wrong value is an argument that the call should have changed, and never did."""
    mutation = run.task.mutation
    if mutation is None or not path or path[0] < mutation.has_result:
        return None
    member = path[0]
    position, name = mutation.arguments[member - mutation.has_result]
    for case, answer in run.pairs:
        args, kwargs = inert_arguments(case)
        before = wire.decode(encode_answer(args[position] if position < len(args) else kwargs.get(name)))
        if type(answer.value) is not tuple or not is_close(value_at(answer.value, (member,)), before, 0.0):
            return None
    message = f"Your code leaves `{name}` as it was, but should change it in place."
    return Finding("not-updated", f"{message} Assigning to the name alone does not reach the caller.")


def _table_cells(run: CheckRun, credit: Credit, path: Any, conformed: Any, case: Case) -> Finding | None:
    if not path or not isinstance(path[-1], InColumn):
        return None
    from autograder.judge.table_errors import diagnose_cells

    whole_path = credit.path + path
    tables = value_at(conformed, path[:-1]), value_at(case.expected, whole_path[:-1])
    return diagnose_cells(run, whole_path, *tables, credit.rules(case))


def _not_finite(
    run: CheckRun, credit: Credit, conformed: Any, expected: Any, answer: Answer
) -> Finding | None:
    for (path, mine), (_, theirs) in zip(leaves(conformed), leaves(expected), strict=True):
        if not isinstance(mine, np.ndarray) or np.isfinite(mine).all():
            continue
        # A mask of scores is rightly infinite.
        if np.isnan(mine).any() or is_finite(theirs):
            return _describe_not_finite(mine, run.describe(credit.path + path), answer)
    return None


def _describe_not_finite(leaf: Any, subject: str, answer: Answer) -> Finding:
    message = f"{capitalized(subject)} holds {'NaN' if np.isnan(leaf).any() else 'infinity'}."
    if answer.warned_at:
        meaning = next(
            (f": {text}" for start, text in _WARNINGS.items() if answer.warning.startswith(start)), ""
        )
        message += f" NumPy first warned on this line{meaning}.\n{answer.warned_at}"
    return Finding("not-finite", message, answer.warning and f"RuntimeWarning: {answer.warning}")


def _samples(run: CheckRun, credit: Credit, path: Any, cases: Iterable[int]) -> list[Sample]:
    """Return the array at `path` in each of these cases, or nothing unless all have one."""
    samples = []
    for case, answer in map(run.pairs.__getitem__, cases):
        try:
            actual, expected = credit.values(answer.value, case)
            conformed = conform(actual, expected, (), credit.rules(case))
        except Mismatch:
            return []
        mine, theirs = dict(leaves(conformed)).get(path), dict(leaves(expected)).get(path)
        if not isinstance(theirs, np.ndarray) or not isinstance(mine, np.ndarray):
            return []
        rules = rules_for(Judge(follows_precision=True), case)
        samples.append(
            Sample(mine.real.astype(float), theirs.real.astype(float), run.named_arguments(case), rules)
        )
    return samples


def _other_parts(run: CheckRun, credit: Credit, runner: Runner) -> Finding | None:
    """Return which other parts are right or, if none is, whether a gradient fits the student's own loss."""
    if not credit.path:
        return None
    right = [other.name for other in run.credits if not run.wrong_cases(other)]
    if right:
        slug = f"{credit.name}-wrong".replace(" ", "-")
        verb = "is" if len(right) == 1 else "are"
        message = f"Your {' and '.join(right)} {verb} right, but your {credit.name} is not."
        return Finding(slug, message)
    slopes = _slopes(run, runner) if credit.path == (1,) else None
    if slopes is None:
        return None
    measured, claimed = slopes
    loss, gradient = run.task.parts[:2]
    if measured == claimed == 0:
        return None  # A constant has that slope, as starter code that returns zeros does.
    if abs(measured - claimed) <= 1e-2 * max(abs(measured), abs(claimed)):
        message = f"Your {gradient} does match your own {loss}, so mend the {loss} and carry that through."
        return Finding(f"{loss}-wrong", message)
    detail = f"In one direction your {loss} has slope {measured:.5g}; your {gradient} says {claimed:.5g}."
    return Finding("gradient-disagrees", f"Your {gradient} is not the slope of your own {loss}.", detail)


def _slopes(run: CheckRun, runner: Runner) -> tuple[float, float] | None:
    """Return the slope of the student's loss by central differences, and what their gradient says it is."""
    slope = run.task.slope
    if slope is None or run.by_reference.check is not run.task.checks[0]:
        return None
    answers = answers_to(runner, Job(run.task, [slope.below, slope.above]))
    case, answer = run.pairs[slope.case]
    try:
        below, above = (as_array(conform(a.value, case.expected)[0]).real for a in answers)
        gradient = conform(answer.value, case.expected)[1]
    except (Mismatch, ValueError):
        return None
    start, end = (wire.decode_inert(call.arguments)[slope.argument] for call in (slope.below, slope.above))
    measured, claimed = along(start, end, above - below, gradient)
    return (measured, claimed) if np.isfinite([measured, claimed]).all() else None


def along(start: Any, end: Any, rise: Any, gradient: Any) -> tuple[float, float]:
    """Return the rate of a `rise` between two points, and the rate that `gradient` predicts."""
    starts, slopes = dict(leaves(start)), dict(leaves(gradient))
    steps = {path: leaf - starts[path] for path, leaf in leaves(end) if isinstance(leaf, np.ndarray)}
    length = np.sqrt(sum(np.sum(step**2) for step in steps.values()))
    with np.errstate(all="ignore"):
        predicted = sum(np.sum(slopes[path].real * step) for path, step in steps.items())
        return float(rise / length), float(predicted / length)
