"""Which tasks a piece of the solution counts toward."""

import ast
from collections.abc import Mapping

from autograder.authoring.handed_out import path_of
from autograder.grading import with_main_file
from autograder.key.model import CheckKind, Key, Task, TaskKind
from autograder.loading.program import Program
from autograder.loading.reach import reach_of
from autograder.submission import Submission
from autograder.values.references import Target
from autograder.verify.work import submission_of

# A file's path, and a name in it such as "relu" or "KNN.predict".
Location = tuple[str, str]


def is_open_ended(task: Task) -> bool:
    """Return whether any answer that reaches a score is right."""
    first = next(check for check in task.checks if check.kind is not CheckKind.FORM)
    return first.judge.threshold is not None


def seen_from(path: str, key: Key, submission: Submission) -> Submission:
    """Return the submission with one of its files as the graded one."""
    return with_main_file(key, submission, path) if key.student_files else submission


class SolutionReach:
    def __init__(self, key: Key, texts: Mapping[str, str]) -> None:
        self._key = key
        self._tasks = [task for task in key.tasks if task.kind is not TaskKind.FILE]
        submission = submission_of(key, texts)
        self._programs = {path: Program(seen_from(path, key, submission)) for path in texts}
        # By task: all that its checks may run, and what its target alone calls.
        self._reached = {task.name: self._reached_by_checks(task) for task in self._tasks}
        self._called = {task.name: self._reached_from(task.target) for task in self._tasks}

    def names_for(self, task: Task, path: str) -> set[str]:
        """Return the names in one file that a task relies on."""
        return {name for file, name in self._reached[task.name] if file == path}

    def is_graded(self, path: str, name: str) -> bool:
        return any((path, name) in reached for reached in self._reached.values())

    def tasks_for(self, path: str, names: set[str], method: str = "") -> list[Task]:
        """Return the tasks that must notice a fault in a statement that sets `names`, or in its `method`.

        A task must catch its own faults, so those that merely call it do not count. Its partners do, since
        only they can notice a fault in what it keeps for later, such as a forward pass's cache.
        """
        whole = {(path, name) for name in names}
        part = {(path, f"{name}.{method}") for name in names}
        owners = self._targeting(part) or self._targeting(whole)
        if not owners:
            return [task for task in self._tasks if whole & self._reached[task.name]]
        partners = (task for task in self._tasks if task not in owners and self._is_partner(task, owners[0]))
        return [*owners, *partners]

    def _targeting(self, locations: set[Location]) -> list[Task]:
        return [task for task in self._tasks if self._location(task.target) in locations]

    def _is_partner(self, task: Task, owner: Task) -> bool:
        """Return whether the task reads what the owner leaves behind, in an object or through a driver."""
        is_same_class = task.target.top_level == owner.target.top_level
        shares_state = is_same_class and self._location(owner.target) not in self._called[task.name]
        return shares_state or owner.target in task.uses or owner.target.top_level in task.uses

    def _location(self, target: Target) -> Location:
        return path_of(target, self._key), target.name

    def _reached_by_checks(self, task: Task) -> set[Location]:
        # A driver may call any method of its class.
        targets = (target.top_level for target in (task.target, *task.uses))
        return {location for target in targets for location in self._reached_from(target)}

    def _reached_from(self, target: Target) -> set[Location]:
        program = self._programs.get(path_of(target, self._key))
        if program is None:
            return set()  # It is in a given file.
        reach = reach_of(program, program.graph, [target.name])
        return {(path, name) for path in reach.statements for name in reach.names_in(path)}


def names_set_by(statement: ast.AST) -> list[str]:
    """Return the names that a top-level statement defines, assigns or changes, as `model.fit(X)` may."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    places = []
    for node in ast.walk(statement):
        match node:
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                places.append(_root(node))
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                places.append(_root(method))
    return [place.id for place in places if isinstance(place, ast.Name)]


def _root(node: ast.expr) -> ast.expr:
    return _root(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else node
