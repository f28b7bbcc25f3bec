"""Grades every reference, skeleton, alternative and named mistake, and compares with results/NAME.txt.

A check with a * is hidden. After a change that should move results, rewrite the files and read their diff:

    REWRITE_RESULTS=1 pytest tests/course/test_stored_results.py
"""

import difflib
import os
from pathlib import Path

import pytest

from autograder.authoring.cache import cached_key
from autograder.authoring.locate import assignments_in
from autograder.authoring.rubric import open_rubric
from autograder.grading import grade
from autograder.intake.find import read_submission
from autograder.report.results import to_results
from tests.course.submissions import all_work
from tests.stored import summary
from tests.support import REFERENCE, ROOT, write_files

STORED = Path(__file__).with_name("results")
FOLDERS = [*assignments_in(REFERENCE), ROOT / "examples" / "clustering"]


def results_today(folder, sandbox, uploads):
    key = cached_key(folder)
    with open_rubric(folder) as assignment:
        module, tasks = assignment.solution.__name__, assignment.tasks
    lines = []
    for number, work in enumerate(all_work(folder)):
        upload = write_files(uploads / str(number), work.files)
        report = grade(key, read_submission(upload, module, list(tasks)), sandbox, work.tasks)
        hints = [mistake.hint for name in work.tasks for mistake in tasks[name].mistakes.values()]
        lines += [f"# {work.title}", *summary(to_results(report), hints)]
    return lines


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_results_are_as_stored(folder, sandbox, tmp_path):
    path = STORED / f"{folder.name}.txt"
    today = results_today(folder, sandbox, tmp_path)
    if os.environ.get("REWRITE_RESULTS"):
        path.write_text("\n".join([*today, ""]), encoding="utf-8")
    stored = path.read_text(encoding="utf-8").splitlines()
    changes = "\n".join(difflib.unified_diff(stored, today, "stored", "today", lineterm=""))
    assert not changes, f"Results moved. This file's docstring says how to store new ones.\n{changes}"
