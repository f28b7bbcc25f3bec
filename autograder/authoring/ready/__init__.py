"""Ready-made drivers and judges, as in `driver=ready.module_outputs`.

Each file here goes to students as part of public.py. So it imports only NumPy, the standard library and,
inside its functions, the assignment's packages.
"""

from autograder.authoring.ready.distributions import random_statistics, same_distribution
from autograder.authoring.ready.estimators import (
    fit_then_predict,
    fit_then_predict_proba,
    fit_then_transform,
    fitted_attributes,
    train_then_predict,
    train_then_predict_proba,
)
from autograder.authoring.ready.layers import backward_gradients, forward_output
from autograder.authoring.ready.modules import module_gradients, module_outputs, trained_outputs

__all__ = [
    "backward_gradients",
    "fit_then_predict",
    "fit_then_predict_proba",
    "fit_then_transform",
    "fitted_attributes",
    "forward_output",
    "module_gradients",
    "module_outputs",
    "random_statistics",
    "same_distribution",
    "train_then_predict",
    "train_then_predict_proba",
    "trained_outputs",
]
