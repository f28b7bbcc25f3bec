"""The score of the predictions. Students get this file."""

import numpy as np


def accuracy(predicted, truth):
    return np.mean(np.asarray(predicted) == np.asarray(truth))
