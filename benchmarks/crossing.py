"""What it costs a suite that student code runs in another process."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import AUTOGRADER, medians, require, run, table

_SUITE = """
import io, unittest
from unittest.mock import patch
from gradescope_utils.autograder_utils.decorators import weight
import work

class Test(unittest.TestCase):
    @weight(1)
    def test_it(self):
        {body}
"""
_WORK = """
def total(count):
    return sum(int(input("Number: ")) for _ in range(count))
"""
_RUNNER = """
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
JSONTestRunner().run(unittest.defaultTestLoader.discover("."))
"""
_CHECK = "self.assertEqual(work.total(100_000), 100_000)"
TESTS = {
    "`input` with 100,000 answers": f"with patch('builtins.input', side_effect=['1'] * 100_000): {_CHECK}",
    "`input` with one answer": f"with patch('builtins.input', return_value='1'): {_CHECK}",
    "`sys.stdin` of 100,000 lines": f"with patch('sys.stdin', io.StringIO('1\\n' * 100_000)): {_CHECK}",
    "5,000 calls of student code": "for _ in range(5000): self.assertEqual(work.total(0), 0)",
}


def crossing(bench):
    rows = []
    for title, body in TESTS.items():
        with tempfile.TemporaryDirectory() as name:
            times = _times(Path(name), body)
        rows.append((title, times["plain"], times["ours"], times["ours"] / times["plain"]))
    table("A suite, in seconds", ["Test", "Plain gradescope-utils", "Here", "Ratio"], rows)


def _times(folder: Path, body: str) -> dict[str, float]:
    suite, results = folder / "suite", folder / "results.json"
    suite.mkdir()
    (suite / "test_it.py").write_text(_SUITE.format(body=body))
    (suite / "work.py").write_text(_WORK)

    def plain() -> None:
        require(json.loads(run([sys.executable, "-c", _RUNNER], cwd=suite))["score"], 1)

    def ours() -> None:
        run([AUTOGRADER, "grade", suite, suite / "work.py", "--out", results])
        require(json.loads(results.read_text())["score"], 1)

    return medians({"plain": plain, "ours": ours}, runs=2)
