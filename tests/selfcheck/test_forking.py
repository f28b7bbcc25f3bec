"""Where an assignment has packages, the self-check imports them once, however many hosts it needs."""

import os
import signal
from dataclasses import replace

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.release.handout import handout_of
from autograder.sandbox import launch
from autograder.selfcheck.forking import ForkingSandbox
from autograder.submission import Submission
from tests.localize.course import SOLUTION, line_with, spoiled, with_body, write_course
from tests.release.kit import run_pytest
from tests.selfcheck.student import student_at
from tests.support import ROOT, write_files

pytestmark = pytest.mark.skipif(not launch.can_confine(), reason="Only Linux forks.")
WRONG = spoiled(("x / 2", "x // 2"))


@pytest.fixture(scope="module")
def key(tmp_path_factory, private_cache):
    return cached_key(write_course(tmp_path_factory.mktemp("forking") / "work"))


@pytest.fixture
def forking(key):
    with ForkingSandbox(key.host_modules) as sandbox:
        yield sandbox


def graded(key, sandbox, source):
    return grade(key, Submission.of_text("work.py", source), sandbox)


@pytest.mark.parametrize(
    "source",
    [SOLUTION, with_body("descend", "while True: pass"), with_body("halved", "import os\nos._exit(3)")],
    ids=["right", "hangs", "exits"],
)
def test_the_results_are_those_of_the_grading(key, sandbox, forking, source):
    key = replace(key, find_lines=False)
    assert graded(key, forking, source).results == graded(key, sandbox, source).results


@pytest.mark.parametrize("mishap", ["the forker is killed", "a host is never ended"])
def test_a_mishap_does_not_spoil_the_next_check(key, forking, mishap):
    host = forking.start(64, {})
    if mishap == "the forker is killed":
        os.kill(forking._forker.pid, signal.SIGKILL)
        host.close()
    else:
        host.kill()
        forking._watchdog.forget(host._check)
    lines = [result.line for result in graded(key, forking, WRONG).public if not result.passed]
    assert lines == [line_with("x // 2", WRONG)]


# Each host that loads this notes the command that started it. Python's own `open` would be refused.
NOTING = """
import ctypes, os, sys
log = ctypes.CDLL(None).open(os.fsencode({log!r}), os.O_WRONLY | os.O_APPEND)
NOTED = os.write(log, f"{{'selfcheck.forker' in ' '.join(sys.orig_argv)}}\\n".encode())
"""


def test_both_self_checks_of_pytorch_work_search_in_a_forked_host(tmp_path):
    pytest.importorskip("torch")
    example, log = ROOT / "examples/attention", tmp_path / "forked.txt"
    solution = (example / "attention.py").read_text(encoding="utf-8")
    changes = ("10000 ** (", "10000 * ("), ("return torch.stack", "return NOTED and torch.stack")
    source = NOTING.format(log=str(log)) + spoiled(*changes, source=solution)
    folder = write_files(tmp_path / "attention", handout_of(example).files)
    log.touch()
    with student_at(folder, folder / "attention.ipynb") as student:
        student.run("from check import check")
        student.run(source)
        log.write_text("")
        in_kernel = student.run("check('position_codes')").text
    in_pytest = run_pytest(write_files(folder, {"attention.py": source}), "-k", "position_codes").stdout
    assert "periods = 10000 * (" in in_kernel and "periods = 10000 * (" in in_pytest
    # The kernel's search, pytest's grading and pytest's search.
    assert log.read_text().split() == ["True"] * 3
