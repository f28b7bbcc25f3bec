"""Keeps a suite, which was written to share a process with student code, from harm on the trusted side."""

import builtins
import ctypes
import inspect
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from autograder.key.suite import Suite
from autograder.sandbox.answers import Failure
from autograder.suites.proxies import Proxy, ProxyClass
from autograder.suites.proxy_client import ProxyClient, Stopped
from autograder.suites.workspace import StudentModule, is_suites

OVERRAN = Failure("timeout", None, "Timed out: this test did not finish.")
_TICK = 0.05
_MAX_GROWTH = 384 * 2**20
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_listeners: list[Callable[[str, tuple[Any, ...]], None]] = []


def guarded_builtins(client: ProxyClient) -> dict[str, Any]:
    """For the suite's own modules. Nothing that may have come from a student is evaluated."""

    def refusal(what: str) -> Callable[..., Any]:
        return lambda *_, **__: client.refuse(what)

    def getsource(value: Any) -> str:
        if not isinstance(value, Proxy | ProxyClass | StudentModule):
            return inspect.getsource(value)
        name = value.__name__ if isinstance(value, ProxyClass) else getattr(value, "__qualname__", "")
        client.touched = True
        source = client.session.graph.source_of(name) if type(name) is str else ""
        return f"{source}\n" if source else client.refuse("reads source other than a top-level definition's")

    def is_a(kind: str, test: Callable[[Any], bool]) -> Callable[[Any], bool]:
        return lambda value: type(value).__name__ == kind if isinstance(value, Proxy) else test(value)

    def import_(name: str, *args: Any, **kwargs: Any) -> Any:
        module = builtins.__import__(name, *args, **kwargs)
        if name not in changes:
            return module
        altered = ModuleType(name)
        vars(altered).update(vars(module) | changes[name])
        return altered

    changes: dict[str, dict[str, Any]] = {
        pickle.__name__: {"loads": refusal("unpickles bytes, which could be yours")},
        inspect.__name__: {
            "getsource": getsource,
            "isfunction": is_a("function", inspect.isfunction),
            "ismethod": is_a("method", inspect.ismethod),
        },
    }
    evaluate = refusal("evaluates text, which could be yours")
    return {"__import__": import_, "eval": evaluate, "exec": evaluate}


@contextmanager
def files_guarded(client: ProxyClient, suite: Suite, folder: Path) -> Iterator[None]:
    """The student's files are not on this side, and where they can be reached they must never be run."""
    stems = "|".join(re.escape(module.rpartition(".")[2]) for module in suite.modules)
    own_file = re.compile(rf"(?<![\w-])({stems})\.(py|ipynb)\b|-m\W+({stems})\b")
    uploads = ("/autograder/submission", str(folder / "submission"))

    def listen(event: str, details: tuple[Any, ...]) -> None:
        if client.is_waiting or not _is_inside(sys._getframe()):
            return
        if event == "open":
            path = "" if isinstance(details[0], int) else os.path.abspath(os.fsdecode(details[0]))
            if path.startswith(uploads) or (own_file.search(path) and not os.path.exists(path)):
                client.refuse("opens one of your files itself")
        elif event == "os.fork" or own_file.search(str(details[:2])) or uploads[1] in str(details[:3]):
            client.refuse("runs your code in a process of its own")

    _start_listening()
    _listeners.append(listen)
    try:
        yield
    finally:
        _listeners.remove(listen)


@cache
def _start_listening() -> None:
    def hook(event: str, details: tuple[Any, ...]) -> None:
        if _listeners and event in ("open", "os.fork", *_STARTS_A_PROGRAM):
            _listeners[-1](event, details)

    sys.addaudithook(hook)


@contextmanager
def watched(client: ProxyClient, folder: Path) -> Iterator[None]:
    """Interrupts the suite's own code, which a wrong answer can keep looping or hoarding without end."""
    done, thread = threading.Event(), threading.get_ident()

    def watch() -> None:
        limit, resident = None, 0
        while not done.wait(_TICK):
            if client.limit is not limit:
                limit, resident = client.limit, _resident_bytes()
            if client.is_waiting or not _is_inside(sys._current_frames().get(thread)):
                continue
            if time.monotonic() > client.limit.deadline:
                client.give_up(OVERRAN)
            elif client.touched and _resident_bytes() > resident + room:
                client.give_up(
                    Failure("memory", None, "This test ran out of memory on what your code returned.")
                )
            else:
                continue
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stopped))

    # The suite may hold its own data several times over.
    room = _MAX_GROWTH + 10 * sum(path.stat().st_size for path in folder.rglob("*"))
    watchdog = threading.Thread(target=watch, daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()


def _is_inside(frame: FrameType | None) -> bool:
    while frame and not is_suites(frame.f_globals):
        frame = frame.f_back
    return frame is not None


def _resident_bytes() -> int:
    """Zero where the system does not tell."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
