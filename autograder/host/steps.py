"""Runs a module's top-level statements one by one, carrying on past those that fail."""

import _imp
import builtins
import linecache
import marshal
import operator
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any

from autograder.host.jupyter import EventLoop, keep_inputs, keep_output
from autograder.host.tracebacks import describe_error, given_names, is_submitted
from autograder.protocol import Loaded, Setup, Step

Namespace = dict[str, Any]
_MAX_ERRORS = 1000
# A longer list or dict is data, not a table of functions.
_MAX_TABLE = 1000
# To look at more names than this after every step would take quadratic time.
_MAX_WATCHED = 500
# The steps that raised ImportError, each with the module that the error names.
failed_imports: list[tuple[str | None, Namespace, CodeType]] = []


class StepRunner:
    def __init__(self, setup: Setup) -> None:
        self._watched = frozenset(setup.watched)
        self._called = frozenset(setup.called)
        self._is_forgiving = setup.is_forgiving
        self._inputs = setup.inputs
        # By the name that the grader gave to its code, the real path of a file that goes by that.
        self._real_names: dict[str, str] = {}
        # Changes each step's code before it runs.
        self.adapt: Callable[[CodeType], CodeType] | None = None
        self._loop = EventLoop(is_kernel=setup.is_notebook)
        self._is_in_fatal_step = False
        self.loaded = Loaded(errors={}, rebinding=[], shadowing=[], postponed=[], names=[])

    def name_after_file(self, steps: list[Step], file: str) -> None:
        """Have the code of these steps, which are all of one page, carry the path of its file."""
        if steps and steps[0].page:
            given = steps[0].page[0]
            self._real_names[given] = file
            given_names[file] = given

    def run(self, namespace: Namespace, steps: Iterable[Step], after_timed: Callable[[], None]) -> None:
        # Steps that raised NameError, by the name that they lack.
        waiting: dict[str, list[Step]] = {}
        for step in steps:
            if step.page and step.page[0] not in linecache.cache:
                filename, lines = step.page
                linecache.cache[filename] = (0, None, [f"{line}\n" for line in lines], filename)
            if step.cell_count:
                keep_inputs(self._inputs, step.cell_count)
            self._attempt(namespace, step, waiting)
            while ready := waiting.keys() & namespace.keys():
                retried = sorted(again for name in ready for again in waiting.pop(name))
                for again in retried:
                    self.loaded.postponed.append(again.number)
                    self._attempt(namespace, again, waiting)
            if step.is_timed:
                after_timed()

    def _attempt(self, namespace: Namespace, step: Step, waiting: dict[str, list[Step]]) -> None:
        code = self._code_from(step.code) if step.code else None
        names = self._at_risk(step, code)
        before = {name: _value_of(name, namespace) for name in names}
        held = {name: _contents_of(value) for name, value in before.items()}
        # What a fatal step imports is within the same `try`.
        was_fatal = self._is_in_fatal_step
        is_fatal = self._is_in_fatal_step = was_fatal or step.is_fatal
        error = _execute(self._loop, code, namespace, step.output) if code else None
        self._is_in_fatal_step = was_fatal
        if error is None:
            self.loaded.errors.pop(step.number, None)
        elif len(self.loaded.errors) < _MAX_ERRORS:
            self.loaded.errors[step.number] = tuple(describe_error(error, is_submitted))
        if code and isinstance(error, ImportError):
            failed_imports.append((error.name, namespace, code))
        if error and is_fatal:
            raise error
        if step.defines and (error or not code):
            # The student must hear of a broken definition, and not be graded on an earlier one in silence.
            namespace.pop(step.defines, None)
        lacking = error.name if isinstance(error, NameError) else None
        if self._is_forgiving and lacking and lacking not in namespace:
            waiting.setdefault(lacking, []).append(step)
        for name in names:
            self._compare(namespace, step, name, before[name], held[name])
        if step.is_timed and len(self._watched) > _MAX_WATCHED:
            # It may have rebound any of the others, so mercy must not drop it from a module.
            self.loaded.rebinding.append(step.number)

    def _code_from(self, marshalled: bytes) -> CodeType:
        code: CodeType = marshal.loads(marshalled)
        if code.co_filename in self._real_names:
            # As `import` does for a cached file that has moved. It renames the functions within too.
            _imp._fix_co_filename(code, self._real_names[code.co_filename])  # type: ignore[attr-defined]
        return self.adapt(code) if self.adapt else code

    def _at_risk(self, step: Step, code: CodeType | None) -> frozenset[str]:
        """Return the watched names that the step could rebind, other than by defining them."""
        if code is None or step.defines:
            return frozenset()
        if step.is_timed and len(self._watched) <= _MAX_WATCHED:
            return self._watched
        return self._watched.intersection(code.co_names)

    def _compare(self, namespace: Namespace, step: Step, name: str, before: Any, held: list[Any]) -> None:
        value = _value_of(name, namespace)
        if name in self._called and callable(before) and not callable(value):
            self.loaded.shadowing.append(step.number)
            if self._is_forgiving:
                namespace[name] = before
        elif _has_new_function(_contents_of(value), held):
            self.loaded.rebinding.append(step.number)


def _execute(
    loop: EventLoop, code: CodeType, namespace: Namespace, output: int | None
) -> BaseException | None:
    try:
        value = loop.evaluate(code, namespace)
        if output:
            keep_output(output, value)
    except BaseException as error:
        return error
    return None


def _value_of(name: str, namespace: Namespace) -> Any:
    return namespace[name] if name in namespace else vars(builtins).get(name)


def _contents_of(value: Any) -> list[Any]:
    """Return the value, and what it holds as a function, class, table or object."""
    kind = type(value)
    if kind is FunctionType:
        return [value, value.__code__]
    if kind in (list, tuple, dict):
        members = value.values() if kind is dict else value
        return [value, *members] if len(value) <= _MAX_TABLE else [value]
    if issubclass(kind, type) or kind.__dictoffset__:
        return [value, *getattr(value, "__dict__", {}).values()]
    return [value]


def _has_new_function(contents: list[Any], earlier: list[Any]) -> bool:
    is_unchanged = len(contents) == len(earlier) and all(map(operator.is_, contents, earlier))
    if is_unchanged:
        return False
    known = set(map(id, earlier))
    new = (item for item in contents if id(item) not in known)
    return any(callable(item) or type(item) in (classmethod, CodeType) for item in new)
