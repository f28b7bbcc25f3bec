"""A class that hands in the released notebook of hw2, filled in and run."""

import copy
from pathlib import Path

import nbformat

from autograder.authoring.locate import shipped_course
from autograder.authoring.markers import holds_marker, skeleton_of
from autograder.release.handout import handout_of

FOLDER = shipped_course() / "hw2_svm"
_NOTEBOOK = "svm.ipynb"
_BEGIN = "# BEGIN SOLUTION"
_DEBUGGING = """\
W_try = np.random.default_rng({number}).normal(size=(10, 65))
for reg_try in (0.0, 0.1, 1.0):
    loss_try, dW_try = svm_loss(W_try, train_digits[:50], train_labels[:50], reg_try)
    print(reg_try, loss_try, dW_try.shape)
plt.imshow(dW_try)
plt.show()"""


def run_solved_handout(place: Path) -> nbformat.NotebookNode:
    """Write the handout to `place`, and return its solved notebook as run there by a real kernel."""
    from nbconvert.preprocessors import ExecutePreprocessor

    handout = handout_of(FOLDER)
    for name, content in handout.files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(content)
    notebook = nbformat.reads(handout.solutions[_NOTEBOOK].decode(), 4)
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": str(place)}})
    return notebook


def write_filled_in(place: Path, solved: nbformat.NotebookNode, size: int) -> Path:
    for number in range(size):
        home = place / f"s{number:05}"
        home.mkdir(parents=True)
        nbformat.write(student_notebook(solved, number), home / _NOTEBOOK)
    return place


def student_notebook(solved: nbformat.NotebookNode, number: int) -> nbformat.NotebookNode:
    """Return one student's notebook. Every third has a wrong task, and every fourth a cell of their own."""
    notebook = copy.deepcopy(solved)
    tasks = {
        cell.source.removeprefix("def ").partition("(")[0]: cell
        for cell in notebook.cells
        if _BEGIN in cell.source
    }
    if number % 3 == 2:
        _spoil(tasks, kind=number // 3 % 3)
    for cell in tasks.values():
        # A statement, and not a comment, so that no two students' functions compile alike.
        _start_with(f"student = {number}", cell)
        cell.source = "\n".join(line for line in cell.source.split("\n") if not holds_marker(line))
    if number % 4 == 1:
        debugging = nbformat.v4.new_code_cell(_DEBUGGING.format(number=number))
        notebook.cells.insert(notebook.cells.index(tasks["svm_loss"]) + 2, debugging)
    return notebook


def _spoil(tasks: dict[str, nbformat.NotebookNode], kind: int) -> None:
    """Give one task wrong values, an exception or its stub. The lesson's experiments call all three."""
    if kind == 0:
        _start_with("reg = reg / 2", tasks["svm_loss"])
    elif kind == 1:
        _start_with("X = X[:, y, y]", tasks["perceptron"])
    else:
        tasks["quadratic_features"].source = skeleton_of(tasks["quadratic_features"].source, _NOTEBOOK)


def _start_with(statement: str, cell: nbformat.NotebookNode) -> None:
    cell.source = cell.source.replace(_BEGIN, f"{_BEGIN}\n    {statement}")
