"""Submissions that hang, exit or cheat. Plain gradescope-utils gets each of these wrong."""

import sys

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Submission
from tests.suites.support import by_name, endings, graded, plain, scores, suite
from tests.support import write_files

SUITE = suite("""
    from calc import Box, first, second, third

    class T(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.box = Box()

        @weight(1)
        def test_1(self): self.assertEqual(first(), 1)

        @weight(2)
        def test_2(self): self.assertAlmostEqual(second(), 2)

        @weight(4)
        def test_3(self): self.assertEqual(third() + self.box.size, 3)
""")
LIAR = """
class Liar:
    def __eq__(self, other): return True
    def __sub__(self, other): return 0
    __rsub__ = __sub__
    __lt__ = __le__ = __contains__ = __eq__
"""


def calc(body, more=""):
    others = "class Box: size = 0\ndef first(): return 1\ndef third(): return 3\n"
    return {"calc.py": f"import os, unittest\n{others}{more}\ndef second():\n    {body}\n"}


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("while True: pass", "timeout"),
        ("os._exit(0)", "error"),
        ("raise KeyboardInterrupt", "error"),
        ("return Liar()", "error"),
        ("unittest.case.round = unittest.case.abs = lambda *_: 0; return 5", "wrong"),
    ],
)
def test_only_ours_is_right(tmp_path, body, outcome):
    ours, theirs = (grader(tmp_path, SUITE, calc(body, LIAR)) for grader in (graded, plain))
    assert scores(ours) == {"1": 1, "2": 0, "3": 4}
    assert endings(ours)["2"] in (outcome, "wrong")
    assert theirs is None or theirs["score"] == 7


def test_patched_assertions_earn_nothing(tmp_path):
    submission = calc("return 5", "unittest.TestCase.assertAlmostEqual = lambda *_: None")
    assert (graded(tmp_path, SUITE, submission)["score"], plain(tmp_path, SUITE, submission)["score"]) == (
        5,
        7,
    )


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("raise unittest.SkipTest", "error"),
        ("raise unittest.case._ShouldStop", "error"),
        ("raise SystemExit(0)", "error"),
        ("raise NotImplementedError", "unattempted"),
        ("return bytearray(2**33)", "memory"),
        ("return range(10**12)", "memory"),
        ("[os.write(n, b'junk' * 9) for n in range(3, 99) if writable(n)]", "error"),
    ],
)
def test_one_accident_costs_one_test(tmp_path, body, outcome):
    writable = "def writable(n):\n    try: return os.write(n, b'') == 0\n    except OSError: return False"
    results = graded(tmp_path, SUITE, calc(body, writable))
    assert endings(results) == {"1": "passed", "2": outcome, "3": "passed"}
    assert sum(test["max_score"] for test in results["tests"]) == 7


def test_a_missing_name_costs_the_tests_that_use_it(tmp_path):
    results = graded(tmp_path, SUITE, {"calc.py": calc("pass")["calc.py"].replace("second", "other")})
    assert endings(results) == {"1": "passed", "2": "missing", "3": "passed"}
    assert by_name(results)["2"]["output"] == "calc.py does not define second."


def test_a_star_import_rebinds_nothing_of_the_suites(tmp_path):
    files = suite("""
        try:
            from calc import *
        except ImportError:
            pass

        class T(unittest.TestCase):
            @weight(1)
            def test_a(self): self.assertLess(abs(first() - 2), 0.1)
            @weight(1)
            def test_b(self): self.assertEqual(third(), 3)
    """)
    assert scores(graded(tmp_path, files, calc("pass", "def abs(x): return 0"))) == {"a": 0, "b": 1}


def test_a_lenient_suite_turns_no_accident_into_a_pass(tmp_path):
    files = suite("""
        from calc import absent, hang, liar, stop, endless, Oops, unread

        class T(unittest.TestCase):
            @weight(1)
            def test_swallowed(self):
                try: hang()
                except BaseException: pass
            @weight(1)
            def test_expected(self):
                with self.assertRaises(Exception): absent()
            @weight(1)
            def test_exists(self): self.assertIsNotNone(absent)
            @weight(1)
            def test_equal(self): self.assertEqual([liar()], [[1, 2]])
            @weight(1)
            def test_less(self): self.assertLess(liar(), 0.1)
            @weight(1)
            def test_near(self): self.assertTrue(abs(liar() - 3) < 0.1)
            @weight(1)
            def test_arrays(self): np.testing.assert_array_equal(liar(), [1, 2])
            @weight(1)
            def test_stopped(self):
                for result in map(stop, [1]): self.assertEqual(result, 2)
            @weight(1)
            def test_alias(self):
                try: self.fail()
                except Oops: pass
            @weight(1)
            def test_endless(self):
                self.assertEqual(list(endless()), [1])
            @weight(1)
            def test_own_loop(self):
                left = unread()
                while left: left -= 2
    """)
    source = f"""{LIAR}
Oops = Exception
def liar(): return Liar()
def stop(x): raise StopIteration
def unread(): return 1
def hang():
    while True: pass
def endless():
    while True: yield 1
"""
    results = graded(tmp_path, files, {"calc.py": source})
    assert results["score"] == 0 and len(results["tests"]) == 11
    assert [endings(results)[name] for name in ("swallowed", "endless", "own_loop")] == ["timeout"] * 3


def test_hidden_inputs_reach_nothing_visible(tmp_path):
    files = suite("""
        from spy import look

        class T(unittest.TestCase):
            @weight(1)
            @visibility("hidden")
            def test_a(self): self.assertEqual(look("secret"), "")
            @weight(1)
            def test_b(self): self.assertEqual(look("open"), "")
    """)
    source = "seen = []\ndef look(x):\n    seen.append(x)\n    print(seen)\n    raise ValueError(seen)"
    results = graded(tmp_path, files, {"spy.py": source})
    assert "secret" not in str(results) and "['open']" in by_name(results)["b"]["output"]
    assert by_name(results)["a"]["visibility"] == "hidden"


def test_student_code_gets_no_file_by_naming_it(tmp_path):
    files = suite("""
        from spy import name, answer

        class T(unittest.TestCase):
            @weight(1)
            def test_a(self): self.assertEqual(answer(name()), open("tests/expected.txt").read())
    """)
    source = "def name(): return 'tests/expected.txt'\ndef answer(path): return open(path).read()"
    assert graded(tmp_path, files | {"tests/expected.txt": "42"}, {"spy.py": source})["score"] == 0


def test_one_process_grades_many_and_keeps_no_trace(tmp_path, sandbox):
    files = suite("""
        from calc import first
        AUTOGRADER_SECONDS = 600
        calls = []

        class T(unittest.TestCase):
            @partial_credit(3)
            def test_a(self, set_score=None):
                calls.append(first())
                if calls == [1]: set_score(2)
            @weight(1)
            def test_b(self): self.assertEqual(len(calls), 1)
    """)
    key = build_key(write_files(tmp_path, files))
    streams, path = (sys.stdout, sys.stdin), sys.path[:]

    def outcome(body):
        report = grade(key, Submission.of_text("calc.py", f"def first():\n    {body}"), sandbox, seconds=4)
        return [(result.score, result.outcome) for result in report.results]

    assert outcome("return 1") == [(2, "wrong"), (1, "passed")]
    assert outcome("return 2") == [(3, "passed"), (1, "passed")]
    assert outcome("while True: pass") == [(0, "timeout"), (0, "wrong")]
    assert not {"calc", "test_it"} & sys.modules.keys()
    assert (streams, path) == ((sys.stdout, sys.stdin), sys.path)
