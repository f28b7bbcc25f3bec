"""A suite pays for mocks and NumPy's generator only if it uses them, however late it imports them."""

from tests.suites.support import graded, plain, scores, suite

SOURCE = """
def ask(): return input()
def draw():
    import numpy as np
    return np.random.rand()
"""


def test_patches_and_seeds_are_shared_after_a_late_import(tmp_path):
    files = suite("""
        from m import ask, draw

        class T(unittest.TestCase):
            @weight(1)
            def test_patch(self):
                from unittest.mock import patch
                with patch("builtins.input", return_value="7"): self.assertEqual(ask(), "7")
            @weight(1)
            def test_seed(self):
                from numpy.random import RandomState, rand, seed
                seed(3)
                self.assertEqual([draw(), rand()], RandomState(3).rand(2).tolist())
    """)
    for grader in (graded, plain):
        assert scores(grader(tmp_path, files, {"m.py": SOURCE})) == {"patch": 1, "seed": 1}


def test_unseeded_inputs_are_the_same_in_every_run(tmp_path):
    files = suite("""
        from m import ask

        class T(unittest.TestCase):
            @weight(1)
            def test_it(self): print(np.random.rand())
    """)
    first, second = (graded(tmp_path, files, {"m.py": SOURCE})["tests"][0]["output"] for _ in range(2))
    assert 0 < float(first) == float(second)
