"""Carries calls that are to feel like calls within the grader's process, as an instructor's suite expects."""

import _thread
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable
from functools import partial
from os import chdir, environ
from types import ModuleType
from typing import Any

from autograder.host.capture import Capture, reset_warning_filters
from autograder.host.collector import Collector
from autograder.host.handles import HostEnd
from autograder.host.loader import Loader
from autograder.host.operations import OPERATIONS, run_module, run_program
from autograder.host.provided import ProvidedVariables
from autograder.host.suite_imports import SuiteImports
from autograder.host.suite_patches import Patches
from autograder.protocol import Call, Error, Reply, Status
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.shared import generators
from autograder.values.shared.ends import Passed, call_of
from autograder.values.shared.folders import Folder
from autograder.values.shared.messages import MAX_TEXT, Effects, Message, Scene, trimmed
from autograder.values.shared.obstacles import CannotCross, Obstacle
from autograder.values.shared.settings import write_setting
from autograder.values.shared.variables import Variable

# Sends a reply that needs an ANSWER, and returns that answer's message.
Ask = Callable[[Reply], Any]
_MAX_NOTED = 1000
_ABSENT = object()
_SCRIPTED_ARGUMENTS = frozenset({str, int, bool, type(None)})
# Libraries keep their caches in the home folder, which is the scratch folder.
_CACHES = (".cache", ".config")


class SharedValues:
    """A `Carrier` that lasts as long as the host."""

    def __init__(self, loader: Loader, capture: Capture, ask: Ask) -> None:
        self._loader = loader
        self._capture = capture
        self._ask = ask
        self._end = HostEnd(self._use)
        self._folder = Folder(loader.working_folder, _CACHES.__contains__)
        self._provided = ProvidedVariables()
        self._patches = Patches(self._provided.note_overwritten)
        self._draws = _Draws()
        self._bindings = _Bindings()
        collector = Collector()
        self._operations: dict[str, Callable[..., Any]] = {
            **OPERATIONS,
            "start": self._start,
            "main": lambda: loader.main,
            "global": self._bindings.read,
            "variables": self._report_variables,
            "watch_collector": collector.watch,
            "collect": collector.collect,
        }
        self._warnings: list[tuple[type, str]] = []
        self._logs: list[tuple[str, int, str]] = []
        self._scripts: dict[int, deque[Any]] = {}
        self._scripted: list[list[Any]] = []
        # How many calls are under way. Student code may call back from several threads.
        self._depth = 0
        self._lock = _thread.RLock()
        reset_warning_filters("always")

    def receive(self, call: Call) -> tuple[Any, Any]:
        if not self._depth:
            self._capture.start(MAX_TEXT)
            warnings.showwarning = self._note_warning
        operation, args, *keywords = self._read(call.arguments)
        return (self._perform, self._operations[operation], args, dict(keywords)), {}

    def returned(self, call: Call, value: Any) -> Reply:
        return self._reply(Status.RETURNED, Passed(value))

    def raised(self, error: BaseException, description: Error) -> Reply:
        if isinstance(error, CannotCross):
            return _refusal(error)
        return self._reply(Status.RAISED, error)._replace(error=description)

    def _start(
        self,
        provided: tuple[str, ...],
        first_files: tuple[str, ...],
        import_rules: bytes,
        keeps_logs: bool,
        is_unloaded: bool,
    ) -> tuple[bytes, bytes]:
        """Return both names of the working folder. The host has started with `first_files`."""
        self._folder.forget_all_but(first_files)
        self._end.provided = provided
        if keeps_logs:
            self._keep_logs()
        if is_unloaded:
            self._loader.forget_main()
        imports = SuiteImports(import_rules)
        self._loader.take_over = imports.take_over
        self._operations["run_module"] = partial(run_module, imports.fill)
        self._operations["run_program"] = partial(run_program, imports.fill)
        self._operations["import_failure"] = imports.take_failure
        self._provided.watch(provided)
        return os.fsencode(self._folder.root), os.fsencode(os.path.realpath(self._folder.root))

    def _report_variables(self, names: tuple[str, ...]) -> tuple[Any, ...]:
        self._patches.lift()
        return self._provided.report(names)

    def _perform(self, operation: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        self._depth += 1
        self._patches.apply()
        try:
            return operation(*args, **kwargs)
        finally:
            self._patches.lift()
            self._depth -= 1

    def _use(self, number: int, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Return or raise what the grader's object does."""
        with self._lock:
            script = self._scripts.get(number)
            if script and method == "__call__" and not kwargs and _are_simple(args):
                self._note_scripted(number, args)
                return script.popleft()
            were_applied = self._patches.lift()
            try:
                reply = self._reply(Status.CALLBACK, (number, call_of(method, args, kwargs)))
                has_raised, value = self._read(self._ask(self._capture.add_to(reply))[0])
            except CannotCross as refusal:
                self._ask(_refusal(refusal))
                raise
            finally:
                if were_applied:
                    self._patches.apply()
        if has_raised:
            raise value
        return value

    def _note_scripted(self, number: int, args: tuple[Any, ...]) -> None:
        last = self._scripted[-1] if self._scripted else None
        # Their text tells `1` from `True`.
        if last and last[0] == number and repr(last[1]) == repr(args):
            last[2] += 1
        else:
            self._scripted.append([number, args, 1])

    def _read(self, encoded: bytes) -> Any:
        message = Message.decoded(encoded, Level.FROM_GRADER)
        try:
            if message.files:
                self._folder.apply(message.files)
        except OSError:
            raise CannotCross(Obstacle.FILE) from None
        try:
            received = self._end.read(message)
            self._scripts = {}
            if received.news:
                self._set(Scene(*received.news))
        except Exception as error:
            raise CannotCross(Obstacle.NOT_REBUILT) from error
        return received.value

    def _set(self, scene: Scene) -> None:
        if scene.has_new_patches:
            self._patches.replace(scene.patches)
        for name, value in scene.settings:
            write_setting(name, value)
        for name, text in scene.environment:
            if text is None:
                environ.pop(name, None)
            else:
                environ[name] = text
        if scene.folder:
            chdir(scene.folder)
        for module, path, content, is_in_place in scene.variables:
            self._provided.set(Variable(module, path), content, is_in_place)
        for module, state in scene.generators:
            self._draws.set_state(module, state)
        self._scripts = {number: deque(answers) for number, answers in scene.scripts}

    def _reply(self, status: Status, value: Any) -> Reply:
        effects = Effects(
            self._draws.take_news(),
            self._bindings.have_changed(),
            tuple(self._warnings),
            tuple(self._logs),
            tuple(map(tuple, self._scripted)),
        )
        self._warnings, self._logs, self._scripted = [], [], []
        try:
            self._provided.note_imports()
            message = self._end.write(value, trimmed(effects))
            if paths := self._folder.changed():
                message = message._replace(files=tuple((path, self._folder.contents(path)) for path in paths))
            return Reply(status, message.encoded())
        except CannotCross as refusal:
            return _refusal(refusal)
        except RecursionError:
            return _refusal(CannotCross(Obstacle.TOO_DEEP))
        except MemoryError:
            return _refusal(CannotCross(Obstacle.TOO_LARGE))
        except Exception:
            return _refusal(CannotCross(Obstacle.NOT_DESCRIBED))

    def _note_warning(self, message: Any, category: type, *_: Any, **__: Any) -> None:
        # One about resources comes whenever the garbage is collected.
        if len(self._warnings) < _MAX_NOTED and category is not ResourceWarning:
            self._warnings.append((category, str(message)))

    def _keep_logs(self) -> None:
        """Have every record reach the grader, whose own loggers then choose among them."""
        import logging

        def keep(record: logging.LogRecord) -> None:
            if len(self._logs) < _MAX_NOTED:
                self._logs.append((record.name, record.levelno, record.getMessage()))

        handler: Any = logging.Handler()
        handler.emit = keep
        logging.root.handlers[:] = [handler]
        logging.root.setLevel(1)


class _Draws:
    """Tells the grader how far student code has drawn from the global generators."""

    def __init__(self) -> None:
        self._states: dict[str, Any] = {}
        self._seeds: dict[str, Any] = {}
        # It lasts as long as the host.
        self._noting = generators.seeding_noted(
            generators.SEEDERS.keys() & sys.modules.keys(), self._seeds.__setitem__
        )
        self._noting.__enter__()

    def set_state(self, module: str, state: bytes) -> None:
        generator = generators.global_generator(module)
        generators.stream_of(generator).thaw(generator, state)
        self._states[module] = generators.stream_of(generator).snapshot(generator)

    def take_news(self) -> tuple[Any, ...]:
        """Return a `Draw`'s fields for each generator that has moved since the last call."""
        news = []
        for module in {*self._states, *self._seeds}:
            generator = generators.global_generator(module)
            stream = generators.stream_of(generator)
            state = stream.snapshot(generator)
            if module not in self._seeds and state == self._states[module]:
                continue
            self._states[module] = state
            seed = self._seeds.pop(module, _ABSENT)
            number = int(seed) if hasattr(seed, "__index__") and not getattr(seed, "ndim", 0) else None
            mark = None if seed is None else stream.mark(generator)
            news.append(tuple(generators.Draw(module, number, mark)))
        return tuple(news)


class _Bindings:
    """The functions and classes that the suite has read from modules, and goes on using without asking."""

    def __init__(self) -> None:
        self._watched: dict[tuple[int, str], tuple[dict[str, Any], str, Any]] = {}

    def read(self, module: Any, name: str) -> tuple[Any, bool]:
        """Return the attribute, and whether `have_changed` will tell when it is another."""
        value = getattr(module, name)
        is_watched = type(module) is ModuleType and callable(value) and vars(module).get(name) is value
        if is_watched:
            self._watched[id(module), name] = vars(module), name, value
        return value, is_watched

    def have_changed(self) -> bool:
        """Return whether any name is now bound to something else. If so, none is watched any longer."""
        for namespace, name, value in self._watched.values():
            if namespace.get(name) is not value:
                self._watched.clear()
                return True
        return False


def _are_simple(args: tuple[Any, ...]) -> bool:
    for argument in args:  # noqa: SIM110 (a test may have patched `all`)
        if type(argument) not in _SCRIPTED_ARGUMENTS:
            return False
    return True


def _refusal(refusal: CannotCross) -> Reply:
    return Reply(Status.CANNOT_CROSS, wire.encode(refusal.obstacle.name))
