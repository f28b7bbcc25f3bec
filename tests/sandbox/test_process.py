"""What the machine does to a host is told apart from what the host does."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

from autograder.errors import AutograderError
from autograder.sandbox import quota
from autograder.sandbox.launch import end_child
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.sandbox.watchdog import Watchdog

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells all this")
PATIENT = Limit(30)
REPLY = "import os; os.write(1, bytes(8))"


def host_of(source):
    """A plain Python process in the place of a host."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    child = subprocess.Popen([sys.executable, "-S", "-c", source], **pipes)

    def reap(hung_up):
        child.returncode = end_child(child.pid, hung_up)
        return child.returncode

    return Process(
        child.pid,
        (child.stdin, child.stdout, child.stderr),
        lambda n: os.kill(child.pid, n),
        reap,
        Watchdog(),
    )


def cause_of(process, limit=PATIENT):
    with pytest.raises(Accident) as caught:
        process.receive(100, limit)
    return caught.value.cause


@pytest.mark.parametrize(
    "source", ["exit(0)", "import os; os.abort()", "import os, time; os.close(1); time.sleep(600)"]
)
def test_a_host_that_ends_or_hangs_up_by_itself_died(source):
    assert cause_of(host_of(source)) is Cause.DIED


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_spawned_host_that_is_signalled_was_killed(number):
    with Sandbox(trust=True) as sandbox:
        process = sandbox.start(64, {})
        os.kill(process._pid, number)
        assert cause_of(process) is Cause.KILLED


@pytest.mark.parametrize("victim", ["host", "warm process"])
def test_a_kill_is_recognised_and_the_next_host_starts(victim):
    with open_sandbox() as sandbox:
        for _ in range(3):
            process = sandbox.start(64, {"a/b": b"given"})
            host = psutil.Process(process._pid)
            (host if victim == "host" else host.parent()).kill()
            assert cause_of(process) is Cause.KILLED


@pytest.mark.parametrize("victim", ["host", "warm process"])
def test_starting_survives_a_kill_but_not_endless_ones(victim):
    with open_sandbox() as sandbox:
        launch, kills = sandbox._launch, [True, True]

        def launch_and_kill(megabytes):
            process = launch(megabytes)
            if kills and kills.pop():
                host = psutil.Process(process._pid)
                (host if victim == "host" else host.parent()).kill()
                while host.is_running() and host.status() != psutil.STATUS_ZOMBIE:
                    pass
            return process

        sandbox._launch = launch_and_kill
        sandbox.start(64, {}).close()
        assert not kills
        kills += [True] * 99
        sandbox._proved = False
        with pytest.raises(AutograderError, match="keeps killing"):
            sandbox.start(64, {})


def test_a_disk_that_runs_short_under_a_host_voids_its_answers(monkeypatch):
    with open_sandbox() as sandbox:
        process = sandbox.start(64, {})
        monkeypatch.setattr(quota, "_free_space", lambda _: (2**20, 10**6))
        with pytest.raises(AutograderError, match="too full"):
            process.close()


@contextlib.contextmanager
def busy(core, count):
    spin = f"import os; os.sched_setaffinity(0, [{core}])\nwhile True: pass"
    rivals = [subprocess.Popen([sys.executable, "-S", "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_work_in_a_thread_on_a_busy_core_is_not_waiting():
    core = min(os.sched_getaffinity(0))
    # With a tenth of the core, 0.25 s of work takes longer than the 1.8 s that waiting is given.
    source = f"""if True:
        import os, threading, time
        def work():
            while time.thread_time() < 0.25: pass
        os.sched_setaffinity(0, [{core}])
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        {REPLY}
    """
    with busy(core, 9):
        process = host_of(source)
        assert process.receive(100, Limit(0.4)) == b""
        process.close()


def test_threads_do_not_escape_the_limits():
    spinning = "import threading; threading.Thread(target=sum, args=[iter(int, 1)]).start()"
    assert cause_of(host_of(spinning), Limit(0.1)) is Cause.CPU
    assert cause_of(host_of("import time\nwhile True: time.sleep(0.02)"), Limit(0.2)) is Cause.WALL
