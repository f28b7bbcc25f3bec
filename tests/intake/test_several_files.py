"""Uploads for a package, or for several modules, arranged as the handout is."""

import subprocess
import sys

import pytest

from autograder.intake.find import read_submission, read_upload
from autograder.submission import Definition, Expected, Ungradable
from tests.intake.uploads import notebook, tarred, write, zipped

ZEROS = b"def forward(x):\n    # TODO\n    return 0\n"
EXPECTED = Expected(
    student_files=("net/layers.py", "net/optim/sgd.py"),
    given=("net/__init__.py", "net/optim/__init__.py", "net/layer_utils.py"),
    definitions=(
        Definition("net/layers.py", "forward", ZEROS.decode()),
        Definition("net/optim/sgd.py", "SGD.step"),
    ),
)
TASKS = ("forward", "SGD.step")
STUB = b"def forward(x):\n    raise NotImplementedError\n"
LAYERS = b"def forward(x):\n    return 'mine'\n"
OTHER = b"def forward(x):\n    return 'other'\n"
SGD = b"class SGD:\n    def step(self):\n        return 'mine'\n"
PACKAGE = {
    "__init__.py": b"# net\n",
    "layers.py": LAYERS,
    "layer_utils.py": b"# given\n",
    "optim/__init__.py": b"# optim\n",
    "optim/sgd.py": SGD,
}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def read(files, expected=EXPECTED, tasks=TASKS):
    return read_upload(files, "net", tasks, expected=expected)


def texts(submission):
    return {path: source.cells[0].text.encode() for path, source in submission.modules.items()}


def imported(submission, folder, expression):
    """What Python itself makes of the arranged files."""
    write(folder, dict.fromkeys(EXPECTED.given, b"") | texts(submission) | dict(submission.data))
    command = [sys.executable, "-S", "-c", f"from net.layers import *; print({expression})"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()


HANDOUT = under("net", PACKAGE) | {"net.ipynb": notebook(["from net.layers import *"]), "test_net.py": b""}
SHAPES = {
    "package": under("net", PACKAGE),
    "handout": HANDOUT,
    "deep": under("Desktop/test/hw 2", HANDOUT),
    "above-with-the-package's-name": under("net", HANDOUT),
    "zip": {"hw.zip": zipped(under("hw", HANDOUT))},
    "tar-in-zip": {"hw.zip": zipped({"net.tgz": tarred(under("net", PACKAGE))})},
    "contents": PACKAGE,
    "zipped-contents": {"net.zip": zipped(PACKAGE)},
    "renamed": under("jd_hw2", PACKAGE),
    "copied": under("hw/Net (1)", PACKAGE),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_handouts_tree(shape):
    submission = read(SHAPES[shape])
    assert texts(submission) == under("net", PACKAGE)
    assert submission.notes == ()


def test_the_package_folder_itself(tmp_path):
    submission = read_submission(write(tmp_path / "net", PACKAGE), "net", TASKS, expected=EXPECTED)
    assert texts(submission) == under("net", PACKAGE)


@pytest.mark.parametrize("init", [b"# net\n", b"from .sgd import SGD\n"])
def test_flattened_files_leave_an_init_of_unknown_origin_to_the_grader(init):
    submission = read({"layers.py": LAYERS, "sgd.py": SGD, "__init__.py": init, "layer_utils.py": b"x = 1"})
    assert texts(submission) == {
        "net/layers.py": LAYERS,
        "net/optim/sgd.py": SGD,
        "net/layer_utils.py": b"x = 1",
    }


@pytest.mark.parametrize(
    "name",
    ["layers (1).py", "Layers.py", "LAYERS.PY", "layers.py.txt", "layers-2.py", "layers.txt", "jd_layers.py"],
)
@pytest.mark.parametrize("beside", [{}, {"layers.py": STUB}, {"layers.py": ZEROS}, {"layers_old.py": OTHER}])
def test_a_renamed_file_is_graded_and_named(name, beside):
    submission = read(under("hw/net", {name: LAYERS, "optim/sgd.py": SGD} | beside))
    assert texts(submission)["net/layers.py"] == LAYERS
    assert submission.modules["net/layers.py"].name == f"net/{name}"
    assert submission.notes[0].startswith(f"Graded hw/net/{name} as net/layers.py")


@pytest.mark.parametrize(
    ("copy", "content"),
    [("net", STUB), ("a/net", STUB), ("mine/net (1)", STUB), ("backup/net", OTHER), ("mine/net/more", OTHER)],
)
def test_a_whole_copy_beside_the_work_supplies_nothing(copy, content):
    work = under("mine/net", {"layers.py": LAYERS, "helper.py": b"mine", "w.txt": b"mine"})
    submission = read(work | under(copy, {"layers.py": content, "helper.py": b"no", "w.txt": b"no"}))
    assert texts(submission)["net/layers.py"] == LAYERS
    assert texts(submission)["net/helper.py"] == submission.data["net/w.txt"] == b"mine"


def test_a_tie_costs_that_file_alone():
    submission = read({"layers (1).py": LAYERS, "layers (2).py": OTHER, "sgd.py": SGD})
    assert "net/layers.py" not in submission.modules
    assert texts(submission)["net/optim/sgd.py"] == SGD
    assert submission.notes == (
        "net/layers.py was not graded: layers (1).py and layers (2).py hold different work. Submit only one.",
    )


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({}, "Your submission has no net/layers.py."),
        ({"run_layers.py": b"from net.layers import *"}, "Your submission has no net/layers.py."),
        ({"layers.py": b"%PDF-1.4"}, "Left out: layers.py is a PDF, not Python code or a notebook."),
    ],
)
def test_an_absent_file_has_its_cause(files, note):
    submission = read({"sgd.py": SGD} | files)
    assert "net/layers.py" not in submission.modules
    assert submission.notes == (note,)


def test_only_given_files_are_nothing_to_grade():
    with pytest.raises(
        Ungradable, match=r"Expected net/layers\.py and net/optim/sgd\.py, but found .*hw\.pdf"
    ):
        read({"net/layer_utils.py": b"x = 1", "hw.pdf": b"%PDF"})


@pytest.mark.parametrize("folder", ["hw/net/", "mynet/", ""])
@pytest.mark.parametrize("line", ["from .helper import N", "from net.helper import N"])
def test_own_helpers_and_data_stay_in_reach(folder, line, tmp_path):
    layers = f"{line}\nfrom .extra.deep import M\nW = open(__file__[:-9] + 'w.txt').read()".encode()
    files = {"layers.py": layers, "helper (1).py": b"N = 1", "extra/deep.py": b"M = 2", "w.txt": b"3"}
    submission = read({folder + name: content for name, content in files.items()})
    assert imported(submission, tmp_path, "N, M, W") == "1 2 3"


@pytest.mark.parametrize(
    ("package", "root"), [("hw/net/", "hw/"), ("hw/mynet/", "hw/"), ("", ""), ("hw/", "hw/")]
)
def test_helpers_and_data_from_beside_the_package_stay_in_reach(package, root, tmp_path):
    layers = b"import helper\nW = open('data/w.txt').read()"
    files = {package + "layers.py": layers, root + "helper.py": b"N = 1", root + "data/w.txt": b"2"}
    assert imported(read(files), tmp_path, "helper.N, W") == "1 2"


def test_a_renamed_package_may_import_itself_by_its_new_name(tmp_path):
    files = {"mynet/layers.py": b"from mynet.layer_utils import N", "mynet/layer_utils.py": b"N = 1"}
    assert imported(read(files), tmp_path, "N") == "1"


def test_a_flattened_helper_does_not_hide_pythons_module(tmp_path):
    files = {"layers.py": b"import keyword\nfrom .keyword import N", "keyword.py": b"N = 1"}
    assert imported(read(files), tmp_path, "keyword.iskeyword('if'), N") == "True 1"


def test_several_modules_with_names_that_look_like_tests_or_backups():
    expected = Expected(("check.py", "t_test.py", "old_faithful.py"))
    files = {"check.py": LAYERS, "t_test.py": b"def test_mean(x): return 1", "old_faithful.py": SGD}
    assert texts(read(under("hw", files), expected)) == files


def test_files_of_one_name_are_told_apart_by_their_folders():
    expected = Expected(("net/a/model.py", "net/b/model.py"))
    submission = read({"b/model.py": SGD, "a/model.py": LAYERS}, expected)
    assert texts(submission) == {"net/a/model.py": LAYERS, "net/b/model.py": SGD}


def test_flattened_files_of_one_name_are_told_apart_by_their_tasks():
    definitions = (Definition("net/a/model.py", "forward"), Definition("net/b/model.py", "SGD.step"))
    expected = Expected(("net/a/model.py", "net/b/model.py"), definitions=definitions)
    submission = read({"model.py": SGD, "model (1).py": LAYERS}, expected)
    assert texts(submission) == {"net/a/model.py": LAYERS, "net/b/model.py": SGD}


def test_a_file_of_any_name_stands_in_only_for_one_that_is_missing():
    assert texts(read({"part1.py": LAYERS}))["net/layers.py"] == LAYERS
    assert texts(read({"part1.py": LAYERS, "layers.py": STUB}))["net/layers.py"] == STUB


def test_one_modules_untouched_starter_is_passed_over():
    expected = Expected(definitions=(Definition("net.py", "forward", ZEROS.decode()),))
    assert read({"net.py": ZEROS, "net (1).py": LAYERS}, expected).main.name == "net (1).py"


def test_a_file_that_the_notebook_writes():
    submission = read(
        {"hw.ipynb": notebook(["%%writefile net/layers.py\n" + LAYERS.decode()]), "net/layers.py": STUB}
    )
    assert "'mine'" in submission.modules["net/layers.py"].cells[0].text


def test_paths_stay_inside_the_tree():
    submission = read({"hw.zip": zipped({"../net/layers.py": LAYERS, "../../x.py": b"", "/etc/y.txt": b""})})
    paths = [*submission.modules, *submission.data]
    assert "net/layers.py" in paths
    assert not [path for path in paths if path.startswith("/") or ".." in path.split("/")]
