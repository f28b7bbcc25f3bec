"""Values that a suite and student code both hold stay in step."""

from tests.suites.support import endings, graded, plain, scores, suite

SOURCE = """
import numpy as np
LOG = []
def log(entry): LOG.append(entry)
def grow(matrix, rows): rows.append(matrix.shape)
def total(masked): return masked.sum()
def exp(x): return np.exp(x)
def widen():
    LOG[:] = [LOG[0]] * 10**4
def deepen():
    LOG[0].extend([0] * 10**5)
class Box:
    def __init__(self, items): self.items = items
    def add(self, item): self.items.append(item)
    def halve(self): self.items[0] /= 2
    def view(self): return self.items
"""


def test_as_in_one_process(tmp_path):
    files = suite("""
        from m import LOG, Box, exp, grow, log, total

        class T(unittest.TestCase):
            @weight(1)
            def test_imported(self):
                log(1)
                self.assertEqual(LOG, [1])
            @weight(1)
            def test_kept_by_a_constructor(self):
                w = np.ones(2)
                box = Box([w])
                w += 1
                box.halve()
                self.assertEqual(list(w), [1, 1])
            @weight(1)
            def test_identity(self):
                box = Box(items := [1])
                self.assertIs(box.items, items)
                self.assertIs(box.view(), items)
            @weight(1)
            def test_read_twice(self):
                box = Box([])
                box.add(1)
                box.items.append(2)
                box.add(3)
                self.assertEqual(box.items, [1, 2, 3])
            @weight(1)
            def test_float_errors(self):
                with np.errstate(over="raise"): self.assertRaises(FloatingPointError, exp, 1000)
                self.assertEqual(exp(1000), np.inf)
            @weight(1)
            def test_array_classes(self):
                grow(np.matrix([[1]]), rows := [])
                self.assertEqual((rows, total(np.ma.array([1, 2], mask=[0, 1]))), ([(1, 1)], 1))
    """)
    for grader in (graded, plain):
        assert list(scores(grader(tmp_path, files, {"m.py": SOURCE})).values()) == [1] * 6


def test_a_value_cannot_grow_vast_in_steps(tmp_path):
    files = suite("""
        from m import LOG, deepen, log, widen

        class T(unittest.TestCase):
            @weight(1)
            def test_a(self):
                log([])
                widen()
                deepen()
                self.assertEqual(LOG, [])
    """)
    assert endings(graded(tmp_path, files, {"m.py": SOURCE}))["a"] in ("memory", "timeout")


def test_flags_chains_and_enumerations(tmp_path):
    source = """
import enum
class Kind(enum.Enum): LEAF = 0; SPLIT = 1; FORK = 1
class Model:
    def __init__(self, weights): self.weights = weights
    def step(self): self.weights -= 1
    def total(self): return self.weights.sum()
def look_up(is_hidden):
    try: {}["key"]
    except KeyError:
        if is_hidden: raise ValueError from None
        raise ValueError
"""
    files = suite("""
        from m import Kind, Model, look_up

        class T(unittest.TestCase):
            @weight(1)
            def test_frozen_later(self):
                model = Model(weights := np.ones(2))
                weights.flags.writeable = False
                self.assertRaises(ValueError, model.step)
                weights.flags.writeable = True
                model.step()
                self.assertEqual(weights.sum(), 0)
            @weight(1)
            def test_read_only_view(self):
                weights = np.ones(2)
                model = Model(np.broadcast_to(weights, (3, 2)))
                weights += 1
                self.assertEqual(model.total(), 12)
            @weight(1)
            def test_context(self):
                for is_hidden in (False, True):
                    with self.assertRaises(ValueError) as caught: look_up(is_hidden)
                    self.assertIsInstance(caught.exception.__context__, KeyError)
                    self.assertEqual(caught.exception.__suppress_context__, is_hidden)
            @weight(1)
            def test_enumeration(self):
                self.assertEqual((len(Kind), [*reversed(Kind)]), (2, [Kind.SPLIT, Kind.LEAF]))
                self.assertTrue(Model)
                self.assertRaises(TypeError, len, Model)
                self.assertEqual(np.array([Model]).shape, (1,))
    """)
    for grader in (graded, plain):
        assert list(scores(grader(tmp_path, files, {"m.py": source})).values()) == [1] * 4
