"""Drivers for an estimator in scikit-learn's manner.

`settings` holds the constructor's arguments, as a tuple or a dict, or is a lone number or string.
`data` is what `fit` takes, and then the new rows. `fit` need not return the estimator.
"""

from numbers import Number
from typing import Any


def fit_then_predict(Estimator: Any, settings: Any, *data: Any) -> Any:
    """Return the predictions for the new rows."""
    return _fitted_estimator(Estimator, settings, data[:-1]).predict(data[-1])


def fit_then_predict_proba(Estimator: Any, settings: Any, *data: Any) -> Any:
    """Return the probability of each class for the new rows."""
    return _fitted_estimator(Estimator, settings, data[:-1]).predict_proba(data[-1])


def fit_then_transform(Estimator: Any, settings: Any, *data: Any) -> Any:
    """Return the new rows, transformed."""
    return _fitted_estimator(Estimator, settings, data[:-1]).transform(data[-1])


def fitted_attributes(Estimator: Any, settings: Any, names: list[str], *data: Any) -> dict[str, Any]:
    """Return those of the named attributes that `fit` has set. Here `data` has no new rows."""
    estimator = _fitted_estimator(Estimator, settings, data)
    return {name: getattr(estimator, name) for name in names if hasattr(estimator, name)}


def train_then_predict(train: Any, /, *data: Any, **kwargs: Any) -> Any:
    """Return the predictions for the new rows, where `train` is a function that returns a fitted model."""
    return train(*data[:-1], **kwargs).predict(data[-1])


def train_then_predict_proba(train: Any, /, *data: Any, **kwargs: Any) -> Any:
    """Return the probability of each class for the new rows, from the model that `train` returns."""
    return train(*data[:-1], **kwargs).predict_proba(data[-1])


def _fitted_estimator(Estimator: Any, settings: Any, data: tuple[Any, ...]) -> Any:
    if isinstance(settings, Number | str):
        settings = (settings,)
    estimator = Estimator(**settings) if isinstance(settings, dict) else Estimator(*settings)
    estimator.fit(*data)
    return estimator
