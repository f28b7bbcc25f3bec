"""What else goes wrong in a notebook: endless loops, skipped tasks, clashing names and old handouts."""

import shutil

import nbformat
import pytest

from autograder.release.handout import handout_of, zip_of
from tests.release.kit import LESSON, RUBRIC, SOLUTION, execute, run_pytest, write_assignment
from tests.selfcheck.student import student_at
from tests.support import write_files

EXPERIMENTS = """
```python
for size in (2, 3):
    votes = spread(np.arange(size))
```

```python
print(votes.round(2))
```

{{ task softmax }}
"""
LARGE = RUBRIC.replace("return rng.normal(size=size.n)", "return rng.normal(size=900 + size.n)")


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    files = {"lesson.md": LESSON + EXPERIMENTS, "rubric.py": LARGE}
    return handout_of(write_assignment(tmp_path_factory.mktemp("course"), files))


@pytest.fixture(scope="module")
def at_kernel(handout, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("home") / "tiny", handout.files)
    with student_at(folder, folder / "softmax.ipynb") as student:
        yield student


@pytest.fixture
def student(at_kernel):
    at_kernel.start_over(["from check import check", "import numpy as np"])
    at_kernel.run_all()
    return at_kernel


def notebook_with(handout, spread):
    """Return the solved notebook, with this in place of the first task's cell."""
    notebook = nbformat.reads(handout.solutions["softmax.ipynb"].decode(), 4)
    (cell,) = (cell for cell in notebook.cells if cell.source.startswith("def spread"))
    cell.source = spread
    return notebook


def test_an_interrupted_check_shows_the_line_the_call_and_the_prints(student):
    student.run("def spread(x):\n    print('so far')\n    while display('cue') or True: sum(range(10**7))")
    shown = student.run("check('spread')", interrupts=True)
    assert "the cell with spread, line 3: while" in shown.text and "It printed:\nso far" in shown.text
    assert "spread(*args, **kwargs)" in shown.text
    assert shown.traceback == "The check was interrupted." and not shown.is_ok


def test_a_case_that_is_too_large_to_print_can_be_pasted(student):
    student.run("def spread(x):\n    print(len(x))\n    return -1.0")
    shown = student.run("check('spread')").text
    call = shown[shown.index("# Too large to print") : shown.index("\nexpected")]
    size = shown.partition("It printed:\n")[2].split()[0]
    assert student.run(call).text.split() == [size, "-1.0"]


@pytest.mark.parametrize(
    "skipped", ["def spread(x):\n    raise NotImplementedError", "def spread(x): pass", ""]
)
def test_run_all_goes_past_the_experiments_of_a_skipped_task(handout, folder, skipped):
    notebook = notebook_with(handout, skipped)
    nbformat.write(notebook, folder / "softmax.ipynb")
    *earlier, (last,) = execute(notebook, folder)
    assert "Public checks: 20/25" in last.data["text/plain"] and "Warning" not in last.data["text/plain"]
    assert "needs a task that is not finished" in str(earlier)


def test_any_other_error_stops_run_all(student):
    assert student.run("def spread(x):\n    return np.var(x)").is_ok
    assert not student.run("spread(no_such_name)").is_ok


def test_a_helper_that_the_lesson_replaces_is_named(student):
    student.run("def votes(x):\n    return x - x.mean()\n\ndef spread(x):\n    return np.mean(votes(x) ** 2)")
    experiment = student.run("for size in (2, 3):\n    votes = spread(np.arange(size))")
    for shown in (experiment.text, student.run("check('spread')").text):
        assert "the lesson's own `votes` has replaced your `votes`" in shown and "for size in" in shown


def test_a_newer_handout_beside_the_old_folder_is_named(student, handout, tmp_path):
    mended = handout_of(write_assignment(tmp_path))
    folder = student.path.parent
    write_files(folder.parent, {"tiny.zip": zip_of(handout), "tiny (2).zip": b"not a zip"})
    assert "newer handout" not in student.run("check('spread')").text
    write_files(folder.parent, {"tiny (1).zip": zip_of(mended)})
    write_files(folder.parent / "tiny 2", mended.files)
    shown = student.run("check('spread')").text, run_pytest(folder).stdout
    new = run_pytest(folder.parent / "tiny 2").stdout
    shutil.rmtree(folder.parent / "tiny 2")
    (folder.parent / "tiny (1).zip").unlink()
    assert all("tiny (1).zip holds a newer" in text and "tiny 2 holds a newer" in text for text in shown)
    assert "newer handout" not in new


def test_pytest_shows_prints_and_half_written_work(folder):
    half = "def spread(x):\n    print('so far')\n    mean = x.mean()\n    raise NotImplementedError\n"
    loud = SOLUTION.replace("    moved = Z.copy()", "    print('moving')\n    moved = Z.copy()")
    shown = run_pytest(write_files(folder, {"softmax.py": loud + half})).stdout
    assert "✓ train_softmax  7.5/7.5\n  On the first public case, it printed:\n  moving" in shown
    assert "○ spread  0/5\n  Your code reached a `raise" in shown and "so far" in shown
