"""The grader's end of a host that runs edited code. It is sent public cases only."""

import marshal
import math
import time
from collections.abc import Iterator, Sequence
from functools import cache
from types import CodeType
from typing import Any

from autograder.host import edited
from autograder.key.model import Case, Task
from autograder.localize.functions import Function, observed_code, switched_code
from autograder.localize.goals import Goal
from autograder.localize.observation import Observation, read_observation
from autograder.localize.sites import Edit
from autograder.protocol import Call, Mutation, Request, Status, encode_request
from autograder.sandbox.answers import Job, calls_of
from autograder.sandbox.process import Accident, Cause, Limit
from autograder.sandbox.session import Session
from autograder.values import wire
from autograder.values.references import Target

# The number under which code runs as the student wrote it.
_UNEDITED = -1
# The turns of loops that an edit may take on a case that has not been observed.
_MAX_REPEATS = 100_000
# Edits run in batches, each of which should take a twentieth of its limit.
_STEPS_IN_A_BATCH = 30_000
_BATCH_SECONDS = 0.2
_MAX_REPLY_BYTES = 2**25
# About how long it takes to notice that a host is past its limit, and to replace it.
_RESTART_SECONDS = 0.1
_INSTALL = """
import marshal, sys, types
module = sys.modules[name] = types.ModuleType(name)
exec(marshal.loads(code), vars(module))
"""


class GaveUp(Exception):
    """The time ran out, or the student's code undid the search."""


class Trials:
    """Any method may raise `GaveUp`, `Accident`, or one of `wire.MALFORMED`."""

    def __init__(self, session: Session, task: Task, stop_at: float, deadline: float) -> None:
        """`stop_at` is on `time.thread_time`, which a busy machine does not hurry.

        The host's CPU time counts toward it too. `deadline` is on `time.monotonic`.
        """
        self._session = session
        self._megabytes = task.megabytes
        self._stop_at = stop_at
        self._deadline = deadline
        # The CPU time that hosts have used since loading, and the latest that the present one has reported.
        self._host_seconds = self._host_clock = 0.0
        self._codes = b""
        self._start()

    def observe(
        self, functions: Sequence[Function], goals: Sequence[Goal]
    ) -> Iterator[tuple[Goal, Observation]]:
        """Run each case only when it is asked for. Nothing else may be installed meanwhile."""
        nodes: list[Any] = []
        self._replace([observed_code(function, nodes) for function in functions])
        seen: dict[Goal, Observation] = {}
        for goal in goals:
            if goal not in seen:
                seen[goal] = read_observation(self._ask(_call_on(goal.task, goal.case, "observe")), nodes)
            yield goal, seen[goal]

    def install(self, functions: Sequence[Function], edits: Sequence[Edit]) -> None:
        """Make each edit ready to run, under its position as its number."""
        variants: dict[Any, dict[int, Any]] = {}
        for number, edit in enumerate(edits):
            for statement, replacement in edit.replacements.items():
                variants.setdefault(statement, {})[number] = replacement
        self._replace([switched_code(function, variants) for function in functions])

    def screen(self, goal: Goal, count: int, observation: Observation) -> list[bytes | None]:
        """Return what `run` would for all installed edits on the observed case, though some hang or crash."""
        size = max(1, _STEPS_IN_A_BATCH // observation.cost)
        max_repeats = 4 * observation.repeats + 500

        def tried(numbers: range) -> list[bytes | None]:
            try:
                return self._try(goal, numbers, max_repeats, _BATCH_SECONDS)
            except Accident as accident:
                if accident.cause not in (Cause.CPU, Cause.DIED):
                    raise
                self._restart(goal, seconds_lost=_BATCH_SECONDS if accident.cause is Cause.CPU else 0)
            # Counting repeats cannot stop an edit that hangs inside a library. Only that one is given up.
            singles = (numbers[at : at + 1] for at in range(len(numbers)))
            return [value for single in singles for value in tried(single)] if len(numbers) > 1 else [None]

        return [
            value for start in range(0, count, size) for value in tried(range(count)[start : start + size])
        ]

    def run(self, goal: Goal, numbers: Sequence[int]) -> list[bytes | None]:
        """Return the message that the goal's case gives under each edit, or None where it gives no value."""
        return self._try(goal, numbers, _MAX_REPEATS, math.inf) if numbers else []

    def run_unedited(self, goal: Goal) -> bytes | None:
        return self.run(goal, [_UNEDITED])[0]

    def find_change(self, task: Task, case: Case, changed: Sequence[int | str]) -> list[tuple[str, int]]:
        """Return the lines that were running, the outermost first, when one of these arguments changed."""
        frames = self._ask(_call_on(task, case, "find_change", list(changed)))
        return [(str(filename), int(line)) for filename, line in frames]

    def check_time(self) -> None:
        if not self._seconds_left() > 0 or time.monotonic() > self._deadline:
            raise GaveUp

    def _seconds_left(self) -> float:
        return self._stop_at - time.thread_time() - self._host_seconds

    def _start(self) -> None:
        self._process = self._session.host(self._megabytes)
        names = {"name": edited.__name__, "code": _host_code()}
        self._ask(Call(Target("builtins", "exec"), wire.encode((_INSTALL, names))))
        self._host_clock = float(self._ask(_call_of("prepare")))

    def _restart(self, goal: Goal, seconds_lost: float) -> None:
        self._host_seconds += seconds_lost + _RESTART_SECONDS
        self.check_time()
        self._session.retire()
        self._start()
        self.run_unedited(goal)  # It may import some of the functions.
        self._ask(_call_of("replace_code", self._codes))

    def _try(
        self, goal: Goal, numbers: Sequence[int], max_repeats: int, seconds: float
    ) -> list[bytes | None]:
        call = _call_on(goal.task, goal.case, "try_edits", list(numbers), goal.free_arguments, max_repeats)
        clock, values = self._ask(call, seconds)
        self._host_seconds += max(0.0, clock - self._host_clock)
        self._host_clock = float(clock)
        if len(values) != len(numbers) or not all(value is None or type(value) is bytes for value in values):
            raise GaveUp
        return list(values)

    def _replace(self, codes: list[CodeType]) -> None:
        self._codes = marshal.dumps(codes)
        self._ask(_call_of("replace_code", self._codes))

    def _ask(self, call: Call, seconds: float = math.inf) -> Any:
        self.check_time()
        limit = Limit(min(seconds, self._seconds_left()), self._deadline)
        self._process.send(encode_request(Request.RUN, [[call]]), limit)
        # What the edited code printed comes with the reply, and goes no further.
        reply = self._session.receive(self._process, _MAX_REPLY_BYTES, limit)
        if reply.status is not Status.RETURNED:
            raise GaveUp(reply.error)
        return wire.decode(reply.value)


def _call_on(task: Task, case: Case, operation: str, *details: Any) -> Call:
    """Return a call of one of the host's operations, which is to make the case's own call."""
    (call,) = calls_of(Job(task, [case]))
    fields = tuple(tuple(field) if isinstance(field, Mutation) else field for field in call)
    return _call_of(operation, fields, *details)._replace(targets=(call.function, *call.targets))


def _call_of(operation: str, *arguments: Any) -> Call:
    return Call(Target(edited.__name__, operation), wire.encode(arguments))


@cache
def _host_code() -> bytes:
    loader: Any = edited.__loader__
    return marshal.dumps(loader.get_code(edited.__name__))
