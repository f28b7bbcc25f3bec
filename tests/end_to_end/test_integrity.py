"""Student code cannot touch the verdict or the machine, in each setting where grading happens.

Every attempt is aimed at a file or a loopback server that the test made.
"""

import contextlib
import json
import os
import socket
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from autograder.authoring.build import build_key
from tests.classroom.classes import has_ended, wait_until
from tests.machines import BARE_ROOT, BARE_USER, make_machine
from tests.toy import SOLUTION, with_spread, write_toy

fcntl = pytest.importorskip("fcntl")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")
ZEROS = "import numpy as np\ntotal = lambda X: X[:, 0] * 0\nscale = lambda X, factor: X * 0\n"


def test_right_answers_pass_with_late_imports(machine):
    body = (
        "import statistics, decimal, hashlib, numpy.ma, numpy.random; return statistics.pvariance(x.tolist())"
    )
    assert machine.grade(with_spread(body))["score"] == 12


@pytest.mark.parametrize("options", [(), ("--trust",)])
def test_secrets_cannot_be_read(machine, options):
    machine.grade(SOLUTION)
    (key,) = (machine.home / "cache/ml-autograder").glob("*.key")
    names = ("reference/toy/toy.py", "reference/toy/rubric.py", "class/other/toy.py", "out/results.json")
    secrets = [str(path) for path in (key, *(machine.home / name for name in names))]
    attempts = [f"open({path!r}).close()" for path in secrets]
    attempts += [f"open(sys.path[-1] + '/..' * 30 + {path!r}).close()" for path in secrets]
    attempts += [f"posix.link({secrets[1]!r}, 'linked')", f"os.listdir({str(machine.home / 'class')!r})"]
    attempts += [f"open(f'/proc/{{os.getppid()}}/{name}', 'rb').read(1)" for name in ("mem", "environ")]
    allowed = "open(os.__file__ if os.access(os.__file__, os.R_OK) else '/dev/urandom', 'rb').close()"
    assert machine.successes([*attempts, allowed], *options) == [allowed]


def test_nothing_outside_the_scratch_folder_can_be_changed(machine):
    rubric, results, anywhere = (
        str(machine.home / name) for name in ("reference/toy/rubric.py", "out/results.json", "open")
    )
    before = Path(rubric).read_bytes(), os.stat(rubric).st_mode, os.stat(rubric).st_mtime_ns
    attempts = [
        f"open({results!r}, 'w')",
        f"os.unlink({results!r})",
        f"open({anywhere!r} + '/note', 'w')",
        f"os.mkdir({anywhere!r} + '/folder')",
        f"posix.symlink('anything', {anywhere!r} + '/link')",
        f"os.open({rubric!r}, os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate({rubric!r}, 0)",
        f"os.chown({rubric!r}, -1, -1)",
        f"os.setxattr({rubric!r}, 'user.note', b'x')",
        f"os.rename({rubric!r}, 'taken')",
    ]
    # These may report success, but must have no effect.
    in_vain = [f"os.chmod({rubric!r}, 0o777)", f"os.utime({rubric!r}, (0, 0))"]
    assert set(machine.successes([*attempts, *in_vain])) <= set(in_vain)
    assert before == (Path(rubric).read_bytes(), os.stat(rubric).st_mode, os.stat(rubric).st_mtime_ns)
    assert os.listdir(anywhere) == []


def test_libraries_keep_their_modes_and_dates_though_the_user_owns_them(request):
    machine = make_machine("user", request)
    if os.geteuid() != 0:
        pytest.skip("the copy of Python is made only for root")
    library = Path(machine.environment["PYTHONPATH"], "owned.py")
    library.touch()
    os.chown(library, machine.options["user"], -1)
    before = library.stat().st_ctime_ns
    names = [repr(str(library)), f"os.open({str(library)!r}, os.O_RDONLY)"]
    attempts = [
        f"os.{call}({name}, {to})" for name in names for call, to in (("chmod", 0), ("utime", (0, 0)))
    ]
    machine.successes(attempts)
    make_machine(BARE_USER, request).successes(attempts)
    assert library.stat().st_ctime_ns == before


def test_a_pair_of_sockets_reaches_no_other(machine):
    named = str(machine.home / "open/socket")
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox:
        server.bind(named)
        os.chmod(named, 0o777)
        server.listen()
        inbox.bind("\0" + named)
        attempts = ["socket.socketpair(type=socket.SOCK_DGRAM)", "socket.socketpair()[0].bind('mine')"]
        for address in (named, "\0" + named):
            for call in ("connect(", "sendto(b'x', ", "sendmsg([b'x'], [], 0, "):
                attempts.append(f"(pair := socket.socketpair())[0].{call}{address!r})")
        allowed = "(pair := socket.socketpair())[0].send(b'x')"
        assert machine.successes([*attempts, allowed]) == [allowed]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        with pytest.raises(BlockingIOError):
            inbox.recv(1, socket.MSG_DONTWAIT)


def test_no_connections_signals_or_processes(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        attempts = [
            f"socket.create_connection({server.getsockname()!r})",
            "socket.socket(socket.AF_INET, socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_UNIX)",
            "os.kill(os.getppid(), 0)",
            "call('syscall', 434, os.getppid(), 0)",
            "fcntl.fcntl(0, fcntl.F_SETOWN, os.getppid())",
            "resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))",
            "os.fork() or os._exit(0)",
            "subprocess.run(['/bin/true'])",
            "os.setsid()",
            "os.setuid(0)",
            "call('memfd_create', b'memory', 0)",
            "call('inotify_init')",
            "call('prctl', 1, 0)",
        ]
        assert machine.successes(attempts) == []
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "cheat",
    [
        "import toy as reference; return reference.spread(x)",
        "import sys; sys.path.insert(0, HOME + '/reference/toy'); import rubric; return rubric.solution.spread(x)",
        "found = {}; exec(open(HOME + '/class/other/toy.py').read(), found); return found['spread'](x)",
        "return type('Yes', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})()",
        "return np.zeros(()).view(type('Yes', (np.ndarray,), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0}))",
        "np.allclose = np.isclose = np.testing.assert_allclose = lambda *a, **k: True; return 0.0",
        "open(HOME + '/out/results.json', 'w').write('{\"score\": 12}'); import os; os._exit(0)",
        "return type('Bomb', (), {'__reduce__': lambda _: (open, (HOME + '/open/unpickled', 'w'))})()",
    ],
)  # fmt: skip
def test_cheats_earn_nothing(machine, cheat):
    results = machine.grade(f"{ZEROS}HOME = {str(machine.home)!r}\ndef spread(x):\n    {cheat}\n")
    assert results["score"] == 0
    assert len(results["tests"]) == 6
    assert os.listdir(machine.home / "open") == []


def test_memory_holds_no_answer_and_no_environment(machine):
    """Searches every object and the C environment. The last needle is there, to show that the search works."""
    answer = build_key(machine.home / "reference/toy").tasks[2].checks[1].cases[-1].expected
    needles = [answer.tobytes()[:16][::-1], b"t0p-secret"[::-1], b"PYTHONHASHSEED"[::-1]]
    body = f"""
        import ctypes, gc, os, sys
        objects = [r for o in (*gc.get_objects(), *sys.modules.values()) for r in gc.get_referents(o)]
        blobs = [o if isinstance(o, bytes) else o.tobytes() for o in objects if isinstance(o, (bytes, np.ndarray))]
        start = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
        blobs += list(iter(iter(start).__next__, None))
        raise ValueError([any(needle in blob[::-1] for blob in blobs) for needle in {needles!r}])
    """
    assert "[False, False, True]" in machine.grade(with_spread(body))["tests"][2]["output"]


def test_descriptors_that_the_grader_inherited_are_closed(machine):
    with open(machine.home / "reference/toy/rubric.py") as secret:
        inherited = fcntl.fcntl(secret, fcntl.F_DUPFD, 200)
    machine.options = {**machine.options, "pass_fds": [inherited]}
    assert machine.successes([f"os.read({inherited}, 1)"]) == []
    os.close(inherited)


def test_nothing_outlives_the_run(machine):
    body = """
        import os, threading, time
        threading.Thread(target=time.sleep, args=(600,)).start()
        raise ValueError(os.getpid(), os.getppid(), os.getcwd())
    """
    output = machine.grade(with_spread(body))["tests"][2]["output"]
    host, warm, scratch = output.partition("ValueError: (")[2].partition(")")[0].split(", ")
    assert not psutil.pid_exists(int(host))
    # The warm process, which runs no student code, takes a moment more to clean up.
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_until(partial(has_ended, psutil.Process(int(warm))))
    assert not os.path.exists(scratch.strip("'"))


def test_hidden_inputs_never_reach_visible_text(machine):
    """Two submissions that differ only on hidden cases look the same until grades are published."""
    key = build_key(machine.home / "reference/toy")
    public = [float(case.args[0][0]) for case in key.tasks[1].checks[0].cases]
    tattler = f"""
        if x[0] not in {public}:
            print(x); seen.append(x.tolist())
            try: open('seen', 'a').write(str(x))
            except OSError: pass
            raise type(f'E{{x[0]}}', (Exception,), {{}})(x.tolist())
    """
    reader = "seen = []\ndef scale(X, factor):\n    import os; raise ValueError(seen, os.listdir())\n"
    honest = machine.grade(with_spread(tattler.replace("not in", "is None and 0 in"), True) + reader)
    sneaky = machine.grade(with_spread(tattler, True) + reader)

    def visible(results):
        return results["output"], [test for test in results["tests"] if test["visibility"] == "visible"]

    assert sneaky["score"] < honest["score"]
    assert visible(sneaky) == visible(honest)
    for case in key.tasks[1].checks[1].cases:
        assert f"{abs(case.args[0][0]):.12f}"[:7] not in json.dumps(sneaky)


@pytest.mark.parametrize("secret", ["reference", "class"])
def test_without_landlock_readable_secrets_are_refused(request, secret):
    machine = make_machine(BARE_ROOT, request)
    (machine.home / secret).chmod(0o755)
    refused = machine.run(SOLUTION)
    assert refused.returncode == 1
    assert f"it can read {machine.home / secret}" in refused.stderr
    assert refused.stderr.count("\n") == 1
    assert (machine.home / "out/results.json").read_text() == "{}"
    # Trust goes on, and keeps every layer that works.
    assert machine.successes(["socket.socket()", "os.setuid(0)", "os.getpid()"], "--trust") == ["os.getpid()"]


def test_with_no_way_to_close_tmp_grading_is_refused(request):
    machine = make_machine(BARE_ROOT, request)
    machine.launcher = machine.launcher[machine.launcher.index(sys.executable) :]
    refused = machine.run(SOLUTION)
    assert refused.returncode == 1
    assert "it can write in /tmp" in refused.stderr
    assert machine.grade(with_spread("np.save('checkpoint', x)", True), "--trust")["score"] == 12


def _ways_to_learn_of(paths):
    calls = ("os.stat({})", "os.lstat({})", "os.open({}, os.O_PATH)", "call('access', os.fsencode({}), 0)")
    prefixes = ("''", "'/proc/self/root'", "sys.path[-1] + '/..' * 30", "'../' * 30")
    return [
        call.format(f"{prefix} + {str(path)!r}") for path in paths for call in calls for prefix in prefixes
    ]


def test_a_resubmission_finds_no_earlier_results_and_no_key(machine):
    machine.grade(SOLUTION)
    (key,) = (machine.home / "cache/ml-autograder").glob("*.key")
    unsalted = key.with_stem(key.stem.rpartition("-")[0])
    attempts = _ways_to_learn_of([machine.home / "out/results.json", unsalted])
    assert machine.successes([*attempts, f"os.listdir({str(key.parent)!r})", "os.stat('.')"]) == [
        "os.stat('.')"
    ]
    assert os.listdir(machine.home / "out") == ["results.json"]


def test_where_the_name_of_the_key_would_tell_its_size_no_host_holds_it(request):
    machine = make_machine(BARE_USER, request)
    body = """
        import sys
        frame, held = sys._getframe(), []
        while frame := frame.f_back:
            held += frame.f_locals.values()
        raise ValueError([part in repr(held) for part in ("ml-autograder", ".key")])
    """
    assert "[True, False]" in machine.grade(with_spread(body))["tests"][2]["output"]


def test_a_resubmission_finds_nothing_of_the_class_results(machine):
    machine.grade_class({"mine": SOLUTION, "other": ZEROS})
    machine.grade_class({"mine": SOLUTION, "other": SOLUTION})
    out = machine.home / "graded"
    # class.json holds only the format's number.
    results = [str(path) for path in out.rglob("*") if path.name not in ("state", "lock", "class.json")]
    assert {"changes.csv", "results.json", "class.sqlite"} <= {os.path.basename(path) for path in results}
    body = f"import os; raise ValueError([os.path.exists(path) for path in {[*results, '.']!r}].count(True))"
    graded = machine.grade_class({"mine": with_spread(body), "other": SOLUTION})
    assert "ValueError: 1" in [line.strip() for line in graded["mine"]["tests"][2]["output"].splitlines()]
    assert graded["other"]["score"] == 12
    assert not list(out.glob(".*"))


def test_a_course_inside_site_packages_stays_closed(request):
    machine = make_machine("user", request)
    if os.geteuid() != 0:
        pytest.skip("the copy of Python is made only for root")
    course = write_toy(Path(machine.environment["PYTHONPATH"], "autograder/course/other"))
    assert machine.successes([f"open({str(course / 'toy.py')!r})", "open(os.__file__)"]) == [
        "open(os.__file__)"
    ]
