"""Runs one of the reference's functions on the arguments of a call that another task has made."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.authoring.calling import Caller
from autograder.authoring.jacobians import sparse_jacobian
from autograder.authoring.limit import quietly
from autograder.authoring.signatures import plain_defaults
from autograder.host.randomness import reset_state
from autograder.host.relay import CLASS_NAME, place_of
from autograder.host.replay import Outcome, Route, members_of, reference_to, tracked_tensors_in
from autograder.judge.batches import Arguments
from autograder.judge.recorded_calls import OBJECT, SURPLUS, Parameters
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import is_from_a_library
from autograder.values.references import Target


class Answered(NamedTuple):
    # An encoded `Outcome`.
    answer: bytes
    # The result of a call that changes nothing, with records for tensors and tables.
    value: Any
    changes_something: bool
    sets_attributes: bool


class _Given(NamedTuple):
    """Something in a call's arguments that can change in place, and its contents before the call."""

    route: Route
    holder: Any
    contents: Any


class Callee:
    """Its methods raise whatever the function does, and `wire.NotData` for a result that is not data."""

    def __init__(self, caller: Caller, target: Target) -> None:
        # The calling task's limit is for each run, since finding a function's traits takes many.
        self._limit = partial(caller.limit, f"the reference {target.name}")
        self._module = caller.code.module(target.module)
        self._owner, name = place_of(target, lambda owner: owner.within(self._module))
        self._function = getattr(self._owner, name)
        signature = inspect.signature(self._function)
        by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        names = tuple(p.name for p in signature.parameters.values() if p.kind in by_position)
        self.parameters = Parameters(names, plain_defaults(signature), ())

    def answer(self, call: bytes) -> Answered:
        """Return what the function does on an encoded `plain_call`."""
        args, kwargs, instance = self._arguments_of(call)
        given = self._given(args, kwargs, instance)
        value = self._call(args, kwargs)
        changes = [change for found in given.values() if (change := _change_of(found))]
        answer = wire.encode(_with_references(tuple(Outcome(value, changes)), given))
        sets_attributes = any(holder is instance for holder, _, _ in changes)
        # A method that changes its object may return it, and that is not data.
        return Answered(answer, None if changes else _inert(value), bool(changes), sets_attributes)

    def differentiable_answer(self, call: bytes) -> bytes:
        """Return the encoded `Outcome` of a call that changes nothing, with its derivatives."""
        args, kwargs, instance = self._arguments_of(call)
        given = self._given(args, kwargs, instance)
        value = self._call(args, kwargs)
        inputs = list(tracked_tensors_in([args, kwargs]))
        outputs = list(tracked_tensors_in(value))
        with self._limit():
            derivatives = (_with_references(inputs, given), *sparse_jacobian(outputs, inputs))
        return wire.encode(tuple(Outcome(value, (), derivatives)))

    def value(self, arguments: Arguments) -> Any:
        """Return the function's result, with records for tensors and tables."""
        keywords = dict(arguments)
        state, surplus = keywords.pop(OBJECT), keywords.pop(SURPLUS)
        args = []
        for name in self.parameters.names:
            if name not in keywords:
                break
            args.append(keywords.pop(name))
        args, kwargs, _ = self._arguments_of(wire.encode((state, (*args, *surplus), keywords)))
        return _inert(self._call(args, kwargs))

    def _arguments_of(self, call: bytes) -> tuple[list[Any], dict[str, Any], Any]:
        """Return fresh arguments and keywords, and the method's object if there is one."""
        state, args, kwargs = wire.decode(call, Level.FROM_GRADER)
        if CLASS_NAME not in state:
            return list(args), kwargs, None
        instance = object.__new__(getattr(self._module, state.pop(CLASS_NAME), self._owner))
        vars(instance).update(state)
        return [instance, *args[1:]], kwargs, instance

    def _call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        reset_state()
        with self._limit(), quietly():
            return self._function(*args, **kwargs)

    def _given(self, args: Sequence[Any], kwargs: Mapping[str, Any], instance: Any) -> dict[int, _Given]:
        """Return all that the call could change in place, by identity."""
        routes = self._routes(args, kwargs)
        found = (given for route, argument in routes for given in _changeable(route, argument, instance))
        return {id(given.holder): given for given in found}

    def _routes(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[tuple[Route, Any]]:
        """Yield each argument with both its position and its name, since a student may use either."""
        names = self.parameters.names
        for position, argument in enumerate(args):
            yield (position, names[position] if position < len(names) else None), argument
        for name, argument in kwargs.items():
            yield (names.index(name) if name in names else None, name), argument


def _inert(value: Any) -> Any:
    return wire.decode_inert(wire.encode(value))


def _with_references(value: Any, given: Mapping[int, _Given]) -> Any:
    """Return the value with a reference in place of each thing in it that the call was given."""
    if id(value) in given:
        return reference_to(given[id(value)].route)
    if type(value) in (tuple, list):
        return type(value)(_with_references(member, given) for member in value)
    if type(value) is dict:
        return {key: _with_references(member, given) for key, member in value.items()}
    return value


def _changeable(route: Route, value: Any, instance: Any) -> Iterator[_Given]:
    """Yield the value and all that it holds, where they can change in place."""
    is_object = value is instance and instance is not None
    if is_object or isinstance(value, dict | list | set):
        yield _Given(route, value, (vars(value) if is_object else value).copy())
    elif isinstance(value, np.ndarray) or is_from_a_library(value):
        yield _Given(route, value, wire.encode(value))
    if is_object or isinstance(value, dict | list | tuple):
        members = members_of(value)
        for key, member in members.items() if isinstance(members, dict) else enumerate(members):
            if type(key) not in (int, str) and not isinstance(member, int | float | str):
                raise wire.NotData(key)
            yield from _changeable((*route, key), member, instance)


def _change_of(given: _Given) -> tuple[Any, Any, list[Any]] | None:
    """Return one of an outcome's changes, or None if the thing is as it was."""
    holder, old = given.holder, given.contents
    if isinstance(old, bytes):
        return None if wire.encode(holder) == old else (holder, _new_numbers(holder, old), [])
    if isinstance(old, set):
        return None if holder == old else (holder, set(holder), [])
    if isinstance(old, list):
        is_same = list(map(id, holder)) == list(map(id, old))
        return None if is_same else (holder, list(holder), [])
    members = members_of(holder)
    new = {key: member for key, member in members.items() if key not in old or member is not old[key]}
    lost_keys = [key for key in old if key not in members]
    return (holder, new, lost_keys) if new or lost_keys else None


def _new_numbers(holder: Any, old: bytes) -> Any:
    """Return a copy of a changed array or tensor, or refuse a change to anything more than its entries."""
    new = wire.decode(wire.encode(holder), Level.FROM_GRADER)
    is_tensor = type(holder).__module__.startswith("torch") and holder.grad is None
    has_same_form = wire.tree_of(old) == wire.tree_of(wire.encode(holder))
    if not has_same_form or not (is_tensor or isinstance(holder, np.ndarray)):
        raise wire.NotData(holder)
    return new
