"""Suites as instructors write them, graded here and under plain gradescope-utils."""

import pytest

from tests.suites.support import graded, plain, scores, suite

CALCULATOR = """
class CalculatorException(Exception):
    pass

class Calculator:
    def __init__(self):
        self.history = []

    def eval(self, text):
        left, sign, right = text.split()
        if sign not in "+/":
            raise CalculatorException(f"Unknown operator {sign}")
        result = int(left) + int(right) if sign == "+" else int(left) / int(right)
        self.history.append(result)
        return result

def main():
    calculator = Calculator()
    while (line := input("> ")) != "quit":
        print(calculator.eval(line))

if __name__ == "__main__":
    main()
"""
CALCULATOR_SUITE = suite("""
    import io
    from unittest.mock import patch
    import calculator
    from calculator import Calculator, CalculatorException

    class TestFiles(unittest.TestCase):
        @weight(0)
        def test_files(self):
            missing = check_submitted_files(["calculator.py"], base=".")
            self.assertEqual(len(missing), 0, "Missing some required files!")

    class TestCalculator(unittest.TestCase):
        def setUp(self):
            self.calc = Calculator()

        @weight(1)
        def test_add(self): self.assertEqual(self.calc.eval("1 + 1"), 2)

        @weight(2)
        def test_unknown_operator(self):
            with self.assertRaises(CalculatorException) as caught:
                self.calc.eval("1 $ 1")
            self.assertIn("$", str(caught.exception))

        @weight(1)
        @visibility("after_due_date")
        def test_history(self):
            history = self.calc.history
            self.calc.eval("1 / 2")
            self.assertEqual(history, [0.5])
            self.assertListEqual(self.calc.history, [0.5])

        @weight(2)
        @patch("builtins.input", side_effect=["2 + 3", "quit"])
        @patch("sys.stdout", new_callable=io.StringIO)
        def test_dialogue(self, out, _):
            calculator.main()
            self.assertEqual(out.getvalue().splitlines(), ["5"])

        @partial_credit(4)
        def test_table(self, set_score=None):
            table = {"1 + 2": 3, "4 / 2": 2, "1 / 4": 0.25, "0 + 0": 0}
            right = sum(self.calc.eval(text) == value for text, value in table.items())
            set_score(right)
            self.assertEqual(right, 4, f"{right} of 4 are right")
""")

LOGISTIC = """
import numpy as np

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def standardize(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)

class Logistic:
    def __init__(self, d, rate=0.5):
        self.w, self.rate, self.losses = 0.01 * np.random.randn(d), rate, []

    def loss(self, X, y):
        p = sigmoid(X @ self.w)
        return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)), X.T @ (p - y) / len(y)

    def fit(self, X, y, steps=50):
        for _ in range(steps):
            loss, gradient = self.loss(X, y)
            self.w -= self.rate * gradient
            self.losses.append(loss)
        return self

    def predict(self, X):
        return (X @ self.w > 0).astype(int)
"""
LOGISTIC_SUITE = suite("""
    import reference
    from helpers import blobs, numerical_gradient
    from logistic import Logistic, sigmoid, standardize

    class TestFunctions(unittest.TestCase):
        @weight(1)
        def test_sigmoid(self):
            z = np.random.default_rng(0).normal(size=(3, 4))
            np.testing.assert_allclose(sigmoid(z), reference.sigmoid(z))

        @weight(2)
        def test_standardize(self):
            X, _ = blobs()
            before = X.copy()
            result = standardize(X)
            self.assertIsInstance(result, np.ndarray)
            np.testing.assert_array_almost_equal(result, reference.standardize(before))
            np.testing.assert_array_equal(X, before, "X was changed")

    class TestModel(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.X, cls.y = blobs()
            cls.model = Logistic(2).fit(cls.X, cls.y)

        @weight(1)
        def test_seeded_start(self):
            np.random.seed(7)
            ours = reference.Logistic(3)
            np.random.seed(7)
            np.testing.assert_allclose(Logistic(3).w, ours.w)

        @weight(3)
        def test_gradient(self):
            model = Logistic(2)
            expected = numerical_gradient(lambda: model.loss(self.X, self.y)[0], model.w)
            np.testing.assert_allclose(model.loss(self.X, self.y)[1], expected, rtol=1e-4)

        @weight(1)
        def test_shared_weights(self):
            model, w = Logistic(2), np.zeros(2)
            model.w = w
            expected = numerical_gradient(lambda: model.loss(self.X, self.y)[0], w)
            np.testing.assert_allclose(model.loss(self.X, self.y)[1], expected, rtol=1e-4)

        @weight(1)
        def test_step(self):
            model = Logistic(2)
            before = model.w.copy()
            model.fit(self.X, self.y, steps=1)
            self.assertFalse(np.allclose(model.w, before))
            self.assertTrue(hasattr(model, "losses"))

        @partial_credit(4)
        def test_accuracy(self, set_score=None):
            accuracy = np.mean(self.model.predict(self.X) == self.y)
            set_score(4 if accuracy > 0.9 else 1)
            if accuracy <= 0.9:
                self.fail(f"Accuracy is only {accuracy:.2f}")

        @leaderboard("loss", "asc")
        def test_board(self, set_leaderboard_value=None):
            set_leaderboard_value(round(float(self.model.predict(self.X).mean()), 2))
""") | {
    "suite.yaml": "student_files: [logistic.py]",
    "reference.py": LOGISTIC,
    "helpers.py": """
        import numpy as np

        def blobs():
            y = np.arange(40) % 2
            return np.random.default_rng(1).normal(size=(40, 2)) + 4 * y[:, None] - 2, y

        def numerical_gradient(f, w, h=1e-5):
            gradient = np.zeros_like(w)
            for i in range(w.size):
                w[i] += h
                above = f()
                w[i] -= 2 * h
                gradient[i] = (above - f()) / (2 * h)
                w[i] += h
            return gradient
    """,
}
COURSES = {"calculator": (CALCULATOR_SUITE, CALCULATOR), "logistic": (LOGISTIC_SUITE, LOGISTIC)}


@pytest.mark.parametrize(
    ("module", "right", "wrong", "total"),
    [
        ("calculator", "", "", 10),
        ("calculator", ") / int", ") // int", 8),
        ("calculator", "raise CalculatorException", "raise ValueError", 8),
        ("calculator", "print(", "print('=', ", 8),
        ("logistic", "", "", 13),
        ("logistic", "(p - y) / len(y)", "(y - p) / len(y)", 6),
        ("logistic", "return (X - X.mean(axis=0)) /", "X -= X.mean(axis=0); return X /", 11),
    ],
)
def test_scores_match_plain_gradescope_utils(tmp_path, module, right, wrong, total):
    files, source = COURSES[module]
    upload = {f"{module}.py": source.replace(right, wrong)}
    ours = graded(tmp_path, files | {f"{module}.py": source}, upload)
    theirs = plain(tmp_path, files, upload)
    assert scores(ours) == scores(theirs), [test.get("output") for test in ours["tests"]]
    assert (ours["score"], ours.get("leaderboard", [])) == (total, theirs["leaderboard"])


@pytest.mark.parametrize(
    "misbehaviour",
    [
        "while True: pass",
        "import os; os._exit(0)",
        "import unittest; raise unittest.SkipTest",
        "import unittest.case as c; c._AssertRaisesContext.__exit__ = print; return",
    ],
)
def test_misbehaving_costs_only_the_test_that_meets_it(tmp_path, misbehaviour):
    source = CALCULATOR.replace('raise CalculatorException(f"Unknown operator {sign}")', misbehaviour)
    results = graded(tmp_path, CALCULATOR_SUITE, {"calculator.py": source})
    assert (results["score"], scores(results)["unknown_operator"]) == (8, 0)
