"""A value that the receiver would refuse is found by its sender, and is not taken for tampering."""

import numpy as np
import pytest

from tests.suites.support import by_name, graded, run, suite

SOURCE = """
import numpy as np
from decimal import Decimal
from fractions import Fraction
def make(text, size): return eval(text)
"""
VALUES = [
    "Fraction(1, 10**6000)",
    "Decimal('1e9000')",
    "np.zeros((1,) * 33)",
    "{n * (2**61 - 1) for n in range(1100)}",
    "type('A' * 201, (), {})()",
]


def files(values, size):
    tests = "".join(
        f"    @weight(1)\n    def test_{n}(self): make({value!r}, {size})\n" for n, value in enumerate(values)
    )
    return suite(f"from m import make\nclass T(unittest.TestCase):\n{tests}")


@pytest.mark.parametrize("value", VALUES[:2])
def test_a_large_input_leaves_the_student_ungraded(tmp_path, value):
    done = run(tmp_path, files([value], 500), {"m.py": SOURCE})
    assert "Not graded" in done.stderr
    assert "too many digits" in done.stderr


def test_a_small_input_fails_the_test_with_the_true_cause(tmp_path):
    values = [value for value in VALUES if "np." not in value or np.__version__ >= "2"]
    tests = by_name(graded(tmp_path, files(values, 1), {"m.py": SOURCE})).values()
    assert ["too large to check" in test["output"] for test in tests] == [True] * len(values)
