"""The search costs no points and no grading time, shows no edit, and is not paid for by right work."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from autograder.errors import RubricError
from autograder.grading import grade
from autograder.localize import goals, locator, trials
from autograder.localize.memory import Memory
from autograder.sandbox import process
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


def hosts_of(monkeypatch, *grading):
    """Return the messages that each host of a grading was sent."""
    sent = {}
    send = process.Process.send

    def noting(self, message, limit):
        sent.setdefault(self, []).append(message)
        send(self, message, limit)

    with monkeypatch.context() as patch:
        patch.setattr(process.Process, "send", noting)
        graded(*grading)
    return [b"".join(messages) for messages in sent.values()]


def test_its_host_is_sent_no_hidden_case(key, sandbox, monkeypatch):
    hidden = [c.arguments for task in key.tasks for check in task.checks if check.hidden for c in check.cases]
    (searching,) = (sent for sent in hosts_of(monkeypatch, key, sandbox, WRONG) if b"try_edits" in sent)
    assert not any(case in searching for case in hidden)


def test_nothing_that_hidden_cases_leave_behind_reaches_it(key, sandbox):
    body = """
        is_fresh = not os.path.exists("seen.txt") and not hasattr(builtins, "seen")
        leave_marks(x)
        return x // 2 if is_fresh else x // 3 + 1
    """
    task = next(task for task in key.tasks if task.name == "halved")
    hidden = [float(case.args[0][0]) for check in task.checks if check.hidden for case in check.cases]
    # A lambda is never edited, so only a hidden case sets it off.
    marks = f"leave_marks = lambda x: x[0] in {hidden} and setattr(builtins, 'seen', open('seen.txt', 'w'))"
    source = f"import builtins, os\n{marks}\n" + with_body("halved", body)
    whole = graded(key, sandbox, source, only=["halved"]).public
    locator.MEMORY = Memory()
    assert whole == graded(key.for_students(), sandbox, source, only=["halved"]).public
    assert whole[0].line == line_with("x // 2", source)


def test_the_grading_keeps_its_one_host(key, sandbox, monkeypatch):
    assert len(hosts_of(monkeypatch, replace(key, find_lines=False), sandbox, WRONG)) == 1
    assert len(hosts_of(monkeypatch, key, sandbox, WRONG)) == 2


def test_when_time_runs_out_it_says_nothing(key, sandbox, monkeypatch):
    monkeypatch.setattr(locator, "MAX_SECONDS", 0)
    assert graded(key, sandbox, WRONG) == graded(replace(key, find_lines=False), sandbox, WRONG)


def test_a_huge_function_is_not_searched(failures):
    (result,) = failures(with_body("halved", "y = x + 0\n" * 1000 + "return x // 2"), "halved")
    assert result.line is None


def test_a_judge_that_raises_on_an_edit_costs_only_the_line(key, sandbox, monkeypatch):
    def raising(*_):
        raise RubricError("the judge raised")

    monkeypatch.setattr(goals.Goal, "right_in", raising)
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


def test_workers_wait_for_each_others_search(tmp_path):
    searches, has_started = [], threading.Event()

    def search():
        searches.append(1)
        has_started.set()
        time.sleep(0.2)
        return b"found"

    workers = Memory(), Memory()
    for worker in workers:
        worker.shared_folder = str(tmp_path)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(workers[0].recall, "digest", search)
        assert has_started.wait(60), first.exception(0)
        assert workers[1].recall("digest", search) == first.result() == b"found"
    assert len(searches) == 1
    # What holds for one student alone is not kept.
    assert workers[0].recall("other", lambda: None) is None
    assert workers[1].recall("other", search) == b"found"


def test_a_name_that_did_not_load_is_not_blamed_on_the_line_that_uses_it(failures):
    source = "Z = open('absent.txt').read()\n" + spoiled(("x / 2", "x / 2 + Z"))
    (result,) = failures(source, "halved")
    assert result.line == 1 and "A small change" not in result.message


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
