"""Messages over a stream: a length, then that many bytes."""

import struct
from typing import IO

_LENGTH = struct.Struct("<Q")
# Once it has its settings, the warm process trades only these: one number, and a host's three pipes.
NUMBER = struct.Struct("i")
PIPES = struct.Struct("3i")


def write_frame(stream: IO[bytes], message: bytes) -> None:
    stream.write(_LENGTH.pack(len(message)) + message)
    stream.flush()


def read_frame(stream: IO[bytes], limit: int = 2**40) -> bytes:
    """Return the next message. Raises EOFError if the stream ends, and ValueError for one too long."""
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    (length,) = _LENGTH.unpack(header)
    if length > limit:
        raise ValueError("the frame is too long")
    message = stream.read(length)
    if len(message) < length:
        raise EOFError
    return message
