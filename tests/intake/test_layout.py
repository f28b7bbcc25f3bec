import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.intake import limits
from tests.intake.uploads import functions, module, notebook, read, run, write, zipped


def test_files_keep_their_places_and_zips_are_unpacked_where_they_lie():
    files = {
        "hw/mylib/knn.py": module(),
        "hw/mylib/__init__.py": b"",
        "hw/utils (1).py": b"A = 1",
        "hw/more.zip": zipped({"lib/extra.py.txt": "A = 2"}),
        "hw/plots.ipynb.json": notebook(["A = 3"]),
    }
    submission = read(files)
    assert submission.path == "hw/mylib/knn.py"
    assert {path: (source.name, source.is_notebook) for path, source in submission.modules.items()} == {
        "hw/mylib/__init__.py": ("__init__.py", False),
        "hw/utils (1).py": ("utils (1).py", False),
        "hw/utils.py": ("utils (1).py", False),
        "hw/lib/extra.py": ("lib/extra.py.txt", False),
        "hw/plots.ipynb": ("plots.ipynb.json", True),
    }


@pytest.mark.parametrize(
    ("name", "content", "path"),
    [
        ("knn_JD.py", module(), "knn_JD.py"),
        ("KNN.PY", module(), "KNN.py"),
        ("knn.txt", module(), "knn.py"),
        ("knn.ipynb", module(), "knn.py"),
        ("knn.py", notebook(functions()), "knn.ipynb"),
        ("../../knn.py", module(), "knn.py"),
        (("x" * 200 + "/") * 4 + "knn.py", module(), "knn.py"),
    ],
    ids=range(7),
)
def test_the_graded_file_keeps_its_name_with_the_right_extension(name, content, path):
    submission = read({name: content})
    assert (submission.path, submission.modules) == (path, {})
    assert submission.main.is_notebook == path.endswith(".ipynb")


@pytest.mark.parametrize(
    "files",
    [
        {"knn.py": module(), "utils.py": b"A = 1", "utils (1).py": b"A = 2"},
        {"knn.ipynb": notebook(["%%writefile utils.py\nA = 1", *functions()]), "utils.py": b"A = 2"},
        {"knn.py": module(), "old.ipynb": notebook(["%%writefile utils.py\nA = 2"]), "utils.py": b"A = 1"},
        {"a/knn.ipynb": notebook(["%%writefile ../utils.py\nA = 1", *functions()])},
        {"a.zip": zipped({"knn.py": module(), "utils.py": "A = 1"}), "utils.py": b"A = 2"},
    ],
)
def test_which_of_two_files_gets_a_path(files):
    assert run(read(files).modules["utils.py"])["A"] == 1


def test_the_tree_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "TREE_ENTRIES", 6)
    files = {"knn.py": module(), "z.py": b""} | {f"{number}/a/b.py": b"" for number in range(9)}
    assert list(read(files).modules) == ["z.py", "0/a/b.py"]


PARTS = st.sampled_from(["a", "a.py", "a.csv", "..", ".", "", "\0", "\udcff", "\\", "é" * 200, "x" * 250])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(PARTS, min_size=1, max_size=6).map("/".join), max_size=8))
def test_any_tree_can_be_written(tmp_path_factory, paths):
    writers = [f"%%writefile {path}\nA = 1" for path in paths]
    submission = read(dict.fromkeys(paths, b"A = 1") | {"knn.ipynb": notebook([*writers, *functions()])})
    tree = [submission.path, *submission.modules, *submission.data]
    root = write(tmp_path_factory.mktemp("tree"), dict.fromkeys(tree, b""))
    written = [file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file()]
    assert sorted(written) == sorted(tree)
