"""The course's own handouts."""

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.authoring.locate import assignments_in
from autograder.grading import grade
from autograder.intake.find import read_submission
from autograder.release.handout import handout_of
from autograder.release.writing import folder_changes
from tests.release.kit import execute, solved_notebook, unpack
from tests.support import REFERENCE, ROOT

each_assignment = pytest.mark.parametrize("folder", assignments_in(REFERENCE), ids=lambda folder: folder.name)


@each_assignment
def test_the_committed_handout_is_current(folder):
    handout, target = handout_of(folder), ROOT / "assignments" / folder.name
    committed = {
        *(target / name for name in handout.text),
        target.parent / ".released" / f"{folder.name}.json",
    }
    assert not committed & folder_changes(handout._replace(copies={}), target).keys(), (
        "Run `autograder release`."
    )


@each_assignment
def test_the_solved_notebook_runs_cleanly_and_earns_full_marks(folder, tmp_path, sandbox):
    key, notebook = cached_key(folder), nbformat.reads(solved_notebook(folder), 4)
    nbformat.write(notebook, unpack(folder, tmp_path) / f"{key.module}.ipynb")
    outputs = [output for cell in execute(notebook, tmp_path) for output in cell]
    shown = [output.data for output in outputs if "data" in output]
    checks = "\n".join(data["text/plain"] for data in shown if "text/html" in data)
    assert checks.count("✓") == 2 * len(key.tasks) and "Warning" not in checks
    assert sum("image/png" in data for data in shown) >= 3
    # A machine's first plot announces that it is looking for fonts.
    assert [
        output.text
        for output in outputs
        if output.get("name") == "stderr" and "font cache" not in output.text
    ] == []

    nbformat.write(notebook, tmp_path / f"{key.module}.ipynb")
    report = grade(key, read_submission(tmp_path, key.module, key.names), sandbox)
    assert (report.files, report.score) == ((f"{key.module}.ipynb",), 100)
    assert [note for note in report.notes if not note.startswith(("Graded", "Skipped"))] == []
