"""What students' own code costs, and how a class's time and memory grow."""

import statistics
from functools import partial
from pathlib import Path

from autograder.key.model import Key
from benchmarks.bench import Bench
from benchmarks.measure import AUTOGRADER, medians, peak_megabytes, run, seconds, table
from benchmarks.students import work_of
from benchmarks.workloads import HEADLINE

_STYLES_TIMED = 6


def own_compute(folder: Path, key: Key) -> float:
    """Return the seconds that a student's code needs for all cases, warm and in this process."""
    sources = (work_of(folder, key, number).module for number in range(_STYLES_TIMED))
    return statistics.mean(_compute(source, key) for source in sources)


def _compute(source: str, key: Key) -> float:
    names: dict[str, object] = {}
    exec(source, names)
    calls = [
        partial(key.public[task.driver], names[task.name], *case.args)
        if task.driver
        else partial(names[task.name], *case.args)
        for task in key.tasks
        for check in task.checks
        for case in check.cases
    ]
    return medians({"own": lambda: [call() for call in calls]}, runs=3)["own"]


def scale(bench: Bench) -> None:
    rows = []
    for size in (1000, 10_000):
        students, assignment = bench.students(size), bench.assignment(HEADLINE)
        command = [AUTOGRADER, "grade-class", assignment, students, "--out", next(bench.places)]
        each, memory = 1e3 / bench.class_rate(HEADLINE, students), peak_megabytes(command, 0.2)
        rows.append([size, each, memory, seconds(partial(run, command))])
    table("Scale", ["Students", "Each, ms", "Peak memory, MB", "Unchanged rerun, s"], rows)
