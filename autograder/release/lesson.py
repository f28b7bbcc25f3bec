"""Weaves a lesson and the student's files into the cells of a notebook."""

from collections.abc import Mapping

from autograder.authoring.lesson import (
    CHECK_ALL,
    LESSON,
    PLACE_KINDS,
    Part,
    check_cell,
    parts_of,
    questions_in,
    set_up_cell,
    with_every_task,
)
from autograder.authoring.source import statements_in
from autograder.errors import RubricError
from autograder.intake.magics import translate_cell
from autograder.key.model import Key
from autograder.release.layout import instructions_cell, layout_of
from autograder.release.questions import question_cells
from autograder.release.templating import render


def cells_of(lesson: str, texts: Mapping[str, str], key: Key, solved: bool = False) -> list[Part]:
    """Return the notebook's cells. `texts` are the skeletons by path or, if `solved`, the solutions."""
    parts = parts_of(lesson, solved)
    _check_places(parts, key)
    _check_experiments(parts_of(lesson), key)
    parts = _with_question_cells([*parts, *_unplaced(parts, key)], lesson, key, solved)
    tasks = {task.name: task for task in key.tasks}
    layout = layout_of(texts, [tasks[part.text] for part in parts if part.kind == "task"], key)
    cells = [
        instructions_cell(render("opening.md", key), key),
        Part("code", set_up_cell(key.name, key.module)),
        *layout.opening,
    ]
    for part in parts:
        if part.kind == "task":
            cells += [*layout.by_task.get(part.text, ()), Part("code", check_cell(part.text))]
        else:
            cells.append(part)
    cells += [*layout.closing, instructions_cell(render("closing.md", key), key), Part("code", CHECK_ALL)]
    return [cell for cell in cells if cell.text]


def _unplaced(parts: list[Part], key: Key) -> list[Part]:
    """Return a place for each task and each question that the lesson's parts lack. A task gets a heading."""
    for_tasks = with_every_task(parts, [task.name for task in key.tasks])[len(parts) :]
    placed = {part.text for part in parts if part.kind == "question"}
    return [
        *(instructions_cell(part.text, key) if part.kind == "markdown" else part for part in for_tasks),
        *(Part("question", question.name) for question in key.questions if question.name not in placed),
    ]


def _with_question_cells(parts: list[Part], lesson: str, key: Key, solved: bool) -> list[Part]:
    """Return the parts, with each question's cells in its place."""
    questions = {question.name: question for question in key.questions}
    models = {name: question.model for name, question in questions_in(lesson).items()} if solved else {}
    expanded: list[Part] = []
    for part in parts:
        if part.kind != "question":
            expanded.append(part)
            continue
        question = questions[part.text]
        # The prompt moves into the question's own cell.
        if expanded and expanded[-1].text == question.prompt:
            expanded.pop()
        expanded += question_cells(question, models.get(part.text, ()))
    return expanded


def _check_places(parts: list[Part], key: Key) -> None:
    """Refuse a place for a task or a question that the rubric lacks, and a second place for any."""
    tasks = [task.name for task in key.tasks]
    placed = set()
    for part in (part for part in parts if part.kind in PLACE_KINDS):
        name, where = part.text, f"{LESSON}, line {part.line}"
        if part.kind == "task" and name not in tasks:
            known = ", ".join(tasks) or "none"
            raise RubricError(f"{where}: there is no task {name!r}. There are: {known}.")
        if part.kind == "question" and name not in (question.name for question in key.questions):
            remedy = f'Add assignment.manual("{name}", points=...) to rubric.py.'
            raise RubricError(f"{where}: there is no question {name!r}. {remedy}")
        if name in placed:
            raise RubricError(f"{where}: {name} is placed twice.")
        placed.add(name)


def _check_experiments(parts: list[Part], key: Key) -> None:
    """Refuse an experiment that takes the name of a task, or of `check`."""
    needed = {"check"}
    # The checks of an assignment of several files read those files, and not the notebook.
    if not key.student_files:
        needed.update(task.target.top_level.name for task in key.tasks)
    for part in (part for part in parts if part.kind == "code"):
        for statement in statements_in(translate_cell(part.text)[0]):
            if rebound := statement.names.binds & needed:
                where = f"{LESSON}, line {part.line}"
                raise RubricError(f"{where}: this experiment rebinds {min(rebound)}, which the checks need.")
