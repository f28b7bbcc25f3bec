"""Makes every mutant of a reference's solution code."""

import ast
import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from autograder.authoring.markers import solution_blocks
from autograder.key.model import Key, Task
from autograder.loading.program import Program
from autograder.submission import Submission
from autograder.verify.edits import edits_of, is_opaque

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class Mutant(NamedTuple):
    function: str
    # Made of the code alone, so that an excuse outlives edits elsewhere.
    change: str
    line: int
    diff: str
    # The module, less the definitions that `tasks` do not need. One of `tasks` must catch it.
    source: str
    tasks: tuple[str, ...]


def identity(function: str, change: str) -> tuple[str, str]:
    """Blind to spacing and brackets, which each version of Python prints in its own way."""
    return function, re.sub(r"[\s()]", "", change).replace('"', "'")


def is_open_ended(task: Task) -> bool:
    return task.checks[0].judge.threshold is not None


def mutants_of(source: str, key: Key) -> list[Mutant]:
    file = f"{key.module}.py"
    marked = {index + 1 for block in solution_blocks(source, file) for index in block}
    graph = Program(Submission.of_text(file, source)).graph
    reach = {task.name: {task.name, *graph.calls(task.name)} for task in key.tasks if not is_open_ended(task)}
    body = ast.parse(source).body
    _drop_docstrings(body)
    texts = {top: ast.unparse(top) for top in body}
    mutants: list[Mutant] = []
    for top in body:
        name = _name(top)
        # A task earns points by itself, so another task that calls it must not be what catches it.
        tasks = tuple(
            task for task in reach if name in reach[task] and (name == task or name not in key.names)
        )
        needed = set().union(*(reach[task] for task in tasks))
        kept = [other for other in body if not isinstance(other, _DEFINITIONS) or other.name in needed]
        seen = {texts[top]}
        for path, change in _changes((top,), marked) if tasks else ():
            if (text := ast.unparse(top)) not in seen:
                seen.add(text)
                function = f"{name}.{_name(path[1])}" if isinstance(top, ast.ClassDef) else name
                module = "\n".join(text if other is top else texts[other] for other in kept)
                line = getattr(path[-1], "lineno", 0)
                mutants.append(Mutant(function, change, line, _diff(texts[top], text), module, tasks))
    return _told_apart(mutants)


def _changes(path: tuple[ast.AST, ...], marked: set[int]) -> Iterator[tuple[tuple[ast.AST, ...], str]]:
    """Makes each edit below the end of `path` in turn. It is in place while its description is yielded."""
    parent = path[-1]
    for node in list(ast.iter_child_nodes(parent)):
        if is_opaque(node, parent):
            continue
        here = (*path, node)
        if getattr(node, "lineno", None) in marked:
            shown = next(other for other in reversed(here) if _says_enough(other) or other is path[0])
            for edit in edits_of(node, parent):
                before = _first_line(shown)
                with _replaced(parent, node, edit):
                    yield here, f"{before} -> {_first_line(edit if shown is node else shown)}"
        yield from _changes(here, marked)


def _says_enough(node: ast.AST) -> bool:
    """A bare number does not show where it stands."""
    signed = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
    return not signed and not isinstance(
        node, ast.Constant | ast.Slice | ast.Tuple | ast.keyword | ast.arguments
    )


@contextlib.contextmanager
def _replaced(parent: ast.AST, node: ast.AST, edit: ast.AST) -> Iterator[None]:
    fields = dict(ast.iter_fields(parent))
    for name, value in fields.items():
        if isinstance(value, list):
            setattr(parent, name, [edit if item is node else item for item in value])
        elif value is node:
            setattr(parent, name, edit)
    try:
        yield
    finally:
        vars(parent).update(fields)


def _told_apart(mutants: list[Mutant]) -> list[Mutant]:
    """Where a function holds the same code twice, one excuse must not cover both."""
    repeats = Counter(identity(mutant.function, mutant.change) for mutant in mutants)
    so_far: Counter[tuple[str, str]] = Counter()
    named = []
    for mutant in mutants:
        change = mutant.change
        if repeats[identity(mutant.function, change)] > 1:
            change += f" in {mutant.diff.splitlines()[0][2:]}"
        so_far[name := identity(mutant.function, change)] += 1
        named.append(mutant._replace(change=change if so_far[name] == 1 else f"{change} #{so_far[name]}"))
    return named


def _drop_docstrings(body: list[ast.stmt]) -> None:
    """They are most of a solution's text, and each mutant is parsed anew."""
    for node in (node for top in body for node in ast.walk(top)):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) and len(node.body) > 1:
            del node.body[0]


def _name(statement: ast.AST) -> str:
    if isinstance(statement, _DEFINITIONS):
        return statement.name
    targets = (n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return next(targets, "")


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]


def _diff(before: str, after: str) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    return "\n".join(f"{line[0]} {line[1:].strip()}" for line in lines if line[0] in "+-")
