"""What else goes wrong in a notebook: endless loops, skipped tasks, clashing names and old handouts."""

import re
import shutil

import nbformat
import pytest

from autograder.release.handout import handout_of, zip_of
from tests.release.kit import LESSON, RUBRIC, SEED, SOLUTION, execute, run_pytest, write_assignment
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


def test_both_self_checks_quote_the_faulty_line(student, folder):
    slip = "def spread(x):\n    gaps = x - x.mean()\n    squares = gaps**3\n    return squares.mean()"
    student.run(slip)
    in_kernel = student.run("check('spread')").text
    in_pytest = run_pytest(write_files(folder, {"softmax.py": slip}), "-k", "spread").stdout
    assert re.search(r"Look at this line.*\nthe cell run as \[\d+\], line 3: squares = gaps\*\*3", in_kernel)
    assert "softmax.py, line 3: squares = gaps**3" in in_pytest


def test_both_self_checks_say_when_points_come_by_follow_through(tmp_path):
    rubric = RUBRIC.replace("title=", "follow_through=True, title=")
    handout = handout_of(write_assignment(tmp_path, {"rubric.py": rubric}))
    wrong = SOLUTION.replace("raised / raised.sum", "raised * raised.sum")
    folder = write_files(tmp_path / "tiny", {**handout.files, "softmax.py": wrong})
    with student_at(folder, folder / "softmax.ipynb") as student:
        student.cells = ["from check import check", wrong]
        student.run_all()
        student.save()
        in_kernel = student.run("check('train_softmax')").text
    for shown in (in_kernel, run_pytest(folder).stdout):
        assert re.search(
            r"✓ train_softmax  7.5/7.5\s+This is right, given right answers from your softmax", shown
        )
    assert "Warning" not in in_kernel


@pytest.mark.parametrize("path", ["stats.py", "lib/stats.py"])
def test_run_all_goes_past_an_experiment_that_a_starter_breaks(tmp_path, path):
    package = {"lib/__init__.py": "", "starter/lib/__init__.py": ""} if "/" in path else {}
    module = "lib" if package else "stats"
    files = {
        path: "import numpy as np\n\n\ndef spread(x):\n    return np.mean((x - np.mean(x)) ** 2)\n",
        f"starter/{path}": "import numpy as np\n\n\ndef spread(x):\n    total = 0.0\n    return total\n",
        "lesson.md": "{{ task spread }}\n\n```python\nprint(1 / spread(np.arange(3.0)))\n```\n",
        "rubric.py": (
            f"import {module}\nfrom autograder.authoring import Assignment\n"
            f"assignment = Assignment({module}, title='Stats', seed={SEED}, starter='starter')\n"
            "@assignment.task(points=4)\ndef spread(rng, size):\n    return rng.normal(size=size.n)\n"
        ),
    }
    handout = handout_of(write_files(tmp_path / "reference" / "stats", files | package))
    folder = write_files(tmp_path / "stats", handout.files)
    *earlier, (last,) = execute(nbformat.read(folder / f"{module}.ipynb", 4), folder)
    assert "ZeroDivisionError" in str(earlier) and "○ spread  0/1" in last.data["text/plain"]
