"""Times whole commands, and checks that what was timed did its job."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

AUTOGRADER = Path(sys.executable).with_name("autograder")
CORES = len(os.sched_getaffinity(0))
Command = Sequence[object]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def run(command: Command, cwd: Path | None = None, check: bool = True, **environment: str) -> str:
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True
    )
    if check and done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(actions: dict[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """Return the median seconds of each, after one warm-up."""
    timers = {name: partial(seconds, action) for name, action in actions.items()}
    in_turns(timers, runs=1)
    return in_turns(timers, runs)


def in_turns(measurements: Mapping[str, Callable[[], float]], runs: int) -> dict[str, float]:
    """Return the median of each. They take turns, so that drift in the machine's speed touches all alike."""
    rounds = [{name: measure() for name, measure in measurements.items()} for _ in range(runs)]
    return {name: statistics.median(found[name] for found in rounds) for name in measurements}


def on_all_cores(action: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(action, items))


def peak_megabytes(command: Command, interval: float) -> float:
    """Over the command and all its descendants. PSS counts a page that they share once."""
    peak = 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            except psutil.Error:
                continue
            time.sleep(interval)
    return peak / 1e6


def require(found: object, expected: object) -> None:
    if found != expected:
        raise RuntimeError(f"The timed run gave {found}, not {expected}.")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
