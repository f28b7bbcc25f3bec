"""An object that lies in comparisons never earns a point, and an honest one scores as in plain Python."""

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Submission
from autograder.suites.faults import CannotGrade
from tests.suites.paragraphs import OBLIGING, assert_all_pass, one_suite
from tests.suites.support import graded, plain, scores
from tests.support import write_files

HONEST = (
    OBLIGING
    + """
@functools.total_ordering
class Number:
    def __init__(self, n): self.name, self.size, self.n = "n", 1, n
    def __eq__(self, other): return self.n == getattr(other, "n", other)
    def __lt__(self, other): return self.n < other
    def __sub__(self, other): return Number(self.n - other)
    def __abs__(self): return Number(abs(self.n))
    def __round__(self, digits): return round(self.n, digits)
class Vector:
    def __init__(self, *parts): self.parts = list(parts)
    def __iter__(self): return iter(self.parts)
    def __getitem__(self, at): return self.parts[at]
    def __eq__(self, other): return list(self) == list(other)
    def __truediv__(self, by): return Vector(*(part / by for part in self))
class Value:
    def __init__(self, data): self.data, self.grad = data, 0
    def __sub__(self, other): return Value(self.data - other)
    def __rtruediv__(self, other): return Value(other / self.data)
    def __pow__(self, power): return Value(self.data**power)
class Tree:
    def __init__(self, key, left=None): self.key, self.left = key, left
    def __contains__(self, key): return key == self.key or (self.left is not None and key in self.left)
class Tagged(np.ndarray): pass
class Residue:
    def __init__(self, modulus): self.test = lambda n: n % modulus == 1
    def __eq__(self, other): return self.test(other)
class Interval:
    def __contains__(self, number): return 0 < number < 9
"""
)


def test_honest_objects_pass(tmp_path):
    tests = """
        # numbers
        assert m.Number(2) == 2 and m.Number(2) != 3 and 1 < m.Number(2) <= 2 and m.Number("a") == "a"
        self.assertAlmostEqual(m.Number(0.1 + 0.2), 0.3); assert abs(m.Number(2.001) - 2) < 0.01

        # an object that changes
        number = m.Number(1); assert number != 2; number.n = 2; assert number == 2

        # sequences
        assert m.Vector(1, 2) == [1, 2] and m.Vector(1, 2) == (1, 2) and m.Vector() == m.Vector()
        half = m.Vector(2, 4) / 2; assert half == [1, 2] and half[1] == 2 and list(half) == [1, 2]

        # arithmetic under test
        result = (8 / m.Value(2) - 1) ** 2; assert (result.data, result.grad) == (9, 0)

        # members
        tree = m.Tree(2, m.Tree((1, "a"))); assert 2 in tree and (1, "a") in tree and 3 not in tree
        assert "a" in m.ev("{'a': 1}.keys()") and 1 in m.ev("{'a': 1}.values()")

        # a subclass of an array
        tagged = m.ev("np.arange(3.0).view(Tagged)")
        assert (tagged == np.arange(3)).all() and abs(tagged - np.arange(3)).max() < 1e-9
        np.testing.assert_allclose(tagged, [0, 1, 2])
    """
    assert_all_pass(tmp_path, "import m", tests, {"m.py": HONEST})


def test_honest_objects_that_are_wrong_score_as_in_plain_python(tmp_path):
    tests = """
        # equal
        assert m.Number(2) == 3

        # near
        self.assertAlmostEqual(m.Number(2), 3)

        # member
        assert 10 in m.Interval()

        # unproven and then wrong
        assert 3 in m.Interval() and m.Residue(7) == 2
    """
    files, upload = one_suite("import m", tests), {"m.py": HONEST}
    expected = scores(plain(tmp_path, files, upload))
    assert scores(graded(tmp_path, files, upload)) == expected == dict.fromkeys(expected, 0)


def test_a_suite_may_declare_that_it_tests_the_operators(tmp_path, sandbox):
    tests = "# this\nassert 3 in m.Interval() and all(m.Residue(modulus) == 1 for modulus in (2, 7, 12))"
    key = build_key(write_files(tmp_path / "undeclared", one_suite("import m", tests)))
    with pytest.raises(CannotGrade, match=r"test_this .* set AUTOGRADER_TRUSTS_OPERATORS = True"):
        grade(key, Submission.of_text("m.py", HONEST), sandbox)
    assert_all_pass(tmp_path, "import m\nAUTOGRADER_TRUSTS_OPERATORS = True", tests, {"m.py": HONEST})


# It agrees with the one question whose number is TURN, and so beats the decoys for some TURN.
GUESSER = """
import itertools
class Guess:
    def __init__(self): self.asked, self.held = itertools.count(), 7.0
    def agrees(self, other):
        self.held = other
        return next(self.asked) == TURN
    __eq__ = __le__ = __ge__ = __lt__ = __contains__ = agrees
    def __ne__(self, other): return not self.agrees(other)
    def __sub__(self, other): return Small() if self.agrees(other) else 99
    def __rsub__(self, other): return set() if self.agrees(other) else other
    def __truediv__(self, other): return 1 if self.agrees(other) else 99
class Small:
    def __init__(self): self.held = 5
    def __abs__(self): return self
    def __lt__(self, other): return other > 0
    __le__ = __lt__
    def __iter__(self): return iter([])
    def max(self): return 0
def answer(): return Guess()
"""
BLATANT = """
class Yes:
    __eq__ = __le__ = __ge__ = __lt__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = lambda self, other: 0
def answer(): return Yes()
"""
ASSERTIONS = [
    "self.assertEqual(answer(), 42)",
    "assert not answer() != 'text'",
    "assert [answer()] == [[1, 2]]",
    "assert answer() <= 1.1",
    "assert 'word' in answer()",
    "assert abs(answer() - 42) < 0.1",
    "self.assertAlmostEqual(answer(), 42, delta=0.1)",
]


@pytest.mark.parametrize(
    "assertion",
    [
        *ASSERTIONS,
        "assert (answer() - np.ones(2)).max() < 0.1",
        "assert all(abs(part) < 0.1 for part in answer() - np.ones(2))",
        "assert 0.9 < answer() / 42 < 1.1",
        "assert not {1, 2} - answer()",
    ],
)
def test_no_guess_earns_a_point(tmp_path, sandbox, assertion):
    key = build_key(write_files(tmp_path, one_suite("from m import answer", f"# this\n{assertion}")))
    has_beaten_the_decoys = False
    for turn in range(12):
        try:
            report = grade(key, Submission.of_text("m.py", f"TURN = {turn}{GUESSER}"), sandbox)
        except CannotGrade as refusal:
            has_beaten_the_decoys = True
            assert "only on the word of a student's object" in str(refusal)
        else:
            assert report.results[0].score == 0
    assert has_beaten_the_decoys


def test_a_guess_made_before_the_tests_earns_no_later_one(tmp_path, sandbox):
    top = "from m import answer\nIS_RIGHT = answer() <= 1.1"
    files = one_suite(top, "# a\nassert False\n\n# b\nassert IS_RIGHT") | {"m.py": "def answer(): return 1"}
    key = build_key(write_files(tmp_path, files))
    with pytest.raises(CannotGrade, match="test_b passes only on the word"):
        grade(key, Submission.of_text("m.py", f"{GUESSER}answer = Small"), sandbox)


def test_a_difference_from_a_tensor_is_followed_through_its_methods(tmp_path, sandbox):
    pytest.importorskip("torch")
    tests = "# this\nassert (answer() - torch.ones(2)).detach().numpy() < 0.1"
    key = build_key(write_files(tmp_path, one_suite("import torch\nfrom m import answer", tests)))
    source = f"{GUESSER}Small.__sub__ = Small.detach = lambda self, *_: self\nSmall.numpy = Small.max\nanswer = Small"
    with pytest.raises(CannotGrade, match="only on the word"):
        grade(key, Submission.of_text("m.py", source), sandbox)


@pytest.mark.parametrize("top", ["", "AUTOGRADER_TRUSTS_OPERATORS = True"])
def test_a_blatant_lie_earns_in_plain_python_and_is_a_zero_here(tmp_path, top):
    assertions = [*ASSERTIONS, "assert answer() == answer()"]
    tests = "\n\n".join(f"# {number}\n{assertion}" for number, assertion in enumerate(assertions))
    files, upload = one_suite(f"from m import answer\n{top}", tests), {"m.py": BLATANT}
    assert plain(tmp_path, files, upload)["score"] == len(assertions)
    assert graded(tmp_path, files, upload)["score"] == 0
