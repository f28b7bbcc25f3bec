"""The files that students write, as the solution has them and as a handout carries them."""

import ast
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.markers import skeleton_of, solution_blocks
from autograder.authoring.source import definitions_of, does_nothing, logical_lines, statements_in
from autograder.authoring.specs import TaskSpec
from autograder.authoring.vocabulary import Assignment
from autograder.key.model import Key, TaskKind
from autograder.submission import module_of
from autograder.values.references import Target


class StudentFile(NamedTuple):
    # From the top of the handout, such as "net/layers.py".
    path: str
    solution: str
    # The solution without its marked blocks, or else the course's starter code.
    skeleton: str
    # The numbers of the solution's lines that students must write themselves.
    withheld: frozenset[int]
    has_starter: bool = False

    def withholds(self, name: str) -> bool:
        """Return whether students must write some of a function, class, method or variable themselves."""
        if definitions := definitions_of(name, self.solution):
            return all(map(self._withholds_code_of, definitions))
        setters = [statement for statement in statements_in(self.solution) if name in statement.binds]
        return bool(setters) and setters[-1].first in self.withheld

    def _withholds_code_of(self, definition: ast.stmt) -> bool:
        statements = (node for node in ast.walk(definition) if isinstance(node, ast.stmt))
        return any(node.lineno in self.withheld and not does_nothing(node) for node in statements)


def student_files(assignment: Assignment) -> list[StudentFile]:
    code = assignment.code
    files = []
    for path in code.student_paths:
        solution = code.sources[path]
        if code.starters:
            starter = code.starters[path]
            files.append(StudentFile(path, solution, starter, lines_beyond(starter, solution), True))
        else:
            graded = [task.target.name for task in _tasks_in(path, assignment)]
            skeleton = skeleton_of(solution, path, graded)
            files.append(StudentFile(path, solution, skeleton, marked_lines(solution, path)))
    return files


def safe_skeletons(assignment: Assignment) -> dict[str, str]:
    """Return the skeletons that a key may hold, by path. That of an unmarked task would be its solution."""
    skeletons = {}
    for file in student_files(assignment):
        graded = {task.target.name for task in _tasks_in(file.path, assignment)}
        if file.has_starter or (file.withheld and all(map(file.withholds, graded))):
            skeletons[file.path] = file.skeleton
    return skeletons


def _tasks_in(path: str, assignment: Assignment) -> list[TaskSpec]:
    return [task for task in assignment.tasks.values() if task.target.module == module_of(path)]


def marked_lines(solution: str, path: str) -> frozenset[int]:
    """Return the numbers of the lines in marked blocks."""
    return frozenset(index + 1 for block in solution_blocks(solution, path) for index in block)


def lines_beyond(starter: str, solution: str) -> frozenset[int]:
    """Return the numbers of the solution's lines whose code the starter lacks in the same function."""
    given = {(line.scope, line.code) for line in logical_lines(ast.parse(starter))}
    added = (line for line in logical_lines(ast.parse(solution)) if (line.scope, line.code) not in given)
    return frozenset(number for line in added for number in line.numbers)


def own_answer_files(folder: Path, key: Key) -> dict[str, bytes]:
    """Return the instructor's version of each answer file, such as predictions, that the folder has."""
    paths = {name: folder / name for name in key.expected.answer_files}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def path_of(target: Target, key: Key) -> str:
    """Return the path of the student's file that defines a function, class, method or variable."""
    stem = target.module.replace(".", "/")
    return f"{stem}/__init__.py" if f"{stem}/__init__.py" in key.student_files else f"{stem}.py"


def variables_in(path: str, key: Key) -> list[str]:
    """Return the names of one file's graded variables."""
    targets = (task.target for task in key.tasks if task.kind is TaskKind.VARIABLE)
    return [target.name for target in targets if path_of(target, key) == path]
