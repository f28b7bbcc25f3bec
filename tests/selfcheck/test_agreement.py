"""`check()` in a real kernel, beside the grade of the notebook that the student then uploads."""

import random
import re

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade_upload
from autograder.intake.gather import gather
from autograder.release.handout import handout_of, zip_of
from autograder.report.model import by_task, earned
from autograder.sandbox.sandboxes import open_sandbox
from tests.release.kit import write_assignment
from tests.selfcheck.student import student_at
from tests.support import write_files

IMPORTS = "import numpy as np"
RATE = "RATE = 0.5"
HELPER = "def shifted(Z):\n    return Z - Z.max(axis=1, keepdims=True)"
SOFTMAX = (
    "def softmax(Z):\n    raised = np.exp(shifted(Z))\n    return raised / raised.sum(axis=1, keepdims=True)"
)
TRAIN = "def train_softmax(Z):\n    return (Z - RATE * softmax(Z)).clip(-9, 9)"
SPREAD = "def spread(x):\n    return np.var(x)"
WORK = [IMPORTS, RATE, HELPER, SOFTMAX, TRAIN, SPREAD]
WRONG_SPREAD = SPREAD.replace("np.var(x)", "np.var(x, ddof=1)")
BROKEN_SPREAD = SPREAD.replace("(x):", "(x)")
# What each cell of the work may be edited to.
EDITS = {
    RATE: ["RATE = 0.25", "RATE = 1 / 2", "RATE = 0.5 +"],
    HELPER: [HELPER.replace("Z - ", "Z * "), HELPER.replace("shifted", "lowered"), HELPER + "  # Stable."],
    SOFTMAX: [SOFTMAX.replace("axis=1", "axis=0"), SOFTMAX.replace("):", ")"), f"1 / 0\n{SOFTMAX}"],
    TRAIN: [TRAIN.replace("Z - ", "Z + "), "def train_softmax(Z):\n    raise NotImplementedError"],
    SPREAD: [WRONG_SPREAD, BROKEN_SPREAD, SPREAD.replace("np.var(x)", "np.std(x) ** 2")],
}
EXTRAS = ["RATE *= 2", "RATE /= 2", "spread = spread(np.arange(3.0))", "print(RATE)", "del shifted"]


@pytest.fixture(scope="module")
def set_up(handout):
    return nbformat.reads(handout.text["softmax.ipynb"].decode(), 4).cells[1].source


@pytest.fixture(scope="module")
def graded(source):
    """Returns each task's results, as `autograder grade` gives them for a file."""
    key = cached_key(source)
    with open_sandbox() as sandbox:
        yield lambda path: by_task(grade_upload(key, gather(path, key.module), sandbox).results)


@pytest.fixture(scope="module")
def in_jupyter(handout, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("my course") / "tiny", handout.files)
    with student_at(folder, folder / "softmax.ipynb") as student:
        yield student


@pytest.fixture
def student(in_jupyter, set_up):
    """One who has done every task, run every cell and saved."""
    in_jupyter.start_over([set_up, *WORK])
    in_jupyter.run_all()
    in_jupyter.save()
    return in_jupyter


def public_points(shown):
    return {task: float(score) for task, score in re.findall(r"(?m)^[✓✗○] (\w+)  ([\d.]+)/", shown)}


def test_tidy_work_gets_no_warning(student):
    student.run(SPREAD)
    student.cells[-1] = SPREAD.replace("\n", '\n    """A new docstring."""\n') + "  # And a comment."
    student.cells += ["print(spread(np.ones(2)))", "check(spread)"]
    student.save()
    shown = student.run("check()").text
    assert "25/25" in shown and "Warning" not in shown, shown


# The cells as saved, what was run after the tidy work, and words of the warning.
MESSES = {
    "deleted": (
        WORK[:-1],
        [],
        ["spread would get 0/5, not 5/5", "deleted", "the cell run as [", "def spread"],
    ),
    "helper deleted": ([*WORK[:2], *WORK[3:]], [], ["softmax would get 0/", "def shifted(Z):"]),
    "import deleted": (WORK[1:], [], ["spread would get 0/5", "import numpy as np"]),
    "edited": ([*WORK[:-1], WRONG_SPREAD], [], ["would get 0/5", "softmax.ipynb, cell 7, line 2: return np"]),
    "edited for the hidden checks": (
        [*WORK[:-1], SPREAD + " if x.size < 99 else 0"],
        [],
        ["spread rests on other code", "cell 7, line 2"],
    ),
    "broken": ([*WORK[:-1], BROKEN_SPREAD], [BROKEN_SPREAD], ["not valid Python", "cell 7, line 1"]),
    "broken and not saved": (WORK, [BROKEN_SPREAD], ["last run of the cell with spread failed"]),
    "defined twice": ([*WORK, WRONG_SPREAD], [WRONG_SPREAD, SPREAD], ["set again further down", "cell 8"]),
    "not saved": (WORK, [WRONG_SPREAD], ["spread would get 5/5, not 0/5", "Save the notebook", "cell 7"]),
    "run twice": (
        [IMPORTS, "RATE = 2", "RATE /= 2", *WORK[2:]],
        ["RATE = 2", "RATE /= 2", "RATE /= 2"],
        ["train_softmax would get 0/", "more than once", "cell 4, line 1: RATE /= 2"],
    ),
    "changed in place by a deleted cell": (
        [IMPORTS, "RATES = []", *WORK[2:4], TRAIN.replace("RATE", "RATES[0]"), SPREAD],
        ["RATES = []", "RATES.append(0.5)", TRAIN.replace("RATE", "RATES[0]")],
        ["train_softmax would get 0/", "not in the notebook", "RATES.append(0.5)", "IndexError"],
    ),
}


@pytest.mark.parametrize("mess", MESSES)
def test_the_warning_names_the_cell(student, mess):
    saved, ran, words = MESSES[mess]
    student.cells[1:] = saved
    for cell in ran:
        student.run(cell)
    student.save()
    shown = student.run("check()").text
    assert all(word in shown.partition("Warning")[2] for word in words), shown


def make_a_mess(student, rng):
    cells = student.cells
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(1, len(cells))
        edit = rng.choice(EDITS.get(cells[at], EXTRAS))
        match rng.choice(["delete", "edit", "copy", "add", "move", "run again"]):
            case "delete":
                del cells[at]
                continue
            case "edit":
                cells[at] = edit
            case "copy":
                cells.insert(at := rng.randint(1, len(cells)), edit)
            case "add":
                cells.insert(at, rng.choice(EXTRAS))
            case "move":
                cell = cells.pop(at)
                cells.insert(at := rng.randint(1, len(cells)), cell)
        for _ in range(rng.choice([0, 1, 1, 2])):
            student.run(cells[at])


@pytest.mark.parametrize("seed", range(16))
def test_the_check_agrees_with_the_grade_or_names_a_cell(student, graded, seed):
    make_a_mess(student, random.Random(seed))
    student.save()
    shown = student.run("check()").text
    claimed = public_points(shown)
    warning = shown.partition("Warning: Gradescope grades")[2]
    assert len(claimed) == 3, shown
    for task, results in graded(student.path).items():
        public = [result for result in results if not result.hidden]
        is_different = earned(public) != claimed[task]
        assert is_different == (f" {task} would get {earned(public):g}/" in warning), (shown, student.cells)
        assert not is_different or re.search(r"cell \d+, line|cell run as \[\d+\], line", warning), shown


def test_a_file_that_cannot_be_graded_is_named(student):
    student.path.write_text('{"cells": [')
    assert "softmax.ipynb is a damaged notebook" in student.run("check('spread')").text


def test_a_renamed_notebook_is_found_beside_the_blank_one(student, handout):
    renamed = student.path.rename(student.path.with_name("mine.ipynb"))
    student.path.write_bytes(handout.text["softmax.ipynb"])
    student.run(WRONG_SPREAD)
    shown = student.run("check('spread')").text
    renamed.unlink()
    assert "mine.ipynb, cell 7" in shown


def test_a_module_that_a_zip_would_be_graded_by_is_named(student, handout):
    module = student.path.with_suffix(".py")
    module.write_text("\n".join([*WORK, WRONG_SPREAD]))
    beside = student.run("check()").text
    module.write_text("\n".join(WORK))
    alike = student.run("check()").text
    student.cells[1:] = ["from softmax import *"]
    student.run_all()
    student.save()
    imported = student.run("check()").text
    module.write_bytes(handout.text["softmax.py"])
    assert "would be graded by softmax.py" in beside and "Warning" not in alike
    assert "25/25" in imported and "Warning" not in imported, imported


def test_with_no_saved_file_the_cells_that_ran_are_graded(handout, set_up, tmp_path):
    """The kernel starts as Colab's does: beside the zip, whose notebook is not the student's."""
    write_files(tmp_path, {"tiny.zip": zip_of(handout)})
    with student_at(tmp_path, None) as student:
        student.cells = [set_up, WRONG_SPREAD, *WORK, "RATE = 3", RATE, IMPORTS]
        student.run_all()
        tidy = student.run("check()").text
        for cell in ["RATE = 2", "RATE /= 2", "RATE /= 2", BROKEN_SPREAD]:
            student.run(cell)
        messy = student.run("check()").text
    assert "25/25" in tidy and "Warning" not in tidy and "No saved copy" in tidy, tidy
    assert "25/25" in messy and "spread would get 0/5" in messy and "train_softmax rests on" in messy, messy
    assert "the cell run as [15], line 1: RATE /= 2" in messy and "[16], line 1: def spread(x)" in messy, (
        messy
    )


def test_a_variable_is_compared_by_its_value(set_up, tmp_path):
    """Its public check looks only at its form, and so passes either way."""
    solution = "values = [1.0, 2.0]\n# BEGIN SOLUTION\ntotal = sum(values) + 0.125\n# END SOLUTION\n"
    rubric = (
        "import softmax\nfrom autograder.authoring import Assignment\n"
        "assignment = Assignment(softmax, title='Sums', seed=0x9F3C51AA07BE4D628810C4F723D96E5B)\n"
        "assignment.value('total', points=2)\n"
    )
    source = write_assignment(tmp_path, {"softmax.py": solution, "rubric.py": rubric, "lesson.md": ""})
    folder = write_files(tmp_path / "tiny", handout_of(source).files)
    with student_at(folder, folder / "softmax.ipynb") as student:
        student.cells = [set_up, "values = [1.0]", "values.append(2.0)", "total = sum(values) + 0.125"]
        student.run_all()
        student.save()
        tidy = student.run("check()").text
        del student.cells[2]
        student.save()
        messy = student.run("check()").text
    assert "✓ total" in tidy and "Warning" not in tidy, tidy
    assert "total would have another value" in messy and "values.append(2.0)" in messy, messy
