"""Harmless substitutes for some things that confinement refuses. They stay within its limits."""

import os
import re
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

_STREAMS = ("/dev/stdout", "/dev/stderr")
# At the start of any word, so that it is found in a shell command too.
_SHARED_FOLDER = r"""(?<![^\s"'>=])/tmp(?![^\s"'/])"""
# Hidden, so that it is in no listing of the student's own files.
_OWN_FOLDER = ".tmp"
# The true free space would tell of other students' work. This is the scratch folder's quota.
_BLOCK_BYTES, _BLOCKS, _FILES = 4096, 65_536, 10_000
_MAX_NAME = 255


class PathMover:
    """Moves the paths that code spells out, since a library may open them where no patch would see it.

    A text that only looks like such a path would change too, so only a forgiving load does this.
    """

    def __init__(self, scratch: str, forgives: Callable[[], bool]) -> None:
        self._folder = os.path.join(scratch, _OWN_FOLDER)
        self._forgives = forgives

    def moved(self, constant: Any) -> Any:
        """Return the code, or one of its constants, with each path moved."""
        if isinstance(constant, CodeType):
            return constant.replace(co_consts=self.moved(constant.co_consts))
        if isinstance(constant, tuple):
            return tuple(map(self.moved, constant))
        if not isinstance(constant, str):
            return constant
        if constant in _STREAMS and self._forgives():
            return os.devnull
        if re.search(_SHARED_FOLDER, constant) and self._forgives():
            os.makedirs(self._folder, exist_ok=True)
            return re.sub(_SHARED_FOLDER, lambda _: self._folder, constant)
        return constant


def replace_functions(run_on_own_files: Callable[[Any], int | None]) -> None:
    """Make links copies, commands on files need no shell, and requests to adjust the process do nothing."""
    refused = os.system

    def system(command: Any) -> int:
        status = run_on_own_files(command)
        return refused(command) if status is None else status

    substitutes = {
        "system": system,
        "symlink": _symbolic_link,
        "link": _copy,
        "nice": lambda increment: 0,
        "setpriority": _do_nothing,
        "sched_setaffinity": _do_nothing,
        "statvfs": _disk,
    }
    vars(os).update({name: substitute for name, substitute in substitutes.items() if hasattr(os, name)})
    if sys.platform != "win32":
        import resource

        vars(resource)["setrlimit"] = _do_nothing


def _symbolic_link(src: Any, dst: Any, target_is_directory: bool = False) -> None:
    _copy(os.path.join(os.path.dirname(dst), src), dst)


def _copy(src: Any, dst: Any, **options: Any) -> None:
    import shutil

    if os.path.isdir(src):
        shutil.copytree(src, dst)
        return
    with open(src, "rb") as origin, open(dst, "xb") as copy:
        shutil.copyfileobj(origin, copy)


def _disk(path: Any) -> Any:
    sizes = (_BLOCK_BYTES, _BLOCK_BYTES, _BLOCKS, _BLOCKS, _BLOCKS)
    return os.statvfs_result((*sizes, _FILES, _FILES, _FILES, 0, _MAX_NAME))


def _do_nothing(*args: Any) -> None:
    pass
