"""Draws the plots of model answers, for markers to see beside the students' own."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.authoring.cache import cached_key, key_path
from autograder.authoring.lesson import parts_of, questions_in, read_lesson
from autograder.files import write_files, write_to_cache
from autograder.intake.magics import translate_cell
from autograder.key.model import Key
from autograder.key.questions import Question
from autograder.submission import module_of

SECONDS = 120
_RUNNER = Path(__file__).with_name("run_lesson.py")

# By question, the outputs of each of its model answer's code cells.
Outputs = dict[str, list[list[dict[str, Any]]]]


def staff_key(folder: Path) -> Key:
    """Return the assignment's key, with outputs under the code of its model answers."""
    key = cached_key(folder)
    if not any(question.wants_code for question in key.questions):
        return key
    outputs = _cached_outputs(key, folder)
    return replace(key, questions=tuple(_with_outputs(question, outputs) for question in key.questions))


def _with_outputs(question: Question, outputs: Outputs) -> Question:
    remaining = iter(outputs.get(question.name, ()))
    cells = []
    for cell in question.model_answer:
        cells.append({**cell, "outputs": next(remaining)} if cell["cell_type"] == "code" else cell)
    return question._replace(model_answer=tuple(cells))


def _cached_outputs(key: Key, folder: Path) -> Outputs:
    """Return the stored outputs, or new ones if the stored key, which all plots follow from, has changed."""
    path = key_path(folder).with_suffix(".plots")
    key_digest = None
    with contextlib.suppress(OSError, ValueError):
        key_digest = hashlib.sha256(key_path(folder).read_bytes()).hexdigest()
        stored_digest, stored_outputs = json.loads(path.read_bytes())
        if stored_digest == key_digest:
            return dict(stored_outputs)
    outputs = _outputs(key, folder)
    write_to_cache(path.name, json.dumps([key_digest, outputs]).encode())
    return outputs


def _outputs(key: Key, folder: Path) -> Outputs:
    """Run the lesson's code up to the last model answer that has any, and return those answers' outputs."""
    lesson = read_lesson(folder)
    questions = questions_in(lesson)
    cells = []
    for part in parts_of(lesson, solved=True):
        if part.kind == "code":
            cells.append(part)
        elif part.kind == "question":
            model = questions[part.text].model
            cells += [cell._replace(answers=part.text) for cell in model if cell.kind == "code"]
    while not cells[-1].answers:
        cells.pop()
    outputs: Outputs = {}
    for cell, shown in zip(cells, _run(key, folder, [cell.text for cell in cells]), strict=True):
        if cell.answers:
            outputs.setdefault(cell.answers, []).append(shown)
    return outputs


def _run(key: Key, folder: Path, cells: list[str]) -> list[list[dict[str, Any]]]:
    """Return each cell's outputs. They run where a student's would: beside the handout's data."""
    job = {
        "folder": str(folder),
        "modules": [module_of(path) for path in _solution_paths(key, folder)],
        "cells": [translate_cell(text)[0] for text in cells],
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), key.data)
        result = Path(scratch, ".outputs.json")
        try:
            subprocess.run(
                [sys.executable, "-B", "-c", _RUNNER.read_text(encoding="utf-8"), result],
                input=json.dumps(job).encode(),
                cwd=scratch,
                env={**os.environ, "MPLBACKEND": "Agg"},
                capture_output=True,
                timeout=SECONDS,
                check=True,
            )
            return list(json.loads(result.read_bytes()))
        except subprocess.TimeoutExpired:
            cause = f"The lesson's code took over {SECONDS} seconds to get this far."
        except (subprocess.CalledProcessError, OSError):
            cause = "The lesson's code ended Python before it got this far."
    return [[{"output_type": "error", "traceback": [cause]}] for _ in cells]


def _solution_paths(key: Key, folder: Path) -> list[str]:
    """Return the files that students write. An assignment of questions alone may have none."""
    return [
        path for path in key.student_files or [f"{key.module}.py"] if key.tasks or (folder / path).is_file()
    ]
