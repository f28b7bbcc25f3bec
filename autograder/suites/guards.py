"""Keeps a suite, which was written to share a process with student code, from harm on the trusted side."""

import contextlib
import ctypes
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from io import FileIO
from time import monotonic, time
from types import CodeType, FrameType
from typing import Any

import numpy as np

from autograder.sandbox.answers import Failure
from autograder.suites.modules import StudentModules
from autograder.suites.patches import replaced
from autograder.suites.proxies import is_proxy, revivers
from autograder.suites.proxy_client import ProxyClient, Stopped
from autograder.suites.workspace import StudentModule, is_suites

OVERRAN = Failure("timeout", None, "Timed out: this test did not finish.")
_TICK = 0.05
_MAX_GROWTH = 384 * 2**20
_MAX_READ = 2**20
_STARTS_A_PROCESS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_CHANGES_FILES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect")
_TRACES = ("sys.settrace", "sys.setprofile")
_TRACERS = ("cProfile", "profile", "trace", "coverage")
_EVENTS = frozenset(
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

    @contextlib.contextmanager
    def on_duty(self) -> Iterator[None]:
        _start_listening()
        with contextlib.ExitStack() as stack:
            for owner, name, guarded in (
                (pickle, "load", self._load),
                (pickle, "dumps", self._dumps),
                (pickle, "loads", self._loads),
                (np, "shares_memory", self._shares_memory),
                (np, "may_share_memory", self._shares_memory),
            ):
                stack.enter_context(replaced(owner, name, partial(guarded, getattr(owner, name))))
            measure = partial(self._refuse, "measures memory, and cannot see that of student code")
            if b"tracemalloc" in self._world.code:
                stack.enter_context(replaced(import_module("tracemalloc"), "start", measure))
            if b"doctest" in self._world.code:
                finder = import_module("doctest").DocTestFinder
                stack.enter_context(replaced(finder, "find", self._own_examples_only(finder.find)))
            if b"process_time" in self._world.code:
                clock = import_module("time")
                stack.enter_context(replaced(clock, "process_time", partial(self._cpu, clock.process_time)))
            revivers.append(partial(self._client.ask, "unpickle"))
            stack.callback(revivers.pop)
            _listeners.append(self._listen)
            stack.callback(_listeners.remove, self._listen)
            yield

    def exec(self, source: Any, globals: Any = None, locals: Any = None, **rest: Any) -> None:
        """What a suite has as `exec`."""
        frame = sys._getframe(1)
        if globals is None:
            globals, locals = frame.f_globals, frame.f_locals
        globals.setdefault("__builtins__", frame.f_builtins)
        text = self._last_compiled if type(source) is CodeType else source
        if not (type(text) in (str, bytes) and self._modules.execute(text, globals)):
            exec(source, globals, locals, **rest)

    def _own_examples_only(self, real: Any) -> Any:
        def find(finder: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
            if is_proxy(owner) or type(owner) is StudentModule:
                self._client.refuse("runs the student's doctests, which are text that would be evaluated")
            return real(finder, owner, *args, **kwargs)

        return find

    def _cpu(self, real: Any) -> float:
        """Return the CPU time of both processes."""
        is_timing = is_suites(sys._getframe(1).f_globals)
        return float(real() + (self._client.ask("process_time") if is_timing else 0))

    def _refuse(self, what: str, *_: Any) -> None:
        self._client.refuse(what)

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
            self._client.refuse("unpickles bytes that could be the student's")

    def _shares_memory(self, real: Any, one: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
        answer = real(one, other, *args, **kwargs)
        is_strided = any(type(array) is np.ndarray and not array.flags.forc for array in (one, other))
        if not answer and is_strided and is_suites(sys._getframe(1).f_globals):
            self._client.refuse("asks about the memory of an array with gaps, which crosses as a copy")
        return answer

    def _listen(self, event: str, details: tuple[Any, ...]) -> None:
        if self._world.patches.are_lifted:
            return
        if event == "compile":
            self._last_compiled = details[0]
            return
        callers = _callers(sys._getframe(2))
        if callers is None:
            return
        lifted = self._world.patches.lift()
        try:
            self._check(event, details, callers)
        finally:
            self._world.patches.apply(lifted)

    def _check(self, event: str, details: tuple[Any, ...], callers: list[str]) -> None:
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
        is_import = any(
            caller.startswith(("importlib", "_frozen_importlib", "linecache")) for caller in callers
        )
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
        if (
            type(code) is not CodeType
            or not self._world.heard.has_any
            or callers[:1] == ["autograder.suites.workspace"]
        ):
            return
        file, source = code.co_filename, self._last_compiled
        by_import = callers and callers[0].startswith(
            ("importlib", "_frozen_importlib", "runpy", "zipimport")
        )
        if by_import:
            is_new = os.path.isfile(file) and os.path.getmtime(file) > self._started - 1
            is_suspect = is_new and self._exchange.path_of(file) not in self._world.own_files
        else:
            is_importing = any(caller.startswith(("importlib", "_frozen_importlib")) for caller in callers)
            is_generated = is_importing or (callers and callers[0].startswith(_CODE_GENERATORS))
            text = source.encode(errors="replace") if type(source) is str else source
            is_own = type(text) is bytes and any(
                quote + text + quote in self._world.code for quote in (b"'", b'"')
            )
            names = _names_in(code)
            is_suspect = (
                not is_generated and not is_own and (not names or self._world.heard.has_any_of(names))
            )
        if is_suspect:
            self._client.refuse("evaluates text that could be the student's")

    def _check_unpickling(self, callers: list[str]) -> None:
        """It must be reading one of the suite's files, or a library's, with none of the student's open."""
        if self._is_unpickling_own or not self._world.heard.has_any:
            return
        paths = [self._exchange.path_of(file) for file in _open_files()]
        has_own_open = any(path is not None for path in paths) or any(
            c.startswith("sklearn.datasets") for c in callers
        )
        is_importing = any(caller.startswith(("importlib", "_frozen_importlib")) for caller in callers)
        if any(path in self._exchange.made for path in paths) or not (has_own_open or is_importing):
            self._client.refuse("unpickles bytes that could be the student's")


@cache
def _start_listening() -> None:
    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event in _EVENTS and _listeners:
            _listeners[-1](event, details)

    sys.addaudithook(hook)


def _callers(frame: FrameType | None) -> list[str] | None:
    """Return the modules between this frame and the nearest of the suite's, or None if there is none."""
    modules = []
    while frame and not is_suites(frame.f_globals):
        modules.append(f"{frame.f_globals.get('__name__')}")
        frame = frame.f_back
    return modules if frame else None


def _names_in(code: CodeType) -> set[str]:
    inner = (
        name for constant in code.co_consts if type(constant) is CodeType for name in _names_in(constant)
    )
    return {*code.co_names, *inner}


def _open_files() -> Iterator[str]:
    """Only Linux tells."""
    with contextlib.suppress(OSError):
        for number in os.listdir("/proc/self/fd"):
            with contextlib.suppress(OSError):
                if os.path.isabs(target := os.readlink(f"/proc/self/fd/{number}")) and os.path.isfile(target):
                    yield target


@contextlib.contextmanager
def watched(client: ProxyClient, data_bytes: int) -> Iterator[None]:
    """Interrupts the suite's own code, which a wrong answer can keep looping or hoarding without end."""
    done, thread = threading.Event(), threading.get_ident()

    def watch() -> None:
        deadline, resident = None, 0
        while not done.wait(_TICK):
            if client.limit.deadline != deadline:
                deadline, resident = client.limit.deadline, _resident_bytes()
            if client.is_working or _callers(sys._current_frames().get(thread)) is None:
                continue
            # The suite may hold its own data, and what has crossed, several times over.
            room = _MAX_GROWTH + 10 * data_bytes + 4 * client.largest_message
            if monotonic() > client.deadline:
                client.give_up(OVERRAN)
            elif client.touched and _resident_bytes() > resident + room:
                client.give_up(
                    Failure("memory", None, "This test ran out of memory on what your code returned.")
                )
            else:
                continue
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stopped))

    watchdog = threading.Thread(target=watch, daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()


def _resident_bytes() -> int:
    """Return zero where the system does not tell."""
    with contextlib.suppress(OSError), FileIO("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
