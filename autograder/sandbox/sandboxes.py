"""Sources of hosts: confined forks on Linux, plain spawned processes elsewhere. Each runs one at a time."""

import _socket
import contextlib
import errno
import itertools
import marshal
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError, ConfinementError
from autograder.host.frames import NUMBER, write_frame
from autograder.protocol import Request, encode_request
from autograder.sandbox import launch
from autograder.sandbox.forks import fork_host
from autograder.sandbox.process import SIGKILL, Accident, Cause, Limit, Process
from autograder.sandbox.quota import Quota, disk_is_short
from autograder.sandbox.scratch import fill_scratch, make_scratch, remove_scratch
from autograder.sandbox.watchdog import Watchdog
from autograder.values import wire

_STARTING = Limit(seconds=30)
_ATTEMPTS_TO_START = 5
_FILES_PROBED_IN_A_FOLDER = 100


class _WarmProcessDied(Exception):
    pass


class Sandbox:
    """Spawns a fresh interpreter for each host. It has time limits, and no confinement."""

    def __init__(self, trust: bool) -> None:
        self.trust = trust
        self.scratch = make_scratch()
        self._preloaded: tuple[str, ...] = ()
        self._siblings: dict[int, Sandbox] = {}
        self._watchdog = Watchdog()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._siblings:
            self._siblings.popitem()[1].close()
        self._watchdog.close()
        self._clean_up()

    def _clean_up(self) -> None:
        remove_scratch(self.scratch)

    def sibling(self, number: int) -> "Sandbox":
        """Return another sandbox like this one, for a host that runs beside this one's."""
        if number not in self._siblings:
            self._siblings[number] = self._another()
        self._siblings[number].preload(self._preloaded)
        return self._siblings[number]

    def _another(self) -> "Sandbox":
        return Sandbox(self.trust)

    def preload(self, modules: tuple[str, ...]) -> None:
        """Have later hosts start with these modules imported, and no others. No host may be running."""
        self._preloaded = modules

    def start(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        """Return a host that has run no student code, with nothing but `files` in its working folder."""
        for _ in range(_ATTEMPTS_TO_START):
            try:
                return self._start_once(megabytes, files)
            except _WarmProcessDied:
                continue
            except Accident as accident:
                if accident.cause is not Cause.KILLED:
                    last_line = accident.stderr_tail.strip().rpartition("\n")[2]
                    cause = last_line or f"status {accident.status}"
                    raise AutograderError(f"The process for student code did not start: {cause}") from None
        raise AutograderError("Something keeps killing the process for student code. Is memory short?")

    def prove(self) -> None:
        """Check the confinement now, and not at the first `start`. Raises `ConfinementError`."""
        self.start(64, {}).close()

    def reveals_file_sizes(self) -> bool:
        """Return whether student code that cannot read a file can still learn its size, given its path."""
        return False  # It can read the file.

    def _start_once(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        self._refuse(["only Linux has the means"])
        return self._start_host(megabytes, files)

    def _start_host(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        quota = self._refill_scratch(files)
        process = self._launch(megabytes)
        with _closed_on_error(process):
            self._refuse(_gaps_found_by(process))
        process.quota = quota
        return process

    def _refill_scratch(self, files: Mapping[str, bytes]) -> Quota:
        try:
            folders = fill_scratch(self.scratch, files)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise disk_is_short(self.scratch) from None
            raise
        quota = Quota(self.scratch, files, folders)
        quota.check_disk()
        return quota

    def _refuse(self, gaps: list[str]) -> None:
        if gaps and not self.trust:
            raise ConfinementError(
                f"Student code cannot be confined here: {'; '.join(gaps)}. Use Linux with Landlock (WSL 2 "
                "or a container will do), or run as root with those places closed to others (chmod o-rwx). "
                "For code that you trust, pass --trust."
            )

    def _launch(self, megabytes: int) -> Process:
        import subprocess

        child = subprocess.Popen(
            launch.command("sandbox.spawned"),
            env={**launch.environment(), "MEGABYTES": str(megabytes), "PRELOAD": " ".join(self._preloaded)},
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

        def reap(hung_up: bool) -> int:
            if hung_up and os.name == "posix":
                child.returncode = launch.end_child(child.pid, hung_up)
            with contextlib.suppress(OSError):
                send_signal(SIGKILL)  # Also to any processes that it started.
            return child.wait()

        assert child.stdin and child.stdout and child.stderr
        return Process(
            child.pid, (child.stdin, child.stdout, child.stderr), send_signal, reap, self._watchdog
        )


class ConfinedSandbox(Sandbox):
    """Forks each host from the warm process, and proves on the first that the secrets are out of reach."""

    def __init__(self, secrets: Iterable[Path], trust: bool, many: bool) -> None:
        super().__init__(trust)
        self._secrets = [os.path.realpath(secret) for secret in secrets]
        self._many = many
        # None until the warm process is ready, which is when it tells.
        self._has_view: bool | None = None
        # Whether it has been told what to preload.
        self._knows_modules = False
        self._start_warm_process()

    def _clean_up(self) -> None:
        is_serving = self._has_view is not None and not self._warm_is_gone
        if is_serving and self._ends_with_command:
            # It removes the scratch folder itself, and nobody need wait for that.
            self._hang_up()
            return
        if not self._warm_is_gone:
            if not is_serving:
                # It has made no host, and may have seconds of imports ahead.
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._pid, SIGKILL)
            self._end_warm_process()
        super()._clean_up()

    def preload(self, modules: tuple[str, ...]) -> None:
        """Tell the warm process, without waiting. Imports cannot be undone, so a change takes a new one."""
        if self._knows_modules and modules != self._preloaded:
            self.close()
            self.scratch = make_scratch()
            self._start_warm_process()
        self._preloaded = modules
        if not self._knows_modules:
            self._knows_modules = True
            self._tell(modules)

    def reveals_file_sizes(self) -> bool:
        if self._has_view is None:
            self.preload(self._preloaded)
            try:
                self._has_view = bool(self._ask())
            except _WarmProcessDied:
                return True
        return not self._has_view

    def _another(self) -> Sandbox:
        return ConfinedSandbox(map(Path, self._secrets), self.trust, self._many)

    def _start_warm_process(self) -> None:
        from autograder.sandbox.seccomp import compiled_filter

        self._ends_with_command = bool(launch.started_early) and not self._many
        warm = launch.started_early.pop() if launch.started_early else launch.start_warm_process(self._many)
        self._pid = warm.pid
        self._warm = _socket.socket(fileno=warm.socket)
        self._warm_is_gone = self._proved = self._knows_modules = False
        self._has_view = None
        filters = compiled_filter(in_view=False), compiled_filter(in_view=True)
        self._tell((self.scratch, self._secrets, filters))

    def _tell(self, settings: Any) -> None:
        """Send settings to the warm process. If it has died, that shows when it is next asked something."""
        if self._warm_is_gone:
            return
        with contextlib.suppress(OSError), open(self._warm.fileno(), "wb", closefd=False) as stream:
            write_frame(stream, marshal.dumps(settings))

    def _hang_up(self) -> None:
        self._warm_is_gone = True
        self._warm.close()

    def _end_warm_process(self) -> int | None:
        """Wait for it to end. Return its status, or None if it is our parent's child and not ours."""
        self._hang_up()
        try:
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        except ChildProcessError:
            return None

    def _start_once(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        if self._warm_is_gone:
            self._start_warm_process()
        # This also waits for the warm process, which settles who owns the scratch folder.
        names_are_secret = self.reveals_file_sizes()
        process = self._start_host(megabytes, files)
        if self._proved or self.trust:
            return process
        with _closed_on_error(process):
            probed = [file for secret in self._secrets for file in _some_files(secret)]
            process.send(encode_request(Request.PROBE, probed), _STARTING)
            self._refuse(_gaps_found_by(process))
        self._proved = True
        if names_are_secret:
            process.close()  # The probe told it those names.
            return self._start_host(megabytes, files)
        return process

    def _launch(self, megabytes: int) -> Process:
        pid, pipes = fork_host(self._ask, megabytes)
        return Process(pid, pipes, lambda number: os.kill(pid, number), self._reap, self._watchdog)

    def _reap(self, hung_up: bool) -> int:
        try:
            return self._ask(hung_up)
        except _WarmProcessDied:
            return -SIGKILL  # The kernel killed the host along with it.

    def _ask(self, number: int | None = None, *ancillary: Any) -> int:
        """Send `number` to the warm process, if there is one, and return the number that it sends back."""
        if self._warm_is_gone:
            raise _WarmProcessDied
        try:
            if number is not None:
                self._warm.sendmsg([NUMBER.pack(number)], ancillary)
            return int(NUMBER.unpack(self._warm.recv(NUMBER.size))[0])
        except (OSError, struct.error):
            status = self._end_warm_process()
        if status is None or status < 0:
            raise _WarmProcessDied
        raise AutograderError("The grader's warm process ended unexpectedly.")


def open_sandbox(secrets: Iterable[Path] = (), trust: bool = False, many: bool = False) -> Sandbox:
    """Return the strongest sandbox that this machine has. With `many`, it starts slower but forks faster."""
    return ConfinedSandbox(secrets, trust, many) if launch.can_confine() else Sandbox(trust)


def _gaps_found_by(process: Process) -> list[str]:
    """Return the host's next message, which lists the gaps in its confinement."""
    gaps: list[str] = wire.decode(process.receive(2**20, _STARTING))
    return gaps


@contextlib.contextmanager
def _closed_on_error(process: Process) -> Iterator[None]:
    try:
        yield
    except BaseException:
        process.close()
        raise


def _some_files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        return iter([path])
    files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return itertools.islice(files, _FILES_PROBED_IN_A_FOLDER)
