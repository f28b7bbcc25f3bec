"""Checks that each accepted convention earns full marks, but only if it is kept throughout."""

from collections.abc import Iterator, Sequence
from typing import Any

from autograder.authoring.stand_ins import local_runner, under_convention
from autograder.authoring.vocabulary import Assignment
from autograder.judge.compare import verdict
from autograder.key.model import Case, Key, Task, TaskKind
from autograder.key.policies import counted
from autograder.sandbox.answers import Answer, Job
from autograder.verify.mistakes import failed_checks
from autograder.verify.model import Section

# A task's name, and the position of a part of its result, or None for the whole.
Piece = tuple[str, int | None]


def check_conventions(key: Key, assignment: Assignment) -> list[Section]:
    names = assignment.conventions
    problems = [problem for name in names for problem in _faults(key, assignment, name)]
    finding = f"{counted(len(names), 'other convention')} at 100%, but not when mixed with the reference's"
    return [Section("conventions", finding, problems)] if names else []


def _faults(key: Key, assignment: Assignment, name: str) -> Iterator[str]:
    public, hidden = (_differing(key, name, hidden) for hidden in (False, True))
    pieces = list(dict.fromkeys([*public, *hidden]))
    tasks = [task for task in key.tasks if task.name in dict(pieces)]
    if not pieces:
        yield f"The convention {name} gives the reference's answers. Draw inputs on which they differ."
        return
    if not public and any(task.kind is TaskKind.CALL for task in tasks):
        yield (
            f"No public case tells the convention {name} from the reference's, and public checks alone "
            "choose between them. Draw public inputs on which they differ."
        )
        return
    with under_convention(assignment, name):
        failed = failed_checks(key, tasks, local_runner(assignment, key))
    if failed:
        yield f"The convention {name} fails {failed[0].task}, even if kept throughout.\n{failed[0].message}"
        return
    for piece in pieces if len(pieces) > 1 else ():
        if not any(result.max_score for result in failed_checks(key, tasks, _Mixture(name, piece))):
            yield (
                f"Following the convention {name} in {_described(piece, key)} alone earns full marks. "
                "Give points to the checks that tell it from the reference's."
            )


def _differing(key: Key, name: str, hidden: bool) -> list[Piece]:
    """Return the pieces in which the convention's answer would be wrong by the reference's."""
    return [
        (task.name, part)
        for task in key.tasks
        for check in task.checks
        for case in check.cases
        if check.hidden == hidden and name in case.accepted
        for part in range(len(task.parts)) or [None]
        if verdict(key, check.judge, _answer(case, name), case, part) is not True
    ]


def _answer(case: Case, name: str) -> Any:
    return case.with_answer(case.accepted.get(name, case.answer)).expected


def _described(piece: Piece, key: Key) -> str:
    name, part = piece
    task = next(task for task in key.tasks if task.name == name)
    return name if part is None else f"the {task.parts[part]} of {name}"


class _Mixture:
    """A `Runner` that gives stored answers: the convention's for one piece, and else the reference's."""

    def __init__(self, convention: str, piece: Piece) -> None:
        self._convention = convention
        self._piece = piece

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        return [[Answer(self._value(job.task, case)) for case in job.cases] for job in jobs]

    def is_stub(self, task: Task) -> bool:
        return False

    def _value(self, task: Task, case: Case) -> Any:
        theirs = _answer(case, self._convention)
        if not task.parts:
            return theirs if (task.name, None) == self._piece else case.expected
        sources = (
            theirs if (task.name, part) == self._piece else case.expected for part in range(len(task.parts))
        )
        return tuple(source[part] for part, source in enumerate(sources))
