"""Adds to each case the calls that right solutions make of other tasks, for follow-through."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from autograder.authoring.alternatives import Alternative, load_alternatives
from autograder.authoring.callee import Answered, Callee
from autograder.authoring.calling import Caller
from autograder.authoring.cases import verdict_on_parts
from autograder.authoring.lookups import Sample, groups_of, lookup_of
from autograder.authoring.solution import Solution
from autograder.authoring.traits import spread, strict_places, traits_of
from autograder.host.relay import intercepting, plain_call, relaying
from autograder.judge.digests import Digest, index_of
from autograder.judge.follow_through import may_stand_in
from autograder.judge.kinds import Place, kinds_in
from autograder.judge.recorded_calls import (
    Parameters,
    Recording,
    Traits,
    encode_lookup,
    encode_recordings,
)
from autograder.key.model import Case, Check, CheckKind, Task, TaskKind
from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.codecs import Level
from autograder.values.references import Target

# Of the answers for one task's public cases together, and as many again for its hidden ones.
MAX_RECORDED_BYTES = 2**23
# Of the arguments of one function's calls, in one run of a case. They are held only while the key is built.
_MAX_ARGUMENT_BYTES = 2**28
# For the runs that show a function's traits.
_MAX_SAMPLES = 24
# What lookups may take in one case, beyond twice the answers that they replace.
_SPARE_LOOKUP_BYTES = 2**16


class _Call(NamedTuple):
    # An encoded `plain_call`, and the same as a host would ask it.
    encoded: bytes
    question: bytes
    answered: Answered


class _Calls(NamedTuple):
    """One case's calls of one function."""

    # The first solution that made any. None stands for the reference.
    solution: Alternative | None
    calls: list[_Call]


def with_recorded_calls(
    tasks: Sequence[Task], callers: Mapping[str, Caller], code: Solution, folder: Path
) -> list[Task]:
    functions = [task for task in tasks if task.kind is TaskKind.CALL]
    if len(functions) < 2:
        return list(tasks)
    alternatives = list(load_alternatives(folder, code, [task.target for task in functions]))
    recorded = {}
    for task in functions:
        others = (other.target for other in functions if may_stand_in(other, task))
        targets = list(dict.fromkeys(part for other in others for part in _with_methods(code, other)))
        own = [alternative for alternative in alternatives if task.target.top_level in alternative.defined]
        recorded[task.name] = _Recorder(task, callers[task.name], targets, [None, *own]).recorded_task()
    return [recorded.get(task.name, task) for task in tasks]


def _with_methods(code: Solution, target: Target) -> Iterator[Target]:
    """Yield the target and, if it is a class, each method that its users may call."""
    yield target
    value = target.within(code.module(target.module))
    for name, member in vars(value).items() if inspect.isclass(value) else ():
        if inspect.isfunction(member) and (name == "__call__" or not name.startswith("_")):
            yield Target(target.module, f"{target.name}.{name}")


class _Recorder:
    def __init__(
        self, task: Task, caller: Caller, targets: list[Target], solutions: list[Alternative | None]
    ) -> None:
        self._task = task
        self._caller = caller
        self._targets = targets
        self._solutions = solutions
        self._callee = cache(partial(Callee, caller))
        self._traits: dict[Target, Traits] = {}
        self._strict: dict[Target, list[Place]] = {}

    def recorded_task(self) -> Task:
        # Most tasks call no other, which their first check is enough to show.
        first_cases = self._task.checks[0].cases if self._targets else ()
        self._solutions = [
            solution
            for solution in self._solutions
            if any(self._calls_made(solution, case) for case in first_cases)
        ]
        if not self._solutions:
            return self._task
        return replace(self._task, checks=tuple(map(self._recorded_check, self._task.checks)))

    def _recorded_check(self, check: Check) -> Check:
        if check.kind is CheckKind.LEADERBOARD:
            return check
        alike = (
            c for c in self._task.checks if c.hidden == check.hidden and c.kind is not CheckKind.LEADERBOARD
        )
        room = MAX_RECORDED_BYTES // max(1, sum(len(other.cases) for other in alike))
        made = [self._calls_in(case, room) for case in check.cases]
        recordings: list[dict[Target, Recording]] = [{} for _ in made]
        for target in self._targets:
            found = {at: calls[target] for at, calls in enumerate(made) if target in calls}
            if found:
                for at, recording in self._recordings_of(target, check, found, room).items():
                    recordings[at][target] = recording
        pairs = zip(check.cases, map(encode_recordings, recordings), strict=True)
        return check._replace(cases=tuple(replace(case, recorded=recorded) for case, recorded in pairs))

    def _recordings_of(
        self, target: Target, check: Check, found: Mapping[int, _Calls], room: int
    ) -> dict[int, Recording]:
        """Return, by case, the cheapest kind of recording that keeps a solution right."""
        parameters = self._parameters(target, list(found.values()))
        if target not in self._traits:
            self._traits[target] = self._find_traits(target, parameters, list(found.values()))
            some = [parameters.arguments_in(call.question) for call in _some_calls(list(found.values()))]
            self._strict[target] = strict_places(self._callee(target), some) if some else []
        last = max(found)
        for record in (self._recording, partial(self._differentiable_recording, room=room)):
            recordings = {}
            for at, (_, calls) in found.items():
                recording = record(target, parameters, calls)
                recordings[at] = recording._replace(kinds=self._kinds(target, parameters, calls))
            if self._passes_on(target, recordings[last], found[last].solution, check, last):
                return recordings
        # An empty one still says that the target is called.
        return dict.fromkeys(found, Recording(parameters, Traits(), {}, {}))

    def _calls_in(self, case: Case, room: int) -> dict[Target, _Calls]:
        """Return the solutions' calls, with the reference's answers, as far as there is `room` for those."""
        found: dict[Target, _Calls] = {}
        seen = set()
        for solution in self._solutions:
            for target, made in self._calls_made(solution, case).items():
                calls = self._answered(target, [call for call in made if (target, call) not in seen], room)
                seen |= {(target, call) for call in made}
                found.setdefault(target, _Calls(solution, [])).calls.extend(calls)
                room -= _size_of(calls)
        return found

    def _calls_made(self, solution: Alternative | None, case: Case) -> dict[Target, list[bytes]]:
        """Return the distinct calls that a solution makes of each target, as encoded `plain_call`s."""
        made: dict[Target, dict[bytes, None]] = {}
        room = dict.fromkeys(self._targets, _MAX_ARGUMENT_BYTES)

        def handle(position: int, owner: Any, own: Callable[..., Any], args: Any, kwargs: Any) -> Any:
            target = self._targets[position]
            calls = made.setdefault(target, {})
            with contextlib.suppress(wire.NotData, wire.TooLarge, TypeError):
                call = wire.encode(plain_call(owner, args, kwargs), room[target])
                room[target] -= len(call)
                calls[call] = None
            return own(*args, **kwargs)

        # An alternative that fails is for `verify` to report.
        look_up = partial(self._look_up, solution)
        with intercepting(self._targets, look_up, _is_any, handle), contextlib.suppress(Exception):
            self._run(solution, case)
        return {target: list(calls) for target, calls in made.items()}

    def _answered(self, target: Target, made: Sequence[bytes], room: int) -> list[_Call]:
        """Return the calls that the reference answers with data, or none if the answers pass `room`."""
        calls = []
        for call in made:
            with contextlib.suppress(Exception):
                answered = self._callee(target).answer(call)
                question = encode_answer(wire.decode(call, Level.FROM_GRADER))
                calls.append(_Call(call, question, answered))
                room -= len(answered.answer)
            if room < 0:
                return []
        return calls

    def _parameters(self, target: Target, found: Sequence[_Calls]) -> Parameters:
        questions = [call.question for _, calls in found for call in calls]
        if not questions:
            return Parameters((), {}, ())
        is_method = "." in target.name or inspect.isclass(self._look_up(None, target))
        states = (wire.decode(question)[0] for question in questions if is_method)
        attributes = sorted({name for state in states for name in state})
        return self._callee(target).parameters._replace(attributes=tuple(attributes))

    def _find_traits(self, target: Target, parameters: Parameters, found: Sequence[_Calls]) -> Traits:
        calls = _some_calls(found)
        if not calls or any(call.answered.changes_something for call in calls):
            return Traits()
        return traits_of(self._callee(target), [_sample_of(parameters, Traits(), call) for call in calls])

    def _kinds(
        self, target: Target, parameters: Parameters, calls: list[_Call]
    ) -> tuple[tuple[Place, tuple[str, ...]], ...]:
        if not self._strict[target]:
            return ()
        kinds = kinds_in(parameters.arguments_in(call.question) for call in calls)
        return tuple((place, tuple(sorted(kinds[place]))) for place in self._strict[target] if place in kinds)

    def _recording(self, target: Target, parameters: Parameters, calls: list[_Call]) -> Recording:
        """Return lookups for the calls that they can answer, and the others whole."""
        traits = self._traits[target]
        samples = [_sample_of(parameters, traits, call) for call in calls]
        whole = {id(sample): (sample, call) for sample, call in zip(samples, calls, strict=True)}
        is_pure = not any(call.answered.changes_something for call in calls)
        lookups: list[tuple[Digest, bytes]] = []
        spare = _SPARE_LOOKUP_BYTES
        for group in groups_of(samples, traits.batches) if traits.batches and is_pure else ():
            room = spare + 2 * _size_of([whole[id(sample)][1] for sample in group.samples])
            with contextlib.suppress(Exception):
                lookup = encode_lookup(lookup_of(self._callee(target), traits.batches, group, room))
                if len(lookup) <= room:
                    lookups.append((group.digest, lookup))
                    spare = room - len(lookup)
                    for sample in group.samples:
                        del whole[id(sample)]
        answers = [
            (parameters.digest(sample.arguments), call.answered.answer) for sample, call in whole.values()
        ]
        sets_attributes = any(call.answered.sets_attributes for call in calls)
        return Recording(parameters, traits, index_of(answers), index_of(lookups), sets_attributes)

    def _differentiable_recording(
        self, target: Target, parameters: Parameters, calls: list[_Call], room: int
    ) -> Recording:
        """Return whole calls through which gradients flow, as many as there is `room` for."""
        answers = []
        for call in (call for call in calls if not call.answered.changes_something):
            with contextlib.suppress(Exception):
                answer = self._callee(target).differentiable_answer(call.encoded)
                if len(answer) <= room:
                    answers.append((parameters.digest(parameters.arguments_in(call.question)), answer))
                    room -= len(answer)
        return Recording(parameters, Traits(), index_of(answers), {})

    def _passes_on(
        self, target: Target, recording: Recording, solution: Alternative | None, check: Check, position: int
    ) -> bool:
        """Return whether a solution is right on one case when its calls get these answers."""
        case = check.cases[position]
        look_up = partial(self._look_up, solution)
        with relaying([target], look_up, _is_any, lambda _, question: recording.answer_to(question)):
            try:
                value = wire.decode(encode_answer(self._run(solution, case)))
            except Exception:
                return False
        return verdict_on_parts(self._caller.key, check.judge, check.points, value, case) is True

    def _run(self, solution: Alternative | None, case: Case) -> Any:
        if solution is None:
            return self._caller.value(case)
        with self._caller.limit("an alternative"):
            return self._caller.value(case, self._look_up(solution, self._task.target.top_level))

    def _look_up(self, solution: Alternative | None, target: Target) -> Any:
        if solution and solution.module.__name__ == target.module:
            return target.within(solution.module)
        return target.within(self._caller.code.module(target.module))


def _some_calls(found: Sequence[_Calls]) -> list[_Call]:
    return [call for _, calls in found for call in spread(calls, _MAX_SAMPLES // len(found) + 1)]


def _sample_of(parameters: Parameters, traits: Traits, call: _Call) -> Sample:
    arguments = traits.in_one_form(parameters.arguments_in(call.question))
    return Sample(arguments, call.answered.value)


def _size_of(calls: Sequence[_Call]) -> int:
    return sum(len(call.answered.answer) for call in calls)


def _is_any(filename: str) -> bool:
    return True
