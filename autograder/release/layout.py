"""The notebook's cells that come from the student's files."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograder.authoring.handed_out import path_of, variables_in
from autograder.authoring.lesson import LESSON, Part
from autograder.authoring.source import statements_in
from autograder.errors import RubricError
from autograder.key.model import Key, Task, TaskKind
from autograder.key.questions import END_OF_INSTRUCTIONS
from autograder.loading.syntax import DEFINITIONS
from autograder.submission import module_of

_LINE_LENGTH = 100


class NotebookLayout(NamedTuple):
    opening: list[Part]
    # What stands above each task's check cell.
    by_task: dict[str, list[Part]]
    closing: list[Part]


class _SplitModule(NamedTuple):
    # The given code that can run before any task's cell.
    opening: str
    # The cell of each graded top-level name.
    cells: dict[str, str]
    # The given code that must follow those.
    closing: str


def layout_of(texts: Mapping[str, str], tasks: list[Task], key: Key) -> NotebookLayout:
    """Return the cells for these files, which are by path. The `tasks` are in the lesson's order."""
    tasks = [task for task in tasks if task.kind is not TaskKind.FILE]
    if key.student_files:
        return _importing_layout(texts, tasks, key)
    if f"{key.module}.py" in texts:
        return _inline_layout(texts[f"{key.module}.py"], tasks, key)
    return NotebookLayout([], {}, [])


def instructions_cell(text: str, key: Key) -> Part:
    """Return a Markdown cell that is not the lesson's, and that will not be taken for a student's answer."""
    return Part("markdown", text.strip() + (f"\n\n{END_OF_INSTRUCTIONS}" if key.questions else ""))


def _importing_layout(texts: Mapping[str, str], tasks: list[Task], key: Key) -> NotebookLayout:
    """Return the cells for students who write in their files, from which the notebook only imports."""
    # A file with unfinished variables may not import, and an imported variable would not be reloaded.
    defined = {path: _public_definitions(text) for path, text in texts.items() if not variables_in(path, key)}
    counts = Counter(name for names in defined.values() for name in names)
    lines = ["%load_ext autoreload", "%autoreload 2", "", "import numpy as np", ""]
    for path, names in defined.items():
        module = module_of(path)
        package, _, stem = module.rpartition(".")
        lines.append(f"from {package} import {stem}" if package else f"import {module}")
        if unique := [name for name in names if counts[name] == 1 and name != "check"]:
            lines.append(_import_line(module, unique))
    opening = [
        instructions_cell("The next cell imports your files, and reloads them whenever you save one.", key),
        Part("code", "\n".join(lines).strip()),
    ]
    by_task = {}
    for task in tasks:
        reminder = f"Write `{task.target.name}` in `{path_of(task.target, key)}`, and save it."
        by_task[task.name] = [instructions_cell(reminder, key)]
    return NotebookLayout(opening, by_task, [])


def _public_definitions(code: str) -> list[str]:
    names = (node.name for node in ast.parse(code).body if isinstance(node, DEFINITIONS))
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _import_line(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])


def _inline_layout(module: str, tasks: list[Task], key: Key) -> NotebookLayout:
    """Return the cells of a notebook that holds the whole module."""
    variables = [task.target.name for task in tasks if task.kind is TaskKind.VARIABLE]
    split = _split(module, {task.target.top_level.name for task in tasks}, variables)
    if variables:
        _require_runnable_order(split, tasks)
    unplaced = dict(split.cells)
    by_task = {}
    for task in tasks:
        name = task.target.top_level.name
        if name in unplaced:
            by_task[task.name] = [Part("code", unplaced.pop(name))]
        else:
            reminder = f"Write `{task.target.name}` in its cell above, and run that cell again."
            by_task[task.name] = [instructions_cell(reminder, key)]
    opening = [
        Part("code", _file_cell(module, key)),
        instructions_cell("The next cell has the conventions and imports that all tasks share.", key),
        Part("code", split.opening),
    ]
    return NotebookLayout(opening, by_task, [Part("code", split.closing)])


def _file_cell(module: str, key: Key) -> str:
    """Return a cell that defines `__file__`, if the module reads it: a notebook has none."""
    names = {node.id for node in ast.walk(ast.parse(module)) if isinstance(node, ast.Name)}
    return f'import os\n\n__file__ = os.path.abspath("{key.module}.py")' if "__file__" in names else ""


def _require_runnable_order(split: _SplitModule, tasks: list[Task]) -> None:
    """Refuse a cell that comes before one that it reads from, since a variable's cell runs at once."""
    cells = {name: statements_in(text) for name, text in split.cells.items()}
    cell_that_sets = {bound: name for name in cells for statement in cells[name] for bound in statement.binds}
    known = {bound for statement in statements_in(split.opening) for bound in statement.binds}
    for task in tasks:
        for statement in cells.get(task.target.top_level.name, ()):
            unknown = statement.names.reads_now - known - statement.binds
            if set_later := unknown & cell_that_sets.keys():
                raise RubricError(
                    f"{task.name} needs {min(set_later)}, which the notebook would set later. "
                    f"In {LESSON}, place {cell_that_sets[min(set_later)]} before it."
                )
            known |= statement.binds


def _split(module: str, graded: set[str], variables: list[str]) -> _SplitModule:
    """Return the module in cells. From its first variable on, given code joins the next task's cell."""
    opening = ""
    cells: dict[str, str] = {}
    # Given code that cannot be part of the opening, and is in no cell yet.
    waiting = ""
    # The names that the opening cannot use.
    set_later = set(graded)
    # The line of the last statement that sets each variable.
    last_set_at = {name: s.first for s in statements_in(module) for name in variables if name in s.binds}
    have_variables_begun = False
    for node, text in _top_level(module):
        statements = statements_in(text)
        bound = {name for statement in statements for name in statement.binds}
        completed = [name for name in variables if last_set_at.get(name) == node.lineno]
        have_variables_begun = have_variables_begun or not bound.isdisjoint(variables)
        if isinstance(node, DEFINITIONS) and node.name in graded:
            if have_variables_begun:
                text, waiting = waiting + text, ""
            cells[node.name] = cells.get(node.name, "") + text
        elif completed:
            cells[completed[0]], waiting = waiting + text, ""
        elif have_variables_begun or any(statement.names.reads_now & set_later for statement in statements):
            waiting += text
            set_later.update(*(statement.names.binds for statement in statements))
        else:
            opening += text
    return _SplitModule(
        opening.strip(), {name: text.strip() for name, text in cells.items()}, waiting.strip()
    )


def _top_level(module: str) -> Iterator[tuple[ast.stmt, str]]:
    """Yield each statement and its text, with the comments above it and the indented ones that end it."""
    lines, start = [*module.split("\n"), ""], 0
    for node in ast.parse(module).body:
        end = node.end_lineno or node.lineno
        while re.match(r"\s+#", lines[end]):
            end += 1
        yield node, "".join(f"{line}\n" for line in lines[start:end])
        start = end
