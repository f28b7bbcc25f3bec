"""Checks that each accepted convention earns full marks, but only if it is kept throughout."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from autograder.authoring.stand_ins import local_runner, under_convention
from autograder.authoring.vocabulary import Assignment
from autograder.judge.compare import verdict
from autograder.key.model import Case, Key, Task, TaskKind
from autograder.key.policies import counted
from autograder.sandbox.answers import Answer, Job
from autograder.verify.mistakes import failed_checks
from autograder.verify.model import Section


class _Piece(NamedTuple):
    """A task's result, or one part of it."""

    task: str
    part: int | None


def check_conventions(key: Key, assignment: Assignment) -> list[Section]:
    names = assignment.conventions
    problems = [problem for name in names for problem in _faults(key, assignment, name)]
    finding = f"{counted(len(names), 'other convention')} at 100%, but not when mixed with the reference's"
    return [Section("conventions", finding, problems)] if names else []


def _faults(key: Key, assignment: Assignment, name: str) -> Iterator[str]:
    public = list(_differing(key, name, hidden=False))
    pieces = list(dict.fromkeys([*public, *_differing(key, name, hidden=True)]))
    affected = {piece.task for piece in pieces}
    tasks = [task for task in key.tasks if task.name in affected]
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
    if len(pieces) == 1:
        return  # There is nothing to mix.
    for piece in pieces:
        if not any(result.max_score for result in failed_checks(key, tasks, _Mixture(name, piece))):
            yield (
                f"Following the convention {name} in {_described(piece, key)} alone earns full marks. "
                "Give points to the checks that tell it from the reference's."
            )


def _differing(key: Key, name: str, hidden: bool) -> Iterator[_Piece]:
    """Yield the pieces in which the convention's answer would be wrong by the reference's."""
    checks = ((task, check) for task in key.tasks for check in task.checks if check.hidden == hidden)
    for task, check in checks:
        for case in (case for case in check.cases if name in case.accepted):
            for part in range(len(task.parts)) or [None]:
                if verdict(key, check.judge, _answer(case, name), case, part) is not True:
                    yield _Piece(task.name, part)


def _answer(case: Case, name: str) -> Any:
    return case.with_answer(case.accepted.get(name, case.answer)).expected


def _described(piece: _Piece, key: Key) -> str:
    task = next(task for task in key.tasks if task.name == piece.task)
    return task.name if piece.part is None else f"the {task.parts[piece.part]} of {task.name}"


class _Mixture:
    """A `Runner` that gives stored answers: the convention's for one piece, and else the reference's."""

    def __init__(self, convention: str, piece: _Piece) -> None:
        self._convention = convention
        self._piece = piece

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        return [[Answer(self._value(job.task, case)) for case in job.cases] for job in jobs]

    def is_stub(self, task: Task) -> bool:
        return False

    def _value(self, task: Task, case: Case) -> Any:
        if task.name != self._piece.task:
            return case.expected
        by_convention = _answer(case, self._convention)
        if self._piece.part is None:
            return by_convention
        parts = list(case.expected)
        parts[self._piece.part] = by_convention[self._piece.part]
        return tuple(parts)
