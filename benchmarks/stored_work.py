"""What a class's folder costs: keeping the work, regrading from it, and publishing."""

import shutil
from functools import partial
from pathlib import Path

from autograder.authoring.cache import cached_key
from autograder.classroom.publish import rewrite
from benchmarks.bench import Bench
from benchmarks.measure import AUTOGRADER, require, run, seconds, table
from benchmarks.workloads import HEADLINE

# Each class's size, and the megabytes of its notebooks.
CLASSES = {"1,000 modules": (1000, None), "200 notebooks of 0.4 MB": (200, 0.4)}


def stored_work(bench: Bench) -> None:
    rows = [[label, *_measure(bench, size, megabytes)] for label, (size, megabytes) in CLASSES.items()]
    times = ["First run, s", "Nothing changed, s", "Regrade with no export, s", "Publishing, s"]
    table("The class's folder", ["Class", *times, "state/, MB"], rows)


def _measure(bench: Bench, size: int, megabytes: float | None) -> list[float]:
    assignment = Path(shutil.copytree(bench.assignment(HEADLINE), next(bench.places) / HEADLINE.name))
    students = bench.notebooks(size, megabytes) if megabytes else bench.students(size, with_notebooks=False)
    out = next(bench.places)

    def grade_class(*export: Path, graded: int) -> None:
        said = run([AUTOGRADER, "grade-class", assignment, *export, "--out", out])
        require(f": {graded} to grade" in said, True)

    cached_key(assignment)
    first = seconds(partial(grade_class, students, graded=size))
    unchanged = seconds(partial(grade_class, students, graded=0))
    with open(assignment / "rubric.py", "a", encoding="utf-8") as rubric:
        rubric.write("assignment.title += ', mended'\n")
    cached_key(assignment)
    regrade = seconds(partial(grade_class, graded=size))
    publishing = seconds(lambda: require(len(rewrite(out, publish=True).totals), size))
    state = sum(file.stat().st_size for file in (out / "state").rglob("*"))
    return [first, unchanged, regrade, publishing, state / 1e6]
