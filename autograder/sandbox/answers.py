"""What came back from student code, checked and put in terms of the student's own lines."""

import builtins
import re
import signal
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

from autograder.key.model import Case, Task, TaskKind
from autograder.loading.statements import Place
from autograder.loading.syntax import is_always_there
from autograder.protocol import HOST, MAX_FRAMES, MAX_LINES, MAX_TEXT, PUBLIC, Call, Reply, Status
from autograder.report.model import GRADER_FAULT, NOT_STARTED, Outcome
from autograder.sandbox.process import Accident, Cause, wall_seconds
from autograder.values import wire
from autograder.values.references import Opaque, Target

Locate = Callable[[str, int], Place | None]
# A dump of the stack has this many at most, and some may be a library's.
_MAX_FRAMES_READ = 100
_KNOWN_ERRORS = {"LinAlgError", "AxisError", *vars(builtins)}
_CONFINED = (
    "Graded code cannot start a program, open a connection, make a link, inspect or adjust the machine, "
    "or use files outside its own folder."
)
# A library may keep only the system's words. And in a view, a file outside the folder is simply not there.
_TELLS_OF_REFUSAL = (
    r"Operation not permitted|Permission denied|Read-only file system"
    r"|^FileNotFoundError: (?:.*')?(?:/|[A-Za-z]:[/\\])"
)
_GRADER_FAILED = (
    "The grader's own code failed here, so your work may well be right. "
    "Show this to your course staff, who decide these points."
)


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
        return not never_ran and self.outcome not in NOT_STARTED

    def explain(self, with_detail: bool = True) -> str:
        detail = [self.detail] if self.detail and with_detail else []
        return "\n".join([self.summary, *detail, *map(str, self.places)])


class Oversized(Opaque):
    """Stands for a value that was far too large to send."""


class Answer(NamedTuple):
    value: Any = None
    failure: Failure | None = None
    # Whether it is the reference's answer bit for bit, and so needs no judging.
    is_identical: bool = False
    # The positions, or the keywords, of the arguments that the call changed.
    changed: tuple[int | str, ...] = ()
    # The first RuntimeWarning.
    warning: str = ""
    warned_at: Place | None = None
    # How often the most repeated line ran, and the student's own most repeated line.
    repeats: int = 0
    busiest: Place | None = None
    printed: str = ""


class Relay(Protocol):
    """Answers in place of some of the student's functions."""

    targets: tuple[Target, ...]

    def answer(self, case: Case, position: int, question: bytes) -> bytes | None:
        """Return what one of the `targets` gives for a call, or None to let its own code run."""


class Job(NamedTuple):
    """Cases that are run in order, until one fails to return."""

    task: Task
    cases: Sequence[Case]
    count_lines: bool = False
    relay: Relay | None = None


class Runner(Protocol):
    """Whatever can run a student's functions."""

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        """Return the answers to some of the first jobs. After an accident, ask again for the rest."""

    def is_stub(self, task: Task) -> bool:
        """Return whether the task's code is as the handout left it."""


def answers_to(runner: Runner, job: Job) -> list[Answer]:
    while not (done := runner.run([job])):
        pass  # Something killed the host. The runner raises if that goes on.
    return done[0]


def calls_of(job: Job) -> tuple[Call, ...]:
    task = job.task
    if task.kind is TaskKind.VARIABLE:
        function = Target(PUBLIC, task.driver) if task.driver else Target(HOST, "identity")
        targets = [task.target]
    elif task.driver:
        function, targets = Target(PUBLIC, task.driver), [t.top_level for t in (task.target, *task.uses)]
    else:
        function, targets = task.target, []
    return tuple(
        Call(
            function,
            case.arguments,
            case.keywords,
            (*targets,),
            case.max_answer_bytes,
            job.count_lines,
            task.mutation,
            relayed=job.relay.targets if job.relay else (),
        )
        for case in job.cases
    )


def read_answer(
    reply: Reply, task: Task, case: Case, locate: Locate, importable: Collection[str] | None
) -> Answer:
    """Return what the reply says. Raises one of `wire.MALFORMED` for one that a host would not make."""
    if reply.status is Status.RAISED:
        answer = Answer(failure=_with_driver_blamed(task, read_error(reply.error, locate, importable)))
    elif reply.status is Status.TOO_LARGE:
        answer = Answer(Oversized(str.__str__(wire.decode(reply.value).kind)))
    elif reply.status is not Status.RETURNED:
        raise ValueError("not an answer")
    elif reply.value == case.answer:
        answer = Answer(case.expected, is_identical=True)
    else:
        answer = Answer(wire.decode(reply.value))
    if reply.is_bare:
        return answer
    warnings = ((text, frame) for category, text, frame in reply.warnings if category == "RuntimeWarning")
    may_change = {key for pair in task.may_change for key in pair}
    changed = (key for key in reply.changed[:100] if type(key) in (int, str))
    warning, frame = next(warnings, ("", None))
    return answer._replace(
        changed=tuple(key for key in changed if key not in may_change),
        warning=str.__str__(warning)[:MAX_TEXT],
        warned_at=next(iter(_places([frame], locate)), None),
        repeats=min(max(reply.repeats, 0), MAX_LINES),
        busiest=next(iter(_places([reply.busiest], locate)), None),
        printed=(reply.stdout + reply.stderr)[:MAX_TEXT],
    )


def _with_driver_blamed(task: Task, failure: Failure) -> Failure:
    """Return the failure as the driver's, if its exception passed through none of the student's lines."""
    if not task.driver or failure.places or failure.outcome != "error" or failure.slug == GRADER_FAULT:
        return failure
    advice = "Compare its parameters, and what it returns or stores, with its docstring."
    if task.kind is TaskKind.VARIABLE:
        advice = "Compare its type and labels with what the question asks for."
    summary = f"The check could not use your {task.target.name}, though your code raised no error. {advice}"
    return failure._replace(slug="unusable", summary=summary)


def read_error(error: Any, locate: Locate, importable: Collection[str] | None = None) -> Failure:
    """Return the failure for a `protocol.Error`. If it ran confined, `importable` are its packages."""
    match error:
        case (str(kind), str(message), list(frames), str(name), bool(was_refused), bool(is_graders)):
            places = _places(frames, locate)
        case _:
            raise ValueError("not an error")
    match frames[-1:]:
        case [(_, _, str(function))]:
            pass
        case _:
            function = ""
    detail = f"{kind}: {message}"[:MAX_TEXT] if message else ""
    failure = Failure("error", "exception", "", detail, places, function, name if kind == "NameError" else "")
    is_confined = importable is not None
    if kind == "ModuleNotFoundError" and is_confined and _is_absent(name, importable or ()):
        failure = failure._replace(
            detail=f"{detail}: there is no such file beside your code, and Gradescope will not have it"
        )
    if is_graders:
        return failure._replace(slug=GRADER_FAULT, summary=_GRADER_FAILED, missing_name="")
    match kind:
        case "MemoryError":
            return failure._replace(outcome="memory", slug=None, summary="Your code ran out of memory.")
        case "NotImplementedError":
            summary = "Your code reached a `raise NotImplementedError`. Replace that line with your solution."
            return failure._replace(slug="not-implemented", summary=summary, detail="")
        case "SyntaxError" if places:
            return failure._replace(slug="syntax-error", summary="This line is not valid Python.")
        case "SystemExit":
            return failure._replace(slug="exit", summary="Your code called exit() instead of returning.")
        case "RecursionError":
            return failure._replace(
                slug="recursion", summary="Your code's recursion never ends (RecursionError)."
            )
        case "EOFError" if "reading a line" in detail:
            return failure._replace(
                slug="input", summary="Your code waits for input(), and nobody is typing."
            )
    summary = f"Your code raised {kind if kind in _KNOWN_ERRORS else 'an exception'}."
    was_refused = was_refused or re.search(_TELLS_OF_REFUSAL, detail) is not None
    return failure._replace(summary=f"{summary} {_CONFINED}" if was_refused and is_confined else summary)


def _is_absent(module: str, importable: Collection[str]) -> bool:
    return module.isidentifier() and not is_always_there(module) and module not in importable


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
    # A host that fails by itself writes its error. One that student code ends writes its stack.
    if accident.status == 1 and re.match(r"\w+Error: ", accident.stderr_tail):
        return failure("error", GRADER_FAULT, _GRADER_FAILED)._replace(detail=accident.stderr_tail[:MAX_TEXT])
    return failure("error", "exit", "Your code ended its process (as os._exit does) instead of returning.")


def _places(frames: list[Any], locate: Locate) -> tuple[Place, ...]:
    places = []
    for frame in frames[-_MAX_FRAMES_READ:]:
        match frame:
            case (str(filename), int(line), _) if 0 < line < 10**7 and (place := locate(filename, line)):
                places.append(place)
    return tuple(places[-MAX_FRAMES:])
