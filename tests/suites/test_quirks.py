"""Where gradescope-utils' own results are unsound."""

import pytest

from tests.suites.support import by_name, endings, graded, run, scores, suite

SUBMISSION = {
    "m.py": "def one(*args):\n    print('chatter')\n    return 1\ndef boom(): raise ValueError('no')\ndef hang():\n    while True: pass"
}
QUIRKS = suite("""
    import functools
    import m

    def logged(test):
        return functools.wraps(test)(lambda self: test(self))

    class BadSetUp(unittest.TestCase):
        @classmethod
        def setUpClass(cls): m.boom()
        @weight(1)
        def test_first(self): pass
        @weight(2)
        def test_second(self): pass

    class BadTearDown(unittest.TestCase):
        def tearDown(self): m.boom()
        @weight(1)
        def test_twice(self): self.assertEqual(m.one(), 2)
        @weight(1)
        def test_torn(self): pass

    class Vanishing(unittest.TestCase):
        @weight(1)
        @unittest.skip("later")
        def test_skipped(self): pass
        @weight(1)
        def test_skips_itself(self): self.skipTest("no")
        @weight(1)
        @unittest.expectedFailure
        def test_expected(self): self.assertEqual(m.one(), 2)
        @weight(1)
        def test_subtests(self):
            for n in (1, 2, 3):
                with self.subTest(n=n): self.assertEqual(m.one(), n)
        @weight(1)
        def test_good_subtests(self):
            with self.subTest(): self.assertEqual(m.one(), 1)

    class Scores(unittest.TestCase):
        @partial_credit(4)
        def test_float32(self, set_score): set_score(np.float32(1.5))
        @partial_credit(4)
        def test_int64(self, set_score): set_score(np.int64(4))
        @partial_credit(4)
        def test_nan(self, set_score): set_score(float("nan"))
        @partial_credit(4)
        def test_over(self, set_score): set_score(99)
        @partial_credit(4)
        def test_under(self, set_score): set_score(-1)
        @partial_credit(4)
        def test_none(self, set_score): set_score(None)
        @partial_credit(4)
        def test_huge(self, set_score): set_score(1e308)
        @partial_credit(0)
        def test_penalty_then_hangs(self, set_score): set_score(-2); m.hang(); set_score(0)
        @partial_credit(4)
        def test_then_fails(self, set_score): set_score(4); self.fail()
        @partial_credit(4)
        def test_full_then_crashes(self, set_score): set_score(99); m.boom()
        @partial_credit(4)
        def test_explained(self, set_score): set_score(3); self.fail("One case is wrong.")
        @partial_credit(4)
        def test_banked(self, set_score): set_score(1); m.boom(); set_score(4)
        @partial_credit(4)
        def test_after_a_hang(self, set_score):
            try: m.hang()
            except BaseException: set_score(3)
            self.fail()
        @logged
        @partial_credit(4)
        def test_wrapped(self, set_score): set_score(1)
        @leaderboard("nan")
        def test_board(self, set_leaderboard_value): set_leaderboard_value(float("nan"))
        @leaderboard("small")
        def test_small(self, set_leaderboard_value): set_leaderboard_value(np.float32(0.5))
        @weight(1)
        @hide_errors("Try again.")
        def test_veiled(self): self.assertEqual(m.one(), 12345)
""")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("quirks"), QUIRKS, SUBMISSION)


def of_class(results, name):
    return {"tests": [test for test in results["tests"] if test["tags"][0] == name]}


def test_a_failing_class_fixture_costs_that_class(results):
    tests = of_class(results, "BadSetUp")["tests"]
    assert [(test["score"], test["max_score"]) for test in tests] == [(0, 1), (0, 2)]
    assert all("ValueError: no" in test["output"] and "m.py, line 4" in test["output"] for test in tests)


def test_a_failing_tear_down_lists_a_test_once(results):
    assert [test["score"] for test in of_class(results, "BadTearDown")["tests"]] == [0, 0]


def test_no_test_vanishes(results):
    tests = of_class(results, "Vanishing")
    assert scores(tests) == {
        "skipped": 0,
        "skips_itself": 0,
        "expected": 0,
        "subtests": 0,
        "good_subtests": 1,
    }
    assert {test["max_score"] for test in tests["tests"]} == {1}
    assert "1 != 2 (n=2)" in by_name(tests)["subtests"]["output"]


def test_scores_are_finite_and_an_accident_earns_none(results):
    assert scores(of_class(results, "Scores")) == {
        "float32": 1.5,
        "int64": 4,
        "nan": 0,
        "huge": 0,
        "none": 4,
        "over": 99,
        "under": -1,
        "then_fails": 4,
        "full_then_crashes": 99,
        "wrapped": 1,
        "veiled": 0,
        "explained": 3,
        "banked": 1,
        "after_a_hang": 0,
        "penalty_then_hangs": -2,
    }
    assert by_name(results)["explained"]["output"] == "One case is wrong."
    assert by_name(results)["then_fails"]["output"] == "An assertion failed."
    assert endings(results)["nan"] == "wrong" and "not a usable number" in by_name(results)["nan"]["output"]
    assert results["leaderboard"] == [{"name": "small", "value": 0.5, "order": "desc"}]


def test_hide_errors_hides_what_was_printed(results):
    assert by_name(results)["veiled"]["output"] == "Try again."
    assert "chatter" in by_name(results)["twice"]["output"]


def test_a_name_of_the_wrong_kind_is_no_fault_of_the_suite(tmp_path):
    files = suite("""
        from m import one

        class T(unittest.TestCase):
            @weight(1)
            def test_a(self): self.assertEqual(len(one), 1)
    """)
    assert endings(graded(tmp_path, files, SUBMISSION)) == {"a": "wrong"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            "def test_a(self): self.assertEqual(m.one(), expceted)",
            "NameError: name 'expceted' is not defined",
        ),
        ("def test_a(self): pass\n    @classmethod\n    def setUpClass(cls): open('gone.csv')", "gone.csv"),
        ("def test_a(self): pass\n1 / 0", "ZeroDivisionError: division by zero (test_it.py, line 10)"),
        ("def test_a(self): m.one(); self.assertEquls(1, 1)", "assertEquls"),
        ("def test_a(self): m.one(); np.floot", "floot"),
        ("def test_a(self): pass\n    def setUp(self): int('x')", "ValueError"),
        ("def test_a(self: pass", "SyntaxError"),
        ("@visibility('hiden')\n    def test_a(self): pass", "must be one of visible, hidden"),
        ("@weight('2')\n    def test_a(self): pass", "must be a number"),
        ("AUTOGRADER_SECONDS = 0.05\n    def test_a(self):\n        while True: pass", "out of time"),
    ],
)
def test_a_fault_of_the_suite_is_never_a_zero(tmp_path, body, cause):
    done = run(tmp_path, suite(f"\nimport m\nclass T(unittest.TestCase):\n    {body}"), SUBMISSION)
    assert done.returncode and not (tmp_path / "results.json").exists()
    assert (
        "The suite of hw is broken" in done.stderr and cause in done.stderr and done.stderr.count("\n") == 1
    )
