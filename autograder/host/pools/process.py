"""`multiprocessing.Process`, on a thread.

Processes share the one interpreter's random state, so they take turns: each runs alone until it ends or
has to wait for another.
"""

import _thread
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from autograder.host.pools.copies import copied
from autograder.host.pools.worker import RandomState

# A process may wait in a way that cannot be seen, such as a loop around `time.sleep`.
_LONGEST_TURN_SECONDS = 1.0
# For the thread of each running process, the event that lets its starter go on.
_turns: dict[int, Any] = {}


def end_turn() -> None:
    """Let the code that started this thread's process go on."""
    turn_over = _turns.pop(_thread.get_ident(), None)
    if turn_over is not None:
        turn_over.set()


class Process:
    def __init__(
        self,
        group: None = None,
        target: Callable[..., Any] | None = None,
        name: str | None = None,
        args: Iterable[Any] = (),
        kwargs: dict[str, Any] | None = None,
        *,
        daemon: bool | None = None,
    ) -> None:
        self._target = target
        self._args = tuple(args)
        self._kwargs = dict(kwargs or {})
        self._thread: Any = None
        self.name = name or "Process"
        self.daemon = bool(daemon)
        self.pid: int | None = None
        self.exitcode: int | None = None

    def run(self) -> None:
        if self._target is not None:
            self._target(*self._args, **self._kwargs)

    def start(self) -> None:
        import threading

        self.pid = os.getpid()
        turn_over = threading.Event()
        # A daemon, so that a process that waits for ever does not keep the host alive.
        self._thread = threading.Thread(target=self._run_copy, args=(copied(self), turn_over), daemon=True)
        starters_state = RandomState.current()
        RandomState.after_fork().install()
        try:
            self._thread.start()
            turn_over.wait(_LONGEST_TURN_SECONDS)
        finally:
            starters_state.install()
        if self.exitcode is not None:
            self._thread.join()

    def _run_copy(self, copy: "Process", turn_over: Any) -> None:
        _turns[_thread.get_ident()] = turn_over
        try:
            copy.run()
            self.exitcode = 0
        except SystemExit as exit:
            self.exitcode = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        except Exception:
            sys.excepthook(*sys.exc_info())
            self.exitcode = 1
        finally:
            end_turn()

    def is_alive(self) -> bool:
        return self._thread is not None and self.exitcode is None

    def join(self, timeout: float | None = None) -> None:
        if self.is_alive():
            self._thread.join(timeout)

    def terminate(self) -> None:
        """Stop waiting for the process. Its thread cannot be stopped."""
        import signal

        if self.is_alive():
            self.exitcode = -signal.SIGTERM

    kill = terminate

    def close(self) -> None:
        pass
