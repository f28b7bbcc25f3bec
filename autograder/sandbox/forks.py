"""Both ends of a socket over which one process asks another to fork hosts, one at a time.

The asker sends a limit of memory with three pipes, and gets the host's id. When it is done with that host, it
says whether the host hung up, and gets its status.
"""

import _socket
import os
from collections.abc import Callable
from typing import IO, Any, NoReturn

from autograder.host.frames import NUMBER, PIPES


def serve_forks(
    asker: _socket.socket,
    become_host: Callable[[tuple[int, ...], int], NoReturn],
    end_host: Callable[[int, bool], int],
) -> NoReturn:
    """Fork until the asker hangs up, which raises `EOFError` or `ConnectionError`.

    `become_host` takes the pipes and the megabytes. `end_host` does what `launch.end_child` does.
    """
    while True:
        request, ancillary, _, _ = asker.recvmsg(NUMBER.size, _socket.CMSG_SPACE(PIPES.size))
        if not request:
            raise EOFError
        pipes = PIPES.unpack(ancillary[0][2])
        pid = os.fork()
        if pid == 0:
            try:
                become_host(pipes, *NUMBER.unpack(request))
            finally:
                os._exit(1)
        hung_up = False
        try:
            for pipe in pipes:
                os.close(pipe)
            asker.send(NUMBER.pack(pid))
            # Unreaped, the host's id cannot be reused while the asker may still signal it.
            hung_up = asker.recv(NUMBER.size) == NUMBER.pack(True)
        finally:
            status = end_host(pid, hung_up)
        asker.send(NUMBER.pack(status))


def fork_host(
    ask: Callable[[int, Any], int], megabytes: int
) -> tuple[int, tuple[IO[bytes], IO[bytes], IO[bytes]]]:
    """Return a new host's id, and our ends of its pipes. `ask` sends a number with ancillary data."""
    their_requests, requests = os.pipe()
    replies, their_replies = os.pipe()
    stderr, their_stderr = os.pipe()
    theirs = their_requests, their_replies, their_stderr
    try:
        pid = ask(megabytes, (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, PIPES.pack(*theirs)))
    except BaseException:
        for descriptor in (requests, replies, stderr):
            os.close(descriptor)
        raise
    finally:
        for descriptor in theirs:
            os.close(descriptor)
    return pid, (open(requests, "wb"), open(replies, "rb"), open(stderr, "rb"))
