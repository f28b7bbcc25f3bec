"""The warm process. It has never held a key or a submission, and forks one host at a time.

It has NumPy and the assignment's packages loaded. The grader passes it three pipes for each host, and then
talks to that host directly.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import contextlib
import marshal
import os
import sys
from functools import partial
from typing import Any, NoReturn

import numpy as np

from autograder.host.calls import Executor
from autograder.host.frames import NUMBER, read_frame
from autograder.host.lifecycle import HostProcess, limit_memory, memory_in_use, silence_standard_streams
from autograder.host.randomness import fix_randomness
from autograder.host.tracebacks import is_submitted
from autograder.protocol import Call, encode_reply
from autograder.sandbox.confine import Confinement, find_leaks
from autograder.sandbox.forks import serve_forks
from autograder.sandbox.launch import MANY_HOSTS, end_child
from autograder.sandbox.preload import preload
from autograder.sandbox.scratch import remove_scratch
from autograder.sandbox.view import remove_view
from autograder.values import wire
from autograder.values.references import Target


def main() -> NoReturn:
    # Whatever the grader inherited must not reach student code. Older kernels close a range one by one.
    known = os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else ["65535"]
    os.closerange(3, max(map(int, known)) + 1)
    # Settings are inherited, and a host must die of SIGTERM whatever started the grader.
    _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")  # If memory runs out, the kernel should pick a host, not the grader.
    if os.environ.pop(MANY_HOSTS):
        _warm_up()
    settings = open(0, "rb", closefd=False)  # noqa: SIM115
    try:
        scratch, secrets, filters = marshal.loads(read_frame(settings))
    except (EOFError, OSError):
        os._exit(0)
    try:
        # This comes first, because a package may start a thread, and then the kernel refuses a view.
        confinement = Confinement(scratch, secrets, filters)
        with confinement.home_outside_view():
            preload(marshal.loads(read_frame(settings)))
        _serve(confinement)
    except (ConnectionError, EOFError):
        os.close(2)  # Whoever reads the command's output would otherwise wait for the rest.
    finally:
        remove_view(scratch)
        remove_scratch(scratch)
    os._exit(0)


def _warm_up() -> None:
    """Do the work that each host would otherwise repeat. This pays only when many hosts follow."""
    # `threading` and `random` ask to run after each fork, which would be a tenth of a host's time.
    # There is no need, as this process has one thread and a host seeds `random` itself.
    register_at_fork, os.register_at_fork = os.register_at_fork, lambda **hooks: None
    try:
        import numpy.ma
        import numpy.random
        import numpy.typing  # noqa: F401
    finally:
        os.register_at_fork = register_at_fork
    # Most notebooks plot, and each host would otherwise ask the grader for this.
    import autograder.host.quiet.plots  # noqa: F401

    fix_randomness()
    executor = Executor(lambda _: _exercise, is_submitted)
    call = Call(Target(""), wire.encode((np.eye(3), 1.0)))
    streams = sys.stdin, sys.stdout, sys.stderr
    for _ in range(50):
        encode_reply(executor.execute(call))
    sys.stdin, sys.stdout, sys.stderr = streams


def _exercise(square: Any, scale: float) -> Any:
    """Use the common operations, each of which NumPy looks up and caches at its first use."""
    fit = np.linalg.lstsq(square @ square.T, np.linalg.solve(square, square), rcond=None)[0]
    values = np.sqrt(np.abs(np.log(np.exp(np.maximum(0, fit - square * scale / 2) ** 2 + 1))))
    return (
        values[np.arange(3), np.argsort(values)[:, 0]].mean(),
        values.sum(1) > values.max(1),
        values.argmax(),
    )


def _serve(confinement: Confinement) -> NoReturn:
    """Fork a host for each request, until the grader hangs up."""
    grader = _socket.socket(fileno=0)
    # Each host puts its own pipes in the place of these.
    requests, replies = os.pipe()
    host = HostProcess(requests, replies, os.dup(replies), find_leaks)
    in_use = memory_in_use()
    grader.send(NUMBER.pack(confinement.has_view))
    serve_forks(grader, partial(_become_host, host, confinement, in_use), end_child)


def _become_host(
    host: HostProcess, confinement: Confinement, in_use: int | None, pipes: tuple[int, ...], megabytes: int
) -> NoReturn:
    for pipe, descriptor in zip(pipes, host.descriptors, strict=True):
        os.dup2(pipe, descriptor, inheritable=False)
        os.close(pipe)
    limit_memory(in_use, megabytes)
    gaps = confinement.enter()
    silence_standard_streams()
    host.serve(gaps)
