"""The line reaches every command, and every kind of submission."""

import shutil

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.intake.find import read_submission
from autograder.release.handout import handout_of
from autograder.submission import Submission
from tests.gradescope.harness import submit, unpack
from tests.localize.course import SOLUTION, line_with, spoiled, write_course
from tests.release.kit import run_pytest
from tests.support import ROOT, autograder, read_results, write_files

WRONG = spoiled(("total / len(X)", "total / (len(X) - 1)"))
LINE = line_with("total /", WRONG)
QUOTED = f"work.py, line {LINE}: return total / (len(X) - 1)"


def places(results):
    found = (test["extra_data"] for test in results["tests"])
    return [(data["file"], data.get("cell"), data["line"]) for data in found if "line" in data]


def test_grade(course, tmp_path):
    upload = write_files(tmp_path / "upload", {"work.py": WRONG})
    done = autograder("grade", course, upload, "--out", tmp_path / "results.json")
    assert QUOTED in done.stdout
    assert places(read_results(tmp_path / "results.json")) == [("work.py", None, LINE)]


def test_an_instructor_can_turn_it_off(tmp_path):
    course = write_course(tmp_path / "work", "find_lines=False")
    upload = write_files(tmp_path / "upload", {"work.py": WRONG})
    done = autograder("grade", course, upload, "--out", tmp_path / "results.json")
    assert "✗ spread" in done.stdout and places(read_results(tmp_path / "results.json")) == []


def test_grade_class(course, tmp_path):
    export = write_files(tmp_path / "export", {"ann/work.py": WRONG, "bo/work.py": "# Bo\n" + WRONG})
    done = autograder("grade-class", course, export, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    pages = [page.read_text(encoding="utf-8") for page in (tmp_path / "out").rglob("*.html")]
    for line in (LINE, LINE + 1):
        assert any(f"work.py, line {line}: return total" in page for page in pages)


def test_gradescope(course, tmp_path):
    results, _ = submit(unpack(course, tmp_path), {"work.py": WRONG})
    assert places(results) == [("work.py", None, LINE)]


def test_the_self_check(tmp_path):
    marked = spoiled(("    result = x / 2\n", "    # BEGIN SOLUTION\n    result = x / 2\n"))
    rubric = """
        import work
        from autograder.authoring import Assignment

        assignment = Assignment(work, title="Work", seed=0x5EC2E75EC2E75EC2E75EC2E75EC2E7)

        @assignment.task(points=4)
        def halved(rng, size):
            return rng.normal(size=size.n)
    """
    source = write_files(tmp_path / "work", {"work.py": marked + "    # END SOLUTION\n", "rubric.py": rubric})
    wrong = spoiled(("x / 2", "x // 2"))
    folder = write_files(tmp_path / "handout", {**handout_of(source).files, "work.py": wrong})
    assert f"work.py, line {line_with('x // 2', wrong)}: result = x // 2" in run_pytest(folder).stdout


def test_a_notebook_gets_its_cell_and_line(key, sandbox, tmp_path):
    new = nbformat.v4
    cells = [new.new_markdown_cell("# Work"), *map(new.new_code_cell, WRONG.split("\n\n\n"))]
    cells[3].source = "%matplotlib inline\n" + cells[3].source
    nbformat.write(new.new_notebook(cells=cells), tmp_path / "work.ipynb")
    report = grade(key, read_submission(tmp_path, key.module, key.target_names), sandbox)
    (result,) = (result for result in report.public if not result.passed)
    assert (result.file, result.cell, result.line) == ("work.ipynb", 4, 5)
    assert result.message.endswith("work.ipynb, cell 4, line 5: return total / (len(X) - 1)")


def test_a_helper_in_another_file_of_the_students(key, sandbox, tmp_path):
    main = SOLUTION + "from tools import centred\n"
    tools = "def centred(X):\n    means = X.mean()\n    return X - means\n"
    upload = write_files(tmp_path, {"work.py": main, "tools.py": tools})
    report = grade(key, read_submission(upload, key.module, key.target_names), sandbox, ["spread"])
    assert (report.public[0].file, report.public[0].line) == ("tools.py", 2)


@pytest.mark.parametrize(
    ("example", "library", "path", "old", "new"),
    [
        ("layers", "numpy", "net/layers.py", "x.var(axis=0)", "x.std(axis=0)"),
        ("layers", "numpy", "net/model.py", "scores.argmax(axis=1)", "scores.max(axis=1)"),
        ("layers", "numpy", "net/optim.py", "1 - beta2 **", "1 - beta1 **"),
        ("layers", "numpy", "net/helpers.py", " / len(y)", " / (len(y) + 1)"),
        ("attention", "torch", "attention.py", "keys.mT / math.sqrt", "keys.mT * math.sqrt"),
        ("attention", "torch", "attention.py", "self.heads).transpose(1, 2)", "self.heads).transpose(0, 2)"),
        ("analysis", "pandas", "penguins.py", 'transform("std")', 'transform("var")'),
    ],
)
def test_packages_pytorch_and_pandas(sandbox, tmp_path, example, library, path, old, new):
    pytest.importorskip(library)
    folder = ROOT / "examples" / example
    key = cached_key(folder)
    source = spoiled((old, new), source=(folder / path).read_text(encoding="utf-8"))
    if key.student_files:
        shutil.copytree(folder / "net", tmp_path / "net")
        submission = read_submission(
            write_files(tmp_path, {path: source}), key.module, key.target_names, expected=key.expected
        )
    else:
        submission = Submission.of_text(path, source)
    report = grade(key, submission, sandbox)
    assert {(r.file, r.line) for r in report.public if r.line} == {(path, line_with(new, source))}


NORM = """
import torch
from torch import nn

class Norm(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(width))

    def forward(self, x):
        assert isinstance(x, torch.Tensor)
        mean = x.mean(dim=-1, keepdim=True)
        return self.scale * (x - mean)
"""
NORM_RUBRIC = """
import norm
import torch
from autograder.authoring import Assignment, ready

assignment = Assignment(norm, title="Norm", seed=4, packages=["torch"])

@assignment.task(points=2, driver=ready.module_outputs)
def Norm(rng, size):
    return size.d, torch.tensor(rng.normal(size=(size.n, size.d)))
"""


def test_a_module_with_a_parameter_of_its_own(sandbox, tmp_path):
    pytest.importorskip("torch")
    key = cached_key(write_files(tmp_path, {"norm.py": NORM, "rubric.py": NORM_RUBRIC}))
    source = spoiled(("dim=-1", "dim=0"), source=NORM)
    report = grade(key, Submission.of_text("norm.py", source), sandbox)
    assert [result.line for result in report.public] == [line_with("dim=0", source)]


MOMENTUM = 'state["velocity"] = momentum * state.get("velocity", 0) + dw\n    w -= lr * state["velocity"]'
UNSTORED = 'velocity = momentum * state.get("velocity", 0) + dw\n    w -= lr * velocity'


@pytest.mark.parametrize(
    ("example", "path", "old", "new", "text"),
    [
        ("layers", "net/model.py", ", training=False)", ")", "scores, _ = self.forward(X)"),
        ("layers", "net/optim.py", MOMENTUM, UNSTORED, "velocity = momentum"),
        ("attention", "attention.py", "mixed.transpose(1, 2).reshape", "mixed.reshape", "mixed.reshape"),
        ("attention", "attention.py", "        optimizer.zero_grad()\n", "", "loss.backward()"),
        ("attention", "attention.py", "        optimizer.step()\n", "", "loss.backward()"),
    ],
    ids=[
        "a flag left at its default",
        "state not stored",
        "heads not moved back",
        "gradients not cleared",
        "no step",
    ],
)
def test_an_omission_is_found_with_no_mistake_named(sandbox, tmp_path, example, path, old, new, text):
    pytest.importorskip("torch" if example == "attention" else "numpy")
    folder = tmp_path / example
    shutil.copytree(ROOT / "examples" / example, folder, ignore=shutil.ignore_patterns("mistakes.py"))
    key = cached_key(folder)
    files = {name: (folder / name).read_text(encoding="utf-8") for name in key.student_files or [path]}
    source = files[path] = spoiled((old, new), source=files[path])
    upload = write_files(tmp_path / "upload", files)
    report = grade(key, read_submission(upload, key.module, key.target_names, expected=key.expected), sandbox)
    assert {(r.file, r.line) for r in report.public if r.line} == {(path, line_with(text, source))}


def test_a_gradient_that_follows_another_convention_than_its_loss(sandbox, tmp_path):
    folder = tmp_path / "layers"
    shutil.copytree(ROOT / "examples/layers", folder, ignore=shutil.ignore_patterns("mistakes.py"))
    key = cached_key(folder)
    source = spoiled(
        ("2 * reg * W", "reg * W"), source=(folder / "net/layers.py").read_text(encoding="utf-8")
    )
    upload = write_files(tmp_path / "upload", {"net/layers.py": source})
    submission = read_submission(upload, key.module, key.target_names, expected=key.expected)
    (result,) = (r for r in grade(key, submission, sandbox, ["weight_penalty"]).public if not r.passed)
    assert (result.diagnosis, result.line) == ("conventions-disagree", line_with(", reg * W", source))
