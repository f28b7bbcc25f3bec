"""Submissions to time, and a key's cases in a form that other graders can load."""

import base64
import pickle
import random
import re
from collections.abc import Iterable
from pathlib import Path

import nbformat

from autograder.key.model import Key

HEADLINE = Path(__file__).with_name("headline")


def solution(folder: Path, key: Key) -> str:
    return (folder / f"{key.module}.py").read_text(encoding="utf-8")


def split_functions(source: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n(?=def |class )", source)]


def as_notebook(source: str, megabytes: float = 0) -> nbformat.NotebookNode:
    """As students' are: magics, prose and, for most of the size, experiments with their plots."""
    new = nbformat.v4
    cells = [new.new_code_cell("%load_ext autoreload\n%autoreload 2")]
    for part in split_functions(source):
        cells += [new.new_markdown_cell("Write the function **below**."), new.new_code_cell(part)]
    noise = random.Random(source)
    for index in range(round(megabytes * 25)):
        plot = new.new_output(
            "display_data", {"image/png": base64.b64encode(noise.randbytes(30_000)).decode()}
        )
        cells.append(new.new_code_cell(f"%time curve = np.linspace(0, {index}, 50) ** 2", outputs=[plot]))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def write_notebooks(place: Path, module: str, sources: Iterable[str], megabytes: float) -> Path:
    for number, source in enumerate(sources):
        home = place / f"s{number:05}"
        home.mkdir(parents=True)
        nbformat.write(as_notebook(source, megabytes), home / f"{module}.ipynb")
    return place


_CASES = """
import pickle
import numpy as np

{public}

TASKS = {tasks!r}
with open({stored!r}, "rb") as file:
    CASES = pickle.load(file)


def same(actual, expected):
    if isinstance(expected, dict):
        actual, expected = [actual[name] for name in expected], list(expected.values())
    if isinstance(expected, (list, tuple)):
        for pair in zip(actual, expected, strict=True):
            same(*pair)
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-9)


def try_case(function, index):
    driver, by_value, args, expected = CASES[index]
    actual = globals()[driver](function, *args) if driver else function(*args)
    same(*((actual, expected) if by_value else (np.shape(actual), np.shape(expected))))
"""


def export_cases(key: Key, place: Path) -> list[tuple[str, bool]]:
    """Writes cases.py, and returns each case's task and whether it is hidden.

    Answers are stored, loops are not counted and custom judges check only shapes: all in the peers' favour.
    """
    found = [(t, c, case) for t in key.tasks for c in t.checks for case in c.cases]
    stored = place / "cases.pickle"
    place.mkdir(parents=True, exist_ok=True)
    stored.write_bytes(
        pickle.dumps([(t.driver, not c.judge.function, k.args, k.expected) for t, c, k in found])
    )
    tasks = [task.name for task, _, _ in found]
    source = _CASES.format(public=key.public_source, tasks=tasks, stored=str(stored))
    (place / "cases.py").write_text(source, encoding="utf-8")
    return [(task.name, check.hidden) for task, check, _ in found]
