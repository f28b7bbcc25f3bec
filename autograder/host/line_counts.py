"""Counts how often each Python line runs, for loop-free checks."""

import builtins
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from autograder.host.tracebacks import IsOwn, describe_frame
from autograder.protocol import MAX_LINES, Frame, Reply

# A line that runs less often than this is not worth pointing to.
_BUSY = 100
_map = map


def _visible_map(*args: Any, **options: Any) -> Iterator[Any]:
    """Do as `map` does, with a line of Python for each item, so that `map(sum, X)` counts as a loop."""
    for item in _map(*args, **options):  # noqa: UP028
        yield item


class LineCounter:
    def __init__(self) -> None:
        self._total = 0
        self._counts: dict[Frame, int] = {}

    def call(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        previous = sys.gettrace()
        vars(builtins)["map"] = _visible_map
        # Loaded by the warm-up call at the latest, if the code hands its loop to threads.
        threading = sys.modules.get("threading")
        if threading:
            threading.settrace(self._trace)
        sys.settrace(self._trace)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(previous)
            if threading:
                threading.settrace(None)
            vars(builtins)["map"] = _map

    def add_to(self, reply: Reply, is_own: IsOwn) -> Reply:
        own_lines = [line for line, count in self._counts.items() if count > _BUSY and is_own(line[0])]
        busiest = max(own_lines, key=self._counts.__getitem__, default=None)
        return reply._replace(repeats=max(self._counts.values(), default=0), busiest=busiest)

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename.endswith("arrayprint.py"):
            return None  # NumPy formats entry by entry, and prints never cost points.
        if event == "line":
            self._total += 1
            line = describe_frame(frame, frame.f_lineno)
            self._counts[line] = self._counts.get(line, 0) + 1
            if self._total >= MAX_LINES:
                sys.settrace(None)
        return self._trace
