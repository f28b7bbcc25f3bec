import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import visibility, weight
from metrics import accuracy, recall


class TestMetrics(unittest.TestCase):
    @weight(4)
    def test_accuracy(self):
        self.assertAlmostEqual(accuracy(np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0])), 0.75)

    @weight(4)
    def test_recall(self):
        self.assertAlmostEqual(recall(np.array([0, 1, 1, 0]), np.array([1, 1, 0, 1])), 0.5)

    @weight(2)
    @visibility("after_published")
    def test_recall_with_no_positives(self):
        self.assertEqual(recall(np.array([0, 0]), np.array([1, 0])), 0)
