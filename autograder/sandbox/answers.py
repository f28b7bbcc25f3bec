"""What came back from student code, checked and put in terms of the student's own lines."""

import builtins
import signal
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from autograder.key.model import Case, Task
from autograder.loading.statements import Place
from autograder.report.model import Outcome
from autograder.sandbox.calls import MAX_FRAMES, MAX_LINES, MAX_TEXT
from autograder.sandbox.process import Accident, Cause, wall_seconds

Locate = Callable[[str, int], Place | None]
_KNOWN_ERRORS = {"LinAlgError", "AxisError", *vars(builtins)}


class Failure(NamedTuple):
    """Why there is no value. `detail` may be student code's own words; `summary` never is."""

    outcome: Outcome
    slug: str | None
    summary: str
    detail: str = ""
    places: tuple[Place, ...] = ()
    # The function that was running, and for a NameError the name that it missed.
    function: str = ""
    missing_name: str = ""

    @property
    def is_from_a_call(self) -> bool:
        """Whether a particular case brought it about."""
        never_ran = self.slug in ("banned", "syntax-error", "not-run")
        return not never_ran and self.outcome not in ("unattempted", "missing")

    def explain(self, with_detail: bool = True) -> str:
        detail = [self.detail] if self.detail and with_detail else []
        return "\n".join([self.summary, *detail, *map(str, self.places)])


class Answer(NamedTuple):
    value: Any = None
    failure: Failure | None = None
    # The positions of arguments that the call changed.
    changed: tuple[int, ...] = ()
    warning: str = ""
    warned_at: Place | None = None
    lines: int = 0
    busiest: Place | None = None
    printed: str = ""


class Student(Protocol):
    """Whatever can run a student's functions."""

    def run(self, task: Task, cases: Sequence[Case], count_lines: bool = False) -> list[Answer]:
        """One answer a case, up to and including the first that is a failure."""

    def calls(self, task: str) -> set[str]:
        """The other top-level names that this task relies on."""


def reply_limit(case: Case) -> int:
    """Room for a right answer in its bulkiest form, nested lists of NumPy scalars."""
    return 2**20 + 32 * len(case.answer)


def read_answer(reply: Any, locate: Locate) -> Answer:
    """Raises ValueError unless the reply has the form of an `Observation`."""
    match reply:
        case (value, error, tuple(changed), warning, int(lines), busiest, str(printed)):
            pass
        case _:
            raise ValueError("not an observation")
    match warning:
        case (str(text), list(frames)):
            warned = text[:MAX_TEXT], next(iter(_places(frames, locate)), None)
        case _:
            warned = "", None
    return Answer(
        value,
        None if error is None else read_error(error, locate),
        tuple(position for position in changed[:100] if type(position) is int),
        *warned,
        min(max(lines, 0), MAX_LINES),
        next(iter(_places([busiest], locate)), None),
        printed[:MAX_TEXT],
    )


def read_error(error: Any, locate: Locate) -> Failure:
    match error:
        case (str(kind), str(message), list(frames), str(name)):
            places = _places(frames, locate)
        case _:
            raise ValueError("not an error")
    match frames[-1:]:
        case [(_, _, str(function))]:
            pass
        case _:
            function = ""
    detail = f"{kind}: {message}"[:MAX_TEXT] if message else ""
    failure = Failure("error", "exception", "", detail, places, function, name)
    match kind:
        case "MemoryError":
            return failure._replace(outcome="memory", slug=None, summary="Your code ran out of memory.")
        case "NotImplementedError":
            summary = "Your code reached a `raise NotImplementedError`. Replace that line with your solution."
            return failure._replace(slug="not-implemented", summary=summary, detail="")
        case "SystemExit":
            return failure._replace(slug="exit", summary="Your code called exit() instead of returning.")
        case "RecursionError":
            return failure._replace(
                slug="recursion", summary="Your code's recursion never ends (RecursionError)."
            )
        case "EOFError":
            return failure._replace(
                slug="input", summary="Your code waits for input(), and nobody is typing."
            )
    return failure._replace(summary=f"Your code raised {kind if kind in _KNOWN_ERRORS else 'an exception'}.")


def read_accident(accident: Accident, seconds: float, locate: Locate) -> Failure:
    def failure(outcome: Outcome, slug: str | None, summary: str) -> Failure:
        return Failure(outcome, slug, summary, places=_places(list(dict.fromkeys(accident.frames)), locate))

    match accident.cause:
        case Cause.CPU:
            return failure("timeout", None, f"Timed out: still running after {seconds:g} s of CPU time.")
        case Cause.WALL:
            return failure(
                "timeout", None, f"Timed out: still running or waiting after {wall_seconds(seconds):g} s."
            )
        case Cause.DEADLINE:
            return failure("timeout", None, "Timed out: this task used up its share of the grading time.")
        case Cause.SCRATCH_FULL:
            return failure(
                "error", "scratch-full", "Your code wrote more files, or larger ones, than it may."
            )
        case Cause.DAMAGED:
            return failure("error", "damaged-reply", "Your code wrote over the grader's connection to it.")
    killed = accident.status == -getattr(signal, "SIGKILL", 9)
    if "MemoryError" in accident.stderr_tail:
        return failure("memory", None, "Your code ran out of memory.")
    if "Fatal Python error" in accident.stderr_tail or (accident.status < 0 and not killed):
        return failure("error", "crash", "Your code crashed Python (a segmentation fault or an abort).")
    return failure("error", "exit", "Your code ended its process (as os._exit does) instead of returning.")


def _places(frames: list[Any], locate: Locate) -> tuple[Place, ...]:
    places = []
    for frame in frames[-MAX_FRAMES:]:
        match frame:
            case (str(filename), int(line), _) if 0 < line < 10**7 and (place := locate(filename, line)):
                places.append(place)
    return tuple(places)
