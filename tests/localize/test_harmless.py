"""The search costs no points and no grading time, shows no edit, and is not paid for by right work."""

import subprocess
import sys
from dataclasses import replace

import pytest

from autograder.errors import RubricError
from autograder.grading import grade
from autograder.localize import goals, locator, trials
from autograder.sandbox import process
from autograder.sandbox.clock import Clock
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission
from tests.localize.course import SOLUTION, line_with, spoiled, with_body
from tests.support import write_files

WRONG = spoiled(("total / len(X)", "total / (len(X) - 1)"))


def graded(key, sandbox, source, **options):
    return grade(key, Submission.of_text("work.py", source), sandbox, **options)


def without_lines(report):
    return [result._replace(message="", file=None, line=None) for result in report.results]


def test_scores_are_the_same_without_it_even_for_code_that_keeps_state(key, sandbox):
    source = "CALLS = []\n" + spoiled(
        ("x / 2", "x / 2 + (len(CALLS) > 8)\n    CALLS.append(1)"), source=WRONG
    )
    searched = graded(key, sandbox, source)
    plain = graded(replace(key, find_lines=False), sandbox, source)
    assert without_lines(searched) == without_lines(plain)
    assert any(result.line for result in searched.results)
    assert not any(result.line for result in plain.results)


def test_nothing_that_edited_code_prints_writes_or_keeps_comes_back(key, sandbox):
    # Each call reports all that earlier calls left: in a file, in memory and in its own code.
    body = """
        import builtins, os
        with open("seen.txt", "a") as file:
            file.write(repr(halved.__code__.co_consts))
        print(open("seen.txt").read()[-300:], os.path.getsize("seen.txt"), len(vars(builtins)))
        return x // 2
    """
    source = with_body("halved", body)
    searched = graded(key, sandbox, source, only=["halved"])
    plain = graded(replace(key, find_lines=False), sandbox, source, only=["halved"])
    assert searched.public[0].line == line_with("x // 2", source)
    assert all("It printed" in result.example for result in searched.results)
    assert (without_lines(searched), searched.notes) == (without_lines(plain), plain.notes)


def test_it_is_over_before_any_hidden_case_is_sent(key, sandbox, monkeypatch):
    sent = []
    send = process.Process.send

    def noting(self, message, limit):
        sent.append((self, message))
        send(self, message, limit)

    monkeypatch.setattr(process.Process, "send", noting)
    graded(key, sandbox, WRONG)
    hidden = [c.arguments for task in key.tasks for check in task.checks if check.hidden for c in check.cases]
    first_hidden = next(at for at, (_, message) in enumerate(sent) if any(case in message for case in hidden))
    searching = {host for host, message in sent if b"try_edits" in message}
    assert searching and searching.isdisjoint(host for host, _ in sent[first_hidden:])


def test_its_time_is_given_back_to_the_grading(key, sandbox, monkeypatch):
    given = []
    monkeypatch.setattr(Clock, "extend", lambda self, seconds: given.append(seconds))
    graded(key, sandbox, WRONG, seconds=600)
    assert len(given) == 1 and given[0] > 0


def test_when_time_runs_out_it_says_nothing(key, sandbox, monkeypatch):
    monkeypatch.setattr(locator, "MAX_SECONDS", 0)
    assert graded(key, sandbox, WRONG) == graded(replace(key, find_lines=False), sandbox, WRONG)


def test_a_huge_function_is_not_searched(failures):
    (result,) = failures(with_body("halved", "y = x + 0\n" * 1000 + "return x // 2"), "halved")
    assert result.line is None


def test_a_judge_that_raises_on_an_edit_costs_only_the_line(key, sandbox, monkeypatch):
    def raising(*_):
        raise RubricError("the judge raised")

    monkeypatch.setattr(goals, "verdict", raising)
    assert graded(key, sandbox, WRONG) == graded(replace(key, find_lines=False), sandbox, WRONG)


@pytest.mark.parametrize("accident", ["os._exit(1)", "[0 for _ in iter(int, 1) if _]", "sum(iter(int, 1))"])
def test_an_edit_that_hangs_or_exits_costs_neither_points_nor_the_line(key, sandbox, accident):
    source = "import os\n" + with_body("halved", f"if x is None:\n    {accident}\nreturn np.floor(x / 2)")
    searched = graded(key, sandbox, source, only=["halved"])
    plain = graded(replace(key, find_lines=False), sandbox, source, only=["halved"])
    assert without_lines(searched) == without_lines(plain)
    assert searched.public[0].line == line_with("np.floor", source)


def test_unconfined_edits_cannot_touch_the_students_own_files(key, tmp_path):
    kept, other = tmp_path / "kept.txt", tmp_path / "other.txt"
    kept.write_text("mine")
    body = f"""
        if len(x) < 0:
            open({str(other)!r}, "w").close()
        if len(x) < 0:
            os.remove({str(kept)!r})
        return x // 2
    """
    source = "import os\n" + with_body("halved", body)
    with Sandbox(trust=True) as unconfined:
        report = graded(key, unconfined, source, only=["halved"])
    assert report.public[0].line == line_with("x // 2", source)
    assert kept.exists() and not other.exists()


def test_each_distinct_function_is_searched_once(failures, monkeypatch):
    searches = []
    observe = trials.Trials.observe
    monkeypatch.setattr(trials.Trials, "observe", lambda *args: searches.append(1) or observe(*args))
    moved = "# Mine.\n\nOTHER = 1\n" + WRONG.replace("    total =", "    # Add them up.\n    total =")
    different = spoiled(("total / len(X)", "total / X.size"))
    lines = [failures(source, "spread")[0].line for source in (WRONG, moved, different)]
    assert lines == [line_with("total /", source) for source in (WRONG, moved, different)]
    assert len(searches) == 2


@pytest.mark.parametrize(
    ("source", "is_imported"),
    [(SOLUTION, False), (spoiled(("x / 2", "x * 2")), False), (WRONG, True)],
    ids=["right", "named", "wrong"],
)
def test_it_is_imported_only_when_there_is_a_line_to_find(course, key, tmp_path, source, is_imported):
    upload = write_files(tmp_path, {"work.py": source})
    command = [sys.executable, "-X", "importtime", "-m", "autograder", "grade", course, upload / "work.py"]
    done = subprocess.run([*command, "--out", tmp_path / "results.json"], capture_output=True, text=True)
    assert "Score: " in done.stdout
    assert ("autograder.localize" in done.stderr) == ("host.edited" in done.stderr) == is_imported
