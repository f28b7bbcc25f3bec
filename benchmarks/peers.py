"""gradescope-utils, Otter and nbgrader, each in its own environment and set up with a key's cases."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import nbformat
import numpy as np

from autograder.key.model import Key
from benchmarks.measure import CORES, on_all_cores, run
from benchmarks.workloads import as_notebook, export_cases

RUN_TESTS = """
import sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
sys.path.insert(0, sys.argv[1])
JSONTestRunner(visibility="visible").run(unittest.defaultTestLoader.discover("."))
"""


class Peer:
    name: str
    packages: tuple[str, ...]

    def __init__(self, environments: Path, place: Path, key: Key) -> None:
        home = environments / self.name
        self.bin, self.place, self.key = home / "bin", place, key
        requirements = [f"numpy=={np.__version__}", *self.packages]
        installed = home / "installed.txt"
        if not installed.exists() or installed.read_text().split() != requirements:
            run([sys.executable, "-m", "venv", "--clear", home])
            run([self.bin / "pip", "install", *requirements])
            installed.write_text("\n".join(requirements))
        self.cases = export_cases(key, place)

    def call(self, program: str, *arguments: object, cwd: Path | None = None) -> str:
        path = os.pathsep.join([str(self.bin), os.environ["PATH"]])
        return run([self.bin / program, *arguments], cwd or self.place, PATH=path, PYTHONPATH=str(self.place))

    def version(self) -> str:
        return self.call("pip", "show", self.packages[0]).split("\n")[1].removeprefix("Version: ")

    def grade(self, home: Path) -> float:
        """One point a case."""
        raise NotImplementedError

    def grade_class(self, folder: Path) -> list[float]:
        return on_all_cores(self.grade, sorted(folder.iterdir()))


class GradescopeUtils(Peer):
    name, packages = "gradescope-utils", ("gradescope-utils",)

    def __init__(self, environments: Path, place: Path, key: Key) -> None:
        super().__init__(environments, place, key)
        lines = [
            "import unittest",
            "from gradescope_utils.autograder_utils.decorators import visibility, weight",
            f"import cases, {key.module}",
            "class Tests(unittest.TestCase):",
        ]
        for index, (task, hidden) in enumerate(self.cases):
            lines += [
                f"    @weight(1)\n    @visibility({'after_published' if hidden else 'visible'!r})",
                f"    def test_{index}(self): cases.try_case({key.module}.{task}, {index})",
            ]
        (place / "test_all.py").write_text("\n".join(lines))
        (place / "run_tests.py").write_text(RUN_TESTS)
        self.call("python", "-m", "compileall", "-q", ".")

    def grade(self, home: Path) -> float:
        return float(json.loads(self.call("python", "-B", "run_tests.py", home))["score"])


class Otter(Peer):
    name, packages = "Otter", ("otter-grader", "ipykernel")

    def __init__(self, environments: Path, place: Path, key: Key) -> None:
        super().__init__(environments, place, key)
        for folder, with_hidden in (("tests", True), ("public", False)):
            (place / folder).mkdir()
            for name in key.names:
                lines = ["from otter.test_files import test_case", "OK_FORMAT = False", f"name = {name!r}"]
                lines += [
                    f"@test_case(points=1, hidden={hidden})\ndef test_{index}({task}):\n"
                    f"    import cases\n    cases.try_case({task}, {index})"
                    for index, (task, hidden) in enumerate(self.cases)
                    if task == name and (with_hidden or not hidden)
                ]
                (place / folder / f"{name}.py").write_text("\n".join(lines))
        self.call("otter", "generate")

    def grade(self, home: Path) -> float:
        with tempfile.TemporaryDirectory() as out:
            self.call("otter", "run", "-a", "autograder.zip", "-o", out, next(home.iterdir()))
            return float(
                sum(t.get("score", 0) for t in json.loads(Path(out, "results.json").read_text())["tests"])
            )

    def self_check(self, home: Path) -> None:
        self.call("otter", "check", "--tests-path", "public", next(home.iterdir()))


class Nbgrader(Peer):
    name, packages = "nbgrader", ("nbgrader", "matplotlib")

    def __init__(self, environments: Path, place: Path, key: Key, handout: Path | None = None) -> None:
        """The files of `handout` are put beside each notebook while it runs."""
        super().__init__(environments, place, key)
        self.course = place / "course"
        self.notebook = f"{key.module}.ipynb"
        (self.course / "source/hw").mkdir(parents=True)
        if handout:
            shutil.copytree(handout, self.course / "source/hw", dirs_exist_ok=True)
        nbformat.write(self.with_tests(as_notebook("")), self.course / "source/hw" / self.notebook)
        self.call("nbgrader", "generate_assignment", "hw", cwd=self.course)

    def with_tests(self, notebook: nbformat.NotebookNode, hidden_too: bool = True) -> nbformat.NotebookNode:
        for index, (task, hidden) in enumerate(self.cases):
            marks = {
                "grade": True,
                "grade_id": f"case{index}",
                "locked": True,
                "solution": False,
                "points": 1,
            }
            source = f"import cases\ncases.try_case({task}, {index})" if hidden_too or not hidden else ""
            metadata = {"nbgrader": {**marks, "schema_version": 3}}
            notebook.cells.append(nbformat.v4.new_code_cell(source, metadata=metadata))
        return notebook

    def grade(self, home: Path) -> float:
        return self._batch([home])[home.name]

    def grade_class(self, folder: Path) -> list[float]:
        """One batch a core, which is nbgrader's fastest way."""
        homes, scores = sorted(folder.iterdir()), dict[str, float]()
        starts = {home: homes[start::CORES] for start, home in enumerate(homes[:CORES])}
        on_all_cores(lambda home: scores.update(self._batch(starts[home])) or 0, starts)
        return [scores[home.name] for home in homes]

    def self_check(self, home: Path) -> None:
        nbformat.write(
            self.with_tests(nbformat.read(home / self.notebook, 4), False), self.place / "own.ipynb"
        )
        self.call("nbgrader", "validate", "own.ipynb")

    def _batch(self, homes: list[Path]) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as scratch:
            course = Path(shutil.copytree(self.course, Path(scratch, "course")))
            for home in homes:
                (handed_in := course / "submitted" / home.name / "hw").mkdir(parents=True)
                nbformat.write(
                    self.with_tests(nbformat.read(home / self.notebook, 4)), handed_in / self.notebook
                )
            self.call("nbgrader", "autograde", "hw", cwd=course)
            return self._scores(course)

    def _scores(self, course: Path) -> dict[str, float]:
        """Read from its database, since `nbgrader export` would add a second to its time."""
        query = """
            select student_id, sum(auto_score) from grade
            join submitted_notebook on grade.notebook_id = submitted_notebook.id
            join submitted_assignment on submitted_notebook.assignment_id = submitted_assignment.id
            group by student_id
        """
        with closing(sqlite3.connect(course / "gradebook.db")) as database:
            return dict(database.execute(query))
