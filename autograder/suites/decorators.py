"""What gradescope-utils' decorators leave on a test's function, whichever framework runs it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from autograder.report.model import LeaderboardEntry

_SET_BY_TESTS = ("__score__", "__leaderboard_value__")
_MAX_LEADERBOARD_TEXT = 100


class FoundTest(NamedTuple):
    """A test as its framework collects it. The first three fields are those of a SuiteTest."""

    id: str
    task: str
    name: str
    function: Any
    # What pytest's markers say, by the name of the decorator that says the same.
    markers: Mapping[str, Any] = {}
    default_points: float = 0.0

    def setting(self, name: str, default: Any = None) -> Any:
        """Return what a marker or a decorator, such as "weight", gives this test."""
        return self.markers.get(name, getattr(self.function, f"__{name}__", default))


def forget_scores(function: Any) -> None:
    """Clear what an earlier run has set, since inherited and parametrized tests share one function."""
    for layer in _layers(function):
        for name in _SET_BY_TESTS:
            vars(layer).pop(name, None)


def score_set_by(function: Any, points: float) -> float | None:
    """Return what the test gave to `set_score`, as a number from 0 to `points`."""
    scores = _set_by(function, "__score__")
    return min(max(_finite(scores[0]) or 0.0, 0.0), points) if scores else None


def note_on_score(function: Any, points: float) -> str:
    """Return a sentence if the test has set a score that cannot stand as it is."""
    given = [_finite(score) for score in _set_by(function, "__score__")[:1]]
    if not given or given[0] == score_set_by(function, points):
        return ""
    return f"The test set a score that is no number from 0 to {points:g}, so it was brought within those."


def leaderboard_entry(function: Any, column: str) -> LeaderboardEntry | None:
    """Return what the test gave to `set_leaderboard_value`, if a leaderboard can show it."""
    given = next(iter(_set_by(function, "__leaderboard_value__")), None)
    value = given[:_MAX_LEADERBOARD_TEXT] if type(given) is str else _finite(given)
    order = "asc" if getattr(function, "__leaderboard_sort_order__", None) == "asc" else "desc"
    return None if value is None else LeaderboardEntry(column, value, order)


def hide_errors_text(function: Any) -> Any:
    return getattr(function, "__hide_errors__", None)


def _layers(function: Any) -> Iterator[Any]:
    """Yield the function and those that it wraps, since any of them may be the one with the score."""
    function = getattr(function, "__func__", function)
    while hasattr(function, "__dict__"):
        yield function
        function = vars(function).get("__wrapped__")


def _set_by(function: Any, name: str) -> list[Any]:
    return [vars(layer)[name] for layer in _layers(function) if name in vars(layer)]


def _finite(value: Any) -> float | None:
    if issubclass(type(value), str | bytes) or hasattr(type(value), "_remote_"):
        return None
    try:
        number = float(value.item() if type(value) is np.ndarray else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
