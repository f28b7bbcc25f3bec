import numpy as np


def accuracy(y, y_pred):
    """Return the share of labels that agree."""
    # BEGIN SOLUTION
    return np.mean(y == y_pred)
    # END SOLUTION


def recall(y, y_pred):
    """Return the share of the 1s in y that y_pred finds, or 0 if y has none."""
    # BEGIN SOLUTION
    return y_pred[y == 1].sum() / max(y.sum(), 1)
    # END SOLUTION
