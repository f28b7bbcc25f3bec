"""Answers with their values taken out."""

from typing import Any

import numpy as np

from autograder.values import wire
from autograder.values.answers import encode_expected
from autograder.values.records import Record
from autograder.values.references import Opaque

# In a form, it stands for any value.
ANYTHING = Opaque("value")


def blanked(value: Any) -> Any:
    """Return an answer's form: its type, its shape and a DataFrame's columns.

    A dict's keys, a set's size and a table's index may be the answer, so they are left out too.
    """
    return _blanked(wire.decode(encode_expected(value)))


def _blanked(value: Any) -> Any:
    if isinstance(value, Record):
        return value.blanked()
    if isinstance(value, int | float | complex | np.generic | np.ndarray):
        return np.zeros(np.shape(value))
    if type(value) is tuple:
        return tuple(map(_blanked, value))
    if type(value) is list:
        items = [_blanked(item) for item in value]
        are_alike = len({encode_expected(item) for item in items}) == 1
        return items if are_alike else [ANYTHING] * len(items)
    if type(value) is dict:
        return dict.fromkeys(range(len(value)), ANYTHING)
    return ANYTHING if value is None else type(value)()


def filled(value: Any, number: float) -> Any:
    """Return an answer of the same form and labels, with `number` in every entry."""
    if isinstance(value, Record):
        return value.filled(number)
    if type(value) is dict:
        return {name: filled(item, number) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(filled(item, number) for item in value)
    return "" if isinstance(value, str) else None if value is None else np.full(np.shape(value), number)
