"""One accident costs one task, and the report says what and where."""

import json
import sys

import pytest

from tests.support import AUTOGRADER, autograder, outcomes
from tests.toy import SOLUTION, with_spread, write_toy

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
WITHOUT_FORK = (sys.executable, "-c", "import os; del os.fork; from autograder.__main__ import main; main()")

ACCIDENTS = {
    "loop": ("while True: x = x + 1", "timeout", "Timed out"),
    "loop-under-except": ("try: sum(iter(int, 1))\nexcept BaseException: pass", "timeout", "Timed out"),
    "sleep": ("import time; time.sleep(600)", "timeout", "waiting"),
    "endless-printing": ("while True: print('x' * 1000)", "timeout", "Timed out"),
    "exit": ("import sys; sys.exit()", "error", "exit()"),
    "bare-exit": ("exit()", "error", "exit()"),
    "hard-exit": ("import os; os._exit(0)", "error", "ended its process"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "error", "crashed"),
    "abort": ("import os; os.abort()", "error", "crashed"),
    "recursion": ("return spread(x)", "error", "recursion"),
    "input": ("input()", "error", "input()"),
    "interrupt": ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
    "exception": ("return x[1000]", "error", "IndexError: index 1000"),
    "syntax": ("return np.mean((x - x.mean() ** 2)", "error", "SyntaxError"),
    "unclosed-string": ('"""never closed', "error", "SyntaxError"),
    "memory-at-once": ("return np.ones(10**10)", "memory", "out of memory"),
    "memory-gradually": ("global kept; kept = []; [kept.append(np.empty(10**5)) for _ in iter(int, 1)]", "memory", "out of memory"),
    "program": ("import subprocess; subprocess.run(['true'])", "error", "cannot start a program"),
    "banned": ("import scipy.stats", "wrong", "scipy is not allowed"),
    "absent-package": ("import pytest", "error", "Gradescope will not have it"),
}  # fmt: skip


def assert_costs_only_spread(results, outcome):
    assert outcomes(results) == {"total": {"passed"}, "spread": {outcome}, "scale": {"passed"}}
    assert results["score"] == 8


@pytest.mark.parametrize("name", ACCIDENTS)
def test_accident_costs_its_own_task(graded, name):
    body, outcome, cause = ACCIDENTS[name]
    if (outcome == "memory" or name == "program") and sys.platform != "linux":
        pytest.skip("only Linux limits memory and confines")
    results, report = graded(with_spread(body), "--trust")
    assert_costs_only_spread(results, outcome)
    for text in (report, results["tests"][2]["output"]):
        assert cause in text
        assert f"toy.py, line 9: {body.splitlines()[0]}" in text
        assert "autograder" not in text


@pytest.mark.parametrize("name", ["loop", "sleep", "hard-exit", "segfault", "syntax"])
def test_spawned_hosts_contain_accidents_too(graded, name):
    body, outcome, _ = ACCIDENTS[name]
    results, report = graded(with_spread(body), "--trust", launcher=WITHOUT_FORK)
    assert_costs_only_spread(results, outcome)
    assert "toy.py, line 9" in report


def test_spawned_hosts_need_trust_and_give_the_same_results(graded, toy):
    source = with_spread("return x.var(ddof=1)")
    assert graded(source, "--trust", launcher=WITHOUT_FORK) == graded(source, "--trust", launcher=AUTOGRADER)
    refused = autograder("grade", toy, toy / "toy.py", launcher=WITHOUT_FORK)
    assert refused.returncode == 1
    assert "WSL" in refused.stderr
    assert "--trust" in refused.stderr


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return np.zeros(10**7)", "wrong"),
        ("return range(10**12)", "wrong"),
        ("return np.broadcast_to(0.0, (10**6, 10**6))", "wrong"),
        ("a = []; a.append(a); return a", "wrong"),
        ("return 10**100_000", "wrong"),
        ("return ['\\0\\ud800\\x1b[2J' * 10**4]", "wrong"),
        ("return float('nan')", "wrong"),
        ("x -= x.mean(); return np.mean(x**2)", "wrong"),
        ("raise ValueError('\\0\\ud800' + 'x' * 10**7)", "error"),
        ("import os; os.closerange(0, 256); return 0", "error"),
        ("import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); sum(iter(int, 1))", "timeout"),
        ("np.random = np.asarray = np.ndarray = None; return 0", "error"),
        ("import os\nfor fd in range(3, 64):\n    try: os.write(fd, b'\\xff' * 99)\n    except OSError: pass", "error"),
    ],
)  # fmt: skip
def test_odd_behaviour_leaves_small_valid_results(graded, body, outcome):
    results, report = graded(with_spread(body), "--trust")
    assert_costs_only_spread(results, outcome)
    assert len(json.dumps(results)) + len(report) < 30_000
    assert "\\u0000" not in json.dumps(results)
    assert "\x1b" not in report


@pytest.mark.parametrize(
    "body",
    [
        "print('x' * 10**7)",
        "for _ in range(10**5): print('x' * 100)",
        "import sys; sys.stdout.close()",
        "import os; os.closerange(0, 3)",
        "import sys; sys.stdout.buffer.write(b'\\xff'); print('\\ud800', file=sys.stderr)",
        "import threading; threading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0]).start()",
        "import warnings; warnings.warn('careful'); np.log(0)",
        "import warnings; warnings.simplefilter('error'); np.seterr(all='raise')",
        "import collections, statistics, fractions, hashlib, numpy.ma, numpy.polynomial, numpy.fft",
        "import tempfile; open('log.txt', 'a').write('hi'); tempfile.TemporaryFile().write(b'hi')",
    ],
)
def test_harmless_habits_cost_nothing(graded, tmp_path, body):
    patient = write_toy(tmp_path / "patient", seconds=3)
    results, _ = graded(with_spread(body, then_answer=True), "--trust", assignment=patient)
    assert results["score"] == 12


@pytest.mark.parametrize("at_top", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        "import sys; sys.exit()",
        "name = input()",
        "1 / 0",
        "while True: pass",
        "!echo hi",
        "from google.colab import drive",
        "print 'hello'",
    ],
)
def test_top_level_trouble_costs_nothing_and_is_listed(graded, line, at_top):
    results, report = graded(f"{line}\n{SOLUTION}" if at_top else f"{SOLUTION}{line}\n", "--trust")
    assert results["score"] == 12
    assert f"toy.py, line {1 if at_top else 14}: {line}" in report


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("POWER = 2 / 0", "ZeroDivisionError"),
        ("POWER = sum(iter(int, 1))", "Timed out"),
        ("POWER = __import__('os')._exit(0)", "ended its process"),
        ("POWER = = 2", "SyntaxError"),
    ],
)
def test_a_needed_statement_that_fails_costs_only_its_users(graded, statement, cause):
    results, _ = graded(with_spread("return np.mean((x - x.mean()) ** POWER)") + statement, "--trust")
    assert_costs_only_spread(results, "error")
    assert cause in results["tests"][2]["output"]
    assert f"toy.py, line 14: {statement}" in results["tests"][2]["output"]


def test_a_changed_argument_is_named(graded):
    results, report = graded(with_spread("x -= x.mean(); return np.mean(x**2)"), "--trust")
    assert results["tests"][2]["extra_data"]["diagnosis"] == "changed-arguments"
    assert "changed its argument `x`" in report
