"""Weaves a lesson and a skeleton into a notebook."""

import ast
import re
from collections.abc import Iterator

from autograder.authoring.lesson import (
    CHECK_ALL,
    LESSON,
    Part,
    check_cell,
    parts_of,
    set_up_cell,
    with_every_task,
)
from autograder.errors import RubricError
from autograder.intake.magics import translate_cell
from autograder.key.model import Key
from autograder.release.skeleton import statements_in
from autograder.release.texts import render

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def cells_of(lesson: str, module: str, key: Key, solved: bool = False) -> list[Part]:
    """Return the notebook's cells. `module` is the skeleton or, if `solved`, the solution."""
    given, stubs, after = _split(module, key.names)
    body = parts_of(lesson, solved)
    _check_places(body, key)
    _check_experiments(parts_of(lesson), key)
    cells = [
        Part("markdown", render("opening.md", key).strip()),
        Part("code", set_up_cell(key.name, key.module)),
        Part("code", _file_cell(module, key)),
        Part("markdown", "The next cell has the conventions and imports that all tasks share."),
        Part("code", given),
    ]
    for part in with_every_task(body, key.names):
        if part.kind == "task":
            cells += [Part("code", stubs[part.text]), Part("code", check_cell(part.text))]
        else:
            cells.append(part)
    closing = render("closing.md", key).strip()
    cells += [Part("code", after), Part("markdown", closing), Part("code", CHECK_ALL)]
    return [cell for cell in cells if cell.text]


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
    return f"{nbformat.writes(v4.new_notebook(cells=made, metadata=_METADATA))}\n"  # type: ignore[no-untyped-call]


def _check_places(parts: list[Part], key: Key) -> None:
    placed = set()
    for kind, task, line in parts:
        if kind != "task":
            continue
        where = f"{LESSON}, line {line}"
        if task not in key.names:
            raise RubricError(f"{where}: there is no task {task!r}. There are: {', '.join(key.names)}.")
        if task in placed:
            raise RubricError(f"{where}: {task} is placed twice.")
        placed.add(task)


def _check_experiments(parts: list[Part], key: Key) -> None:
    for kind, text, line in parts:
        if kind != "code":
            continue
        for statement in statements_in(translate_cell(text)[0]):
            if rebound := statement.names.binds & {"check", *key.names}:
                raise RubricError(
                    f"{LESSON}, line {line}: this experiment rebinds {min(rebound)}, which the checks need."
                )


def _split(module: str, tasks: tuple[str, ...]) -> tuple[str, dict[str, str], str]:
    """The given code, each task's definition, and the given code that cannot run until tasks are defined."""
    given, stubs, after = "", dict.fromkeys(tasks, ""), ""
    late = set(tasks)
    for node, text in _top_level(module):
        name = getattr(node, "name", "")
        statements = statements_in(text)
        if name in stubs:
            stubs[name] += text
        elif any(statement.names.reads_now & late for statement in statements):
            after += text
            late.update(*(statement.names.binds for statement in statements))
        else:
            given += text
    return given.strip(), {name: text.strip() for name, text in stubs.items()}, after.strip()


def _top_level(module: str) -> Iterator[tuple[ast.stmt, str]]:
    """Each statement with the comments and blank lines above it, and the indented comments that end it."""
    lines, start = [*module.split("\n"), ""], 0
    for node in ast.parse(module).body:
        end = node.end_lineno or node.lineno
        while re.match(r"\s+#", lines[end]):
            end += 1
        yield node, "".join(f"{line}\n" for line in lines[start:end])
        start = end
