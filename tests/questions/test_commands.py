"""Questions, from the rubric to the results."""

import io
import shutil
import zipfile

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.authoring.lesson import parts_of, questions_in
from autograder.authoring.model_answers import staff_key
from autograder.errors import RubricError
from autograder.gradescope.bundle import make_bundle
from autograder.intake.pictures import pictures_in
from autograder.key.questions import WRITE_HERE
from autograder.release.handout import handout_of
from autograder.report.answers import answer_html
from autograder.report.model import Report, Result, WrittenAnswer
from autograder.report.results import to_results
from autograder.report.text import report_text
from autograder.verify.questions import check_questions
from tests.questions.asked import (
    ENCODED,
    EXAMPLE,
    PNG,
    SOLUTION,
    WHY,
    answered_cells,
    found_in,
    handout,
    notebook,
    texts,
)
from tests.release.kit import execute, run_pytest
from tests.support import autograder, read_results, write_files

MODEL = "Each training point is its own nearest neighbor, so $k = 1$ repeats its value, noise and all."


def changed_copy(tmp_path, file, old, new):
    folder = shutil.copytree(EXAMPLE, tmp_path / "overfitting")
    text = (folder / file).read_text(encoding="utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new), encoding="utf-8")
    return folder


def test_a_new_copy_verifies_with_nothing_to_note(tmp_path):
    assert autograder("new", "hw", "--from", "overfitting", cwd=tmp_path).returncode == 0
    run = autograder("verify", "hw", cwd=tmp_path)
    assert run.returncode == 0 and "Note:" not in run.stdout, run.stdout
    assert "2 questions for staff to mark, worth 8" in run.stdout


def test_only_staff_get_the_model_answers():
    key = staff_key(EXAMPLE)
    plotted, written = key.questions
    assert pictures_in(plotted.model_answer[0]) and MODEL in written.model_answer[0]["source"]
    bundle = zipfile.ZipFile(io.BytesIO(make_bundle(key)))
    for content in (*handout().values(), *map(bundle.read, bundle.namelist())):
        assert b"noise and all" not in content and b'plt.ylabel(\\"RMSE' not in content


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("lesson.md", "## A noisy wave", f"## Hint\n\n{MODEL}", "would give students the model answer"),
        ("rubric.py", "Take its root.", MODEL, "would give students the model answer"),
        ("lesson.md", "question why_small_k", "question why", "there is no question 'why'"),
        ("lesson.md", "question why_small_k", "question error_curve", "placed twice"),
        ("lesson.md", "takes over.", "![](lost.png)", "shows lost.png"),
        ("rubric.py", '"why_small_k"', '"rmse"', "graded twice"),
        ("rubric.py", '"why_small_k"', '"why small k?"', "letters, digits and _"),
        ("rubric.py", "points=3", "points=-3", "points must be"),
    ],
)
def test_release_refuses(tmp_path, file, old, new, message):
    with pytest.raises(RubricError, match=message):
        handout_of(changed_copy(tmp_path, file, old, new))


@pytest.mark.parametrize("unmarked", [1, 2])
def test_a_bundle_holds_no_solution_that_lacks_its_markers(tmp_path, unmarked):
    bare = SOLUTION.replace("# BEGIN SOLUTION", "", unmarked).replace("# END SOLUTION", "", unmarked)
    key = cached_key(changed_copy(tmp_path, "neighbors.py", SOLUTION, bare))
    bundle = zipfile.ZipFile(io.BytesIO(make_bundle(key)))
    assert not any(b"y_train[nearest]" in bundle.read(name) for name in bundle.namelist())
    assert list(cached_key(EXAMPLE).skeletons) == ["neighbors.py"]


def test_a_model_answers_picture_is_kept_from_the_handout(tmp_path):
    folder = changed_copy(tmp_path, "lesson.md", "takes over.", "![](sketch.png)")
    write_files(folder, {"sketch.png": PNG})
    assert pictures_in(cached_key(folder).questions[1].model_answer[0]) == [{"image/png": ENCODED}]
    assert not any(ENCODED.encode() in content for content in handout_of(folder).files.values())
    rubric = folder / "rubric.py"
    rubric.write_text(rubric.read_text().replace("banned=", 'data=["sketch.png"], banned='))
    with pytest.raises(RubricError, match="would give students the model answer"):
        handout_of(folder)


@pytest.mark.parametrize(
    "lesson",
    [
        "Why?\n{{ question q }}\n\nBEGIN SOLUTION\nSo.\nEND SOLUTION\n\nNext.",
        "## Part\n{{ task t }}\nWhy?\nBEGIN SOLUTION\nSo.\nEND SOLUTION\n\n{{ Question: q }}\nNext.",
    ],
)
def test_a_model_answer_lies_below_its_question_or_above(lesson):
    posed = questions_in(lesson)["q"]
    assert (posed.prompt, [part.text for part in posed.model]) == ("Why?", ["So."])
    assert [part.text for part in parts_of(lesson, solved=True)][-3:] == ["Why?", "q", "Next."]


def test_verify_notes_what_markers_would_lack(tmp_path):
    folder = changed_copy(tmp_path, "lesson.md", 'plt.xlabel("k")', "1 / 0")
    with open(folder / "rubric.py", "a", encoding="utf-8") as rubric:
        rubric.write("assignment.manual('unplaced', points=1)\n")
    [section] = check_questions(cached_key(folder), folder)
    failure, no_prompt, no_model = section.advice
    assert "ZeroDivisionError" in failure and "no prompt" in no_prompt and "no model answer" in no_model
    assert b"Answer `unplaced`" in handout_of(folder).files["neighbors.ipynb"]


def test_the_solved_notebook_runs_and_its_check_finds_the_saved_answers(tmp_path):
    folder = write_files(tmp_path, handout_of(EXAMPLE).solved().files)
    solved = nbformat.read(folder / "neighbors.ipynb", 4)
    last_check = execute(solved, folder)[-1][0].data["text/plain"]
    assert "why_small_k (3 pending): Found in neighbors.ipynb" in last_check
    assert "no saved output" in last_check
    answers, notes = found_in({"neighbors.ipynb": nbformat.writes(solved).encode()})
    assert pictures_in(answers["error_curve"].cells[0]) and MODEL in texts(answers["why_small_k"])[0]
    assert not notes


def test_pytest_says_which_questions_are_answered(tmp_path):
    answers = handout()["answers.md"].replace(WRITE_HERE.encode(), WHY.encode())
    run = run_pytest(write_files(tmp_path, {**handout(), "neighbors.py": SOLUTION, "answers.md": answers}))
    assert run.returncode == 0, run.stdout
    assert "error_curve (5 pending): No answer was found" in run.stdout
    assert "why_small_k (3 pending): Found in answers.md" in run.stdout


def test_points_are_pending_in_the_terminal_and_in_the_results(tmp_path):
    work = write_files(tmp_path / "work", {"neighbors.py": SOLUTION, "a.ipynb": notebook(answered_cells())})
    run = autograder("grade", EXAMPLE, work, "--out", tmp_path / "results.json")
    assert "Score: 12/12 so far, 8 pending" in run.stdout and "why_small_k  3 pending" in run.stdout
    results = read_results(tmp_path / "results.json")
    plotted, written = results["tests"][-2:]
    assert results["score"] == 12 and "score" not in written and written["extra_data"]["outcome"] == "pending"
    assert WHY in written["output"] and f"data:image/png;base64,{ENCODED}" in plotted["output"]


def test_gradescope_shows_answers_even_with_no_code_to_grade(tmp_path):
    work = write_files(tmp_path / "work", {"answers.md": "Answer why_small_k: 1 < 2 <b>"})
    run = autograder("bundle", EXAMPLE, "--try", work, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert "autograder's points to 12." in run.stdout and "  error_curve  5\n  why_small_k  3" in run.stdout
    assert "1 < 2 <b>" in run.stdout


def test_an_answer_is_never_html_and_fits_gradescopes_limit():
    pictures = {"a": {"image/png": "A" * 200_000}, "b": {"image/png": '"><script>'}}
    cells = [{"cell_type": "markdown", "source": "x", "attachments": pictures}]
    cells.append({"cell_type": "markdown", "source": "<script>\0 The end."})
    html = answer_html("<i>", WrittenAnswer(cells, ""))
    assert len(html) < 100_000 and "The end." in html and "Too large" in html
    assert "<script" not in html and "<i>" not in html and "\0" not in html


def test_a_marked_question_counts():
    result = Result("why", "answer", False, 0.0, 3.0, "pending").marked(2, "Nearly.")
    report = Report("Title", (result,), ("a.py",))
    [test] = to_results(report)["tests"]
    assert (test["score"], test["max_score"]) == (2, 3) and "Nearly." in test["output"]
    assert report_text(report).endswith("Score: 2/3")
