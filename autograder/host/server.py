"""The student's process. It answers requests until the grader hangs up, and never learns a verdict."""

import _thread
import marshal
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import IO, TYPE_CHECKING, Any

from autograder.host import pytorch
from autograder.host.calls import BUILT_IN, Executor
from autograder.host.capture import Strictness, reset_warning_filters
from autograder.host.frames import read_frame, write_frame
from autograder.host.leftovers import Baseline
from autograder.host.loader import Loader
from autograder.host.randomness import fix_randomness, reset_state
from autograder.host.tracebacks import is_submitted
from autograder.protocol import (
    FIRST_RELAYED,
    HOST,
    PUBLIC,
    READ_MODULE,
    Call,
    Reply,
    Request,
    Setup,
    Status,
    Step,
    decode_request,
    encode_reply,
    unpack_call,
    unpack_steps,
)
from autograder.values import wire
from autograder.values.references import Target

if TYPE_CHECKING:
    from autograder.host.sharing import SharedValues

# As in Jupyter, where students try their code.
RECURSION_LIMIT = 3000
_SHARED_CALL = Target(HOST, "call")

# Takes the paths of secrets, and returns what it could do that student code must not.
Probe = Callable[[list[str]], list[str]]


class Host:
    _setup: Setup
    _loader: Loader
    _baseline: Baseline

    def __init__(self, requests: IO[bytes], replies: IO[bytes], probe: Probe | None) -> None:
        self._requests = requests
        self._replies = replies
        self._probe = probe
        self._executor = Executor(self._look_up, is_submitted)
        self._public: dict[str, Any] = {"__name__": "public"}
        self._steps: dict[tuple[str, bool], list[Step]] = {}
        self._shared: SharedValues | None = None
        # Student code may import a module, or call a callback, from several threads.
        self._asking = _thread.RLock()

    def serve(self) -> Any:
        """Serve requests until one is the answer to a callback, and return that answer."""
        while True:
            kind, details = decode_request(read_frame(self._requests))
            if kind == Request.ANSWER:
                return details
            if kind == Request.SHARE:
                self._send(self._executor.execute(Call(_SHARED_CALL, *details), self._shared_values()))
            elif kind == Request.RUN:
                self._run(*details)
            elif kind == Request.LOAD:
                self._load(*details)
            elif self._probe:
                write_frame(self._replies, wire.encode(self._probe(*details)))

    def _load(self, setup: Any, steps: Any) -> None:
        self._setup = Setup(*setup)
        fix_randomness(self._setup.uses_randomness)
        self._loader = Loader(self._setup, self._read_steps, self._report_step)
        self._public["__file__"] = os.path.abspath("public.py")
        exec(marshal.loads(self._setup.public_code), self._public)
        self._executor.capture.start()
        reset_warning_filters("ignore")
        reset_state()
        self._step_started = time.process_time()
        loaded = self._loader.load(unpack_steps(steps))
        self._executor.capture.add_to(Reply(Status.RETURNED))  # Drops what was printed.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        pytorch.keep_settings()
        strictness = Strictness()
        self._executor.strictness = None if self._setup.is_forgiving else strictness
        loaded = loaded._replace(is_strict=loaded.is_strict or bool(strictness))
        self._baseline = Baseline(vars(self._loader.main), self._setup.watched)
        self._send(Reply(Status.RETURNED, wire.encode(tuple(loaded))))

    def _report_step(self) -> None:
        started, self._step_started = self._step_started, time.process_time()
        self._send(Reply(Status.RETURNED, wire.encode(self._step_started - started)))

    def _run(self, all_series: Any) -> None:
        for series in all_series:
            is_spoiled = self._run_series(series)
            if is_spoiled:
                return

    def _run_series(self, series: Any) -> bool:
        """Make the calls until one raises. Return whether they left behind what could cost the next."""
        for position, fields in enumerate(series, 1):
            reply = self._execute(unpack_call(fields))
            if reply.error or position == len(series):
                break
            self._send(reply)
        is_out_of_memory = reply.error is not None and reply.error.kind == "MemoryError"
        is_spoiled = is_out_of_memory or self._baseline.has_changed()
        self._send(reply._replace(is_spoiled=True) if is_spoiled else reply)
        return is_spoiled

    def _execute(self, call: Call) -> Reply:
        if call.relayed:
            return self._executor.execute_relayed(call, self._ask_for_answer)
        return self._executor.execute(call)

    def _look_up(self, target: Target) -> Any:
        if target.module == PUBLIC:
            return self._public[target.name]
        if target.module == HOST:
            return BUILT_IN[target.name]
        module = self._loader.main if target.module == self._setup.module else import_module(target.module)
        return target.within(module)

    def _shared_values(self) -> "SharedValues":
        if self._shared is None:
            # Only suites need it, and for them it is among `Key.host_modules`.
            from autograder.host.sharing import SharedValues

            self._shared = SharedValues(self._loader, self._executor.capture, self._ask)
        return self._shared

    def _read_steps(self, path: str, as_script: bool) -> list[Step]:
        with self._asking:
            if (path, as_script) not in self._steps:
                request = wire.encode(((path, as_script), {}))
                answer, _ = self._ask(Reply(Status.CALLBACK, request, callback=READ_MODULE.number))
                _, steps = wire.decode(answer)
                self._steps[path, as_script] = unpack_steps(steps)
            return self._steps[path, as_script]

    def _ask_for_answer(self, position: int, question: bytes) -> bytes | None:
        details = self._ask(Reply(Status.CALLBACK, question, callback=FIRST_RELAYED + position))
        answer: bytes | None = details[0]
        return answer

    def _ask(self, reply: Reply) -> Any:
        with self._asking:
            self._send(reply)
            return self.serve()

    def _send(self, reply: Reply) -> None:
        write_frame(self._replies, encode_reply(reply))
