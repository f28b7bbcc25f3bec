"""Writes cells as a Jupyter notebook, in the very bytes that Jupyter would save."""

import json
from collections.abc import Iterable
from typing import Any

from autograder.authoring.lesson import Part
from autograder.key.questions import ANSWER_TAG

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def notebook_of(parts: Iterable[Part]) -> bytes:
    # nbformat could do this, but importing it and its validator would be a quarter of a release's time.
    cells = [_cell(part, number) for number, part in enumerate(parts, 1)]
    notebook = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return f"{json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()


def _cell(part: Part, number: int) -> dict[str, Any]:
    cell = {
        "cell_type": part.kind,
        "id": f"cell-{number}",
        "metadata": {ANSWER_TAG: part.answers} if part.answers else {},
        "source": part.text.splitlines(keepends=True),
    }
    return {**cell, "execution_count": None, "outputs": []} if part.kind == "code" else cell
