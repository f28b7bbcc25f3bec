"""Describes errors and frames by the student's own lines."""

import errno
import os
from collections.abc import Callable
from types import FrameType

from autograder.host import STAND_IN
from autograder.protocol import MAX_FRAMES, MAX_TEXT, Error, Frame

_REFUSALS = (errno.EPERM, errno.EACCES, errno.EROFS)
_BUGS = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, TypeError, ValueError)
# By module, the errors that the student's code cannot be to blame for.
_SLIPS = [
    (tuple(f"autograder.host.{name}" for name in names), kinds)
    for names, kinds in (
        # These work on the student's values, and fail on wrong ones as the real libraries do.
        (("pools", "pytorch", "quiet.progress", "substitutes"), (NameError,)),
        (("command", "importer", "jupyter", "loader", "quiet", "settings_magics", "steps", "timing"), _BUGS),
    )
]
# Takes a code object's file name.
IsOwn = Callable[[str], bool]
# The scratch folder has another name on each run, which must not make feedback differ.
folders_left_out: list[str] = []
# For each of the student's files whose code carries its real path, the name that the grader gave it.
given_names: dict[str, str] = {}


def is_submitted(filename: str) -> bool:
    """Return whether this is the file name of a submission's code."""
    return filename.startswith("<student ") or filename in given_names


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
    message = message_of(error)
    is_graders = _is_slip_of_engine(error) or (isinstance(error, TypeError) and STAND_IN in message)
    return Error(kind, message, frames[-MAX_FRAMES:], str(name or ""), _was_refused(error), is_graders)


def _is_slip_of_engine(error: BaseException) -> bool:
    """Return whether the engine's own code failed, other than by a `raise` that imitates a library."""
    from opcode import opname

    link = error.__traceback__
    while link and link.tb_next:
        link = link.tb_next
    if link is None:
        return False
    module = str(link.tb_frame.f_globals.get("__name__"))
    slips = next((kinds for prefixes, kinds in _SLIPS if module.startswith(prefixes)), ())
    instruction = opname[link.tb_frame.f_code.co_code[link.tb_lasti]]
    return isinstance(error, slips) and instruction != "RAISE_VARARGS"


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
