"""Times the search for the faulty line."""

import random
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.authoring.handed_out import student_files
from autograder.authoring.rubric import open_rubric
from autograder.grading import grade
from autograder.key.model import Key
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from autograder.verify.mutants import Mutant, mutants_of
from benchmarks.measure import table

_MUTANTS_OF_EACH = 25


def lines(bench: Any) -> None:
    """Time the search on mutants of the course's solutions, with no mistake named."""
    rows = []
    for folder, key in bench.course.items():
        unnamed = replace(key, tasks=tuple(replace(task, hints={}) for task in key.tasks))
        times, found = zip(*_searches(unnamed, _some_mutants(folder, key)), strict=True)
        rows.append([key.name, len(times), sum(found), statistics.median(times), max(times)])
    header = ["", "Wrong tasks", "With a line", "Median, s", "Longest, s"]
    table("What the search for the faulty line adds to a wrong task", header, rows)


def _some_mutants(folder: Path, key: Key) -> list[Mutant]:
    with open_rubric(folder) as assignment:
        mutants = mutants_of(student_files(assignment), key)
    return random.Random(0).sample(mutants, min(_MUTANTS_OF_EACH, len(mutants)))


def _searches(key: Key, mutants: list[Mutant]) -> Iterator[tuple[float, bool]]:
    """Yield the extra seconds for each mutant that returns wrong values, and whether it got a line."""
    plain = replace(key, find_lines=False)
    with open_sandbox(many=True) as sandbox:
        for mutant in mutants:
            submission, tasks = Submission.of_text(mutant.path, mutant.source), mutant.tasks[:1]
            if any(r.outcome == "wrong" for r in grade(plain, submission, sandbox, tasks).public):
                start = time.perf_counter()
                report = grade(key, submission, sandbox, tasks)
                middle = time.perf_counter()
                grade(plain, submission, sandbox, tasks)
                extra = (middle - start) - (time.perf_counter() - middle)
                yield extra, any(result.line for result in report.public)
