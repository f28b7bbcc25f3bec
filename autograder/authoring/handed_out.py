"""The files that students write, as the solution has them and as a handout carries them."""

import ast
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.markers import solution_blocks
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Key, TaskKind
from autograder.loading.statements import Statement, statements_of
from autograder.loading.syntax import DEFINITIONS
from autograder.submission import Cell, Source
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


def student_files(assignment: Assignment) -> list[StudentFile]:
    has_starter = assignment.starter is not None
    files = []
    for path, solution, skeleton, is_given in assignment.files():
        if not is_given:
            withheld = lines_beyond(skeleton, solution) if has_starter else marked_lines(solution, path)
            files.append(StudentFile(path, solution, skeleton, withheld, has_starter))
    return files


def safe_skeletons(assignment: Assignment, key: Key) -> dict[str, str]:
    """Return the skeletons that a key may hold, by path. An unmarked task's would be its solution."""
    targets = [spec.target for spec in assignment.tasks.values() if spec.kind is not TaskKind.FILE]
    skeletons = {}
    for file in student_files(assignment):
        own = [target for target in targets if path_of(target, key) == file.path]
        if file.has_starter or (file.withheld and all(_is_withheld(target, file) for target in own)):
            skeletons[file.path] = file.skeleton
    return skeletons


def _is_withheld(target: Target, file: StudentFile) -> bool:
    """Return whether the last statement that defines the target has marked code."""
    name, _, method = target.name.partition(".")
    nodes = [s.node for s in statements_in(file.solution) if name in s.binds and isinstance(s.node, ast.stmt)]
    if method:
        nodes = [
            part
            for node in nodes
            for part in getattr(node, "body", ())
            if getattr(part, "name", "") == method
        ]
    inside = (part for node in nodes[-1:] for part in ast.walk(node) if isinstance(part, ast.stmt))
    return any(part.lineno in file.withheld for part in inside)


def marked_lines(solution: str, path: str) -> frozenset[int]:
    return frozenset(index + 1 for block in solution_blocks(solution, path) for index in block)


def lines_beyond(starter: str, solution: str) -> frozenset[int]:
    """Return the numbers of the solution's lines whose code the starter lacks in the same function."""
    given = {(scope, text) for scope, text, _ in _logical_lines(ast.parse(starter))}
    lines = _logical_lines(ast.parse(solution))
    return frozenset(n for scope, text, numbers in lines if (scope, text) not in given for n in numbers)


def model_answers(folder: Path, key: Key) -> dict[str, bytes]:
    """Return the instructor's own version of each answer file, such as predictions, that the folder has."""
    paths = {name: folder / name for name in key.expected.answer_files}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def alternative_files(folder: Path) -> list[Path]:
    """Return the files and folders of other right solutions."""
    entries = sorted(folder.glob("alternatives/[!._]*"))
    return [entry for entry in entries if entry.is_dir() or entry.suffix == ".py"]


def path_of(target: Target, key: Key) -> str:
    """Return the path of the student's file that defines a function, class, method or variable."""
    stem = target.module.replace(".", "/")
    return f"{stem}/__init__.py" if f"{stem}/__init__.py" in key.student_files else f"{stem}.py"


def variables_in(path: str, key: Key) -> list[str]:
    """Return the names of one file's graded variables."""
    targets = (task.target for task in key.tasks if task.kind is TaskKind.VARIABLE)
    return [target.name for target in targets if path_of(target, key) == path]


def read_source(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (SyntaxError, UnicodeDecodeError):
        raise RubricError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None


def statements_in(code: str, name: str = "") -> list[Statement]:
    return statements_of(Source(name, (Cell(code),)))


def _logical_lines(node: ast.AST, scope: str = "") -> Iterator[tuple[str, str, range]]:
    """Yield each simple statement and each header: its function's dotted name, its code, and its lines."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            body = getattr(child, "body", None)
            last = max(body[0].lineno - 1, child.lineno) if body else child.end_lineno or child.lineno
            yield scope, ast.unparse(child).partition("\n")[0], range(child.lineno, last + 1)
        yield from _logical_lines(child, f"{scope}.{child.name}" if isinstance(child, DEFINITIONS) else scope)
