"""The grader's end of a host that runs edited code. It is sent public cases only."""

import marshal
import time
from collections.abc import Sequence
from functools import cache
from types import CodeType
from typing import Any

from autograder.host import edited
from autograder.key.model import Case, Task
from autograder.localize.functions import Function, observed_code, switched_code
from autograder.localize.goals import Goal
from autograder.localize.observation import Observation, read_observation
from autograder.localize.sites import Edit
from autograder.protocol import Call, Request, Status, encode_request
from autograder.sandbox.answers import Job, calls_of
from autograder.sandbox.process import Limit
from autograder.sandbox.session import Session
from autograder.values import wire
from autograder.values.references import Target

# The number under which code runs as the student wrote it.
_UNEDITED = -1
# The turns of loops that an edit may take on a case that has not been observed.
_MAX_REPEATS = 100_000
_MAX_REPLY_BYTES = 2**25
# How far past the time limit a host may be before it is killed.
_GRACE_SECONDS = 0.1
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
        self._process = session.host(task.megabytes)
        self._stop_at = stop_at
        self._deadline = deadline
        self._host_start = self._host_time = 0.0
        names = {"name": edited.__name__, "code": _host_code()}
        self._ask(Call(Target("builtins", "exec"), wire.encode((_INSTALL, names))))
        self._host_start = self._host_time = float(self._call("prepare"))

    def observe(self, functions: Sequence[Function], goal: Goal) -> Observation:
        nodes: list[Any] = []
        self._replace([observed_code(function, nodes) for function in functions])
        return read_observation(self._call_on(goal.task, goal.case, "observe"), nodes)

    def install(self, functions: Sequence[Function], edits: Sequence[Edit]) -> None:
        """Make each edit ready to run, under its position as its number."""
        variants: dict[Any, dict[int, Any]] = {}
        for number, edit in enumerate(edits):
            for statement, replacement in edit.replacements.items():
                variants.setdefault(statement, {})[number] = replacement
        self._replace([switched_code(function, variants) for function in functions])

    def run(self, goal: Goal, numbers: Sequence[int], max_repeats: int = _MAX_REPEATS) -> list[bytes | None]:
        """Return the message that the goal's case gives under each edit, or None where it gives no value."""
        values: list[bytes | None] = []
        while len(values) < len(numbers):
            stop_at = self._host_time + self._seconds_left()
            details = list(numbers[len(values) :]), goal.free_arguments, max_repeats, stop_at
            host_time, more = self._call_on(goal.task, goal.case, "try_edits", *details)
            self._host_time = max(self._host_time, float(host_time))
            if not more or not all(value is None or type(value) is bytes for value in more):
                raise GaveUp
            values += more
        return values

    def run_unedited(self, goal: Goal) -> bytes | None:
        return self.run(goal, [_UNEDITED])[0]

    def find_change(self, task: Task, case: Case, changed: Sequence[int | str]) -> list[tuple[str, int]]:
        """Return the lines that were running, the outermost first, when one of these arguments changed."""
        frames = self._call_on(task, case, "find_change", list(changed))
        return [(str(filename), int(line)) for filename, line in frames]

    def check_time(self) -> None:
        if not self._seconds_left() > 0 or time.monotonic() > self._deadline:
            raise GaveUp

    def _seconds_left(self) -> float:
        return self._stop_at - time.thread_time() - (self._host_time - self._host_start)

    def _replace(self, codes: list[CodeType]) -> None:
        self._call("replace_code", marshal.dumps(codes))

    def _call_on(self, task: Task, case: Case, operation: str, *details: Any) -> Any:
        (call,) = calls_of(Job(task, [case]))
        fields = tuple(call._replace(mutation=call.mutation and tuple(call.mutation)))  # type: ignore[arg-type]
        return self._call(operation, fields, *details, targets=(call.function, *call.targets))

    def _call(self, operation: str, *arguments: Any, targets: tuple[Target, ...] = ()) -> Any:
        return self._ask(Call(Target(edited.__name__, operation), wire.encode(arguments), targets=targets))

    def _ask(self, call: Call) -> Any:
        self.check_time()
        limit = Limit(self._seconds_left() + _GRACE_SECONDS, self._deadline)
        self._process.send(encode_request(Request.RUN, [[call]]), limit)
        # What the edited code printed comes with the reply, and goes no further.
        reply = self._session.receive(self._process, _MAX_REPLY_BYTES, limit)
        if reply.status is not Status.RETURNED:
            raise GaveUp(reply.error)
        return wire.decode(reply.value)


@cache
def _host_code() -> bytes:
    loader: Any = edited.__loader__
    return marshal.dumps(loader.get_code(edited.__name__))
