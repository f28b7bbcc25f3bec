"""Reads lesson.md into the cells that the handout's notebook has from the instructor."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from autograder.authoring.markers import holds_marker, solution_blocks, stub_for
from autograder.errors import RubricError

LESSON = "lesson.md"
CHECK_ALL = "check()"
_PLACE = re.compile(r"\s*\{\{\s*(?P<kind>task|question)\b[\s:]*(?P<name>.*?)\s*\}\}\s*", re.IGNORECASE)
PLACE_KINDS = ("task", "question")
_FENCE = re.compile(r"(?P<signs>`{3,}|~{3,})\s*(?P<language>[^`]*?)\s*")
_HEADING = re.compile("#+ ")
_SET_UP = """\
import os
import shutil

# On Colab, this unpacks the zip and moves into its folder. In Jupyter there is nothing to do.
if not os.path.exists("test_{module}.py"):
    if not os.path.isdir({folder}):
        if not os.path.exists({archive}):
            raise FileNotFoundError({advice})
        shutil.unpack_archive({archive})
    os.chdir({folder})

from check import check"""

Kind = Literal["markdown", "code", "task", "question"]


class Part(NamedTuple):
    """A cell, or the place of a task or a question."""

    kind: Kind
    # The cell's text, or the name of the task or question.
    text: str
    # Where it starts in the lesson. Markdown has none.
    line: int = 0
    # The question whose answer this cell is for.
    answers: str = ""


class LessonQuestion(NamedTuple):
    """What a lesson has for one question."""

    prompt: str = ""
    model: Sequence[Part] = ()
    # The model's unmarked code, which students start from.
    start: Sequence[Part] = ()


def handout_code(folder: Path, name: str, module: str, tasks: Sequence[str]) -> list[str]:
    """Return the text of each code cell of the handout's notebook, but for the module's own code.

    A faulty lesson gives no experiments, since its marked text cannot be told from the rest.
    """
    try:
        parts = parts_of(read_lesson(folder))
    except (RubricError, OSError):
        parts = []
    cells = [set_up_cell(name, module)]
    for part in with_every_task(parts, tasks):
        if part.kind == "task" and part.text in tasks:
            cells.append(check_cell(part.text))
        elif part.kind == "code" and part.text:
            cells.append(part.text)
    return [*cells, CHECK_ALL]


def set_up_cell(name: str, module: str) -> str:
    """Return the notebook's first code cell, for the assignment in the folder `name`."""
    return _SET_UP.format(
        module=module,
        folder=json.dumps(name),
        archive=json.dumps(f"{name}.zip"),
        advice=json.dumps(f"Upload {name}.zip, or open this notebook in its folder."),
    )


def check_cell(task: str) -> str:
    return f'check("{task}")'


def read_lesson(folder: Path) -> str:
    """Return the text of the folder's lesson, which is empty if it has none."""
    found = [path for path in sorted(folder.iterdir()) if path.name.lower() == LESSON]
    try:
        return found[-1].read_text(encoding="utf-8-sig") if found else ""
    except UnicodeDecodeError:
        raise RubricError(f"{found[-1].name} is not UTF-8 text. Save it as UTF-8.") from None


def with_every_task(parts: Sequence[Part], tasks: Sequence[str]) -> list[Part]:
    """Return the parts, and then a heading and a place for each task that they do not place."""
    placed = {part.text for part in parts if part.kind == "task"}
    complete = list(parts)
    for task in tasks:
        if task not in placed:
            complete += [Part("markdown", f"## `{task}`"), Part("task", task)]
    return complete


def questions_in(lesson: str) -> dict[str, LessonQuestion]:
    """Return each question that the lesson places. Its prompt is the Markdown cell just above it."""
    lines = lesson.split("\n")
    models = _model_answers(lines, solution_blocks(lesson, LESSON))
    questions = {}
    for above, part in pairwise([Part("code", ""), *parts_of(lesson)]):
        if part.kind == "question":
            model = "\n".join(lines[index] for index in models[part.line])
            prompt = above.text if above.kind == "markdown" else ""
            questions[part.text] = LessonQuestion(prompt, parts_of(model, solved=True), parts_of(model))
    return questions


def parts_of(lesson: str, solved: bool = False) -> list[Part]:
    """Return a lesson's parts, with its marked text only if `solved`, and never with the markers.

    Model answers are left out: they belong to their questions.
    """
    lines = lesson.split("\n")
    blocks = solution_blocks(lesson, LESSON)
    markers = _markers_of(blocks)
    _refuse_stray_markers(lines, markers)
    removed = markers if solved else {index for block in blocks for index in block}
    stubs = {} if solved else {block.start: stub_for(lines[block.start]) for block in blocks}
    in_models = {index for model in _model_answers(lines, blocks).values() for index in model}
    parts = []
    for section in _sections(lines, markers):
        kept = []
        for index in section.indices:
            if index in in_models:
                continue
            if index not in removed:
                kept.append(lines[index])
            elif section.kind == "code":
                kept += stubs.get(index, [])
        text = "\n".join(kept).strip("\n")
        if not text.strip():
            continue
        if section.kind in PLACE_KINDS:
            text = _PLACE.sub(r"\g<name>", text)
        parts.append(Part(section.kind, text, section.line))
    return parts


def _markers_of(blocks: list[range]) -> set[int]:
    """Return the indices of the lines that begin and end the blocks."""
    return {index for block in blocks for index in (block[0], block[-1])}


def _refuse_stray_markers(lines: list[str], markers: set[int]) -> None:
    for index, line in enumerate(lines):
        if index not in markers and holds_marker(line):
            raise RubricError(f"{LESSON}, line {index + 1}: a solution marker needs a line of its own.")


def _model_answers(lines: list[str], blocks: list[range]) -> dict[int, range]:
    """Return the indices of each model answer's lines, by the line of its question.

    It is the marked text that follows the question, with any code block that has markers inside it. If
    there is none, it is the marked text just above.
    """
    markers = _markers_of(blocks)
    sections = list(_sections(lines, markers))
    # Where each piece of a model answer would stop, by the index at which it starts.
    stops = {block.start: block.stop for block in blocks}
    for section in sections:
        if section.kind == "code" and markers.intersection(section.indices):
            opening_fence, closing_fence = section.indices[0] - 1, section.indices[-1] + 1
            stops[opening_fence] = closing_fence + 1
    # From each line that is not blank to the next such line.
    following = dict(pairwise(index for index, line in enumerate(lines) if line.strip()))
    block_above = {following.get(block[-1]): block for block in blocks}
    models: dict[int, range] = {}
    for question in (section for section in sections if section.kind == "question"):
        [index] = question.indices
        stop = index + 1
        while following.get(stop - 1) in stops:
            stop = stops[following[stop - 1]]
        below, above = range(index + 1, stop), block_above.get(index, range(0))
        is_above_taken = any(above.start in model for model in models.values())
        models[question.line] = below if below or is_above_taken else above
    return models


class _Section(NamedTuple):
    """A `Part`, as the indices of its lines. Those of code are the ones between its fences."""

    kind: Kind
    line: int
    indices: list[int]


def _sections(lines: list[str], markers: set[int]) -> Iterator[_Section]:
    """Yield the lines of each part, by index. Markers stay where they are, and start nothing."""
    section = _Section("markdown", 0, [])
    open_fence, fence_line = "", 0
    for index, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if index in markers:
            pass
        elif open_fence:
            is_closed = fence and fence["signs"].startswith(open_fence) and not fence["language"]
            if is_closed:
                open_fence = ""
                if section.kind == "code":
                    yield section
                    section = _Section("markdown", 0, [])
                    continue
        elif fence:
            open_fence, fence_line = fence["signs"], index + 1
            if fence["language"].lower() == "python":
                yield section
                section = _Section("code", index + 1, [])
                continue
        elif place := _PLACE.fullmatch(line):
            yield section
            yield _Section("task" if place["kind"].lower() == "task" else "question", index + 1, [index])
            section = _Section("markdown", 0, [])
            continue
        elif _HEADING.match(line):
            yield section
            section = _Section("markdown", 0, [])
        section.indices.append(index)
    if open_fence:
        raise RubricError(f"{LESSON}, line {fence_line}: this {open_fence} block never ends.")
    yield section
