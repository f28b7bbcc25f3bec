"""Names a rubric's mistake when it, and no other, returned what the student did."""

from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun
from autograder.judge.compare import conform, is_close, is_finite, leaves
from autograder.judge.credits import Credit
from autograder.judge.mismatch import Mismatch
from autograder.key.model import Case
from autograder.sandbox.answers import Answer


def named_mistake(run: CheckRun, credit: Credit, plain: CheckRun) -> str | None:
    """`plain` is the run of the task's first check. A further check's few cases fit many slips by chance."""
    # Mistakes are written against the reference, whichever convention the student is judged by.
    run = run.by_reference
    if not run.wrong_cases(credit):
        credit = run.whole
    matching = [name for name in run.task.hints if _matches(run, name, run.whole)]
    # There may be two slips at once, one in each part. A hint may take the other parts for granted, so each
    # of those must be right or be explained too.
    wrong_parts = (other for other in run.credits if run.wrong_cases(other))
    if not matching and credit.path and all(_in_part_alone(run, other) for other in wrong_parts):
        matching = _in_part_alone(run, credit)
    is_evidence = any(_is_telling(*run.pairs[index]) for index in run.wrong_cases(credit))
    if len(matching) != 1 or not is_evidence:
        return None
    if plain.check.name == run.check.name:
        return matching[0]
    plain = plain.by_reference
    part = next((other for other in plain.credits if other.path == credit.path), plain.whole)
    return matching[0] if _gives_same_values(plain, matching[0], part) else None


def _in_part_alone(run: CheckRun, credit: Credit) -> list[str]:
    return [
        name for name in run.task.hints if _matches(run, name, credit) and _touches_only(run, name, credit)
    ]


def _is_telling(case: Case, answer: Answer) -> bool:
    """Return whether the answer can be evidence of one slip. NaN cannot, as too many slips end in it."""
    if is_finite(case.expected):
        return is_finite(answer.value)
    # Infinity may be right here, as it is in masked scores.
    found = leaves(answer.value, as_stored=True)
    return not any(np.isnan(leaf).any() for _, leaf in found if isinstance(leaf, np.ndarray))


def _matches(run: CheckRun, name: str, credit: Credit) -> bool:
    """Return whether the mistake is wrong wherever the student is, and always gives the student's values."""
    wrong = run.wrong_cases(credit)
    if any(name not in run.check.cases[index].mistakes for index in wrong):
        return False
    return _gives_same_values(run, name, credit)


def _gives_same_values(run: CheckRun, name: str, credit: Credit) -> bool:
    """Return whether the student's values are the mistake's on each case where the mistake is wrong."""
    for case, answer in run.pairs:
        if name not in case.mistakes:
            continue
        if not case.mistakes[name]:
            return False
        mistaken = case.as_mistaken[name]
        try:
            alike = is_close(*credit.values(answer.value, mistaken), credit.rules(case))
        except (Mismatch, TypeError, LookupError):
            return False
        if not alike and not _judged_alike(run, answer.value, case, mistaken, credit):
            return False
    return True


def _touches_only(run: CheckRun, name: str, credit: Credit) -> bool:
    return all(
        other.verdict(run.key, case.as_mistaken[name].expected, case) is True
        for case in run.check.cases
        if name in case.mistakes
        for other in run.credits
        if other.path != credit.path
    )


def _judged_alike(run: CheckRun, value: Any, case: Case, mistaken: Case, credit: Credit) -> bool:
    """Return whether a custom judge finds the value the same as the mistake's, as it may be up to sign."""
    judge = run.check.judge
    if judge.function is None or judge.threshold is not None:
        return False
    try:
        conform(mistaken.expected, case.expected, (), credit.rules(case))
    except Mismatch:
        return False
    return is_finite(mistaken.expected) and credit.verdict(run.key, value, mistaken) is True
