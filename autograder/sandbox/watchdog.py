"""One thread that looks after a sandbox's host. A thread for each host would cost as much as its calls."""

import threading
from collections.abc import Callable

from autograder.sandbox.stopwatch import TICK


class Watchdog:
    def __init__(self) -> None:
        self._checks: list[Callable[[], None]] = []
        self._checking = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, check: Callable[[], None]) -> None:
        """Call `check` at every tick from now on."""
        with self._checking:
            self._checks.append(check)
        # A fork leaves threads behind.
        if self._thread is None or not self._thread.is_alive():
            self._closing.clear()
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def forget(self, check: Callable[[], None]) -> None:
        """Stop calling `check`. Once this returns, it is not running either."""
        with self._checking:
            if check in self._checks:
                self._checks.remove(check)

    def close(self) -> None:
        """End the thread, until there is something to watch again."""
        if self._thread is not None:
            self._closing.set()
            self._thread.join()

    def _run(self) -> None:
        while not self._closing.wait(TICK):
            with self._checking:
                for check in self._checks:
                    check()
