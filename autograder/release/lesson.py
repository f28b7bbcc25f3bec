"""Weaves a lesson and a skeleton into a notebook."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograder.authoring.handed_out import path_of, statements_in, variables_in
from autograder.authoring.lesson import (
    CHECK_ALL,
    LESSON,
    Part,
    check_cell,
    parts_of,
    questions_in,
    set_up_cell,
    with_every_task,
)
from autograder.errors import RubricError
from autograder.intake.magics import translate_cell
from autograder.key.model import Key, Task, TaskKind
from autograder.key.questions import ANSWER_TAG, END_OF_INSTRUCTIONS
from autograder.loading.syntax import DEFINITIONS
from autograder.release.questions import question_cells
from autograder.release.templating import render
from autograder.submission import module_of

_LINE_LENGTH = 100
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class _Layout(NamedTuple):
    """The cells that come from the student's files."""

    opening: list[Part]
    # What stands above each task's check cell.
    by_task: dict[str, list[Part]]
    closing: list[Part]


def cells_of(lesson: str, texts: Mapping[str, str], key: Key, solved: bool = False) -> list[Part]:
    """Return the notebook's cells. `texts` are the skeletons by path or, if `solved`, the solutions."""
    body = parts_of(lesson, solved)
    _check_places(body, key)
    _check_experiments(parts_of(lesson), key)
    body = _with_questions(body, lesson, key, solved)
    tasks = {task.name: task for task in key.tasks}
    placed = [tasks[part.text] for part in body if part.kind == "task"]
    if key.student_files:
        layout = _importing_layout(texts, key)
    else:
        layout = _inline_layout(texts[f"{key.module}.py"], placed, key)
    cells = [
        _instructions(render("opening.md", key), key),
        Part("code", set_up_cell(key.name, key.module)),
        *layout.opening,
    ]
    for part in body:
        if part.kind == "task":
            cells += [*layout.by_task.get(part.text, ()), Part("code", check_cell(part.text))]
        else:
            cells.append(part)
    cells += [*layout.closing, _instructions(render("closing.md", key), key), Part("code", CHECK_ALL)]
    return [cell for cell in cells if cell.text]


def _with_questions(body: list[Part], lesson: str, key: Key, solved: bool) -> list[Part]:
    """Return the lesson's parts, with each question's cells, and with what the lesson does not place."""
    placed = {part.text for part in body if part.kind == "question"}
    unplaced = [Part("question", question.name) for question in key.questions if question.name not in placed]
    questions = {question.name: question for question in key.questions}
    posed = questions_in(lesson)
    parts: list[Part] = []
    for position, part in enumerate([*with_every_task(body, key.names), *unplaced]):
        if position >= len(body) and part.kind == "markdown":
            parts.append(_instructions(part.text, key))
        elif part.kind == "question":
            question = questions[part.text]
            # The prompt moves into the question's own cell.
            if parts and parts[-1].text == question.prompt:
                parts.pop()
            parts += question_cells(question, posed[part.text].model if solved and part.text in posed else ())
        else:
            parts.append(part)
    return parts


def _instructions(text: str, key: Key) -> Part:
    """Return a Markdown cell that is not the lesson's, and that will not be taken for a student's answer."""
    return Part("markdown", text.strip() + (f"\n\n{END_OF_INSTRUCTIONS}" if key.questions else ""))


def _importing_layout(texts: Mapping[str, str], key: Key) -> _Layout:
    """Students write in their files, and the notebook only imports from them."""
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
        _instructions("The next cell imports your files, and reloads them whenever you save one.", key),
        Part("code", "\n".join(lines).strip()),
    ]
    by_task = {
        task.name: [
            _instructions(f"Write `{task.target.name}` in `{path_of(task.target, key)}`, and save it.", key)
        ]
        for task in key.tasks
        if task.kind is not TaskKind.FILE
    }
    return _Layout(opening, by_task, [])


def _public_definitions(code: str) -> list[str]:
    names = (node.name for node in ast.parse(code).body if isinstance(node, DEFINITIONS))
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _import_line(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])


def _inline_layout(module: str, placed: list[Task], key: Key) -> _Layout:
    """The notebook holds the whole module. `placed` are the tasks in the lesson's order."""
    tasks = [task for task in placed if task.kind is not TaskKind.FILE]
    variables = [task.target.name for task in tasks if task.kind is TaskKind.VARIABLE]
    given, stubs, after = _split(module, {task.target.top_level.name for task in tasks}, variables)
    if variables:
        _check_order(given, stubs, tasks)
    by_task = {}
    for task in tasks:
        name = task.target.top_level.name
        if name in stubs:
            by_task[task.name] = [Part("code", stubs.pop(name))]
        else:
            reminder = f"Write `{task.target.name}` in its cell above, and run that cell again."
            by_task[task.name] = [_instructions(reminder, key)]
    opening = [
        Part("code", _file_cell(module, key)),
        _instructions("The next cell has the conventions and imports that all tasks share.", key),
        Part("code", given),
    ]
    return _Layout(opening, by_task, [Part("code", after)])


def _file_cell(module: str, key: Key) -> str:
    """Return a cell that defines `__file__`, if the module reads it: a notebook has none."""
    names = {node.id for node in ast.walk(ast.parse(module)) if isinstance(node, ast.Name)}
    return f'import os\n\n__file__ = os.path.abspath("{key.module}.py")' if "__file__" in names else ""


def notebook_of(cells: list[Part]) -> str:
    import nbformat
    from nbformat import v4

    make = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    # nbformat would draw ids at random.
    made = [make[cell.kind](cell.text, id=f"cell-{n}") for n, cell in enumerate(cells, 1)]  # type: ignore[no-untyped-call]
    for cell, part in zip(made, cells, strict=True):
        if part.answers:
            cell.metadata[ANSWER_TAG] = part.answers
    return f"{nbformat.writes(v4.new_notebook(cells=made, metadata=_METADATA))}\n"  # type: ignore[no-untyped-call]


def _check_places(parts: list[Part], key: Key) -> None:
    placed = set()
    for kind, name, line, _ in parts:
        if kind not in ("task", "question"):
            continue
        where = f"{LESSON}, line {line}"
        if kind == "task" and name not in key.names:
            raise RubricError(f"{where}: there is no task {name!r}. There are: {', '.join(key.names)}.")
        if kind == "question" and name not in (question.name for question in key.questions):
            remedy = f'Add assignment.manual("{name}", points=...) to rubric.py.'
            raise RubricError(f"{where}: there is no question {name!r}. {remedy}")
        if name in placed:
            raise RubricError(f"{where}: {name} is placed twice.")
        placed.add(name)


def _check_experiments(parts: list[Part], key: Key) -> None:
    # The checks of an assignment of several files read those files, and not the notebook.
    targets = () if key.student_files else (task.target.top_level.name for task in key.tasks)
    needed = {"check", *targets}
    for kind, text, line, _ in parts:
        if kind != "code":
            continue
        for statement in statements_in(translate_cell(text)[0]):
            if rebound := statement.names.binds & needed:
                raise RubricError(
                    f"{LESSON}, line {line}: this experiment rebinds {min(rebound)}, which the checks need."
                )


def _check_order(given: str, stubs: Mapping[str, str], placed: list[Task]) -> None:
    """A variable's cell runs at once, so it must come after the cells that it reads from."""
    cells = {name: statements_in(text) for name, text in stubs.items()}
    setters = {bound: name for name, cell in cells.items() for s in cell for bound in s.binds}
    known = {bound for statement in statements_in(given) for bound in statement.binds}
    for task in placed:
        for statement in cells.get(task.target.top_level.name, ()):
            if early := (statement.names.reads_now - known - statement.binds) & setters.keys():
                raise RubricError(
                    f"{task.name} needs {min(early)}, which the notebook would set later. "
                    f"In {LESSON}, place {setters[min(early)]} before it."
                )
            known |= statement.binds


def _split(module: str, graded: set[str], variables: list[str]) -> tuple[str, dict[str, str], str]:
    """Return the given code, the cell of each graded name, and the given code that must follow those.

    An analysis keeps its order: from its first variable on, given code joins the next task's cell.
    """
    given, after = "", ""
    stubs: dict[str, str] = {}
    late = set(graded)
    last_binders = _last_binders(module, variables)
    has_variables_begun = False
    for node, text in _top_level(module):
        statements = statements_in(text)
        bound = {name for statement in statements for name in statement.binds}
        finished = [name for name in variables if last_binders.get(name) == node.lineno]
        has_variables_begun = has_variables_begun or not bound.isdisjoint(variables)
        if isinstance(node, DEFINITIONS) and node.name in graded:
            if has_variables_begun:
                text, after = after + text, ""
            stubs[node.name] = stubs.get(node.name, "") + text
        elif finished:
            stubs[finished[0]], after = after + text, ""
        elif has_variables_begun or any(statement.names.reads_now & late for statement in statements):
            after += text
            late.update(*(statement.names.binds for statement in statements))
        else:
            given += text
    return given.strip(), {name: text.strip() for name, text in stubs.items()}, after.strip()


def _last_binders(module: str, variables: list[str]) -> dict[str, int]:
    """Return the line of the last statement that sets each variable."""
    return {name: s.first for s in statements_in(module) for name in variables if name in s.binds}


def _top_level(module: str) -> Iterator[tuple[ast.stmt, str]]:
    """Each statement with the comments and blank lines above it, and the indented comments that end it."""
    lines, start = [*module.split("\n"), ""], 0
    for node in ast.parse(module).body:
        end = node.end_lineno or node.lineno
        while re.match(r"\s+#", lines[end]):
            end += 1
        yield node, "".join(f"{line}\n" for line in lines[start:end])
        start = end
