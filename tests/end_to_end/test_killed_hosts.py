"""A host that something else kills, as an out-of-memory killer would, is tried again."""

import os
import signal
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from autograder.authoring.build import build_key
from autograder.errors import AutograderError
from autograder.grading import grade
from autograder.submission import Submission
from tests.suites.support import suite
from tests.support import write_files
from tests.toy import SOLUTION, with_spread, write_toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only forked hosts are told apart")
# Says which process it is, and waits until it is killed or let go.
WAIT = """
def wait():
    import os, time
    open("draft", "w").write(str(os.getpid()))
    os.rename("draft", "pid")
    while os.path.exists("pid"): time.sleep(0.002)
"""
SUITE = suite("""
    from toy import spread
    AUTOGRADER_SECONDS = 10

    class T(unittest.TestCase):
        @weight(12)
        def test_it(self): self.assertEqual(spread(np.ones(2)), 0)
""")


@contextmanager
def killer(sandbox, times):
    killed, done = [], threading.Event()

    def watch():
        while not done.is_set():
            # The folder changes if an earlier test preloaded other packages.
            file = Path(sandbox.scratch, "pid")
            try:
                pid = int(file.read_text())
                if pid not in killed and len(killed) < times:
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
                elif pid not in killed:
                    file.unlink()
            except FileNotFoundError:
                time.sleep(0.002)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield killed
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("has_suite", [False, True])
@pytest.mark.parametrize(
    "source", [with_spread("wait()", True) + WAIT, f"{WAIT}wait()\n{SOLUTION}"], ids=["call", "load"]
)
def test_a_killed_host_costs_nothing(tmp_path, sandbox, source, has_suite):
    key = build_key(write_files(tmp_path, SUITE) if has_suite else write_toy(tmp_path, seconds=3))
    with killer(sandbox, times=2) as killed:
        report = grade(key, Submission.of_text("toy.py", source), sandbox)
    assert (len(killed), report.score, report.notes) == (2, 12, ())


def test_endless_killing_is_the_machines_fault(tmp_path, sandbox):
    submission = Submission.of_text("toy.py", with_spread("wait()", True) + WAIT)
    with killer(sandbox, times=99), pytest.raises(AutograderError, match="keeps killing"):
        grade(build_key(write_toy(tmp_path, seconds=3)), submission, sandbox)
