"""A class to time: each student mixes the styles of an assignment's solutions, and every third slips."""

import ast
import base64
import copy
import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

import nbformat

from autograder.authoring.markers import holds_marker
from autograder.key.model import Key
from autograder.release.handout import handout_of


class Slip(NamedTuple):
    task: str
    # What the task returns, with its right answer in the braces.
    result: str


# Beside the reference. These earn full marks from every grader: loop-free, and in double precision.
_ALTERNATIVES = {
    "headline": ("step_by_step", "one_hot"),
    "hw1_knn": ("broadcasting",),
    "hw2_svm": ("einsum",),
    "hw3_regression": ("pseudo_inverse",),
    "hw4_likelihood": ("factored",),
    "hw5_logistic": ("rearranged",),
    "hw6_networks": ("einsum",),
}
# The rubric names the first of each pair, and not the second.
SLIPS = {
    "headline": (Slip("mle_variance", "{} * len(y) / (len(y) - 1)"), Slip("knn_predict", "{} + 1")),
    "hw1_knn": (Slip("accuracy", "100 * {}"), Slip("l1_distances", "{} + 1")),
    "hw2_svm": (Slip("linear_scores", "{} - b"), Slip("max_norm", "{} / c")),
    "hw3_regression": (Slip("mean_squared_error", "{} / 2"), Slip("gradient_descent", "{} - lr")),
    "hw4_likelihood": (
        Slip("estimator_covariance", "{} / variance"),
        Slip("gaussian_log_likelihood", "{} + 1"),
    ),
    "hw5_logistic": (Slip("kl_divergence", "{} / np.log(2)"), Slip("ls_svm_fit", "{} / len(X)")),
    "hw6_networks": (Slip("threshold_predict", "-{}"), Slip("forward", "{} + 1")),
}
_PLOTS, _PLOT_BYTES = 6, 30_000


class Work(NamedTuple):
    """One student's code. The `preamble` holds the imports and helpers."""

    preamble: list[str]
    tasks: dict[str, str]

    @property
    def module(self) -> str:
        return "\n\n\n".join(["\n".join(self.preamble), *self.tasks.values()]) + "\n"


def is_wrong(number: int) -> bool:
    return number % 3 == 2


def write_students(place: Path, folder: Path, key: Key, size: int, with_notebooks: bool = True) -> Path:
    """Write a folder for each student. Every fifth hands in the handout's notebook, if that is asked for."""
    for number in range(size):
        home = place / f"s{number:05}"
        home.mkdir(parents=True)
        work = work_of(folder, key, number)
        if with_notebooks and number % 5 == 4:
            nbformat.write(_filled_in(folder, key, work), home / f"{key.module}.ipynb")
        else:
            (home / f"{key.module}.py").write_text(work.module, encoding="utf-8")
    return place


def work_of(folder: Path, key: Key, number: int) -> Work:
    paths = [folder / f"{key.module}.py", *(folder / f"alternatives/{n}.py" for n in _ALTERNATIVES[key.name])]
    styles = [_statements(path) for path in paths]
    rng = random.Random(number)
    chosen = {name: rng.choice(styles) for name in key.names}
    used = [style for style in styles if style is styles[0] or style in chosen.values()]
    shared = {name: text for style in used for name, text in style.items() if name not in key.names}
    slip = SLIPS[key.name][number // 3 % 2] if is_wrong(number) else None
    tasks = {name: _personal(style[name], number, slip) for name, style in chosen.items()}
    return Work(list(shared.values()), tasks)


@cache
def _statements(path: Path) -> dict[str, str]:
    """Return the text of each top-level statement, by the name that it defines or else by itself."""
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if not holds_marker(line)]
    nodes = ast.parse("\n".join(lines)).body
    texts = ["\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes]
    return {getattr(node, "name", text): text for node, text in zip(nodes, texts, strict=True)}


def _personal(definition: str, number: int, slip: Slip | None) -> str:
    """Return the definition with the slip, and with a statement that makes it compile like nobody else's."""
    (node,) = ast.parse(definition).body
    if slip and slip.task == getattr(node, "name", None):
        for found in ast.walk(node):
            if isinstance(found, ast.Return) and found.value:
                found.value = ast.parse(slip.result.format(f"({ast.unparse(found.value)})"), mode="eval").body
        definition = ast.unparse(node)
        (node,) = ast.parse(definition).body
    lines = definition.split("\n")
    lines.insert(node.body[-1].lineno - 1, f"    student = {number}")  # type: ignore[attr-defined]
    return "\n".join(lines)


def _filled_in(folder: Path, key: Key, work: Work) -> nbformat.NotebookNode:
    """Return the handout's notebook with this work in it, and plots in its last cells' outputs."""
    notebook = copy.deepcopy(_solved_notebook(folder, key.module))
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    given = _statements(folder / f"{key.module}.py").values()
    preamble = [statement for statement in work.preamble if statement not in given]
    for cell in code:
        if "# BEGIN SOLUTION" in cell.source:
            names = [getattr(node, "name", "") for node in ast.parse(cell.source).body]
            cell.source = "\n\n\n".join(
                [*preamble, *(work.tasks[name] for name in names if name in work.tasks)]
            )
            preamble = []
    noise = random.Random(work.module)
    for cell in code[-_PLOTS:]:
        picture = base64.b64encode(noise.randbytes(_PLOT_BYTES)).decode()
        cell.outputs = [nbformat.v4.new_output("display_data", {"image/png": picture})]
    return notebook


@cache
def _solved_notebook(folder: Path, module: str) -> nbformat.NotebookNode:
    return nbformat.reads(handout_of(folder).solutions[f"{module}.ipynb"].decode(), 4)
