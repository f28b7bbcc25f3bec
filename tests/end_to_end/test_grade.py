import json

import pytest

from autograder.authoring.locate import assignments_in
from autograder.authoring.markers import skeleton_of
from tests.support import REFERENCE, ROOT, autograder, outcomes, read_results, write_files
from tests.toy import RUBRIC, SOLUTION, with_spread, write_toy

COURSE = [folder.name for folder in assignments_in(REFERENCE)]


def solution_of(name):
    return (REFERENCE / name / f"{name.partition('_')[2]}.py").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COURSE)
def test_the_reference_earns_full_marks_and_the_skeleton_none(graded, name):
    results, _ = graded(solution_of(name), "--trust", assignment=name)
    assert results["score"] == sum(test["max_score"] for test in results["tests"]) == 100
    results, _ = graded(skeleton_of(solution_of(name), name), "--trust", assignment=name)
    assert results["score"] == 0
    assert set().union(*outcomes(results).values()) == {"unattempted"}


def test_two_runs_give_the_same_results(graded):
    source = with_spread("return hash('a') % 1000 + np.random.rand() + np.random.default_rng().random()")
    assert graded(source, "--trust") == graded(source, "--trust")


def test_results_follow_gradescopes_format(graded):
    results, report = graded(with_spread("return x.var(ddof=1)"), "--trust")
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 8
    assert results["output_format"] == results["test_output_format"] == "text"
    assert "Public checks: 2/3 points. Hidden checks are worth 9 more" in results["output"]
    public, hidden = results["tests"][2:4]
    assert public.pop("output").startswith("You divided by n - 1.\nspread(np.array([")
    assert public == {
        "name": "spread: values (public)",
        "number": "2.1",
        "score": 0,
        "max_score": 1,
        "status": "failed",
        "tags": ["spread"],
        "visibility": "visible",
        "extra_data": {"outcome": "wrong", "diagnosis": "bessel"},
    }
    assert (hidden["visibility"], hidden["output"]) == ("after_published", "You divided by n - 1.")
    assert "✗ spread  0/4\n  You divided by n - 1.\n" in report


def test_results_can_go_to_standard_output(toy):
    done = autograder("grade", toy, toy / "toy.py", "--out", "/dev/stdout", "--trust")
    assert json.loads(done.stdout.partition("\n")[0])["score"] == 12


def test_one_task_can_be_graded_alone(graded):
    results, _ = graded(SOLUTION, "--task", "scale", "--trust")
    assert outcomes(results) == {"scale": {"passed"}}


def test_show_hidden_reaches_the_terminal_only(graded):
    source = with_spread("return x.var() + (len(x) == 11)")
    (plain, quiet), (shown, loud) = graded(source, "--trust"), graded(source, "--trust", "--show-hidden")
    assert plain == shown
    assert "spread(np.array" in loud
    assert "spread(np.array" not in quiet


def test_the_wrong_kind_of_file_gets_valid_results(toy, tmp_path):
    write_files(tmp_path, {"essay.pdf": b"%PDF-1.4"})
    done = autograder("grade", toy, "essay.pdf", "--out", "results.json", "--trust", cwd=tmp_path)
    results = read_results(tmp_path / "results.json")
    assert (done.returncode, results["score"]) == (0, 0)
    assert "toy.py" in results["output"]
    assert "essay.pdf" in results["output"]


@pytest.mark.parametrize(
    ("arguments", "rubric", "cause"),
    [
        (["toy", "absent.py"], None, "No such file or folder: absent.py"),
        (["absent", "mine.py"], None, "No assignment is called absent"),
        (["toy", "mine.py", "--task", "absent"], None, "no task absent"),
        (["toy", "mine.py", "--out", "mine.py"], None, "--out"),
        (["toy", "mine.py", "--out", "mine.py/results.json"], None, "mine.py"),
        (["toy", "mine.py"], "def (", "SyntaxError: invalid syntax (rubric.py, line 1)"),
        (["toy", "mine.py"], "raise SystemExit", "is broken"),
        (["toy", "mine.py"], "", "must make one Assignment"),
        (["toy", "mine.py"], RUBRIC, "NameError: name 'SECONDS' is not defined (rubric.py, line 5)"),
    ],
)
def test_a_fault_that_is_not_the_students_is_one_line_and_no_grade(tmp_path, arguments, rubric, cause):
    write_toy(tmp_path / "reference/toy")
    write_files(
        tmp_path, {"mine.py": SOLUTION, **({} if rubric is None else {"reference/toy/rubric.py": rubric})}
    )
    done = autograder("grade", "--out", "results.json", "--trust", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert not (tmp_path / "results.json").exists()
    assert (tmp_path / "mine.py").read_text() == SOLUTION


def test_list_shows_the_course_or_ones_own_assignments(tmp_path):
    for folder in (ROOT, tmp_path):
        listing = autograder("list", cwd=folder).stdout
        assert listing.count("100 points") == 6
        assert "svm_loss" in listing
    write_toy(tmp_path / "reference/toy")
    assert autograder("list", cwd=tmp_path).stdout.startswith("toy: Toy (toy.py, 12 points)\n  total ")
