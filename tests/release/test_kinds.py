"""Handouts of packages, starter code, variables and predictions."""

import io

import nbformat
import numpy as np
import pytest

from autograder.errors import RubricError
from autograder.release.handout import handout_of
from tests.release.kinds import ANALYSIS, LABELS, PACKAGE, STARTED, table, write
from tests.release.kit import execute, run_pytest
from tests.support import autograder, write_files


def code_cells(notebook):
    return [cell.source for cell in nbformat.reads(notebook.decode(), 4).cells if cell.cell_type == "code"]


def printed(outputs):
    return "\n".join(
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for cell in outputs
        for output in cell
    )


def test_a_package_is_handed_out_as_files_that_its_notebook_imports_and_checks(tmp_path):
    handout = handout_of(write(tmp_path / "hw", PACKAGE))
    files = handout.files
    assert files["net/helpers.py"].decode() == PACKAGE["net/helpers.py"]
    assert files["net/layers.py"].count(b"raise NotImplementedError") == 5
    assert not any("def " in cell for cell in code_cells(files["net.ipynb"]))
    assert b"except `state` in `step`" in files["README.md"]
    assert "Public checks: 0/3 points" in run_pytest(write_files(tmp_path / "blank", files)).stdout

    solved = write_files(tmp_path / "solved", handout.solved().files)
    assert run_pytest(solved).returncode == 0
    shown = printed(execute(nbformat.read(solved / "net.ipynb", 4), solved))
    assert "[9.] 1" in shown and shown.count("✓") == 12


def test_starter_code_is_handed_out_as_it_is(tmp_path):
    handout = handout_of(write(tmp_path / "hw", STARTED))
    assert handout.files["stats.py"].decode() == STARTED["starter/stats.py"]
    assert not any(b"np.median" in content for content in handout.text.values())
    assert handout.solutions["stats.py"].decode() == STARTED["stats.py"]


def test_variables_get_stubs_under_their_questions_and_the_solved_notebook_runs(tmp_path):
    handout = handout_of(write(tmp_path / "hw", ANALYSIS))
    feet, n_tall = (cell for cell in code_cells(handout.files["study.ipynb"]) if cell.endswith("= ..."))
    assert feet.startswith("# The mean height") and feet.endswith("feet = ...")
    assert n_tall.startswith("inches = heights / 0.0254\n\n# How many")
    assert "guesses.csv" not in handout.files
    assert not any(b"metres =" in content for content in handout.text.values())

    solved = write_files(tmp_path / "solved", handout.solved().files)
    assert printed(execute(nbformat.read(solved / "study.ipynb", 4), solved)).count("✓") == 6


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def data_file(name, content):
    return ANALYSIS | {name: content}, ("rubric.py", '"data/heights.txt"', f'"data/heights.txt", "{name}"')


SHUFFLED = np.random.default_rng(1).permutation(60)
REFUSED = {
    "a value": (ANALYSIS, ("lesson.md", "", "You should get about 5.66."), "lesson.md .* the value of feet"),
    "a small value": (ANALYSIS, ("study.py", "67 inches?", "67 inches? `n_tall` should be 4."), "the value of n_tall"),
    "a value in a data file": (*data_file("notes.md", "feet, 5.66"), "notes.md .* the value of feet"),
    "variables out of order": (ANALYSIS | {"lesson.md": "{{ task n_tall }}"}, ("study.py", "heights / 0.0254", "heights / 0.0254 + 0 * feet"), "place feet before it"),
    "an unmarked variable": (ANALYSIS, ("study.py", "", "n_tall = int(n_tall)\n"), "n_tall must get its value"),
    "labels in order": (*data_file("y.csv", table(["x", "y"], range(60), LABELS)), "y.csv .* held-out labels"),
    "labels in an array": (*data_file("y.npy", saved(np.array(LABELS))), "y.npy .* held-out labels"),
    "labels by id": (*data_file("all.csv", table(["pet", "id"], np.array(LABELS)[SHUFFLED[:40]], SHUFFLED[:40] + 500)), "held-out labels"),
    "a convention": (PACKAGE, ("lesson.md", "", "def halved(W, reg):\n    return 0.5 * reg * (W**2).sum(), reg * W\n"), "lesson.md .* solution code"),
    "a given method": (PACKAGE, ("net/layers.py", "        # BEGIN SOLUTION\n        return X - self.centre\n        # END SOLUTION", "        return X - self.centre"), "Scaler.apply"),
    "a comment in the starter": (STARTED, ("starter/stats.py", "Your code here.", "np.sum(np.abs(x - np.median(x, axis=0))) / len(x)"), "stats.py .* solution code"),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_a_handout_that_is_unfit_is_refused(name, tmp_path):
    files, edit, cause = REFUSED[name]
    with pytest.raises(RubricError, match=cause):
        handout_of(write(tmp_path / "hw", files, edit))


def test_other_numbers_and_other_labels_are_no_leak(tmp_path):
    training = table(["id", "pet"], range(480, 540), np.array(LABELS)[SHUFFLED])
    prose = ("lesson.md", "", "Task 4 has 4 parts. Most people are between 5 and 6.25 feet, or 5.7 or so.")
    assert "train.csv" in handout_of(write(tmp_path / "hw", *data_file("train.csv", training), prose)).files


def test_data_may_hold_a_variables_value_by_chance(tmp_path):
    assert "more.csv" in handout_of(write(tmp_path / "hw", *data_file("more.csv", "x,feet\n1,5.66\n"))).files


def test_a_notebook_is_written_as_jupyter_would_save_it(tmp_path):
    lesson = ("lesson.md", "", "# Größe\n\n```python\nprint('½')\n```\n")
    written = handout_of(write(tmp_path / "hw", ANALYSIS, lesson)).files["study.ipynb"].decode()
    notebook = nbformat.reads(written, 4)
    nbformat.validate(notebook)
    assert written == nbformat.writes(notebook) + "\n"


def test_new_starts_from_an_example(tmp_path):
    assert autograder("new", "hw", "--from", "clustering", cwd=tmp_path).returncode == 0
    assert (tmp_path / "reference" / "hw" / "clustering.py").is_file()


def test_a_class_stands_once_in_a_notebook_however_many_methods_are_graded(tmp_path):
    module = PACKAGE["net/layers.py"].replace("from .helpers import rows", "rows = len")
    rubric = PACKAGE["rubric.py"].partition("@assignment.task(points=2, mutates")[0]
    files = {"net.py": module, "rubric.py": rubric, "public.py": PACKAGE["public.py"]}
    cells = code_cells(handout_of(write(tmp_path / "hw", files)).files["net.ipynb"])
    [place] = (index for index, cell in enumerate(cells) if "class Scaler" in cell)
    assert cells[place + 1 : place + 3] == ['check("fit")', 'check("apply")']
