"""Chooses which of the accepted conventions a student follows, and says so when they mix two."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from autograder.judge.check_run import CheckRun, Finding, capitalized
from autograder.judge.credits import Credit, member_of
from autograder.key.model import Check, CheckKind, Key, Task

# None stands for the reference's own.
Convention = str | None


class Choice(NamedTuple):
    convention: Convention
    # For each other convention, the tasks that do better under the chosen one.
    evidence: dict[Convention, list[str]]


def conventions_of(checks: Sequence[Check]) -> list[str]:
    return sorted({name for check in checks for case in check.cases for name in case.accepted})


def telling_checks(key: Key, task: Task) -> list[tuple[Task, Check]]:
    """Return the checks that choose the task's convention: those of all tasks that must agree with it.

    They are public, unless only variables have the convention, whose values no public check looks at.
    """
    names, known = set(conventions_of(task.checks)), set[str]()
    while names != known:
        known = names
        group = [other for other in key.tasks if known.intersection(conventions_of(other.checks))]
        names = known.union(*(conventions_of(other.checks) for other in group))
    telling = [
        (other, check)
        for other in key.tasks
        for check in other.checks
        if check.kind is CheckKind.VALUES and names.intersection(conventions_of([check]))
    ]
    return [(other, check) for other, check in telling if not check.hidden] or telling


def choose(runs: Sequence[CheckRun]) -> Choice:
    """Return the convention under which these runs do best. In a tie it is the reference's."""
    candidates = [None, *conventions_of([run.check for run in runs])]
    merits = {name: [_merit(under(run, name)) for run in runs] for name in candidates}
    totals = {name: [sum(column) for column in zip(*merits[name], strict=True)] for name in candidates}
    best = max(candidates, key=totals.__getitem__)
    evidence = {
        name: [
            run.task.name
            for run, mine, theirs in zip(runs, merits[best], merits[name], strict=True)
            if mine > theirs
        ]
        for name in candidates
    }
    return Choice(best, evidence)


def under(run: CheckRun, convention: Convention) -> CheckRun:
    """Return the reference's `run` with its answers judged by a convention."""
    if convention is None or convention not in conventions_of([run.check]):
        return run
    cases = tuple(
        replace(case, answer=case.accepted[convention]) if convention in case.accepted else case
        for case in run.check.cases
    )
    answers = [
        answer._replace(is_identical=False) if convention in case.accepted else answer
        for case, answer in zip(cases, run.answers, strict=False)
    ]
    return CheckRun(run.key, run.task, run.check._replace(cases=cases), answers, by_reference=run)


def disagreement(run: CheckRun, credit: Credit, choice: Choice) -> Finding | None:
    """Return what to say if the values are wrong only in that they follow another convention."""
    runs = {name: under(run.by_reference, name) for name in (None, *conventions_of([run.check]))}
    chosen = choice.convention if choice.convention in runs else None
    followed = {
        member.path: [name for name in runs if _is_right(runs[name], member)] for member in _members(run)
    }
    judged = [credit.path] if credit.path else list(followed)
    astray = [path for path in judged if chosen not in followed[path]]
    if not astray or not all(followed[path] for path in judged):
        return None
    other = followed[astray[0]][0]
    siblings = [
        run.describe(path) for path, names in followed.items() if chosen in names and other not in names
    ]
    tasks = [f"your {name}" for name in choice.evidence.get(other, ()) if name != run.task.name]
    witness = next(iter([*siblings, *tasks]), "on other inputs it")
    message = (
        f"{capitalized(run.describe(astray[0]))} follows {_named(other)}, but {witness} follows "
        f"{_named(choice.convention)}, so they disagree. Either is accepted if you keep to it throughout."
    )
    return Finding("conventions-disagree", message)


def _merit(run: CheckRun) -> tuple[float, int]:
    """Return the points earned, then how many members are right, for when those tie or are 0."""
    points = sum(credit.points for credit in run.credits if run.passed(credit))
    return points, sum(_is_right(run, member) for member in _members(run))


def _members(run: CheckRun) -> list[Credit]:
    """Return the members of a tuple that can be judged alone, whether or not they earn points alone."""
    judge = run.check.judge
    lengths = {len(case.expected) if type(case.expected) is tuple else 0 for case in run.check.cases}
    are_tuples_of_one_length = len(lengths) == 1 and 0 not in lengths
    is_judged_whole = judge.function is not None and not judge.parts
    if is_judged_whole or not are_tuples_of_one_length:
        return run.credits
    return [member_of(run.task, run.check, index) for index in range(lengths.pop())]


def _is_right(run: CheckRun, member: Credit) -> bool:
    if run.failure:
        return False
    if member.path in run.verdicts:
        return not run.wrong_cases(member)
    return all(member.verdict(run.key, answer.value, case) is True for case, answer in run.pairs)


def _named(convention: Convention) -> str:
    return "the standard convention" if convention is None else f'the convention "{convention}"'
