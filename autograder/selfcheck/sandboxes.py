"""Where the self-check's hosts come from. Each source hides as much of a host's imports as it can."""

import atexit
from collections.abc import Mapping
from functools import cache

from autograder.key.model import Key
from autograder.sandbox import launch
from autograder.sandbox.process import Process
from autograder.sandbox.sandboxes import Sandbox


class _EarlySandbox(Sandbox):
    """Spawns its first host at once, so that the host imports NumPy while pytest collects."""

    def __init__(self, megabytes: int, modules: tuple[str, ...]) -> None:
        super().__init__(trust=True)
        self.preload(modules)
        self._early = {megabytes: super()._launch(megabytes)}

    def _launch(self, megabytes: int) -> Process:
        return self._early.pop(megabytes, None) or super()._launch(megabytes)

    def close(self) -> None:
        for unused in self._early.values():
            unused.close()
        super().close()


class _ReadySandbox(Sandbox):
    """Starts each host's successor once it is ready, so that the next check need not wait for imports."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        super().__init__(trust=True)
        self.preload(modules)
        # By its limit of memory.
        self._spare: dict[int, Process] = {}

    def close(self) -> None:
        self._close_spare()
        super().close()

    def start(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        host = super().start(megabytes, files)
        self._close_spare()
        self._spare[megabytes] = super()._launch(megabytes)
        return host

    def _launch(self, megabytes: int) -> Process:
        return self._spare.pop(megabytes, None) or super()._launch(megabytes)

    def _close_spare(self) -> None:
        while self._spare:
            self._spare.popitem()[1].close()


def sandbox_for_pytest(key: Key) -> Sandbox:
    """Return a sandbox that is already preparing its first host."""
    return _forking(key.host_modules) or _EarlySandbox(key.tasks[0].megabytes, key.host_modules)


@cache
def sandbox_of_kernel(modules: tuple[str, ...]) -> Sandbox:
    """Return the sandbox for hosts that import these modules, which lasts as long as the kernel."""
    sandbox = _forking(modules) or _ReadySandbox(modules)
    atexit.register(sandbox.close)
    return sandbox


def _forking(modules: tuple[str, ...]) -> Sandbox | None:
    """Return a sandbox that forks, if there are packages to import. Only Linux's libraries survive a fork."""
    if not modules or not launch.can_confine():
        return None
    from autograder.selfcheck.forking import ForkingSandbox

    return ForkingSandbox(modules)
