"""Names a rubric's mistake when it, and no other, returned what the student did."""

from typing import Any

from autograder.judge.check_run import CheckRun
from autograder.judge.compare import Mismatch, conform, is_close, is_finite, part_of, verdict
from autograder.judge.tolerance import rules_for
from autograder.key.model import Case


def named_mistake(run: CheckRun, part: int | None) -> str | None:
    matching = [name for name in run.task.hints if _matches(run, name, None)]
    if not matching and part is not None:
        # Two slips at once, one in each part: look among the mistakes that touch this part alone.
        matching = [
            name for name in run.task.hints if _matches(run, name, part) and _touches_only(run, name, part)
        ]
    # Too many slips end in the same NaN for it to be evidence of one.
    finite = any(is_finite(run.answers[index].value) for index in run.wrong_cases(part))
    return matching[0] if len(matching) == 1 and finite else None


def _matches(run: CheckRun, name: str, part: int | None) -> bool:
    wrong, judge = run.wrong_cases(part), run.check.judge
    if any(name not in run.check.cases[index].mistakes for index in wrong):
        return False
    for case, answer in run.pairs:
        if name not in case.mistakes:
            continue
        if not case.mistakes[name]:
            return False
        mistaken = case.as_mistaken[name]
        try:
            alike = is_close(*part_of(answer.value, mistaken, part), rules_for(judge.of(part), case))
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
        conform(mistaken.expected, case.expected)
    except Mismatch:
        return False
    return is_finite(mistaken.expected) and verdict(run.key, judge, value, mistaken, part) is True
