"""The checker's end of the forker. Without it, each host would spend seconds importing PyTorch."""

import contextlib
import os
import socket
import subprocess
from functools import partial
from typing import Any

from autograder.host.frames import NUMBER
from autograder.sandbox import launch
from autograder.sandbox.forks import fork_host
from autograder.sandbox.process import SIGKILL, Process
from autograder.sandbox.sandboxes import Sandbox

# The first answer comes only after the imports.
_WAITING_SECONDS = 60


class ForkingSandbox(Sandbox):
    """Starts to import the modules at once. A host that cannot be forked is spawned."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        super().__init__(trust=True)
        self.preload(modules)
        self._start_forker()

    def close(self) -> None:
        self._end_forker()
        super().close()

    def _start_forker(self) -> None:
        # An interrupt may leave this set. The forker's next answer would then be to an old question.
        self._has_host = False
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_WAITING_SECONDS)
        with theirs:
            self._forker = subprocess.Popen(
                launch.command("selfcheck.forker"),
                env={**launch.environment(), "PRELOAD": " ".join(self._preloaded)},
                cwd=self.scratch,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _end_forker(self) -> None:
        self._socket.close()
        self._forker.kill()
        self._forker.wait()

    def _launch(self, megabytes: int) -> Process:
        if self._has_host or self._forker.poll() is not None:
            self._end_forker()
            self._start_forker()
        try:
            return self._fork(megabytes)
        except OSError:
            return super()._launch(megabytes)

    def _fork(self, megabytes: int) -> Process:
        self._has_host = True
        pid, pipes = fork_host(self._ask, megabytes)
        return Process(pid, pipes, partial(os.killpg, pid), partial(self._reap, pid), self._watchdog)

    def _reap(self, pid: int, hung_up: bool) -> int:
        with contextlib.suppress(OSError):
            status = self._ask(hung_up)
            self._has_host = False
            return status
        with contextlib.suppress(OSError):
            os.killpg(pid, SIGKILL)  # The forker did not live to do so.
        return -SIGKILL

    def _ask(self, number: int, *ancillary: Any) -> int:
        """Send a number to the forker, and return the one that it sends back."""
        self._socket.sendmsg([NUMBER.pack(number)], ancillary)
        if not (answer := self._socket.recv(NUMBER.size)):
            raise ConnectionError("the forker has ended")
        return int(NUMBER.unpack(answer)[0])
