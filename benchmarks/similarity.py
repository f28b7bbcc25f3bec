"""How long it takes to compare a class's work, from its code to the finished page."""

import ast
import gc
import random
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np

from autograder.authoring.cache import cached_key
from autograder.classroom.similarity.files import Work, similarity_files
from autograder.classroom.similarity.profile import profile_of
from autograder.judge.check_run import CheckRun
from autograder.judge.compare import map_arrays
from autograder.key.model import Key
from autograder.report.model import Report
from autograder.sandbox.answers import Answer
from autograder.submission import Submission
from benchmarks.measure import CORES, require, seconds, table
from tests.classroom.disguises import disguised

FOLDER = Path(__file__).parents[1] / "reference" / "hw2_svm"
# How many ways there are to write each function.
VERSIONS = 300
# How many students in each hundred round a task's answers in each way. The first way is the reference's.
ROUNDINGS = 35, 25, 15, 10, 5, 4, 3, 1, 1, 1


def similarity(bench: object, sizes: tuple[int, ...] = (1_000, 10_000)) -> None:
    whole = cached_key(FOLDER)
    # Workers are sent the key again and again, and need none of its cases.
    key = replace(whole, data={}, tasks=tuple(replace(task, checks=(), slope=None) for task in whole.tasks))
    sources = [*_original_and_copy(), *_class_of(max(sizes) - 2)]
    _runs_by_task()  # Before the workers are forked.
    rows = []
    for size in sizes:
        works: list[Work] = []
        # In a class's run, too, each worker reads the code that it grades, with this threshold.
        with Pool(CORES, gc.set_threshold, (50_000,)) as pool:
            reading = seconds(partial(works.extend, _works(pool, key, sources[:size])))
        comparing = seconds(partial(similarity_files, key, works))
        tracemalloc.start()
        files = similarity_files(key, works)
        megabytes = (tracemalloc.get_traced_memory()[1] + sum(len(work.profile) for work in works)) / 1e6
        tracemalloc.stop()
        # The copy must outrank the many pairs that have one or two whole functions in common by chance.
        first_pair = files["similarity.csv"].splitlines()[1].split(b",")[:2]
        require(first_pair, [b"s0", b"s1"])
        rows.append([size, reading, comparing, reading + comparing, round(megabytes)])
    header = ["Students", "Reading their code, s", "Comparing and writing, s", "Both, s", "Peak, MB"]
    table(f"Similarity on {key.name}, on {CORES} cores", header, rows)


def _works(pool: Pool, key: Key, sources: list[str]) -> Iterator[Work]:
    submissions = [Submission.of_text(f"{key.module}.py", source) for source in sources]
    for number, profile in enumerate(
        pool.imap(partial(_profile, key), enumerate(submissions), chunksize=250)
    ):
        yield Work((f"s{number}",), "", profile, Report(key.title, ()))


def _profile(key: Key, numbered: tuple[int, Submission]) -> str:
    number, submission = numbered
    # The first two are an original and its copy, and round alike.
    rng = random.Random(max(number, 1))
    runs = [rng.choices(ways, ROUNDINGS)[0] for ways in _runs_by_task()]
    return profile_of(key, submission, runs)


@cache
def _runs_by_task() -> list[list[CheckRun]]:
    """Return a run of each task's first check for each way to round. In a class, grading has made them."""
    key = cached_key(FOLDER)
    by_task = []
    for task in key.tasks:
        check = task.checks[0]
        ways = []
        for way in range(len(ROUNDINGS)):
            values = (map_arrays(partial(_rounded, way), case.expected) for case in check.cases)
            ways.append(CheckRun(key, task, check, [Answer(value, is_identical=not way) for value in values]))
        by_task.append(ways)
    return by_task


def _rounded(way: int, array: Any) -> Any:
    return array * (1 + way * np.finfo(float).eps) if array.dtype.kind == "f" else array


def _original_and_copy() -> tuple[str, str]:
    """Return a solution with mistakes of its own, and a disguised copy of it."""
    original = (FOLDER / "svm.py").read_text("utf-8").replace(" + ", " - ").replace(" * ", " / ")
    return original, disguised(original, random.Random(0))


def _class_of(size: int) -> Iterator[str]:
    """Yield modules in which each function is one of many rewritings of the course's solutions."""
    rng = random.Random(0)
    originals = [path.read_text("utf-8") for path in (FOLDER / "svm.py", *sorted(FOLDER.glob("alt*/*.py")))]
    versions: dict[str, list[str]] = {}
    for number in range(VERSIONS):
        for node in ast.parse(disguised(originals[number % len(originals)], rng)).body:
            if isinstance(node, ast.FunctionDef):
                versions.setdefault(node.name, []).append(ast.unparse(node))
    for _ in range(size):
        yield "\n\n\n".join(["import numpy as np", *map(rng.choice, versions.values())])
