"""Adds to each case the calls that the reference makes of other tasks, for follow-through."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from autograder.authoring.calling import Caller
from autograder.authoring.cases import verdict_on_parts
from autograder.errors import RubricError
from autograder.host.relay import intercepting, relaying
from autograder.judge.follow_through import may_stand_in
from autograder.judge.recorded_calls import Parameters, Recording, encode_recordings
from autograder.key.model import Case, Check, CheckKind, Task, TaskKind
from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.references import Target

# Of one function's answers in one case. Every grading reads the whole key.
MAX_RECORDED_BYTES = 2**18


def with_recorded_calls(tasks: Sequence[Task], callers: Mapping[str, Caller]) -> list[Task]:
    return [
        _with_calls(task, tasks, callers[task.name]) if task.kind is TaskKind.CALL else task for task in tasks
    ]


def _with_calls(task: Task, tasks: Sequence[Task], caller: Caller) -> Task:
    recorder = _Recorder(
        caller, list(dict.fromkeys(other.target for other in tasks if may_stand_in(other, task)))
    )
    checks = []
    for check in task.checks:
        if recorder.targets and check.kind is not CheckKind.LEADERBOARD:
            cases = (replace(case, recorded=recorder.record(check, case)) for case in check.cases)
            check = check._replace(cases=tuple(cases))
        checks.append(check)
    return replace(task, checks=tuple(checks))


class _Recorder:
    def __init__(self, caller: Caller, targets: list[Target]) -> None:
        self._caller = caller
        self.targets = targets

    def record(self, check: Check, case: Case) -> bytes:
        recordings = {}
        for target, made in self._calls_in(case).items():
            recording = Recording.of(self._parameters(target, made), made)
            # An empty one still says that the target is called.
            is_usable = bool(recording.calls) and self._passes_on(target, recording, check, case)
            recordings[target] = recording if is_usable else recording._replace(calls={})
        return encode_recordings(recordings)

    def _calls_in(self, case: Case) -> dict[Target, list[tuple[bytes, bytes]]]:
        """Return the question and the answer of each call that does nothing but return data."""
        made: dict[Target, list[tuple[bytes, bytes]]] = {}
        room = dict.fromkeys(self.targets, MAX_RECORDED_BYTES)

        def handle(position: int, own: Any, question: Callable[[], bytes], args: Any, kwargs: Any) -> Any:
            target = self.targets[position]
            calls = made.setdefault(target, [])
            asked = question() if room[target] > 0 else b""
            value = own(*args, **kwargs)
            if asked and value is not None and question() == asked and (answer := _encoded(value)):
                room[target] -= len(answer)
                calls.append((asked, answer))
            return value

        with intercepting(self.targets, self._look_up, _is_any, handle):
            self._caller.value(case)
        return {target: calls if room[target] > 0 else [] for target, calls in made.items()}

    def _passes_on(self, target: Target, recording: Recording, check: Check, case: Case) -> bool:
        """Return whether the reference is right with these answers. It is not if it needs their gradients."""
        with relaying([target], self._look_up, _is_any, lambda _, question: recording.answer_to(question)):
            try:
                value = wire.decode(encode_answer(self._caller.value(case)))
            except RubricError:
                raise
            except Exception:
                return False
        return verdict_on_parts(self._caller.key, check.judge, check.points, value, case) is True

    def _parameters(self, target: Target, made: list[tuple[bytes, bytes]]) -> Parameters:
        if not made:
            return Parameters((), {}, ())
        parameters = inspect.signature(self._look_up(target)).parameters.values()
        by_position = (p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
        plain = (int, float, str, type(None))
        defaults = {p.name: p.default for p in parameters if isinstance(p.default, plain)}
        attributes = {name for question, _ in made for name in wire.decode(question)[0]}
        return Parameters(tuple(by_position), defaults, tuple(sorted(attributes)))

    def _look_up(self, target: Target) -> Any:
        return reduce(getattr, filter(None, target.name.split(".")), self._caller.code.module(target.module))


def _encoded(value: Any) -> bytes:
    try:
        return wire.encode(value)
    except (wire.NotData, wire.TooLarge):
        return b""


def _is_any(filename: str) -> bool:
    return True
