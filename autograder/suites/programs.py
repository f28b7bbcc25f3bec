"""Runs a student's file as a program, in a host of its own, for a test that uses `subprocess`."""

import contextlib
import inspect
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from time import monotonic
from typing import Any

from autograder.errors import AutograderError
from autograder.sandbox.answers import Failure
from autograder.suites import commands
from autograder.suites.modules import StudentModules
from autograder.suites.patches import replaced
from autograder.suites.proxy_client import ProxyClient, Stopped
from autograder.suites.workspace import is_suites
from autograder.suites.world import WorldView, changed_variables
from autograder.values.records import exactly
from autograder.values.shared.messages import Scene

_MAX_AT_ONCE = 4
_MAX_OUTPUT = 64 * 2**20
_TICK = 0.05
# They run nothing that is in the files that they work on.
_FILE_TOOLS = frozenset(
    {
        *("cat", "chmod", "clear", "cmp", "cp", "cut", "diff", "echo", "grep", "head", "ls", "mkdir", "mv"),
        *("printf", "pwd", "rm", "sleep", "tail", "touch", "tr", "true", "uniq", "wc", "which"),
    }
)
_TOO_MUCH = Failure("error", None, f"Your program printed more than {_MAX_OUTPUT >> 20} MB.")
_Popen: Any = subprocess.Popen
_REAL: dict[str, Any] = {
    name: getattr(_Popen, name, None) for name in ("_execute_child", "_internal_poll", "_wait", "send_signal")
}


class Programs:
    def __init__(self, client: ProxyClient, modules: StudentModules) -> None:
        self._client = client
        self._modules = modules
        self._variables = dict(os.environ)
        # By the number of the sandbox that each has.
        self._running: dict[int, Program] = {}

    @contextlib.contextmanager
    def intercepted(self) -> Iterator[None]:
        """Inside, a `Popen` of a student's file keeps its pipes and methods, but runs in a host."""

        def execute_child(popen: Any, *args: Any) -> None:
            caller = _caller()
            patches = self._client.world.patches
            if patches.are_lifted:
                return _REAL["_execute_child"](popen, *args)  # type: ignore[no-any-return]
            lifted = patches.lift()
            try:
                given = inspect.signature(_REAL["_execute_child"]).bind(popen, *args).arguments
                if not self._start(popen, given, is_by_a_test=is_suites(caller)):
                    _REAL["_execute_child"](popen, *args)
            finally:
                patches.apply(lifted)

        with contextlib.ExitStack() as stack:
            stack.enter_context(replaced(_Popen, "_execute_child", execute_child))
            for name, method in (("_internal_poll", _poll), ("_wait", _wait), ("send_signal", _send_signal)):
                stack.enter_context(replaced(_Popen, name, _for_programs(name, method)))
            stack.enter_context(replaced(os, "system", _system))
            stack.callback(self._end_all)
            yield

    def _start(self, popen: Any, given: dict[str, Any], is_by_a_test: bool) -> bool:
        """Start the command in hosts and return True, or return False if it is safe to run as it is."""
        args = given["args"]
        words = [os.fsdecode(word) for word in (args if isinstance(args, list | tuple) else [args])]
        stages = commands.pipeline(words[0]) if given["shell"] else [commands.Stage(words, {})]
        folder = os.path.abspath(given["cwd"] or ".")
        self._client.world.exchange.may_have_changed = True
        if not is_by_a_test and not self._may_run_students_code(words):
            return False
        if stages is None or given["executable"] or os.name != "posix":
            self._client.refuse("runs a command that is more than pipes and redirections")
        for stage in stages:
            if not commands.is_python(stage.words) and stage.words[0] not in _FILE_TOOLS:
                self._client.refuse(f"runs `{os.path.basename(stage.words[0])}`, which cannot be confined")
        if not any(commands.is_python(stage.words) for stage in stages):
            self._client.world.note_reading_of_all()
            return False
        self._start_pipeline(popen, given, stages, folder)
        return True

    def _may_run_students_code(self, words: list[str]) -> bool:
        """Return False for a library's own command, such as the one by which matplotlib lists fonts."""
        line = " ".join(words)
        names = map(os.path.basename, self._client.world.exchange.made)
        return commands.is_python(words) or any(name in line for name in names if "." in name)

    def _start_pipeline(self, popen: Any, given: dict[str, Any], stages: Any, folder: str) -> None:
        """Start each stage, with its own copies of its three descriptors."""
        theirs = given["p2cread"], given["c2pwrite"], given["errwrite"]
        with contextlib.ExitStack() as stack:
            nowhere = stack.enter_context(open(os.devnull, "r+b")).fileno()
            source, output, errors = (nowhere if number == -1 else number for number in theirs)
            popen._stages_ = []
            for stage in stages:
                following, sink = (-1, output) if stage is stages[-1] else os.pipe()
                if stage is not stages[-1]:
                    stack.callback(os.close, following)
                    stack.callback(os.close, sink)
                streams = [source, sink, errors]
                for number, file in stage.files.items():
                    opened = file and stack.enter_context(open(os.path.join(folder, file[0]), file[1]))
                    streams[number] = opened.fileno() if opened else streams[1]
                popen._stages_.append(self._start_stage(stage.words, streams, folder, given["env"]))
                source = following
        ends = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
        popen._close_pipe_fds(*(given[name] for name in ends))

    def _start_stage(self, words: list[str], streams: list[int], folder: str, variables: Any) -> Any:
        if not commands.is_python(words):
            return subprocess.Popen(words, stdin=streams[0], stdout=streams[1], stderr=streams[2], cwd=folder)
        command = commands.python_command(words)
        path = command and self._modules.program_path(command, folder)
        if command is None or path is None:
            self._client.refuse("starts Python for something other than one of the student's files")
        if not self._client.world.exchange.enter(folder):
            self._client.refuse("runs the student's program in a folder outside the suite's")
        self._running = {slot: one for slot, one in self._running.items() if one.returncode is None}
        slot = min(set(range(1, _MAX_AT_ONCE + 1)) - self._running.keys(), default=None)
        if slot is None:
            self._client.refuse(f"runs more than {_MAX_AT_ONCE} programs at once")
        environment = changed_variables(self._variables, os.environ if variables is None else variables)
        first = Scene(folder=folder, environment=tuple(item for item in environment if item[1] is not None))
        client = _ProgramClient(self._client, slot, WorldView(first))
        self._running[slot] = program = Program(client, [os.dup(number) for number in streams])
        code = self._modules.code_of(path)
        program.start(code, (command.program, *command.arguments), command.is_unbuffered)
        return program

    def _end_all(self) -> None:
        for program in self._running.values():
            program.send_signal(signal.SIGTERM)
            program.wait()


class _ProgramClient(ProxyClient):
    """A program may outlast the test that started it, and has until the end of the present one."""

    def __init__(self, main: ProxyClient, slot: int, view: WorldView) -> None:
        super().__init__(main.session.unloaded(slot), main.world, view, main.imports)
        self.main = main
        self.limit = main.limit
        self.is_running_a_script = True
        main.touched = True

    @property
    def deadline(self) -> float:
        return self.main.deadline


class Program:
    """Has as much of `Popen` as a pipeline needs. A thread carries its streams."""

    def __init__(self, client: _ProgramClient, streams: list[int]) -> None:
        self.returncode: int | None = None
        self._client = client
        self._streams = streams
        self._signal: int | None = None
        self._written = 0
        self._ended = threading.Event()

    def start(self, code: tuple[Any, ...], arguments: tuple[str, ...], is_unbuffered: bool) -> None:
        try:
            # The test's own timeout should not pay for this.
            self._client.start()
        except BaseException:
            self._finish(1)
            raise
        details = (*code, arguments, is_unbuffered, self._read, self._write)
        threading.Thread(target=self._run, args=details, daemon=True).start()

    def poll(self) -> int | None:
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        self._ended.wait(timeout)
        return self.returncode

    def send_signal(self, number: int) -> None:
        if self.returncode is None and self._client.process:
            self._signal, self._client.has_given_up = number, True
            self._client.process.kill()

    def _run(self, *details: Any) -> None:
        status = 1
        try:
            with contextlib.suppress(Stopped, Exception, SystemExit):
                status = exactly(int, self._client.ask("run_program", *details)) % 256
        finally:
            self._finish(status)

    def _finish(self, status: int) -> None:
        client, main = self._client, self._client.main
        try:
            client.world.exchange.leave(client)
            client.session.retire()
        except AutograderError as fault:
            client.fault = fault
        if self._signal is None:
            main.fault, main.obstacle = main.fault or client.fault, main.obstacle or client.obstacle
            main.has_given_up |= bool(client.fault or client.obstacle)
            if main.limit is client.limit:
                main.failure = main.failure or client.failure
        for number in self._streams:
            os.close(number)
        self.returncode = status if self._signal is None else -self._signal
        self._ended.set()

    def _read(self, size: int) -> bytes:
        self._wait_for([self._streams[0]], [])
        data = os.read(self._streams[0], min(exactly(int, size), 2**16))
        text = self._client.texts.outgoing(data.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape")[:size]

    def _write(self, descriptor: int, data: bytes) -> None:
        stream = {1: self._streams[1], 2: self._streams[2]}[descriptor]
        self._written += len(exactly(bytes, data))
        if self._written > _MAX_OUTPUT:
            self._client.stop(_TOO_MUCH)
        text = self._client.texts.incoming(data.decode(errors="surrogateescape"))
        rest = memoryview(text.encode(errors="surrogateescape"))
        while rest:
            self._wait_for([], [stream])
            rest = rest[os.write(stream, rest[: select.PIPE_BUF]) :]

    def _wait_for(self, readable: list[int], writable: list[int]) -> None:
        while not any(select.select(readable, writable, [], _TICK)):
            if self._signal is not None or monotonic() > self._client.deadline:
                self._client.stop(Failure("timeout", None, "Timed out: your program was still waiting."))


def _for_programs(name: str, method: Any) -> Any:
    def either(popen: Any, *args: Any, **kwargs: Any) -> Any:
        return (method if hasattr(popen, "_stages_") else _REAL[name])(popen, *args, **kwargs)

    return either


def _poll(popen: Any, **_: Any) -> int | None:
    statuses = [stage.poll() for stage in popen._stages_]
    popen.returncode = None if None in statuses else statuses[-1]
    return popen.returncode  # type: ignore[no-any-return]


def _wait(popen: Any, timeout: float | None) -> int | None:
    for stage in reversed(popen._stages_):
        if stage.wait(timeout) is None:
            raise subprocess.TimeoutExpired(popen.args, timeout or 0)
    return _poll(popen)


def _send_signal(popen: Any, number: int) -> None:
    for stage in popen._stages_:
        stage.send_signal(number)


def _system(command: str) -> int:
    status = subprocess.call(command, shell=True)
    return status << 8 if status >= 0 else -status


def _caller() -> dict[str, Any]:
    """Return the globals of the code that is starting a process."""
    frame: Any = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "subprocess", "os"):
        frame = frame.f_back
    return frame.f_globals  # type: ignore[no-any-return]
