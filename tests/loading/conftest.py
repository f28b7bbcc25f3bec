from textwrap import dedent

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Cell, Source, Submission
from tests.toy import SOLUTION, write_toy


@pytest.fixture(scope="module")
def run(tmp_path_factory, sandbox):
    key = build_key(write_toy(tmp_path_factory.mktemp("toy"), seconds=3))

    def run(source, first=SOLUTION, **helpers):
        """A list of sources is a notebook's cells."""
        if isinstance(source, list):
            cells = (Cell(text, number) for number, text in enumerate([first, *source], 1))
            return grade(key, Submission(Source("toy.ipynb", tuple(cells), True), path="toy.ipynb"), sandbox)
        sources = {
            name.replace("__", "/") + ".py": Source(name, (Cell(dedent(text)),))
            for name, text in helpers.items()
        }
        main = Source("toy.py", (Cell(first + dedent(source)),))
        return grade(key, Submission(main, path="toy.py", modules=sources), sandbox)

    return run
