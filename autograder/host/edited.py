"""Runs edited copies of the student's functions, in a host that grades nothing and is then thrown away.

A host cannot read the engine's files, and right submissions must not pay for this module. So the grader
sends its code when a search starts, and it may import only what every host has loaded.
"""

import _imp
import builtins
import gc
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from autograder.host.calls import Executor
from autograder.host.tracebacks import given_names, is_submitted
from autograder.protocol import Call, Status, unpack_call
from autograder.values import wire

# The built-in names that edited code uses. Two underscores at each end keep a class from mangling them.
ACTIVE_EDIT = "__edit__"
ON_EXPRESSION = "__expression__"
ON_STATEMENT = "__statement__"
ON_REPEAT = "__repeat__"

_MAX_MEMBERS = 12
_MAX_VARIABLES = 60
_CATEGORIES = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "float"}
_CHANGES_TO_FILES = {"os.remove", "os.rename", "os.rmdir", "os.truncate", "os.chmod", "shutil.rmtree"}
_PROGRAMS_AND_CONNECTIONS = {"os.system", "os.exec", "os.kill", "subprocess.Popen", "socket.connect"}

_folder_at_start = os.path.realpath(".")
_functions: dict[tuple[str, str, int], list[FunctionType]] = {}


class _OutOfRepeats(BaseException):
    pass


class _Repeats:
    """Counts turns of loops, so that an edit that would hang is stopped at the same point on every run."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.count = 0

    def add(self) -> None:
        self.count += 1
        if self.count > self.limit:
            raise _OutOfRepeats


def prepare() -> float:
    """Return the CPU time used so far."""
    sys.addaudithook(_refuse_harm)
    time.sleep = lambda seconds: None
    return time.process_time()


def _refuse_harm(event: str, details: tuple[Any, ...]) -> None:
    """Refuse programs, connections and writes outside the scratch folder: the self-check is unconfined."""
    if event in _PROGRAMS_AND_CONNECTIONS:
        raise PermissionError(event)
    is_writing = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if is_writing or event in _CHANGES_TO_FILES:
        paths = details[:2] if event == "os.rename" else details[:1]
        if not all(isinstance(path, int) or _is_in_scratch(path) for path in paths):
            raise PermissionError(event)


def _is_in_scratch(path: Any) -> bool:
    return os.path.realpath(os.fsdecode(path)).startswith(os.path.join(_folder_at_start, ""))


def replace_code(packed: bytes) -> None:
    """Give each of the student's functions its copy's code, whatever names or decorators it is behind."""
    if not _functions:
        for found in gc.get_objects():
            if type(found) is FunctionType and is_submitted(found.__code__.co_filename):
                _functions.setdefault(_identity(found.__code__), []).append(found)
    for code in marshal.loads(packed):
        for function in _functions.get(_identity(code), ()):
            _imp._fix_co_filename(code, function.__code__.co_filename)  # type: ignore[attr-defined]
            function.__code__ = code


def _identity(code: Any) -> tuple[str, str, int]:
    return given_names.get(code.co_filename, code.co_filename), code.co_name, code.co_firstlineno


def try_edits(*arguments: Any) -> tuple[Any, ...]:
    """Return the CPU time used so far, and what one call returns under each edit: a message, or None.

    An edit may change only the arguments that are `free`.
    """
    *objects, fields, numbers, free, max_repeats = arguments
    call = unpack_call(fields)
    executor = _executor_for(call, objects)
    repeats = _Repeats(max_repeats)
    vars(builtins)[ON_REPEAT] = repeats.add
    values: list[bytes | None] = []
    for number in numbers:
        vars(builtins)[ACTIVE_EDIT], repeats.count = number, 0
        reply = executor.execute(call)
        is_clean = reply.status is Status.RETURNED and all(key in free for key in reply.changed)
        values.append(reply.value if is_clean else None)
    return time.process_time(), values


def _executor_for(call: Call, objects: Sequence[Any]) -> Executor:
    """Return an Executor that takes the call's function and its targets from `objects`."""
    by_target = dict(zip((call.function, *call.targets), objects, strict=True))
    return Executor(by_target.__getitem__, is_submitted)


def observe(*arguments: Any) -> tuple[Any, ...]:
    """Return what each expression first gave, the variables before each statement, and two counts.

    They are the turns of loops, and the steps of any code, which stand for the call's cost.
    """
    *objects, fields = arguments
    call = unpack_call(fields)
    expressions: dict[int, Any] = {}
    statements: dict[int, Any] = {}
    repeats = _Repeats(sys.maxsize)
    steps = 0

    def on_expression(number: int, value: Any) -> Any:
        if number not in expressions:
            expressions[number] = _describe(value)
        return value

    def on_statement(number: int) -> None:
        if number not in statements:
            statements[number] = list(islice(_variables(sys._getframe(1).f_locals), _MAX_VARIABLES))

    def on_event(frame: FrameType, event: str, _: Any) -> None:
        nonlocal steps
        steps += 1

    executor = _executor_for(call, objects)
    hooks = {ON_EXPRESSION: on_expression, ON_STATEMENT: on_statement, ON_REPEAT: repeats.add}
    vars(builtins).update(hooks)
    executor.execute(call)
    turns = repeats.count
    # The second run describes nothing, and finds the libraries' caches full.
    sys.setprofile(on_event)
    executor.execute(call)
    sys.setprofile(None)
    return list(expressions.items()), list(statements.items()), turns, steps


def _variables(names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the source and description of each local variable, then of each attribute and entry of one."""
    names = dict(names)
    for name, value in names.items():
        yield name, _describe(value)
    for name, value in names.items():
        if name == "self":
            # PyTorch keeps a module's layers and parameters apart from its other attributes.
            own = getattr(value, "__dict__", {})
            members = {**own.get("_modules", {}), **own.get("_parameters", {}), **own}
            is_module = "_modules" in own
            for attribute, member in members.items():
                if not (is_module and attribute.startswith("_")):
                    yield f"self.{attribute}", _describe(member)
        elif type(value) is dict:
            for label in _labels(value):
                if not any(value[label] is other for other in names.values()):
                    yield f"{name}[{label!r}]", _describe(value[label])


def _describe(value: Any) -> tuple[Any, ...]:
    """Return the fields of a `localize.observation.Form`. This must never stop the student's code."""
    try:
        return _fields_of(value)
    except Exception:
        # `nn.Parameter` itself looks like a tensor, and a lazy layer's weight has no shape yet.
        return "function" if callable(value) else "other", (), "", None, ()


def _fields_of(value: Any) -> tuple[Any, ...]:
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, bool | int | float | np.number | np.bool_ | np.ndarray):
        category = _CATEGORIES.get(np.asarray(value).dtype.kind, "other")
        is_count = category == "int" and np.ndim(value) == 0
        return category, np.shape(value), "numpy", int(value) if is_count else None, ()
    if library == "torch" and hasattr(value, "is_floating_point"):
        category = "float" if value.is_floating_point() else "bool" if "bool" in str(value.dtype) else "int"
        return category, tuple(value.shape), library, None, ()
    if library == "pandas" and hasattr(value, "iloc"):
        return "table", value.shape, library, None, _labels(getattr(value, "columns", ()))
    if isinstance(value, list | tuple | range):
        return "sequence", (len(value),), "", None, ()
    if isinstance(value, dict):
        return "dict", (), "", None, _labels(value)
    category = "text" if isinstance(value, str) else "function" if callable(value) else "other"
    return category, (), library, None, ()


def _labels(keys: Any) -> tuple[str, ...]:
    return tuple(key for key in islice(keys, _MAX_MEMBERS) if type(key) is str)


def find_change(*arguments: Any) -> list[tuple[str, int]]:
    """Return the student's lines, the outermost first, that were running when an argument first changed."""
    function, *targets, fields, watched = arguments
    call = unpack_call(fields)
    running: list[tuple[str, int]] = []
    found: list[tuple[str, int]] = []

    def traced(*args: Any, **kwargs: Any) -> None:
        values = [kwargs[key] if type(key) is str else args[len(targets) + key] for key in watched]
        sys.settrace(_tracer(_change_test(values), running, found))
        try:
            function(*args, **kwargs)
        finally:
            sys.settrace(None)

    _executor_for(call, [traced, *targets]).execute(call)
    return found


def _change_test(values: list[Any]) -> Callable[[], bool]:
    original = wire.encode(values)

    def has_changed() -> bool:
        try:
            return wire.encode(values) != original
        except Exception:
            return True  # It now holds something that is not data.

    return has_changed


def _tracer(
    has_changed: Callable[[], bool], running: list[tuple[str, int]], found: list[tuple[str, int]]
) -> Any:
    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if not is_submitted(frame.f_code.co_filename):
            return None
        if has_changed():
            found.extend(running)
            sys.settrace(None)
        elif event == "call":
            running.append((frame.f_code.co_filename, frame.f_lineno))
        elif event == "line":
            running[-1] = frame.f_code.co_filename, frame.f_lineno
        elif event == "return":
            running.pop()
        return trace

    return trace
