"""What gradescope-utils' decorators leave on a test's function, whichever framework runs it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from autograder.report.model import LeaderboardEntry
from autograder.suites.proxies import is_proxy

_SET_BY_TESTS = ("__score__", "__leaderboard_value__")
_MAX_LEADERBOARD_TEXT = 100
# Far above any real score, and low enough that no total overflows.
_MAX_SCORE = 1e9


class FoundTest(NamedTuple):
    """A test as its framework collects it. The first three fields are those of a SuiteTest."""

    id: str
    task: str
    name: str
    function: Any
    # What pytest's markers say, by the name of the decorator that says the same.
    markers: Mapping[str, Any] = {}
    default_points: float = 0.0

    def setting(self, name: str) -> Any:
        """Return what a marker or a decorator, such as "weight", gives this test, or None."""
        return self.markers.get(name, getattr(self.function, f"__{name}__", None))


class SetScore(NamedTuple):
    """What a test gave to `set_score`. As on Gradescope, it may be negative or exceed the weight."""

    points: float
    # For the test's output, if it gave something that cannot be a score.
    note: str = ""


def forget_scores(function: Any) -> None:
    """Clear what an earlier run has set, since inherited and parametrized tests share one function."""
    for layer in _layers(function):
        for name in _SET_BY_TESTS:
            vars(layer).pop(name, None)


def score_set_by(function: Any) -> SetScore | None:
    """Return the score that the test has set, or None if it has set none."""
    given = _stored_on(function, "__score__")
    if given is None:
        return None
    points = _finite(given)
    if points is None or abs(points) > _MAX_SCORE:
        return SetScore(0.0, "The test set a score that is not a usable number, so it counts as 0.")
    return SetScore(points)


def leaderboard_entry(function: Any, column: str) -> LeaderboardEntry | None:
    """Return what the test gave to `set_leaderboard_value`, if a leaderboard can show it."""
    given = _stored_on(function, "__leaderboard_value__")
    value = given[:_MAX_LEADERBOARD_TEXT] if type(given) is str else _finite(given)
    order = "asc" if getattr(function, "__leaderboard_sort_order__", None) == "asc" else "desc"
    return None if value is None else LeaderboardEntry(column, value, order)


def hide_errors_text(function: Any) -> Any:
    """Return the message that `hide_errors` shows in place of a failure's details, or None."""
    return getattr(function, "__hide_errors__", None)


def _layers(function: Any) -> Iterator[Any]:
    """Yield the function and those that it wraps, since any of them may be the one with the score."""
    function = getattr(function, "__func__", function)
    while hasattr(function, "__dict__"):
        yield function
        function = vars(function).get("__wrapped__")


def _stored_on(function: Any, name: str) -> Any:
    """Return the attribute of the outermost layer that has it, or None."""
    return next((vars(layer)[name] for layer in _layers(function) if name in vars(layer)), None)


def _finite(value: Any) -> float | None:
    """Return the value as a finite float, or None. Student code is never asked to convert it."""
    if issubclass(type(value), str | bytes) or is_proxy(value):
        return None
    try:
        number = float(value.item() if type(value) is np.ndarray else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
