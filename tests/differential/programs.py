"""A submission to the toy assignment, as a module or a notebook."""

import json
import re
from dataclasses import dataclass, field
from textwrap import dedent

from tests.support import write_files

TASKS = ("total", "spread", "scale")
FORMS = ("module", "notebook")


def cells_of(source):
    """Return the cells of a source in which a line of three dashes starts the next one."""
    return [cell.strip("\n") for cell in re.split(r"^---$", dedent(source), flags=re.M) if cell.strip()]


def notebook_text(cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**code, "source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


@dataclass(frozen=True)
class Program:
    title: str
    form: str
    cells: list[str]
    # The student's other files, by relative path.
    files: dict[str, str] = field(default_factory=dict)

    def write(self, folder):
        if self.form == "module":
            return write_files(folder, {**self.files, "toy.py": "\n\n".join(self.cells) + "\n"})
        return write_files(folder, {**self.files, "toy.ipynb": notebook_text(self.cells)})

    def __str__(self):
        parts = [f"# ==== {self.title}, as a {self.form}"]
        parts += [f"# ---- cell {number}\n{cell}" for number, cell in enumerate(self.cells, 1)]
        parts += [f"# ==== {name}\n{dedent(text).strip()}" for name, text in self.files.items()]
        return "\n".join(parts)
