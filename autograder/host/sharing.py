"""Carries calls that are to feel like calls within the grader's process, as an instructor's suite expects."""

import _thread
import contextlib
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable
from os import chdir, environ
from typing import Any

from autograder.host.capture import Capture, reset_warning_filters
from autograder.host.handles import HostEnd, find
from autograder.host.loader import Loader
from autograder.host.operations import OPERATIONS
from autograder.protocol import Call, Error, Reply, Status
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.shared import generators
from autograder.values.shared.ends import arguments_of, encode
from autograder.values.shared.folders import Folder
from autograder.values.shared.obstacles import CannotCross, Obstacle
from autograder.values.shared.records import MAX_BYTES, MAX_TEXT, Effects, Scene, trimmed
from autograder.values.shared.settings import write_setting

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
        self._operations = {**OPERATIONS, "start": self._start, "main": lambda: loader.main}
        self._patches = _Patches()
        self._draws = _Draws()
        self._globals = _Globals()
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
        operation, (args, kwargs) = self._read(call.arguments)
        return (self._perform, self._operations[operation], args, dict(kwargs)), {}

    def returned(self, call: Call, value: Any) -> Reply:
        return self._reply(Status.RETURNED, value)

    def raised(self, error: BaseException, description: Error) -> Reply:
        if isinstance(error, CannotCross):
            return _refusal(error)
        return self._reply(Status.RAISED, error)._replace(error=description)

    def _start(
        self, provided: tuple[str, ...], laid: tuple[str, ...], keeps_logs: bool, is_unloaded: bool
    ) -> tuple[bytes, bytes]:
        """Return both names of the working folder. `laid` are the files that the host started with."""
        self._folder.forget_all_but(laid)
        self._globals.modules = provided
        self._end.provided = provided
        if keeps_logs:
            self._keep_logs()
        if is_unloaded:
            for name in [name for name, module in sys.modules.items() if module is self._loader.main]:
                del sys.modules[name]
        return os.fsencode(self._folder.root), os.fsencode(os.path.realpath(self._folder.root))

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
                reply = self._reply(Status.CALLBACK, (number, method, arguments_of(args, kwargs)))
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

    def _read(self, message: bytes) -> Any:
        fields, files = wire.decode(message, Level.FROM_GRADER)
        try:
            if files:
                self._folder.apply(files)
        except OSError:
            raise CannotCross(Obstacle.FILE) from None
        try:
            (value, scene), _, _ = self._end.read(fields)
            self._scripts = {}
            if scene:
                self._set(Scene(*scene))
        except Exception as error:
            raise CannotCross(Obstacle.NOT_REBUILT) from error
        return value

    def _set(self, scene: Scene) -> None:
        if scene.patches is not None:
            self._patches.replace(scene.patches)
        for name, value in scene.settings:
            write_setting(name, value)
        for name, text in scene.environment:
            if text is None:
                environ.pop(name, None)
            else:
                environ[name] = text
        if scene.folder is not None:
            chdir(scene.folder)
        for module, state in scene.generators:
            self._draws.set_state(module, state)
        self._scripts = {number: deque(answers) for number, answers in scene.scripts}

    def _reply(self, status: Status, value: Any) -> Reply:
        scripted = tuple(map(tuple, self._scripted))
        effects = Effects(
            tuple(self._warnings), tuple(self._logs), self._draws.news(), scripted, self._globals.news()
        )
        self._warnings, self._logs, self._scripted = [], [], []
        try:
            files = tuple((path, self._folder.contents(path)) for path in self._folder.changed())
            return Reply(status, encode((self._end.write((value, trimmed(effects))), files), MAX_BYTES))
        except CannotCross as refusal:
            return _refusal(refusal)
        except (RecursionError, MemoryError):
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


class _Patches:
    """The suite's patches of libraries. They are in place only while student code runs."""

    def __init__(self) -> None:
        self._patches: list[tuple[Any, str, Any]] = []
        self._originals: list[tuple[Any, str, Any]] | None = None

    def replace(self, patches: Any) -> None:
        self._patches = []
        for module, path, name, value in patches:
            # Student code cannot use what it cannot import.
            with contextlib.suppress(ImportError, AttributeError):
                self._patches.append((find(module, path), name, value))

    def apply(self, set_attribute: Any = setattr) -> None:
        self._originals = [(owner, name, vars(owner).get(name, _ABSENT)) for owner, name, _ in self._patches]
        for patch in self._patches:
            set_attribute(*patch)

    def lift(self, set_attribute: Any = setattr) -> bool:
        """Return whether they were in place."""
        originals, self._originals = self._originals, None
        for owner, name, original in originals or ():
            if original is _ABSENT:
                delattr(owner, name)
            else:
                set_attribute(owner, name, original)
        return originals is not None


class _Draws:
    """Tells the grader how far student code has drawn from the global generators."""

    def __init__(self) -> None:
        self._states: dict[str, bytes] = {}
        self._seeds: dict[str, Any] = {}
        # It lasts as long as the host.
        self._noting = generators.seeding_noted(generators.SEEDERS.keys() & sys.modules.keys(), self._seeds)
        self._noting.__enter__()

    def set_state(self, module: str, state: bytes) -> None:
        generator = generators.global_generator(module)
        generators.stream_of(generator).thaw(generator, state)
        self._states[module] = generators.stream_of(generator).frozen(generator)

    def news(self) -> tuple[Any, ...]:
        found = []
        for module in {*self._states, *self._seeds}:
            generator = generators.global_generator(module)
            stream = generators.stream_of(generator)
            state = stream.frozen(generator)
            if module in self._seeds or state != self._states[module]:
                seed = self._seeds.pop(module, None)
                found.append(
                    (module, int(seed) if hasattr(seed, "__index__") else None, stream.mark(generator))
                )
                self._states[module] = state
        return tuple(found)


class _Globals:
    """Notices changes to the variables of provided modules, of which the suite has its own import."""

    def __init__(self) -> None:
        self.modules: tuple[str, ...] = ()
        self._before: dict[tuple[str, str], tuple[Any, Any]] = {}

    def news(self) -> tuple[tuple[str, str], ...]:
        found = []
        for module in sys.modules.keys() & self.modules:
            for name, value in list(vars(sys.modules[module]).items()):
                size = len(value) if type(value) in (list, dict, set) else None
                before = self._before.get((module, name), (value, size))
                self._before[module, name] = value, size
                if before[0] is not value or before[1] != size:
                    found.append((module, name))
        return tuple(found)


def _are_simple(args: tuple[Any, ...]) -> bool:
    for argument in args:  # noqa: SIM110 (a test may have patched `all`)
        if type(argument) not in _SCRIPTED_ARGUMENTS:
            return False
    return True


def _refusal(refusal: CannotCross) -> Reply:
    return Reply(Status.CANNOT_CROSS, wire.encode(refusal.obstacle.name))
