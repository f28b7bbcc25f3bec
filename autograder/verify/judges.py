"""Tries an assignment's own judges on the odd values that a class will return."""

from pathlib import Path

from autograder.authoring.rubric import cause_of
from autograder.errors import RubricError
from autograder.judge.compare import verdict
from autograder.key.model import Check, CheckKind, Key
from autograder.values.forms import filled
from autograder.verify.model import Section

# They break a judge that normalizes, divides by a spread, indexes, expects integers, or squares.
_ODD_NUMBERS = (0.0, 1.0, -1000.0, 1000.0, 0.5, 1e300)


def check_judges(key: Key, folder: Path) -> list[Section]:
    problems, judged = [], []
    for task in key.tasks:
        checks = [check for check in task.checks if check.judge.function and check.kind is not CheckKind.FORM]
        if checks:
            judged.append(task.name)
        faults = [fault for check in checks if (fault := _fault(key, check, folder))]
        if faults:
            problems.append(
                f"A student whose {task.name} returned {faults[0]}\n"
                "That student would get no grade. It must cope with any finite values of the right shape."
            )
    return [Section("judges", f"cope with odd values in {', '.join(judged)}", problems)] if judged else []


def _fault(key: Key, check: Check, folder: Path) -> str | None:
    """Return words for a value on which the check's judge raises, if there is one."""
    case = check.cases[0]
    for number in _ODD_NUMBERS:
        try:
            for part in range(len(check.judge.parts)) or [None]:
                verdict(key, check.judge, filled(case.expected, number), case, part)
        except RubricError as error:
            return f"{number:g} in every entry would find that {cause_of(error, folder)}."
    return None
