"""Well-behaved submissions score here as they do under plain gradescope-utils."""

import pytest

from tests.suites.support import HEADER, graded, plain, scores, suite

SUITE = suite('''
    import copy, inspect, io, importlib, random, tempfile, os
    from collections import Counter, defaultdict
    from contextlib import redirect_stdout
    from fractions import Fraction
    from unittest.mock import patch
    import ml
    from ml import Model, Stack, Vector, Empty, Trouble, mean as average
    from oracle_helpers import close

    class TestFunctions(unittest.TestCase):
        @weight(2)
        @number("1.1")
        @tags("numbers", "easy")
        def test_value(self):
            """The mean of a list"""
            self.assertAlmostEqual(average([1, 2, 6]), 3)
            self.assertTrue(close(average(values=np.arange(5.0)), 2))

        @weight(1)
        @visibility("after_published")
        def test_every_form_of_import(self):
            from ml import mean
            self.assertIs(mean, importlib.import_module("ml").mean)
            self.assertEqual(__import__("ml").ANSWER, "b")
            self.assertEqual([getattr(ml, f"q{i}")() for i in (1, 2)], [1, 2])
            self.assertFalse(hasattr(ml, "absent"))

        @weight(1)
        def test_in_place(self):
            a, b, counts, X = [2], [1], defaultdict(int), np.ones((2, 3))
            rows = [a, b]
            self.assertIs(ml.disturb(rows, counts, X[0]), rows)
            self.assertEqual((rows, counts, X.sum()), ([b, a], {"calls": 1}, 9))
            self.assertIs(rows[0], b)

        @weight(1)
        def test_library_values(self):
            labels, tally, half, pair = ml.describe(np.array(["b", "a", "b"]), np.float32)
            self.assertEqual((labels.shape, list(labels)), ((2,), ["a", "b"]))
            self.assertEqual((tally.most_common(1), half), ([("b", 2)], Fraction(1, 2)))
            self.assertEqual((pair, pair.low.dtype), ((0, 1), np.float32))
            self.assertIsInstance(pair, tuple)
            self.assertEqual(list(ml.evens(5)), [0, 2, 4])

        @weight(1)
        def test_printing_and_input(self):
            with redirect_stdout(io.StringIO()) as out, patch("builtins.input", side_effect=["Ada"]):
                ml.greet()
            with patch("sys.stdout", new_callable=io.StringIO) as again, patch("sys.stdin", io.StringIO("Bo\\n")):
                ml.greet()
            with patch("builtins.print") as printer, patch("builtins.input", return_value="Cy"):
                ml.greet()
            printer.assert_called_once_with("Hello", "Cy")
            self.assertEqual((out.getvalue(), again.getvalue()), ("Hello Ada\\n", "Name? Hello Bo\\n"))

        @weight(1)
        def test_seeds(self):
            for _ in range(2):
                np.random.seed(3)
                self.assertAlmostEqual(ml.noise(), 0.5507979025745755)
            self.assertAlmostEqual(ml.noise(), 0.7081478226181048)
            ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
            self.assertEqual([ml.draw(theirs), ml.draw(theirs)], list(ours.random(2)))

        @weight(1)
        def test_callbacks_and_patches(self):
            x = np.array([1.0, 2.0])
            np.testing.assert_allclose(ml.slopes(lambda _: (x**2).sum(), x), [2, 4], rtol=1e-4)
            with patch("ml.mean", return_value=7) as fake:
                self.assertEqual(ml.twice_mean([1]), 14)
            fake.assert_called_once_with([1])
            self.assertEqual(ml.twice_mean([1]), 2)
            with patch("ml.np.linalg.inv", side_effect=RuntimeError("banned")):
                self.assertRaisesRegex(RuntimeError, "banned", ml.invert, np.eye(2))
            self.assertEqual(ml.invert(np.eye(1)), 1)
            with self.assertRaises(ZeroDivisionError):
                ml.slopes(lambda _: 1 / 0, x)

        @weight(1)
        def test_files(self):
            self.assertEqual(ml.total("data/numbers.txt"), 6)
            with tempfile.TemporaryDirectory() as folder:
                np.savetxt(path := os.path.join(folder, "more.txt"), [4, 5])
                self.assertEqual(ml.total(path), 9)

        @weight(1)
        def test_inspection_and_warnings(self):
            self.assertTrue(inspect.isfunction(average))
            self.assertNotIn("for ", inspect.getsource(average))
            self.assertEqual((average.__doc__, Stack.__doc__), ("The mean.", "A pile."))
            with self.assertWarns(RuntimeWarning):
                ml.worry()

        @partial_credit(4)
        def test_partial(self, set_score=None):
            set_score(sum(average([n, n + 2]) == n + 1 for n in range(-1, 3)))

        @leaderboard("error", "asc")
        def test_board(self, set_leaderboard_value=None):
            set_leaderboard_value(average([1, 2]))

    class TestClasses(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.model = Model(3)

        @weight(3)
        def test_container(self):
            stack = Stack()
            self.assertFalse(stack)
            stack.push(1).push(Vector(2))
            self.assertEqual((len(stack), stack[0], stack[:1], 1 in stack), (2, 1, [1], True))
            self.assertIsInstance(list(stack)[1], Vector)
            self.assertNotIsInstance(stack, Vector)
            self.assertEqual(len(copy.deepcopy(stack).push(3)) - len(stack), 1)

        @weight(1)
        def test_operators(self):
            self.assertEqual(2 * Vector(1) + Vector(3) - 1, Vector(4))
            self.assertNotEqual(Vector(1), Vector(2))
            self.assertEqual((str(Vector(1)), repr(Vector(1))), ("<1>", "Vector(1)"))
            self.assertEqual(len({Vector(1), Vector(1)}), 1)
            self.assertEqual(list(ml.Side), [ml.Side.LEFT, ml.Side["RIGHT"]])

        @weight(2)
        def test_attributes(self):
            self.model.bias = 2
            weights = self.model.params["W"]
            weights[0] += 5
            self.assertEqual(self.model(np.ones(3)), 7)
            self.model.params["W"][1] = 1
            self.assertEqual(self.model(np.ones(3)), 8)
            self.assertEqual(sorted(vars(self.model)), ["bias", "params"])

        @weight(2)
        def test_exceptions(self):
            for kind in (Empty, Trouble, IndexError):
                with self.assertRaisesRegex(kind, "^nothing in 0$") as caught:
                    Stack().pop()
            self.assertEqual((type(caught.exception), caught.exception.size), (Empty, 0))
            self.assertRaises(ZeroDivisionError, average, [])
            self.assertRaises(np.linalg.LinAlgError, ml.invert, np.zeros((2, 2)))
''') | {
    "tests/oracle_helpers.py": "def close(a, b): return abs(a - b) < 1e-9",
    "data/numbers.txt": "1\n2\n3\n",
}

RIGHT = '''
import enum, warnings
from collections import Counter, namedtuple
from fractions import Fraction
import numpy as np

ANSWER = "b"
Pair = namedtuple("Pair", "low high")
Side = enum.Enum("Side", "LEFT RIGHT")
def q1(): return 1
def q2(): return 2
def mean(values):
    """The mean."""
    return sum(values) / len(values)
def twice_mean(values): return 2 * mean(values)
def disturb(rows, counts, row):
    rows.sort()
    counts["calls"] += 1
    row *= 2
    return rows
def describe(labels, kind): return np.unique(labels), Counter(labels), Fraction(1, 2), Pair(kind(0), 1)
def evens(n): yield from range(0, n, 2)
def greet(): print("Hello", input("Name? "))
def noise(): return np.random.rand()
def draw(rng): return rng.random()
def total(path): return np.loadtxt(path).sum()
def worry(): warnings.warn("hm", RuntimeWarning)
def invert(A): return np.linalg.inv(A)
def slopes(f, x):
    found, base = [], f(x)
    for i in range(len(x)):
        x[i] += 1e-6
        found.append((f(x) - base) / 1e-6)
        x[i] -= 1e-6
    return found

class Trouble(Exception): pass
class Empty(Trouble, IndexError):
    def __init__(self, size):
        super().__init__(f"nothing in {size}")
        self.size = size

class Stack:
    """A pile."""
    def __init__(self): self.items = []
    def push(self, item):
        self.items.append(item)
        return self
    def pop(self):
        if not self.items: raise Empty(0)
    def __len__(self): return len(self.items)
    def __iter__(self): return iter(self.items)
    def __getitem__(self, at): return self.items[at]

class Vector:
    def __init__(self, x): self.x = x
    def __add__(self, other): return Vector(self.x + other.x)
    def __sub__(self, other): return Vector(self.x - other)
    def __rmul__(self, k): return Vector(k * self.x)
    def __eq__(self, other): return isinstance(other, Vector) and self.x == other.x
    def __hash__(self): return hash(self.x)
    def __str__(self): return f"<{self.x}>"
    def __repr__(self): return f"Vector({self.x})"

class Model:
    def __init__(self, d): self.params, self.bias = {"W": np.zeros(d)}, 0
    def __call__(self, x): return x @ self.params["W"] + self.bias
'''
VERSIONS = {
    "right": (RIGHT, 22),
    "wrong mean": (RIGHT.replace("sum(values) /", "abs(sum(values) - 1) /"), 15),
    "wrong exception": (RIGHT.replace("raise Empty(0)", "raise KeyError"), 20),
    "copies": (RIGHT.replace("row *= 2", "row = row * 2"), 21),
    "broken set-up value": (RIGHT.replace("np.zeros(d)", "None"), 20),
    "stub": (RIGHT.replace("self.items.append(item)", "raise NotImplementedError"), 19),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_scores_match_plain_gradescope_utils(tmp_path, version):
    source, total = VERSIONS[version]
    ours, theirs = (grader(tmp_path, SUITE, {"ml.py": source}) for grader in (graded, plain))

    def labels(results):
        return {
            test["name"]: (
                test["score"],
                test["max_score"],
                test["status"],
                test.get("visibility", "visible"),
            )
            for test in results["tests"]
        }

    assert labels(ours) == labels(theirs), [test["output"] for test in ours["tests"]]
    assert (ours["score"], ours["leaderboard"]) == (total, theirs["leaderboard"])
    named = next(test for test in ours["tests"] if test["name"] == "The mean of a list")
    assert (named["number"], named["tags"]) == ("1.1", ["TestFunctions", "numbers", "easy"])


def test_star_import_and_several_modules(tmp_path):
    files = {
        "suite.yaml": "student_files: [shapes.py, units.py]",
        "tests/test_a.py": HEADER + "from shapes import *\nimport units\n"
        "class A(unittest.TestCase):\n"
        "    @weight(1)\n"
        "    def test_area(self): self.assertEqual(area(2), 400)\n"
        "    @weight(2)\n"
        "    def test_units(self): self.assertEqual(units.inches(1), 12)\n",
    }
    submission = {
        "shapes.py": "from units import SCALE\ndef area(side): return (side * SCALE) ** 2",
        "units.py": "SCALE = 10\ndef inches(feet): return 12 * feet",
    }
    for grader in (graded, plain):
        assert scores(grader(tmp_path, files, submission)) == {"area": 1, "units": 2}
