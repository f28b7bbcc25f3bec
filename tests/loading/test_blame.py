"""An error is put down to whoever made it: the student, the grader, a lean plan or confinement."""

import socket
import sys

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.intake.magics import translate_cell
from autograder.sandbox import session
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission
from tests.toy import SOLUTION, with_spread, write_toy


def failed(report):
    return [result for result in report.results if not result.passed]


def assert_left_to_staff(report, tasks):
    assert set(report.undecided) == {result.task for result in failed(report)} == tasks
    assert not any(result.score for result in failed(report))
    assert "Your code" not in "".join([*report.notes, *(result.message for result in failed(report))])


@pytest.fixture
def broken_timer(monkeypatch):
    code = session._compiled("def time_once(source, caller): return caller.misspelled")
    monkeypatch.setattr(session, "_engine_code", lambda module: code)


@pytest.mark.parametrize(
    "cell",
    [
        "def spread(x):\n    t = %timeit -o 1\n    return x.var()",
        "t = %timeit -o 1\ndef spread(x): return t and x.var()",
    ],
)
def test_a_bug_in_the_host_is_the_graders(cell, run, broken_timer):

    report = run([translate_cell(cell)[0]], first=SOLUTION.replace("def spread", "def unused"))
    assert_left_to_staff(report, {"spread"})
    assert "grader's own code failed" in failed(report)[0].message


def test_a_bug_between_statements_is_the_graders(run, monkeypatch):
    code = session._compiled("def replace_functions(_): return {}['missing']")
    monkeypatch.setattr(session, "_engine_code", lambda module: code)
    assert_left_to_staff(run("from os import nice"), {"total", "spread", "scale"})


def test_a_stand_in_that_falls_short_is_the_graders(run):
    body = "import matplotlib.pyplot as plt\nrange(plt.gca().get_gridspec().get_geometry()[0])"
    assert_left_to_staff(run("", first=with_spread(body, then_answer=True)), {"spread"})


@pytest.mark.parametrize(
    "body",
    [
        "import tqdm\nlist(tqdm.tqdm(5))",
        "import multiprocessing\nmultiprocessing.Pool().map(pow, [1])",
        "import missing_package",
        "__run__('missing.py')",
        "import os\nos._exit(1)",
    ],
)
def test_a_slip_that_passes_through_the_host_is_the_students(body, run):
    report = run("", first=with_spread(body, then_answer=True))
    assert not report.undecided
    assert failed(report)[0].message.startswith("Your code")


@pytest.mark.parametrize(
    "cells",
    [
        ["open('one', 'w', 1).write('1\\n')", "ONE = 1", "ONE = ONE * int(open('one').read())"],
        ["exec('BASE = object')", "ONE = 1", "def unused(kind=BASE): pass"],
    ],
)
def test_a_lean_plan_tells_no_error_of_its_own_making(cells, run):
    report = run([*cells, "def spread(x): return ONE * x.var()"])
    assert report.score == 12
    assert "While loading" not in "".join(report.notes)


def test_a_lean_plan_tells_a_syntax_error(run):
    assert "While loading" in "".join(run(["print(1)", "def unused(:\n    pass"]).notes)


@pytest.mark.parametrize("body", ["return 1 / 0", "while True: pass"])
def test_code_with_its_real_file_name_is_still_placed(body, run):
    report = run("import inspect", first=with_spread(body))
    assert "toy.py, line 9" in failed(report)[0].message


def test_the_faulty_line_is_found_in_code_with_its_real_file_name(run):
    report = run("import inspect", first=with_spread("return np.mean((x + x.mean()) ** 2)"))
    assert failed(report)[0].line == 9


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return build_key(write_toy(tmp_path_factory.mktemp("toy"), seconds=3))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")
@pytest.mark.parametrize(
    "body",
    [
        "open('/proc/self/status').read()",
        "np.loadtxt(FOLDER + '/data.txt')",
        "np.save(FOLDER + '/new.npy', x)",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])",
        "import socket; socket.create_connection(('127.0.0.1', PORT)).close()",
    ],
)
def test_what_confinement_refuses_is_explained_and_fails_the_self_check_too(body, key, sandbox, tmp_path):
    (tmp_path / "data.txt").write_text("1")
    with socket.create_server(("127.0.0.1", 0)) as server, Sandbox(trust=True) as unconfined:
        # In pieces, so that it is not moved as a path in /tmp is.
        folder = f"''.join({list(str(tmp_path))})"
        body = body.replace("FOLDER", folder).replace("PORT", str(server.getsockname()[1]))
        submission = Submission.of_text("toy.py", with_spread(body, then_answer=True))
        for each in (sandbox, unconfined):
            report = grade(key, submission, each)
            assert {result.task for result in failed(report)} == {"spread"}
            assert "Graded code cannot" in failed(report)[0].message
