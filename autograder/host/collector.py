"""Notices when Python's garbage collector, which runs at no fixed time, finalizes a student's object."""

import gc
import sys
from types import FrameType
from typing import Any

from autograder.host.tracebacks import is_submitted


class Collector:
    def __init__(self) -> None:
        self._has_finalized = False
        self._profiler: Any = None

    def watch(self) -> None:
        gc.callbacks.append(self._note_phase)

    def collect(self) -> bool:
        """Collect all garbage. Return whether this or any collection since the last call ran a finalizer."""
        gc.collect()
        has_finalized, self._has_finalized = self._has_finalized, False
        return has_finalized

    def _note_phase(self, phase: str, _: Any) -> None:
        if phase == "start":
            self._profiler = sys.getprofile()
        sys.setprofile(self._note_call if phase == "start" else self._profiler)

    def _note_call(self, frame: FrameType, *_: Any) -> None:
        code = frame.f_code
        self._has_finalized |= code.co_name == "__del__" and is_submitted(code.co_filename)
