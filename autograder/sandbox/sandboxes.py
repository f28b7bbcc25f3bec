"""Sources of hosts: confined forks on Linux, plain spawned processes elsewhere. Each runs one at a time."""

import _socket
import contextlib
import itertools
import marshal
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from autograder import wire
from autograder.errors import AutograderError, ConfinementError
from autograder.sandbox import launch
from autograder.sandbox.frames import NUMBER, PIPES, write_frame
from autograder.sandbox.process import Accident, Limit, Process
from autograder.sandbox.scratch import empty_scratch, fill_scratch, make_scratch, remove_scratch

_STARTING = Limit(seconds=30)
_FILES_PROBED_IN_A_FOLDER = 100


class Sandbox:
    """Spawns a fresh interpreter for each host. It has time limits, and no confinement."""

    def __init__(self, trust: bool) -> None:
        self.trust = trust
        self.scratch = make_scratch()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        remove_scratch(self.scratch)

    def start(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        """A host that has run no student code, with nothing but `files` in its working folder."""
        empty_scratch(self.scratch)
        fill_scratch(self.scratch, files)
        process = self._launch(megabytes)
        try:
            self._refuse(wire.decode(process.receive(2**20, _STARTING)))
            self._prove(process)
        except Accident as accident:
            cause = accident.stderr_tail.strip().rpartition("\n")[2] or f"status {accident.status}"
            raise AutograderError(f"The process for student code did not start: {cause}") from None
        except BaseException:
            process.close()
            raise
        return process

    def prove(self) -> None:
        """Raises `ConfinementError` now, where the first `start` otherwise would."""
        self.start(64, {}).close()

    def _prove(self, process: Process) -> None:
        self._refuse(["only Linux has the means"])

    def _refuse(self, gaps: list[str]) -> None:
        if gaps and not self.trust:
            raise ConfinementError(
                f"Student code cannot be confined here: {'; '.join(gaps)}. Use Linux with Landlock (WSL 2 "
                "or a container will do), or run as root with secrets closed to others (chmod o-rwx). "
                "For code that you trust, pass --trust."
            )

    def _launch(self, megabytes: int) -> Process:
        import subprocess

        child = subprocess.Popen(
            launch.command("host"),
            env={**launch.environment(), "MEGABYTES": str(megabytes)},
            cwd=self.scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

        def send_signal(number: int) -> None:
            if hasattr(os, "killpg"):
                os.killpg(child.pid, number)
            else:
                child.kill()

        def reap() -> int:
            with contextlib.suppress(OSError):
                send_signal(9)
            return child.wait()

        assert child.stdin and child.stdout and child.stderr
        return Process(child.pid, (child.stdin, child.stdout, child.stderr), send_signal, reap)


class ConfinedSandbox(Sandbox):
    """Forks each host from the warm process, and proves on the first that the secrets are out of reach."""

    def __init__(self, secrets: Iterable[Path], trust: bool, many: bool) -> None:
        from autograder.sandbox.seccomp import compiled_filter

        super().__init__(trust)
        self._pid, descriptor = launch.start_warm_process()
        self._warm = _socket.socket(fileno=descriptor)
        self._unproved = [os.path.realpath(secret) for secret in secrets]
        self._ready = self._proved = False
        filters = compiled_filter(may_write=False), compiled_filter(may_write=True)
        with contextlib.suppress(OSError), open(descriptor, "wb", closefd=False) as settings:
            write_frame(settings, marshal.dumps((self.scratch, self._unproved, filters, many)))

    def close(self) -> None:
        self._warm.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        super().close()

    def _prove(self, process: Process) -> None:
        if not self._proved and not self.trust:
            files = [file for secret in self._unproved for file in _some_files(secret)]
            process.send(wire.encode(("probe", files)), _STARTING)
            self._refuse(wire.decode(process.receive(2**20, _STARTING)))
            self._proved = True

    def _launch(self, megabytes: int) -> Process:
        if not self._ready:
            self._ready = self._ask() == 0
        (their_requests, requests), (replies, their_replies), (words, their_words) = (
            os.pipe() for _ in "123"
        )
        theirs = their_requests, their_replies, their_words
        pipes = open(requests, "wb"), open(replies, "rb"), open(words, "rb")  # noqa: SIM115
        try:
            pid = self._ask(megabytes, (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, PIPES.pack(*theirs)))
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        return Process(pid, pipes, lambda number: os.kill(pid, number), lambda: self._ask(0))

    def _ask(self, number: int | None = None, *ancillary: Any) -> int:
        try:
            if number is not None:
                self._warm.sendmsg([NUMBER.pack(number)], ancillary)
            return int(NUMBER.unpack(self._warm.recv(NUMBER.size))[0])
        except (OSError, struct.error):
            raise AutograderError("The grader's warm process ended unexpectedly.") from None


def open_sandbox(secrets: Iterable[Path] = (), trust: bool = False, many: bool = False) -> Sandbox:
    """The strongest sandbox that this machine has. `many` trades a slower start for faster hosts."""
    return ConfinedSandbox(secrets, trust, many) if launch.can_confine() else Sandbox(trust)


def _some_files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        return iter([path])
    files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return itertools.islice(files, _FILES_PROBED_IN_A_FOLDER)
