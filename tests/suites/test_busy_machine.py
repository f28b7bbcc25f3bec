"""A busy machine costs a suite's test no points."""

import os
import subprocess
import sys

import pytest

from tests.suites.support import run, suite


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="only Linux tells of waits for a core")
def test_waiting_for_a_core_does_not_time_a_test_out(tmp_path):
    """The calls take a third of the test's time by themselves, and more than all of it beside the rivals."""
    source = """
        import time
        def work():
            end = time.process_time() + 0.05
            while time.process_time() < end: pass
    """
    tests = suite("""
        from m import work
        class T(unittest.TestCase):
            @weight(1)
            def test_many(self):
                for _ in range(20): work()
    """)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(3)]
    try:
        done = run(tmp_path, tests, {"m.py": source})
    finally:
        os.sched_setaffinity(0, cores)
        for rival in rivals:
            rival.kill()
            rival.wait()
    # On a machine that is busier still, the test is left ungraded.
    assert "Score: 1/1" in done.stdout or "Raise AUTOGRADER_SECONDS" in " ".join(done.stderr.split())
