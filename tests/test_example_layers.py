"""examples/layers, a package, through the whole life of an assignment."""

import shutil

import nbformat
import pytest
from nbformat import v4

from tests.examples import EXAMPLES, class_totals, count_pictures, release, run_all, try_bundle
from tests.release.kit import execute, run_pytest
from tests.support import autograder, outcomes, read_results, write_files

LAYERS = EXAMPLES / "layers"
PACKAGE = {f"net/{path.name}": path.read_text(encoding="utf-8") for path in (LAYERS / "net").glob("*.py")}
STUDENT_FILES = ["net/layers.py", "net/model.py", "net/optim.py"]
OPTIMIZERS = {"sgd_momentum", "rmsprop", "adam"}
METHODS = {"network_forward", "network_loss", "network_predict"}
PENALTY = "return reg * np.sum(W**2), 2 * reg * W"


def edited(path, right, changed):
    """Return the solved package, with one piece of one file changed."""
    assert PACKAGE[path].count(right) == 1
    return PACKAGE | {path: PACKAGE[path].replace(right, changed)}


def without(path):
    return {name: text for name, text in PACKAGE.items() if name != path}


def loose(files):
    return {path.removeprefix("net/"): files[path] for path in STUDENT_FILES}


def with_a_loose_subpackage():
    files = loose(edited("net/layers.py", PENALTY, "return ridge(W, reg)"))
    files["layers.py"] += "\nfrom .extras.penalties import ridge\n"
    return files | {"penalties.py": "def ridge(W, reg):\n    return reg * (W**2).sum(), 2 * reg * W\n"}


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def failed_tasks(results):
    return {task for task, found in outcomes(results).items() if found != {"passed"}}


def displayed(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return release(LAYERS, tmp_path_factory.mktemp("course"))


@pytest.fixture
def handout(released, tmp_path):
    original, _ = released
    return shutil.copytree(original, tmp_path / "layers")


@pytest.fixture
def graded(tmp_path):
    def run(files):
        out = tmp_path / "results.json"
        done = autograder("grade", LAYERS, write_files(tmp_path / "upload", files), "--out", out)
        assert done.returncode == 0, done.stderr
        return read_results(out)

    return run


def test_the_handout_has_the_given_file_and_no_solution(handout):
    assert (handout / "net/helpers.py").read_text(encoding="utf-8") == PACKAGE["net/helpers.py"]
    assert PENALTY not in (handout / "net/layers.py").read_text(encoding="utf-8")


def test_pytest_follows_a_students_progress(handout):
    assert "15 to do" in run_pytest(handout).stdout
    write_files(handout, PACKAGE)
    assert "15 passed" in run_pytest(handout).stdout


def test_the_notebooks_check_reads_the_files_as_they_are_now(handout):
    notebook = nbformat.read(handout / "net.ipynb", 4)
    set_up = next(cell for cell in notebook.cells if cell.cell_type == "code")
    slip = edited("net/optim.py", 'w -= lr * state["velocity"]', 'w = w - lr * state["velocity"]')
    save = "_ = open('net/optim.py', 'w', encoding='utf-8').write({!r})\n"
    check = "check('sgd_momentum')"
    cells = [check, save.format(slip["net/optim.py"]) + check, save.format(PACKAGE["net/optim.py"]) + check]
    notebook.cells = [set_up, *map(v4.new_code_cell, cells)]
    untouched, mistaken, right = (displayed(cell, "text/plain")[0] for cell in execute(notebook, handout)[1:])
    assert "Not started" in untouched
    assert "change w in place" in mistaken
    assert right.startswith("✓ sgd_momentum")


def test_the_solved_notebook_runs_in_a_real_kernel(released):
    _, solved = released
    shown = run_all(solved / "net.ipynb")
    assert count_pictures(shown) == 4
    assert "Public checks: 25/25" in shown[-1]["text/plain"]


def test_the_bundle_grades_loose_files(tmp_path):
    upload = write_files(tmp_path / "upload", loose(PACKAGE))
    try_bundle(LAYERS, upload, 100, tmp_path)


@pytest.mark.parametrize(
    ("files", "score", "failed"),
    [
        pytest.param(PACKAGE, 100, set(), id="the package"),
        pytest.param(inside("My work/layers", PACKAGE), 100, set(), id="a folder above"),
        pytest.param(loose(PACKAGE), 100, set(), id="loose files"),
        pytest.param(with_a_loose_subpackage(), 100, set(), id="a loose subpackage"),
        pytest.param(without("net/optim.py"), 78, OPTIMIZERS, id="a missing file"),
        pytest.param(PACKAGE | {"net/model.py": "class Network(:\n"}, 80, METHODS, id="a broken file"),
        pytest.param(
            edited("net/model.py", "return loss, grads", "raise NotImplementedError"),
            88,
            {"network_loss"},
            id="an unfinished method",
        ),
        pytest.param(
            edited("net/layers.py", PENALTY, "return reg / 2 * np.sum(W**2), reg * W"),
            100,
            set(),
            id="a halved penalty",
        ),
        pytest.param(
            edited("net/layers.py", PENALTY, "return reg / 2 * np.sum(W**2), 2 * reg * W"),
            98,
            {"weight_penalty"},
            id="a halved penalty with a whole gradient",
        ),
    ],
)
def test_an_upload_loses_only_what_it_lacks(graded, files, score, failed):
    results = graded(files)
    assert failed_tasks(results) == failed
    assert results["score"] == score


def test_a_class_is_graded(handout, tmp_path):
    untouched = {path: (handout / path).read_text(encoding="utf-8") for path in PACKAGE}
    uploads = {"ada": PACKAGE, "ben": loose(PACKAGE), "cy": without("net/optim.py"), "di": untouched}
    for student, files in uploads.items():
        write_files(tmp_path / "export" / student, files)
    assert class_totals(LAYERS, "export", tmp_path) == {"ada": 100, "ben": 100, "cy": 78, "di": 0}
