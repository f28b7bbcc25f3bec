"""The best that any grader of our kind could do, timed beside plain gradescope-utils.

Its verdict is made in one Python process with NumPy, and each student gets a new process of their own.
"""

import os
import sys
from functools import partial
from pathlib import Path

from autograder.key.model import Key
from autograder.sandbox import launch
from benchmarks.bench import ROOT, Bench, peer_rate
from benchmarks.costs import own_compute
from benchmarks.measure import CORES, in_turns, medians, on_all_cores, require, run, seconds, table
from benchmarks.peers import GradescopeUtils
from benchmarks.promises import STEPS
from benchmarks.workloads import HEADLINE

# Forks for each student, and makes the calls. Nothing is confined, sent, judged, explained or written.
_BARE_FORKS = """
import gc, os, sys
import cases, numpy.random
gc.freeze()
for path in sys.argv[1:]:
    if os.fork() == 0:
        names = {}
        exec(open(path).read(), names)
        for task, (driver, _, args, _) in zip(cases.TASKS, cases.CASES):
            getattr(cases, driver)(names[task], *args) if driver else names[task](*args)
        os._exit(0)
    assert os.wait()[1] == 0
os._exit(0)
"""
_IMPORT_NUMPY = "import os, numpy; os._exit(0)"
# The two import side by side, as the grader and its warm process do.
_TWO_PROCESSES = f"""
import os, sys
other = os.posix_spawn(sys.executable, [sys.executable, "-c", {_IMPORT_NUMPY!r}], os.environ)
import numpy
os.waitpid(other, 0)
os._exit(0)
"""


def floors(bench: Bench) -> None:
    home = bench.students(1) / "s00000"
    actions = {
        "floor": partial(run, [sys.executable, "-c", _TWO_PROCESSES]),
        "plain": lambda: require(bench.plain.grade(home), 20),
    }
    floor, plain = medians(actions, runs=21).values()
    header = ["Two processes that only import NumPy, s", "gradescope-utils, s", "Ratio"]
    table("The floor for one submission", header, [[floor, plain, floor / plain]])
    rows = [_class_floor(bench, HEADLINE, bench.key, size) for size in (30, 1000)]
    rows += [_class_floor(bench, folder, key, 200) for folder, key in bench.course.items()]
    header = [
        "",
        "Students",
        "Bare forks, a second",
        "gradescope-utils",
        "Ratio",
        "A bare fork, ms of one core",
    ]
    table("The floor for a class", header, rows)


def promises(bench: Bench) -> None:
    """Print the rate of a class as each step that a promise requires is added to the one before."""
    rows = []
    for size, runs in ((30, 7), (1000, 3)):
        students, few = (bench.students(count, with_notebooks=False) for count in (size, min(size, 60)))
        graders = {step: partial(_rate_with, bench, students, count) for count, step in enumerate(STEPS, 1)}
        graders["all of `grade-class`"] = partial(bench.class_rate, HEADLINE, students)
        *ours, theirs = in_turns({**graders, "plain": partial(peer_rate, bench.plain, few)}, runs).values()
        rows.append([size, *(rate / theirs for rate in ours)])
    table("Step by step, the ratio to gradescope-utils' rate", ["Students", *graders], rows)


def least_overhead(bench: Bench, size: int = 200) -> None:
    """Print the overhead of those steps alone, on modules, beside all that the last release takes."""
    rows = []
    for folder, key in bench.course.items():
        modules = bench.students(size, folder, with_notebooks=False)
        graders = {
            "floor": partial(_rate_with, bench, modules, len(STEPS), folder),
            "release": partial(bench.class_rate, folder, bench.students(size, folder), bench.release),
        }
        own = own_compute(folder, key)
        floor, release = (1e3 * (CORES / rate - own) for rate in in_turns(graders, runs=3).values())
        rows.append([key.name, floor, release, floor / release])
    table("The floor for our overhead", ["", "Those steps, ms", "0.1.0, ms", "Share"], rows)


def _rate_with(bench: Bench, students: Path, step_count: int, folder: Path = HEADLINE) -> float:
    files, out = sorted(students.glob("*/*.py")), next(bench.places)
    cores = sorted(os.sched_getaffinity(0))

    def grade_share(at: int) -> str:
        arguments = step_count, cores[at], folder, out, *files[at::CORES]
        return run([sys.executable, "-m", "benchmarks.promises", *arguments], ROOT)

    return len(files) / seconds(partial(on_all_cores, grade_share, range(CORES)))


def _class_floor(bench: Bench, folder: Path, key: Key, size: int) -> list[object]:
    plain = GradescopeUtils(bench.environments, next(bench.places), key)
    files = sorted(bench.students(size, folder, with_notebooks=False).glob("*/*.py"))
    few = bench.students(24, folder, with_notebooks=False)

    def fork_share(start: int) -> str:
        return run(
            [sys.executable, "-c", _BARE_FORKS, *files[start::CORES]], plain.place, **launch.environment()
        )

    graders = {
        "floor": lambda: size / seconds(partial(on_all_cores, fork_share, range(CORES))),
        "plain": partial(peer_rate, plain, few),
    }
    floor, theirs = in_turns(graders, runs=3).values()
    return [key.name, size, floor, theirs, floor / theirs, 1e3 * CORES / floor]
