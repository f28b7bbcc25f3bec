"""Keeps a suite, which was written to share a process with student code, from harm on the trusted side."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from time import time
from types import CodeType
from typing import Any

from autograder.suites.modules import StudentModules
from autograder.suites.patches import wrapped
from autograder.suites.proxies import revivers
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.workspace import modules_since_suite

_MAX_READ = 2**20
_STARTS_A_PROCESS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_CHANGES_FILES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect")
_TRACES = ("sys.settrace", "sys.setprofile")
_TRACERS = ("cProfile", "profile", "trace", "coverage")
_AUDITED = frozenset(
    {
        "open",
        "compile",
        "exec",
        "pickle.find_class",
        "ctypes.dlopen",
        *_STARTS_A_PROCESS,
        *_CHANGES_FILES,
        *_TRACES,
    }
)
# These write their own code from templates, and are given no text to run.
_CODE_GENERATORS = (
    "dataclasses",
    "collections",
    "unittest.mock",
    "_pytest",
    "pluggy",
    "scipy",
    "torch",
    "attr",
)
_UNPICKLERS = ("torch.serialization", "joblib")
_IMPORTERS = ("importlib", "_frozen_importlib")
_UNPICKLES = "unpickles bytes that could be the student's"
# An audit hook can never be removed, so one hook serves the latest of these.
_listeners: list[Callable[[str, tuple[Any, ...]], None]] = []


class Guard:
    """Sees to it that nothing of the student's is run, evaluated or unpickled here."""

    def __init__(self, client: ProxyClient, modules: StudentModules) -> None:
        self._client = client
        self._modules = modules
        self._world = client.world
        self._exchange = client.world.exchange
        self._started = time()
        self._last_compiled: Any = None
        # The digests of the pickles that tests have made.
        self._dumped: set[bytes] = set()
        self._is_unpickling_own = False
        self._is_timing_own = False

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        _start_listening()
        with contextlib.ExitStack() as stack:
            for name, wrapper in (("load", self._load), ("dumps", self._dumps), ("loads", self._loads)):
                stack.enter_context(wrapped(pickle, name, wrapper))
            if b"timeit" in self._world.code:
                stack.enter_context(wrapped(import_module("timeit").Timer, "__init__", self._make_timer))
            revivers.append(partial(self._client.ask, "unpickle"))
            stack.callback(revivers.pop)
            _listeners.append(self._listen)
            stack.callback(_listeners.remove, self._listen)
            yield

    def exec(self, source: Any, globals: Any = None, locals: Any = None, **rest: Any) -> None:
        """Do a suite's `exec`, in the host if the source is one of the student's files."""
        frame = sys._getframe(1)
        if globals is None:
            globals, locals = frame.f_globals, frame.f_locals
        globals.setdefault("__builtins__", frame.f_builtins)
        text = self._last_compiled if type(source) is CodeType else source
        if not (type(text) in (str, bytes) and self._modules.execute(text, globals)):
            exec(source, globals, locals, **rest)

    def _make_timer(
        self, real: Any, timer: Any, /, stmt: Any = "pass", setup: Any = "pass", *args: Any, **kwargs: Any
    ) -> None:
        """`timeit` runs its texts within a template, in which they cannot be told for the suite's own."""
        texts = [part for part in (stmt, setup) if isinstance(part, str)]
        self._is_timing_own = all(type(t) is str and (t == "pass" or self._is_literal(t)) for t in texts)
        try:
            real(timer, stmt, setup, *args, **kwargs)
        finally:
            self._is_timing_own = False

    def _load(self, real: Any, file: Any, **options: Any) -> Any:
        name = getattr(file, "name", None)
        if type(name) is str and self._exchange.path_of(name) in self._exchange.made:
            return self._client.ask("unpickle", file.read())
        if type(name) is not str and hasattr(file, "getvalue"):
            self._refuse_unless_own(file.getvalue())
            return self._unpickle_own(real, file, options)
        return real(file, **options)

    def _dumps(self, real: Any, *args: Any, **options: Any) -> bytes:
        data: bytes = real(*args, **options)
        if not self._world.patches.are_lifted:
            self._dumped.add(sha256(data).digest())
        return data

    def _loads(self, real: Any, data: Any, **options: Any) -> Any:
        if self._world.patches.are_lifted:
            return real(data, **options)
        if self._world.heard.has_bytes(bytes(data)):
            return self._client.ask("unpickle", bytes(data))
        self._refuse_unless_own(bytes(data))
        return self._unpickle_own(real, data, options)

    def _unpickle_own(self, real: Any, source: Any, options: Any) -> Any:
        self._is_unpickling_own = True
        try:
            return real(source, **options)
        finally:
            self._is_unpickling_own = False

    def _refuse_unless_own(self, data: bytes) -> None:
        is_own = sha256(data).digest() in self._dumped or data in self._world.own_contents
        if self._world.heard.has_any and not is_own:
            self._client.refuse(_UNPICKLES)

    def _listen(self, event: str, details: tuple[Any, ...]) -> None:
        if self._world.patches.are_lifted:
            return
        if event == "compile":
            self._last_compiled = details[0]
            return
        callers = modules_since_suite(sys._getframe(2))
        if callers is None:
            return
        lifted = self._world.patches.lift()
        try:
            self._check(event, details, callers)
        finally:
            self._world.patches.apply(lifted)

    def _check(self, event: str, details: tuple[Any, ...], callers: list[str]) -> None:
        """`callers` are the modules between the audit event and the suite's own code, the innermost first."""
        if event in _CHANGES_FILES:
            self._exchange.may_have_changed = True
        elif event in _STARTS_A_PROCESS:
            self._client.refuse("starts a process, other than by `subprocess`")
        elif event in _TRACES:
            if not callers or callers[0].startswith(_TRACERS):
                self._client.refuse("traces calls, and cannot see those of student code")
        elif event == "exec":
            self._check_code(details[0], callers)
        elif event == "pickle.find_class":
            self._check_unpickling(callers)
        elif isinstance(details[0], str | bytes | os.PathLike):
            self._check_file(os.fsdecode(details[0]), details, callers, is_library=event == "ctypes.dlopen")

    def _check_file(self, name: str, details: Any, callers: list[str], is_library: bool) -> None:
        path = self._exchange.path_of(name)
        flags = os.O_RDONLY if is_library else details[2]
        self._exchange.may_have_changed |= flags & os.O_ACCMODE != os.O_RDONLY
        if flags & os.O_TRUNC or not os.path.isfile(name):
            return
        if path in self._exchange.contested:
            self._client.refuse(f"reads {path}, which is in the suite's folder and which student code writes")
        is_import = _is_importing(callers) or "linecache" in callers
        if not is_import and self._exchange.was_suggested(path or name):
            self._client.refuse(
                f"opens a file that student code names but did not write: {os.path.basename(name)}"
            )
        if path not in self._exchange.made:
            return
        if is_library or any(caller.startswith(_UNPICKLERS) for caller in callers):
            self._client.refuse("loads a file of the student's in a way that could run it")
        self._client.touched = True
        with open(name, "rb") as file:
            self._world.note_reading(file.read(_MAX_READ + 1), is_whole=os.path.getsize(name) <= _MAX_READ)

    def _check_code(self, code: Any, callers: list[str]) -> None:
        runner = callers[0] if callers else ""
        is_suites_file = runner == "autograder.suites.workspace"
        if type(code) is not CodeType or not self._world.heard.has_any or is_suites_file:
            return
        if runner == "timeit" and self._is_timing_own:
            return
        if runner.startswith((*_IMPORTERS, "runpy", "zipimport")):
            is_suspect = self._is_newly_written(code.co_filename)
        else:
            is_generated = _is_importing(callers) or runner.startswith(_CODE_GENERATORS)
            is_suspect = not is_generated and self._may_be_students_text(code)
        if is_suspect:
            self._client.refuse("evaluates text that could be the student's")

    def _is_newly_written(self, file: str) -> bool:
        is_new = os.path.isfile(file) and os.path.getmtime(file) > self._started - 1
        return is_new and self._exchange.path_of(file) not in self._world.own_files

    def _may_be_students_text(self, code: CodeType) -> bool:
        """Return False for a literal of the suite's, and for code with no name that student code has sent."""
        if self._is_literal(self._last_compiled):
            return False
        names = _names_in(code)
        return not names or self._world.heard.has_any_of(names)

    def _is_literal(self, source: Any) -> bool:
        text = source.encode(errors="replace") if type(source) is str else source
        return type(text) is bytes and any(quote + text + quote in self._world.code for quote in (b"'", b'"'))

    def _check_unpickling(self, callers: list[str]) -> None:
        """Refuse, unless a file of the suite or a library is being read and none of the student's is open."""
        if self._is_unpickling_own or not self._world.heard.has_any:
            return
        open_paths = [path for path in map(self._exchange.path_of, _open_files()) if path is not None]
        is_by_a_library = _is_importing(callers) or any(c.startswith("sklearn.datasets") for c in callers)
        has_students_open = any(path in self._exchange.made for path in open_paths)
        if has_students_open or not (open_paths or is_by_a_library):
            self._client.refuse(_UNPICKLES)


@cache
def _start_listening() -> None:
    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event in _AUDITED and _listeners:
            _listeners[-1](event, details)

    sys.addaudithook(hook)


def _is_importing(callers: list[str]) -> bool:
    return any(caller.startswith(_IMPORTERS) for caller in callers)


def _names_in(code: CodeType) -> set[str]:
    inner = (
        name for constant in code.co_consts if type(constant) is CodeType for name in _names_in(constant)
    )
    return {*code.co_names, *inner}


def _open_files() -> Iterator[str]:
    """Yield the files that this process has open. Only Linux tells."""
    with contextlib.suppress(OSError):
        for number in os.listdir("/proc/self/fd"):
            with contextlib.suppress(OSError):
                if os.path.isabs(target := os.readlink(f"/proc/self/fd/{number}")) and os.path.isfile(target):
                    yield target
