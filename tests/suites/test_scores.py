"""Extra credit and penalties count as they do under plain gradescope-utils."""

import csv

from tests.suites.support import by_name, graded, plain, suite
from tests.support import autograder, write_files

FILES = suite("""
    from bonus import level

    class Levels(unittest.TestCase):
        @partial_credit(4)
        def test_scaled(self, set_score): set_score(level())
        @partial_credit(0)
        def test_unweighted(self, set_score): set_score(level() / 2)
        @partial_credit(4)
        def test_then_fails(self, set_score): set_score(level()); self.fail("Noted.")
        @partial_credit(4)
        def test_unset(self, set_score): set_score(None); self.assertGreater(level(), 0)
""")
WORK = {level: {"bonus.py": f"def level(): return {level}"} for level in (-3, 4, 6)}


def marks(results):
    return {name: (t["score"], t["max_score"], t["status"]) for name, t in by_name(results).items()}


def test_a_set_score_counts_alike_plainly_alone_and_in_a_class(tmp_path):
    totals = {}
    for level, work in WORK.items():
        ours, theirs = graded(tmp_path, FILES, work), plain(tmp_path / str(level), FILES, work, seconds=60)
        assert (marks(ours), ours["score"]) == (marks(theirs), theirs["score"])
        write_files(tmp_path / f"class/s{level}", work)
        totals[f"s{level}"] = theirs["score"]
    done = autograder("grade-class", "hw", "class", "--out", "graded", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = csv.DictReader((tmp_path / "graded/grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["id"]: float(row["total"]) for row in rows} == totals


def test_verify_accepts_a_solution_that_earns_extra_credit(tmp_path):
    source = """
        from bonus import level

        class Levels(unittest.TestCase):
            @partial_credit(4)
            def test_scaled(self, set_score): set_score(level())
    """
    done = autograder("verify", write_files(tmp_path / "hw", suite(source) | WORK[6]))
    assert done.returncode == 0 and "a plain run agrees" in done.stdout, done.stdout
