import subprocess
import sys

import pytest

from autograder.submission import Submission, Ungradable
from tests.intake.uploads import TASKS, answer, functions, module, notebook, read, write, zipped

NONE, ONE, TWO = (), TASKS[:1], TASKS[:2]


def book(filled=TASKS, answer=1):
    return notebook(functions(filled, answer))


def test_a_clean_module_needs_no_note():
    assert read({"knn.py": module()}) == Submission.of_text("knn.py", module().decode())


@pytest.mark.parametrize("content", [module(), book()], ids=["module", "notebook"])
@pytest.mark.parametrize(
    "name",
    ["hw (1).ipynb", "knn_JD.py", "KNN.PY", "knn.py.txt", "knn.ipynb.json", "knn.py.py", "knn.txt", "knn"],
)
def test_a_renamed_file_is_graded_and_named(name, content):
    submission = read({name: content, "report.pdf": b"%PDF", "plots.py": b"x = 1"})
    assert (answer(submission), submission.notes) == (1, ())
    assert submission.main.name == name
    assert read({f"hw/{name}": content}).notes == (f"Graded hw/{name}.",)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"knn.py": module(TWO), "knn.ipynb": book(ONE)}, "knn.py"),
        ({"knn.py": module(ONE), "knn.ipynb": book(TWO)}, "knn.ipynb"),
        ({"knn.py": module(), "knn.ipynb": book(answer=2)}, "knn.py"),
        ({"knn.py": module(NONE), "knn.ipynb": book(NONE)}, "knn.py"),
        ({"knn.py": module(ONE), "knn.ipynb": book(NONE), "Copy of knn.ipynb": book()}, "Copy of knn.ipynb"),
        ({"knn.py": module(NONE), "Untitled.ipynb": book(ONE)}, "Untitled.ipynb"),
        ({"knn.py": module(NONE), "mine.py": module()}, "mine.py"),
        ({"knn.py": module(TWO), "scratch.py": module()}, "knn.py"),
        ({"knn.py": module(TWO), "knn_old.py": module(), "backup/knn.ipynb": book()}, "knn.py"),
        ({"knn.py": module(NONE), "knn_old.py": module()}, "knn_old.py"),
        ({"knn.py": module(), "knn (1).py": module(answer=2)}, "knn.py"),
        ({"knn.py": module(), "a/knn.py": module(answer=2)}, "knn.py"),
        ({"knn (1).py": module(ONE), "knn (2).py": module()}, "knn (2).py"),
        (
            {"knn (1).py": module(), "knn (2).py": b"# Me\r\n" + module().replace(b"\n", b"\r\n")},
            "knn (1).py",
        ),
        ({"knn (1).py": module(ONE), "knn (2).py": module(ONE, 2), "knn.ipynb": book()}, "knn.ipynb"),
        ({"knn.py": module(ONE), "work.zip": zipped({"knn.py": module()})}, "work.zip/knn.py"),
        (
            {"knn.py": module(TWO), "knn.ipynb": notebook(["from knn import distances, vote, predict"])},
            "knn.py",
        ),
        ({"knn.py": module(TWO), "knn.ipynb": notebook(["from knn import *", functions()[2]])}, "knn.ipynb"),
        (
            {"knn.py": b"from knn_parts import *\n" + functions()[2].encode(), "knn_parts.py": module(TWO)},
            "knn.py",
        ),
        (
            {"knn.ipynb": notebook(["%%writefile knn.py\n" + module().decode(), "from knn import vote"])},
            "knn.py (written by knn.ipynb)",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_choice_among_several_files_is_stated(files, chosen):
    assert read(files).notes[0].startswith(f"Graded {chosen}, with ")
    assert read(dict(reversed(files.items()))) == read(files)


def test_the_module_is_a_helper_of_the_notebook():
    submission = read({"KNN.PY": module(ONE), "knn.ipynb": book(answer=2)})
    assert (answer(submission), submission.modules["knn.py"].name) == (2, "KNN.PY")
    assert submission.notes == (
        "Graded knn.ipynb, with 3 of 3 tasks filled in, rather than KNN.PY (1 filled in).",
    )


@pytest.mark.parametrize("names", [("knn (1).py", "knn (2).py"), ("a/knn.py", "b/knn.py"), ("a.py", "b.py")])
def test_different_versions_of_equal_standing_are_ambiguous(names):
    with pytest.raises(Ungradable, match="ambiguous") as error:
        read({names[0]: module(), names[1]: module(answer=2)})
    assert " and ".join(names) in str(error.value)


def test_a_damaged_notebook_is_not_hidden_by_the_module():
    with pytest.raises(Ungradable, match=r"knn\.ipynb is a damaged notebook"):
        read({"knn.py": module(NONE), "knn.ipynb": book()[:-9]})
    assert "knn.ipynb is a damaged" in read({"knn.py": module(), "knn.ipynb": book()[:-9]}).notes[1]


NEWER = [
    "def distances[T](x: T) -> T:\n    return 1\n",
    'def distances(x):\n    return f"{x["(\'"]}"\n',
    "type Rows = list[int]\ndef distances(x: Rows):\n    return t'{x}'\n",
    "class distances[T = int]:\n    def fit(self):\n        return 1\n",
]


@pytest.mark.parametrize("code", NEWER)
@pytest.mark.parametrize("name", ["knn.py", "mine.py"])
def test_syntax_newer_than_ours_is_still_the_work(name, code):
    assert read({name: code.encode()}).main.cells[0].text == code
    assert read({name: code.encode(), "knn.ipynb": book(NONE), "broken.ipynb": b'{"'}).path == name


@pytest.mark.parametrize(
    ("line", "other"),
    [
        ("%run parts.py", "hw/parts.py"),
        ("%run -i 'my lib/parts' --fast", "hw/my lib/parts.py"),
        ("%run ../parts.ipynb", "parts.ipynb"),
        ("from parts import distances, vote", "hw/parts.ipynb"),
        ("from hw.parts import *", "hw/parts/__init__.py"),
        ("from ..parts import (distances,\n    vote)", "parts (1).py"),
    ],
)
def test_tasks_that_are_run_or_imported_count_as_filled_in(line, other):
    content = book(TWO) if other.endswith(".ipynb") else module(TWO)
    submission = read({"hw/work.ipynb": notebook([line, functions()[2]]), other: content})
    assert submission.notes[0].startswith("Graded hw/work.ipynb, with 3 of 3")


@pytest.mark.parametrize("name", ["knn.pdf", "knn.docx", "knn.html", "knn.rar", "svm.py", "test_knn.py"])
def test_the_wrong_file_names_what_was_expected_and_found(name):
    with pytest.raises(Ungradable, match=rf"Expected knn\.py or knn\.ipynb.*but found {name}\.$"):
        read({name: b"x = 1"})


def test_messages_are_short_whatever_was_uploaded():
    with pytest.raises(Ungradable) as error:
        read({f"{number}\n\x1b\udcff{'x' * 5000}.pdf": b"" for number in range(100)})
    assert len(str(error.value)) < 1200 and str(error.value).isprintable()
    with pytest.raises(Ungradable, match="found no files"):
        read({})


def test_one_module_imports_nothing_heavy(tmp_path):
    path = write(tmp_path, {"knn.py": module()}) / "knn.py"
    program = (
        "import sys, pathlib; before = set(sys.modules)\n"
        "from autograder.intake.find import read_submission\n"
        "read_submission(pathlib.Path(sys.argv[1]), 'knn', ['vote']); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, path], text=True).split()
    assert "autograder.intake.find" in loaded
    assert not {"zipfile", "nbformat", "numpy", "IPython", "autograder.loading.statements"} & set(loaded)
