"""Starts a clean interpreter. This module imports little, so a command can start one first of all."""

import _signal  # type: ignore[import-not-found]
import os
import sys

# Threads make BLAS slower on small inputs, and let its sums differ from run to run.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Python or NumPy may not start, or not compute correctly, without these.
_KEPT = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "PYTHONHOME")
_FIXED = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONBREAKPOINT": "0",
    "MALLOC_ARENA_MAX": "1",
    # Memory that goes back to the system after one case costs page faults again in the next.
    "MALLOC_TRIM_THRESHOLD_": str(2**25),
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    # What is still needed then comes in huge pages, at one fault for 512.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    # The throwaway user has no entry for `getpass.getuser` to find.
    "USER": "student",
    "MPLBACKEND": "agg",
    # A grade must not depend on whether the machine has a GPU or a compiler.
    "CUDA_VISIBLE_DEVICES": "",
    "TORCHDYNAMO_DISABLE": "1",
}
_BOOTSTRAP = """
import gc, sys
gc.disable()
engine, *packages = sys.argv[1:]
standard = sys.path[1:]
sys.path[:] = [*standard, engine, *packages]
from autograder.{} import main
sys.path[:] = [*standard, *packages]
del sys.argv[1:]
main()
"""
# Set for a warm process that will fork many hosts.
MANY_HOSTS = "MANY_HOSTS"


class WarmProcess:
    """A running warm process, which ends when the socket to it is closed."""

    # Not a NamedTuple, since `typing` is slow to import.

    def __init__(self, pid: int, socket: int) -> None:
        self.pid = pid
        self.socket = socket


# Those that no sandbox has taken yet.
started_early: list[WarmProcess] = []


def can_confine() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


def command(entry: str) -> list[str]:
    """Return the command that runs `main` of the engine's module `entry`.

    It skips `site`, so that no editable checkout or user folder is on the student's path.
    """
    engine = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [sys.executable, "-S", "-c", _BOOTSTRAP.format(entry), engine, *package_folders()]


def package_folders() -> list[str]:
    """Return the folders from which a host can import installed packages."""
    return [
        os.path.abspath(folder)
        for folder in sys.path
        if folder.endswith("-packages") or os.path.isfile(os.path.join(folder, "numpy", "version.py"))
    ]


def environment() -> dict[str, str]:
    # Conda on Windows finds NumPy's libraries through PATH.
    kept = (*_KEPT, "PATH") if os.name == "nt" else _KEPT
    return {**{name: os.environ[name] for name in kept if name in os.environ}, **ONE_THREAD, **_FIXED}


def start_early(for_class: bool = False) -> None:
    """Start the warm process, and import NumPy while it does the same."""
    if can_confine():
        # The first workers of a class each take one. Any further ones have cores to start their own on.
        started_early.extend([start_warm_process(for_class) for _ in range(2 if for_class else 1)])
    # Imported from deep inside other imports, it would take a fifth longer.
    import numpy  # noqa: F401


def drop_early(keep: slice) -> None:
    """Let go of the warm processes that were started early, but for `keep`. Each needs just one owner."""
    kept = started_early[keep]
    for warm in started_early:
        if warm not in kept:
            os.close(warm.socket)
    started_early[:] = kept


def exit_at_once(status: int) -> None:
    """Exit without taking NumPy apart, which would add a twentieth to the time of one grading."""
    import atexit

    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def start_warm_process(many: bool) -> WarmProcess:
    from _socket import socketpair  # `socket` itself would hold up the start by 4 ms.

    ours, theirs = socketpair()
    streams = [
        (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
    ]
    variables = {**environment(), MANY_HOSTS: "1" if many else ""}
    # In its own process group it misses Ctrl-C, and outlives us just long enough to clean up.
    pid = os.posix_spawn(
        sys.executable, command("sandbox.warm"), variables, file_actions=streams, setpgroup=0
    )
    theirs.close()
    return WarmProcess(pid, ours.detach())


def end_child(pid: int, hung_up: bool) -> int:
    """Kill and reap a child, and return its status: an exit code, or minus the signal that ended it.

    A child that has `hung_up` may be dying of someone else's SIGKILL, which would look just like ours. So it
    is first told to stop. If it does, it was alive, and its status counts as 0.
    """
    if hung_up:
        os.kill(pid, _signal.SIGSTOP)
        status = os.waitpid(pid, os.WUNTRACED)[1]
        if not os.WIFSTOPPED(status):
            return os.waitstatus_to_exitcode(status)
    os.kill(pid, _signal.SIGKILL)
    status = os.waitpid(pid, 0)[1]
    return 0 if hung_up else os.waitstatus_to_exitcode(status)
