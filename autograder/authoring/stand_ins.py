"""Puts a mistake or an accepted convention in the place of the solution's code."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from autograder.authoring.judges import Function
from autograder.authoring.rerun import variables_recomputed
from autograder.authoring.solution import Solution
from autograder.authoring.specs import TaskSpec
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Key, TaskKind
from autograder.sandbox.local import LocalRunner
from autograder.values.references import Target


class _Place(NamedTuple):
    """An attribute of a module or a class."""

    holder: Any
    name: str


def stand_in_for(code: Solution, task: TaskSpec, function: Function) -> Any:
    """Return what a student who wrote `function` has under the target's top-level name."""
    if task.kind is TaskKind.VARIABLE:
        return function()
    method = task.target.name.partition(".")[2]
    if not method or inspect.isclass(function):
        return function
    owner = code.look_up(task.target)
    return _subclass(owner, {method: _as_member(owner, method, function)})


def local_runner(assignment: Assignment, key: Key, task: str = "", mistake: Any = None) -> LocalRunner:
    """Return a runner of the solution as it is now, with the `mistake` in place of that task's target."""
    code = assignment.code
    modules = {name: _copy_of(module) for name, module in code.loaded_modules().items()}
    if mistake is not None:
        spec = assignment.tasks[task]
        setattr(modules[spec.target.module], spec.target.top_level.name, stand_in_for(code, spec, mistake))
    return LocalRunner(vars(modules[code.name]) if code.is_one_module else modules, key)


@contextlib.contextmanager
def under_convention(assignment: Assignment, *names: str) -> Iterator[None]:
    """Inside, the solution follows the conventions, in all the code that relies on what they replace."""
    convention = dict(pair for name in names for pair in assignment.conventions[name].items())
    variables = {task.target for task in assignment.tasks.values() if task.kind is TaskKind.VARIABLE}
    changes: dict[_Place, Any] = {}
    subclasses: dict[Target, Function] = {}
    for target, function in convention.items():
        if target in variables:
            continue
        if inspect.isclass(function) and subclasses.setdefault(target.top_level, function) is not function:
            raise RubricError(
                f"{' and '.join(names)} replace {target.top_level.name} with two classes. "
                "Write each method's convention as a function that takes self"
            )
        changes |= _changes_for(assignment.code, target, function)
    with _changed(changes):
        fixed = {target: function() for target, function in convention.items() if target in variables}
        with variables_recomputed(assignment.code, fixed) if variables else contextlib.nullcontext():
            yield


def _changes_for(code: Solution, target: Target, function: Function) -> dict[_Place, Any]:
    """Return what to put where. A convention may call what it replaces, so that is back while it runs."""
    original = code.look_up(target)
    method = target.name.partition(".")[2]
    if method and not inspect.isclass(function):
        place = _Place(original, method)
        member = inspect.getattr_static(original, method)
        return {place: _as_member(original, method, _with_originals({place: member}, function))}
    # Other files hold it too, if they import it by name.
    originals = {
        _Place(module, name): value
        for module in code.loaded_modules().values()
        for name, value in vars(module).items()
        if value is original
    }
    if not inspect.isclass(function):
        return dict.fromkeys(originals, _with_originals(originals, function))
    members = {
        name: inspect.getattr_static(function, name, None) for name in (*vars(function), *vars(original))
    }
    methods = {name: member for name, member in members.items() if inspect.isfunction(member)}
    wrapped = {name: _with_originals(originals, method) for name, method in methods.items()}
    return dict.fromkeys(originals, _subclass(function, wrapped))


def _with_originals(originals: dict[_Place, Any], function: Function) -> Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with _changed(originals):
            return function(*args, **kwargs)

    return call


@contextlib.contextmanager
def _changed(values: dict[_Place, Any]) -> Iterator[None]:
    before = {place: vars(place.holder)[place.name] for place in values if place.name in vars(place.holder)}
    for place, value in values.items():
        setattr(*place, value)
    try:
        yield
    finally:
        for place in values:
            if place in before:
                setattr(*place, before[place])
            else:
                delattr(*place)


def _as_member(owner: type, method: str, function: Function) -> Any:
    """Return the function as the kind of member that it replaces, such as a property."""
    replaced = inspect.getattr_static(owner, method)
    is_decorated = isinstance(replaced, staticmethod | classmethod | property)
    return type(replaced)(function) if is_decorated else function


def _subclass(base: Any, members: dict[str, Any]) -> Any:
    return type(base)(base.__name__, (base,), members)


def _copy_of(module: ModuleType) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module))
    return copy
