"""The example with questions, and a student's ways to fill it in."""

import base64
import json
from functools import cache

from autograder.authoring.cache import cached_key
from autograder.intake.gather import sift
from autograder.intake.written import find_answers
from autograder.key.questions import CODE_HERE, WRITE_HERE
from autograder.release.handout import handout_of
from tests.support import ROOT

EXAMPLE = ROOT / "examples" / "overfitting"
SOLUTION = (EXAMPLE / "neighbors.py").read_text(encoding="utf-8")
WHY = "Each point is its own neighbor, so $k = 1$ copies the noise."
PLOTTING = "plt.plot(ks, ks)"
PNG = b"\x89PNG\r\n\x1a\n and so on"
ENCODED = base64.b64encode(PNG).decode()


@cache
def handout():
    return handout_of(EXAMPLE).files


def blank_cells():
    cells = json.loads(handout()["neighbors.ipynb"])["cells"]
    return [{**cell, "source": "".join(cell["source"])} for cell in cells]


def answered_cells():
    cells = blank_cells()
    prose, code = (
        cells[position(cells, "Answer `why_small_k`")],
        cells[position(cells, "Answer `error_curve`")],
    )
    prose["source"] = prose["source"].replace(WRITE_HERE, WHY)
    assert CODE_HERE in code["source"]
    code["source"] += f"\n{PLOTTING}"
    code["outputs"] = [plot()]
    return cells


def plot(encoded=ENCODED, text="<Figure size 640x480>"):
    return {
        "output_type": "display_data",
        "metadata": {},
        "data": {"image/png": encoded, "text/plain": [text]},
    }


def markdown(text, **fields):
    return {"cell_type": "markdown", "metadata": {}, "source": text, **fields}


def position(cells, words):
    return next(index for index, cell in enumerate(cells) if words in cell["source"])


def notebook(cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}).encode()


def found_in(files, key=None):
    key = key or cached_key(EXAMPLE)
    return find_answers(key, sift(files, key.module, key.expected))


def answers_in(cells):
    return found_in({"neighbors.ipynb": notebook(cells)}).by_question


def texts(answer):
    return [cell["source"] for cell in answer.cells]
