"""gradescope-utils' result class, mended so that each test has exactly one entry with a sound score."""

import io
import math
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gradescope_utils.autograder_utils.json_test_runner import JSONTestResult

from autograder.errors import RubricError
from autograder.suites.workspace import is_suites

_MAX_OUTPUT = 4000
_SET_BY_TESTS = ("__score__", "__leaderboard_value__")


class Ending(NamedTuple):
    """How a test ended. `error` is its first exception, and `text` tells of any end but a pass."""

    error: BaseException | None = None
    text: str = ""


class Recorder(JSONTestResult):  # type: ignore[misc]
    """`on_stop(test, ending)` is called once a test, and builds that test's entry."""

    on_start: Callable[[unittest.TestCase], None]
    on_stop: Callable[[unittest.TestCase, Ending], None]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Outside any test, this is the ending of a class's or a module's fixture.
        self.ending: Ending | None = None
        self.running: unittest.TestCase | None = None
        self._output = io.StringIO()

    def startTest(self, test: unittest.TestCase) -> None:
        self.running, self.ending = test, None
        sys.stdout = sys.stderr = self._output = io.StringIO()
        # Classes that inherit a test share its function.
        for layer in _layers(test):
            for name in _SET_BY_TESTS:
                vars(layer).pop(name, None)
        self.on_start(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        ending = self.ending or Ending(text="The test was interrupted.")
        self.running = self.ending = None
        self.on_stop(test, ending)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.ending = self.ending or Ending()

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.ending = self.ending or ending_of(err[1])

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: Any, err: Any) -> None:
        if err and not self.ending:
            self.ending = Ending(err[1], f"{ending_of(err[1]).text} {_text(subtest._subDescription)}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.ending = self.ending or Ending(text=f"Skipped, so it earns no points: {reason}")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.ending = self.ending or Ending(
            text="It is marked as an expected failure, so it earns no points."
        )

    def getOutput(self) -> str:
        return "" if self._output.closed else shortened(self._output.getvalue())

    def getScore(self, test: unittest.TestCase) -> float | None:
        scores = _set_by(test, "__score__")
        weight = float(self.getWeight(test) or 0)
        return min(max(_finite(scores[0]) or 0.0, 0.0), weight) if scores else None

    def getLeaderboardData(self, test: unittest.TestCase) -> tuple[Any, Any, float | str | None]:
        column, order, _ = super().getLeaderboardData(test)
        value = next(iter(_set_by(test, "__leaderboard_value__")), None)
        return (
            column,
            "asc" if order == "asc" else "desc",
            value[:100] if type(value) is str else _finite(value),
        )


def _layers(test: unittest.TestCase) -> Iterator[Any]:
    """The test's function and those that it wraps, since any of them may be the one with the score."""
    function = getattr(test, test._testMethodName)
    function = getattr(function, "__func__", function)
    while hasattr(function, "__dict__"):
        yield function
        function = vars(function).get("__wrapped__")


def _set_by(test: unittest.TestCase, name: str) -> list[Any]:
    return [vars(layer)[name] for layer in _layers(test) if name in vars(layer)]


def _finite(value: Any) -> float | None:
    if issubclass(type(value), str | bytes) or hasattr(type(value), "_class_handle_"):
        return None
    try:
        number = float(value.item() if type(value) is np.ndarray else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def ending_of(error: BaseException) -> Ending:
    if type(error) is AssertionError and len(error.args) == 1 and error.args[0] is None:
        error.args = ()  # As `self.fail()` leaves it.
    kind = "" if type(error) is AssertionError else type(error).__name__
    return Ending(error, ": ".join(filter(None, [kind, _text(error.__str__)])) or "An assertion failed.")


def _text(render: Callable[[], str]) -> str:
    """Rendering may call on a proxy whose host is gone."""
    try:
        return shortened(render().strip())
    except KeyboardInterrupt:
        raise
    except BaseException:
        return ""


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_OUTPUT else f"{text[:_MAX_OUTPUT]}\n[cut]\n"


def broken_suite(name: str, error: BaseException) -> RubricError:
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame.f_code.co_filename, line) for frame, line in frames if is_suites(frame.f_globals)]
    text = str(error) if isinstance(error, RubricError) else ending_of(error).text
    place = f" ({Path(own[-1][0]).name}, line {own[-1][1]})" if own else ""
    return RubricError(" ".join(f"The suite of {name} is broken: {text}{place}".split()))
