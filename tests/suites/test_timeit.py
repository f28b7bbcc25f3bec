"""`timeit` may run the suite's own text, and never the student's."""

from tests.suites.paragraphs import OBLIGING, assert_all_pass, one_suite
from tests.suites.support import run

TOP = "import timeit\nfrom m import ev"


def test_the_suites_own_statements_are_timed(tmp_path):
    tests = """
        # text
        self.assertEqual(ev("'ev, sum and range'"), "ev, sum and range")
        self.assertLess(timeit.timeit("assert ev('sum(range(3))') == 3", number=3, globals=globals()), 60)
        self.assertEqual(len(timeit.repeat(stmt="ev(n)", setup="from m import ev; n = '1'", number=1)), 5)

        # function
        self.assertLess(timeit.Timer(lambda: ev("1")).timeit(3), 60)
    """
    assert_all_pass(tmp_path, TOP, tests, {"m.py": OBLIGING})


def test_a_statement_from_student_code_is_refused(tmp_path):
    files = one_suite(TOP, "# theirs\ntimeit.timeit(ev('1'), number=1)")
    done = run(tmp_path, files, {"m.py": "def ev(_): return 'print(12)'"})
    assert done.returncode and "evaluates text" in " ".join(done.stderr.split())
