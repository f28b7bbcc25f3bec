"""Joins each question of a rubric with its prompt and its model answer, which are in the lesson."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from autograder.authoring.lesson import LessonQuestion, Part, parts_of, questions_in, read_lesson
from autograder.errors import RubricError
from autograder.intake.pictures import Picture, is_picture, markdown_cell, picture_of
from autograder.key.questions import NotebookCell, Question


def questions_of(points: Mapping[str, float], folder: Path) -> tuple[Question, ...]:
    """Return the questions in the rubric's order."""
    in_lesson = questions_in(read_lesson(folder)) if points else {}
    return tuple(
        _question(name, points[name], in_lesson.get(name, LessonQuestion()), folder) for name in points
    )


def handout_prose(folder: Path) -> tuple[str, ...]:
    """Return the text of each Markdown cell that the handout has from the lesson."""
    return tuple(part.text for part in parts_of(read_lesson(folder)) if part.kind == "markdown")


def _question(name: str, points: float, in_lesson: LessonQuestion, folder: Path) -> Question:
    # Students get one cell of each kind that the model answer has.
    kinds = dict.fromkeys(part.kind for part in in_lesson.model) or ["markdown"]
    start = "\n\n".join(part.text for part in in_lesson.start)
    blank = tuple({"cell_type": kind, "source": start if kind == "code" else ""} for kind in kinds)
    model = tuple(_model_cell(part, name, folder) for part in in_lesson.model)
    return Question(name, points, in_lesson.prompt, model, blank)


def _model_cell(part: Part, question: str, folder: Path) -> NotebookCell:
    if part.kind == "code":
        return {"cell_type": "code", "source": part.text, "outputs": []}
    return markdown_cell(part.text, {}, partial(_picture, question, folder))


def _picture(question: str, folder: Path, address: str) -> Picture:
    path = folder / address
    if not is_picture(address) or not path.is_file():
        raise RubricError(
            f"the model answer to {question} shows {address}, which is no PNG, JPEG, GIF or SVG in its folder"
        )
    return picture_of(address, path.read_bytes())
