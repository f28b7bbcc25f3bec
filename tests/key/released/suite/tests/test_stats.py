import unittest

from gradescope_utils.autograder_utils.decorators import (
    leaderboard,
    number,
    partial_credit,
    tags,
    visibility,
    weight,
)
from gradescope_utils.autograder_utils.files import check_submitted_files
from stats import Tally, mean


class Mean(unittest.TestCase):
    @weight(0)
    def test_files(self):
        """The file is there"""
        self.assertEqual(check_submitted_files(["stats.py"]), [])

    @weight(2)
    @number("1.1")
    @tags("easy")
    def test_value(self):
        """The mean of three numbers"""
        self.assertAlmostEqual(mean([1, 2, 6]), 3)

    @weight(1)
    @visibility("after_published")
    def test_empty(self):
        """No values"""
        with self.assertRaises(ValueError):
            mean([])

    @partial_credit(4)
    def test_several(self, set_score=None):
        """Several ranges"""
        set_score(sum(mean(range(1, n)) == n / 2 for n in (2, 3, 4, 5)))

    @leaderboard("Mean")
    def test_leaderboard(self, set_leaderboard_value=None):
        set_leaderboard_value(mean([1, 2]))


class Tallying(unittest.TestCase):
    @weight(3)
    @visibility("hidden")
    def test_add(self):
        """Adding empties the list"""
        tally, values = Tally(), [1, 2]
        tally.add(values)
        self.assertEqual((tally.total, values), (3, []))
