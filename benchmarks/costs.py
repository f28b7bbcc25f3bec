"""Where the time for a class goes, and how its time and memory grow."""

import os
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from autograder.classroom.similarity.profile import profile_of
from autograder.grading import grade
from autograder.key.model import Key
from autograder.loading.program import Program
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from benchmarks.bench import CURRENT, Bench
from benchmarks.measure import CORES, medians, peak_megabytes, run, seconds, table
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
    with np.errstate(all="ignore"):
        return medians({"own": lambda: [call() for call in calls]}, runs=3)["own"]


def stages(bench: Bench, size: int = 300) -> None:
    """Print where one core's time for one submission goes, in a class of modules."""
    key = replace(bench.key, find_lines=False)
    sources = [work_of(HEADLINE, key, number).module for number in range(size)]
    submissions = [Submission.of_text("headline.py", source) for source in sources]
    whole = CORES / bench.class_rate(HEADLINE, bench.students(1000, with_notebooks=False))
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with open_sandbox(many=True) as sandbox:
        actions = {
            "host": lambda _: sandbox.start(512, {}).close(),
            "parse": lambda work: [statement.compiled() for statement in Program(work).statements],
            "grade": lambda work: grade(key, work, sandbox),
            "compare": lambda work: (Program(work), profile_of(key, work)),
            "read": Program,
        }
        each = {name: partial(_for_each, action, submissions) for name, action in actions.items()}
        host, parse, graded, compare, read = (time / size for time in medians(each, runs=3).values())
    os.sched_setaffinity(0, cores)
    own, similarity = own_compute(HEADLINE, key), compare - read
    rows = {
        "Forking, confining and ending a host that does nothing": host,
        "Parsing and compiling the submission": parse,
        "The student's own compute, warm": own,
        "Copying the pages that the host touches; sending, judging and explaining": graded
        - host
        - parse
        - own,
        "Reading the code for similarity": similarity,
        "Intake, storing the work, four files, start-up, and both cores being busy": whole
        - graded
        - similarity,
        "In all": whole,
    }
    table("One submission of a class", ["", "ms"], [[label, 1e3 * time] for label, time in rows.items()])


def _for_each(action: Callable[[Submission], object], submissions: list[Submission]) -> None:
    for submission in submissions:
        action(submission)


def scale(bench: Bench) -> None:
    rows = []
    for size in (1000, 10_000):
        students = bench.students(size)
        for name, engine in (("Ours", CURRENT), ("0.1.0", bench.release)):
            assignment, out = bench.assignment(HEADLINE, engine), next(bench.places)
            command = [*engine.command, "grade-class", assignment, students, "--out", out]
            each, memory = 1e3 / bench.class_rate(HEADLINE, students, engine), peak_megabytes(command, 0.2)
            rows.append([size, name, each, memory, seconds(partial(run, command))])
    table("Scale", ["Students", "", "Each, ms", "Peak memory, MB", "Unchanged rerun, s"], rows)
