"""`grade` builds the record of calls for follow-through only once a submission needs it."""

import os

import pytest

from autograder.authoring.build import build_key, with_calls
from autograder.authoring.cache import cached_key, quickest_key
from autograder.key.store import dump_key, load_key
from tests.support import REFERENCE, ROOT, autograder, read_results, write_files

SOLUTION = """
def double(x):
    return 2 * x

def quadruple(x):
    return double(double(x))
"""
RUBRIC = """
import work
from autograder.authoring import Assignment

assignment = Assignment(work, title="Work", seed=1, follow_through=True)

@assignment.task(points=1)
def double(rng, size):
    return (rng.normal(size=4),)

@assignment.task(points=2)
def quadruple(rng, size):
    return (rng.normal(size=4),)
"""


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "work", {"work.py": SOLUTION, "rubric.py": RUBRIC})


@pytest.mark.parametrize(
    ("source", "options", "score", "has_calls"),
    [
        (SOLUTION, (), 3, False),
        (SOLUTION.replace("double(double(x))", "double(x)"), (), 1, False),
        (SOLUTION.replace("2 * x", "3 * x"), (), 2, True),
        (SOLUTION.replace("2 * x", "3 * x"), ("--task", "quadruple"), 2, True),
        (SOLUTION.replace("return 2 * x", "raise NotImplementedError"), (), 2, True),
    ],
)
def test_the_first_grading_is_like_any_other(folder, tmp_path, source, options, score, has_calls):
    write_files(tmp_path, {"upload/work.py": source})

    def results():
        out = tmp_path / "results.json"
        done = autograder("grade", folder, tmp_path / "upload", "--out", out, "--trust", *options)
        return read_results(out), done.stdout

    first = results()
    assert first[0]["score"] == score
    assert quickest_key(folder)[1] is has_calls
    cached_key(folder)
    assert quickest_key(folder)[1] is True
    assert results() == first


def test_a_key_that_was_completed_later_still_follows_the_files_that_its_rubric_read(folder, tmp_path):
    size = tmp_path / "size.txt"
    size.write_text("4")
    # Only drawing reads the file, and recording draws nothing.
    rubric = RUBRIC.replace("size=4", f"size=int(open({os.fspath(size)!r}).read())")
    write_files(folder, {"rubric.py": rubric})

    def drawn(key):
        return len(key.tasks[0].checks[0].cases[0].args[0])

    assert drawn(quickest_key(folder)[0]) == drawn(cached_key(folder)) == 4
    size.write_text("5")
    assert drawn(cached_key(folder)) == 5


@pytest.mark.parametrize("assignment", [REFERENCE / "hw6_networks", ROOT / "examples/layers"])
def test_recording_calls_later_gives_the_same_key(assignment):
    without = dump_key(build_key(assignment, records_calls=False))
    whole = dump_key(build_key(assignment))
    assert without != whole
    assert dump_key(with_calls(load_key(without), assignment)) == whole
