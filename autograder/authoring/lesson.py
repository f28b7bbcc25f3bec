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
_PLACES = ("task", "question")
_FENCE = re.compile(r"(`{3,}|~{3,})\s*([^`]*?)\s*")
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
    """A cell, or the place of the task or question that `text` names. `line` is where those or code stand."""

    kind: Kind
    text: str
    line: int = 0
    # The question whose answer this cell is for.
    answers: str = ""


class Posed(NamedTuple):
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


def questions_in(lesson: str) -> dict[str, Posed]:
    """Return each question that the lesson places. Its prompt is the Markdown cell just above it."""
    lines = lesson.split("\n")
    models = _model_answers(lines, solution_blocks(lesson, LESSON))
    posed = {}
    for above, part in pairwise([Part("code", ""), *parts_of(lesson)]):
        if part.kind == "question":
            model = "\n".join(lines[index] for index in models[part.line])
            prompt = above.text if above.kind == "markdown" else ""
            posed[part.text] = Posed(prompt, parts_of(model, solved=True), parts_of(model))
    return posed


def parts_of(lesson: str, solved: bool = False) -> list[Part]:
    """Return a lesson's parts, with its marked text only if `solved`, and never with the markers.

    Model answers are left out: they belong to their questions.
    """
    lines = lesson.split("\n")
    blocks = solution_blocks(lesson, LESSON)
    openings = {block.start for block in blocks}
    markers = openings | {block[-1] for block in blocks}
    removed = markers if solved else {index for block in blocks for index in block}
    for index, line in enumerate(lines):
        if index not in markers and holds_marker(line):
            raise RubricError(f"{LESSON}, line {index + 1}: a solution marker needs a line of its own.")
    in_models = {index for model in _model_answers(lines, blocks).values() for index in model}
    parts = []
    for kind, start, indices in _sections(lines, markers):
        kept = []
        for index in indices:
            if index in in_models:
                continue
            if index not in removed:
                kept.append(lines[index])
            elif kind == "code" and index in openings and not solved:
                kept += stub_for(lines[index])
        text = "\n".join(kept).strip("\n")
        if text.strip():
            parts.append(Part(kind, _PLACE.sub(r"\g<name>", text) if kind in _PLACES else text, start))
    return parts


def _model_answers(lines: list[str], blocks: list[range]) -> dict[int, range]:
    """Return the indices of each model answer's lines, by the line of its question.

    It is the marked text that follows the question, with any code block that has markers inside it. If
    there is none, it is the marked text just above.
    """
    markers = {index for block in blocks for index in (block.start, block[-1])}
    sections = list(_sections(lines, markers))
    ends = {block.start: block.stop for block in blocks}
    for kind, line, indices in sections:
        if kind == "code" and markers.intersection(indices):
            # From its opening fence to just past its closing one.
            ends[line - 1] = indices[-1] + 2
    filled = [index for index, line in enumerate(lines) if line.strip()]
    next_filled = dict(pairwise(filled))
    block_above = {next_filled.get(block[-1]): block for block in blocks}
    models: dict[int, range] = {}
    for line in (section.line for section in sections if section.kind == "question"):
        stop = line
        while (following := next_filled.get(stop - 1, -1)) in ends:
            stop = ends[following]
        above = block_above.get(line - 1, range(0))
        is_taken = any(above.start in model for model in models.values())
        models[line] = range(line, stop) or (range(0) if is_taken else above)
    return models


class _Section(NamedTuple):
    kind: Kind
    line: int
    indices: list[int]


def _sections(lines: list[str], markers: set[int]) -> Iterator[_Section]:
    """Yield the lines of each part, by index. Markers stay where they are, and start nothing."""
    section = _Section("markdown", 0, [])
    open_fence, opened = "", 0
    for index, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if index in markers:
            pass
        elif open_fence:
            if fence and fence[1].startswith(open_fence) and not fence[2]:
                open_fence = ""
                if section.kind == "code":
                    yield section
                    section = _Section("markdown", 0, [])
                    continue
        elif fence:
            open_fence, opened = fence[1], index + 1
            if fence[2].lower() == "python":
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
        raise RubricError(f"{LESSON}, line {opened}: this {open_fence} block never ends.")
    yield section
