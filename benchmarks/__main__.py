"""Runs the benchmarks and prints Markdown tables. Confinement is on throughout."""

import os
import platform
import tempfile
from pathlib import Path

import click
import numpy as np

from autograder.sandbox.launch import ONE_THREAD
from benchmarks.added import added
from benchmarks.bench import ROOT, Bench
from benchmarks.commands import commands
from benchmarks.comparisons import classes, course, libraries, notebooks, one
from benchmarks.costs import scale, stages
from benchmarks.crossing import crossing
from benchmarks.floors import floors, least_overhead, promises
from benchmarks.lines import lines
from benchmarks.marking import marking
from benchmarks.measure import CORES
from benchmarks.similarity import similarity
from benchmarks.stored_work import stored_work

_FLOORS = floors, promises, least_overhead, stages
_COMPARISONS = one, classes, notebooks, course, libraries, scale, commands, added
_FEATURES = lines, crossing, marking, similarity, stored_work
PARTS = {part.__name__: part for part in (*_COMPARISONS, *_FLOORS, *_FEATURES)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--environments", type=Path, default=ROOT / ".venv-peers", help="Where the peers are installed."
)
def main(parts: tuple[str, ...], environments: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        # Every grader gets bytecode and one BLAS thread, which is each one's best case.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(ONE_THREAD, XDG_CACHE_HOME=str(Path(work, "cache")))
        print(f"Python {platform.python_version()}, NumPy {np.__version__}, {CORES} cores")
        bench = Bench(Path(work), environments.resolve())
        for name in parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
