"""What student code registers with a library stays in the host, which must cost nobody a point."""

from tests.suites.support import graded, plain, run, scores, suite

FILES = suite("""
    from sklearn.metrics import get_scorer
    import m

    class T(unittest.TestCase):
        @weight(1)
        def test_it(self):
            m.register()
            self.assertIsNotNone(get_scorer("mine"))
""")
SOURCE = "from sklearn.metrics import _scorer\ndef register(): _scorer._SCORERS[{name!r}] = len"


def test_right_work_is_left_ungraded_with_the_cause(tmp_path):
    upload = {"m.py": SOURCE.format(name="mine")}
    assert scores(plain(tmp_path, FILES, upload, seconds=300)) == {"it": 1}
    message = run(tmp_path, FILES, upload).stderr
    assert "Not graded" in message
    assert "looks up 'mine' in sklearn.metrics._scorer" in message


def test_work_that_registers_something_else_fails(tmp_path):
    assert scores(graded(tmp_path, FILES, {"m.py": SOURCE.format(name="other")})) == {"it": 0}
