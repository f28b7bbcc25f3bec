"""Names a rubric's mistake when it, and no other, returned what the student did."""

from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun
from autograder.judge.compare import Mismatch, conform, is_close, is_finite, leaves, part_of, verdict
from autograder.key.model import Case
from autograder.sandbox.answers import Answer


def named_mistake(run: CheckRun, part: int | None) -> str | None:
    # Mistakes are written against the reference, whichever convention the student is judged by.
    run = run.by_reference
    if not run.wrong_cases(part):
        part = None
    matching = [name for name in run.task.hints if _matches(run, name, None)]
    if not matching and part is not None:
        # Two slips at once, one in each part. A hint may take the other parts for granted, so each of those
        # must be right or be explained too.
        others = (other for other in run.parts if other is not None and run.wrong_cases(other))
        if all(_in_part_alone(run, other) for other in others):
            matching = _in_part_alone(run, part)
    is_evidence = any(_is_telling(*run.pairs[index]) for index in run.wrong_cases(part))
    return matching[0] if len(matching) == 1 and is_evidence else None


def _in_part_alone(run: CheckRun, part: int) -> list[str]:
    return [name for name in run.task.hints if _matches(run, name, part) and _touches_only(run, name, part)]


def _is_telling(case: Case, answer: Answer) -> bool:
    """Too many slips end in the same NaN for it to be evidence of one. Masked scores are infinite."""
    if is_finite(case.expected):
        return is_finite(answer.value)
    found = leaves(answer.value, as_stored=True)
    return not any(np.isnan(leaf).any() for _, leaf in found if isinstance(leaf, np.ndarray))


def _matches(run: CheckRun, name: str, part: int | None) -> bool:
    wrong = run.wrong_cases(part)
    if any(name not in run.check.cases[index].mistakes for index in wrong):
        return False
    for case, answer in run.pairs:
        if name not in case.mistakes:
            continue
        if not case.mistakes[name]:
            return False
        mistaken = case.as_mistaken[name]
        try:
            alike = is_close(*part_of(answer.value, mistaken, part), run.rules(case, part))
        except (Mismatch, TypeError, LookupError):
            return False
        if not alike and not _judged_alike(run, answer.value, case, mistaken, part):
            return False
    return True


def _touches_only(run: CheckRun, name: str, part: int) -> bool:
    return all(
        verdict(run.key, run.check.judge, case.as_mistaken[name].expected, case, other) is True
        for case in run.check.cases
        if name in case.mistakes
        for other in run.parts
        if other != part
    )


def _judged_alike(run: CheckRun, value: Any, case: Case, mistaken: Case, part: int | None) -> bool:
    """Under a custom judge, answers can be the same without being equal: up to sign, or in distribution."""
    judge = run.check.judge
    if judge.function is None or judge.threshold is not None:
        return False
    try:
        conform(mistaken.expected, case.expected, (), run.rules(case, part))
    except Mismatch:
        return False
    return is_finite(mistaken.expected) and verdict(run.key, judge, value, mistaken, part) is True
