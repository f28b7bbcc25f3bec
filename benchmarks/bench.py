"""What the benchmarks share: classes to grade, the peers, and this engine and its last release to run."""

import csv
import itertools
import shutil
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autograder.authoring.cache import cached_key
from autograder.authoring.locate import assignments_in, shipped_course
from benchmarks.libraries import PlainSuite
from benchmarks.measure import AUTOGRADER, Command, require, run, seconds
from benchmarks.peers import GradescopeUtils, Nbgrader, Otter, Peer
from benchmarks.students import is_wrong, work_of, write_students
from benchmarks.workloads import HEADLINE, solution, write_notebooks

ROOT = Path(__file__).parents[1]
# The commit of 0.1.0.
_RELEASE = "9aa9261"
_START = """
from autograder.__main__ import main
if __name__ == "__main__":
    main()
"""


class Engine(NamedTuple):
    """One version of the autograder, with its own copy of the assignments."""

    root: Path
    command: Command

    @classmethod
    def at(cls, root: Path) -> "Engine":
        """Return the engine in a copy of the repository."""
        # Python looks for a script's imports beside it first.
        (root / "start.py").write_text(_START)
        return cls(root, [sys.executable, root / "start.py"])

    def run(self, *arguments: object, cwd: Path | None = None, **environment: str) -> str:
        return run([*self.command, *arguments], cwd, **environment)


CURRENT = Engine(ROOT, [AUTOGRADER])


class Bench:
    def __init__(self, work: Path, environments: Path) -> None:
        self.environments = environments
        self.places = (work / str(number) for number in itertools.count())
        self.key = cached_key(HEADLINE)
        self.course = {folder: cached_key(folder) for folder in assignments_in(shipped_course())}
        self._copies: dict[tuple[Path, Path, bool], Path] = {}

    @cached_property
    def plain(self) -> GradescopeUtils:
        return GradescopeUtils(self.environments, next(self.places), self.key)

    @cached_property
    def otter(self) -> Otter:
        return Otter(self.environments, next(self.places), self.key)

    @cached_property
    def nbgrader(self) -> Nbgrader:
        return Nbgrader(self.environments, next(self.places), self.key)

    @cached_property
    def release(self) -> Engine:
        root = next(self.places)
        archive = root.with_suffix(".zip")
        run(["git", "archive", "--output", archive, _RELEASE], ROOT)
        shutil.unpack_archive(archive, root)
        run([sys.executable, "-m", "compileall", "-q", root / "autograder"])
        return Engine.at(root)

    @cached_property
    def student_python(self) -> Path:
        """It has only NumPy and pytest, as a student's may."""
        home = next(self.places)
        run([sys.executable, "-m", "venv", home])
        run([home / "bin/pip", "install", f"numpy=={np.__version__}", "pytest"])
        return home / "bin/python"

    def students(self, size: int, folder: Path = HEADLINE, with_notebooks: bool = True) -> Path:
        return write_students(next(self.places), folder, cached_key(folder), size, with_notebooks)

    def notebooks(self, size: int, megabytes: float, folder: Path = HEADLINE) -> Path:
        """Return a class that hands in notebooks of its own making, which every peer can grade too."""
        key = cached_key(folder)
        sources = [work_of(folder, key, number).module for number in range(size)]
        return write_notebooks(next(self.places), key.module, sources, megabytes)

    def assignment(self, folder: Path, engine: Engine = CURRENT, finds_lines: bool = False) -> Path:
        """Return a copy of the engine's own version of an assignment, whose key is cached.

        No other grader looks for faulty lines, so comparisons leave that search out.
        """
        if (folder, engine.root, finds_lines) not in self._copies:
            original = engine.root / folder.relative_to(ROOT)
            copy = Path(shutil.copytree(original, next(self.places) / "reference" / folder.name))
            with open(copy / "rubric.py", "a", encoding="utf-8") as rubric:
                rubric.write(f"\nassignment.find_lines = {finds_lines}\n")
            engine.run("bundle", copy, "--out", copy.parents[1] / "bundle.zip")
            self._copies[folder, engine.root, finds_lines] = copy
        return self._copies[folder, engine.root, finds_lines]

    def grade(self, folder: Path, submission: Path, is_right: bool = True, engine: Engine = CURRENT) -> None:
        report = engine.run("grade", self.assignment(folder, engine), submission, "--out", next(self.places))
        require("✗" not in report, is_right)

    def class_rate(
        self, folder: Path, students: Path, engine: Engine = CURRENT, finds_lines: bool = False
    ) -> float:
        """Return the submissions a second of one `grade-class`, into a new folder."""
        assignment, out = self.assignment(folder, engine, finds_lines), next(self.places)
        elapsed = seconds(lambda: engine.run("grade-class", assignment, students, "--out", out))
        with open(out / "grades.csv", encoding="utf-8-sig") as file:
            scores = [float(row["total"]) for row in csv.DictReader(file)]
        return _rate(scores, cached_key(folder).points, elapsed)

    def solved_handout(self, folder: Path, engine: Engine = CURRENT) -> Path:
        key, course = cached_key(folder), self.assignment(folder, engine).parents[1]
        engine.run("release", cwd=course)
        solved = Path(shutil.copytree(course / "assignments" / key.name, next(self.places) / key.name))
        (solved / f"{key.module}.py").write_text(solution(folder, key), encoding="utf-8")
        return solved

    def self_check(self, handout: Path) -> None:
        run([self.student_python, "-m", "pytest"], handout)


def peer_rate(peer: Peer | PlainSuite, students: Path) -> float:
    start = time.perf_counter()
    scores = peer.grade_class(students)
    return _rate(scores, len(peer.cases), time.perf_counter() - start)


def _rate(scores: list[float], full_marks: float, elapsed: float) -> float:
    require([score < full_marks for score in scores], [is_wrong(number) for number in range(len(scores))])
    return len(scores) / elapsed
