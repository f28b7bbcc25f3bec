"""What unittest and pytest report to the grader: how each test ended."""

import traceback
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from autograder.errors import RubricError
from autograder.key.suite import SuiteTest
from autograder.suites.workspace import is_suites

_MAX_OUTPUT = 4000


class Ending(NamedTuple):
    """How a test ended. `error` is its first exception, and `text` tells of any end but a pass."""

    error: BaseException | None = None
    text: str = ""


class Recorder(Protocol):
    """Keeps the time and the scores while unittest or pytest runs the tests."""

    @property
    def has_lost_host(self) -> bool:
        """Whether the tests must stop, to go on after a fresh import."""

    def importing(self, file: str) -> AbstractContextManager[None]: ...

    def begin(self, *owners: Any) -> None:
        """Start the clock for a test or a fixture. The first owner with AUTOGRADER_SECONDS sets it."""

    def record(self, test: SuiteTest, function: Any, ending: Ending, output: str) -> None: ...

    def record_unrun(self, tests: Iterable[tuple[SuiteTest, Any]], ending: Ending | None) -> None:
        """Fail tests, each with its function if known, that an import or a fixture kept from running."""


def ending_of(error: BaseException) -> Ending:
    """Return the Ending of a test that raised. An AssertionError shows only its message."""
    if type(error) is AssertionError and len(error.args) == 1 and error.args[0] is None:
        error.args = ()  # As `self.fail()` leaves it.
    kind = "" if type(error) is AssertionError else type(error).__name__
    return Ending(error, ": ".join(filter(None, [kind, rendered(error.__str__)])) or "An assertion failed.")


def skipped(reason: str) -> Ending:
    return Ending(text=f"Skipped, so it earns no points: {reason}")


def rendered(render: Callable[[], str]) -> str:
    """Return the text, or none if rendering calls on a proxy whose host is gone."""
    try:
        return shortened(render().strip())
    except KeyboardInterrupt:
        raise
    except BaseException:
        return ""


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_OUTPUT else f"{text[:_MAX_OUTPUT]}\n[cut]\n"


def broken_suite(name: str, error: BaseException) -> RubricError:
    """Return the error that tells staff what is wrong with their suite, and at which of its lines."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame.f_code.co_filename, line) for frame, line in frames if is_suites(frame.f_globals)]
    text = str(error) if isinstance(error, RubricError) else ending_of(error).text
    place = f" ({Path(own[-1][0]).name}, line {own[-1][1]})" if own else ""
    return RubricError(" ".join(f"The suite of {name} is broken: {text}{place}".split()))
