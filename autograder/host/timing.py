"""What `%timeit -o` gives. The code runs once, where Jupyter would run it for seconds."""

import contextlib
import time
from types import FrameType


class Timing:
    loops = repeat = 1
    stdev = compile_time = 0.0

    def __init__(self, seconds: float) -> None:
        self.average = self.best = self.worst = seconds
        self.timings = [seconds]
        self.all_runs = [seconds]

    def __str__(self) -> str:
        return f"{self.average:.3g} s per loop (1 run, 1 loop)"


def time_once(source: str, caller: FrameType) -> Timing:
    """Time the code among a copy of the caller's names, since `%timeit` keeps no variable."""
    names = {**caller.f_globals, **caller.f_locals}
    start = time.perf_counter()
    # It is an experiment, which may compare with a package that only the student has.
    with contextlib.suppress(Exception):
        at_its_line = "\n" * (caller.f_lineno - 1) + source
        exec(compile(at_its_line, caller.f_code.co_filename, "exec", dont_inherit=True), names)
    return Timing(time.perf_counter() - start)
