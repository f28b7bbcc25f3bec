"""Describes errors and frames by the student's own lines."""

import errno
import os
from collections.abc import Callable
from types import FrameType

from autograder.protocol import MAX_FRAMES, MAX_TEXT, Error, Frame

_REFUSALS = (errno.EPERM, errno.EACCES, errno.EROFS)
# Takes a code object's file name.
IsOwn = Callable[[str], bool]
# The scratch folder has another name on each run, which must not make feedback differ.
folders_left_out: list[str] = []


def is_submitted(filename: str) -> bool:
    """Return whether this is a name that the grader gives to the code of a submission."""
    return filename.startswith("<student ")


def describe_frame(frame: FrameType, line: int | None) -> Frame:
    return frame.f_code.co_filename, line or 0, frame.f_code.co_name


def describe_error(error: BaseException, is_own: IsOwn) -> Error:
    frames: list[Frame] = []
    link = error.__traceback__
    while link:
        frame = describe_frame(link.tb_frame, link.tb_lineno)
        if is_own(frame[0]) and frame not in frames[-MAX_FRAMES:]:
            frames.append(frame)
        link = link.tb_next
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    name = error.name if isinstance(error, NameError | ModuleNotFoundError) else None
    return Error(kind, message_of(error), frames[-MAX_FRAMES:], str(name or ""), _was_refused(error))


def _was_refused(error: BaseException) -> bool:
    """A library such as urllib wraps the system's error in its own."""
    for cause in (error, error.__context__):
        if isinstance(cause, OSError) and (cause.errno in _REFUSALS or type(cause).__name__ == "gaierror"):
            return True
    return False


def message_of(error: BaseException) -> str:
    try:
        # `str.__str__`, since the error's own `__str__` may return a subclass.
        message = str.__str__(str(error))[:MAX_TEXT]
    except BaseException:
        return ""
    for folder in folders_left_out:
        message = message.replace(folder + os.sep, "")
    return message.replace(os.linesep, "\n")
