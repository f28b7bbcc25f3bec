"""The time of each command, and how it compares with the last release's."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from autograder.authoring.markers import skeleton_of
from autograder.key.model import Key
from benchmarks.bench import CURRENT, Bench, Engine
from benchmarks.measure import medians, run, table
from benchmarks.workloads import HEADLINE, solution

Actions = dict[str, Callable[[], object]]


def commands(bench: Bench) -> None:
    engines = CURRENT, bench.release
    columns = {
        key.name[:3]: _beside_release(*(on_one(bench, engine, folder, key) for engine in engines), runs=3)
        for folder, key in bench.course.items()
    }
    rows = [[label, *(cells[label] for cells in columns.values())] for label in next(iter(columns.values()))]
    table("Every command: seconds, and the share of 0.1.0's time", ["", *columns], rows)
    cells = _beside_release(*(_on_many(bench, engine) for engine in engines), runs=3)
    table("The same for the whole course, and for the workload", ["", "Seconds"], cells.items())


def _beside_release(ours: Actions, released: Actions, runs: int) -> dict[str, str]:
    cells = {}
    for label in ours:
        now, then = medians({"now": ours[label], "then": released[label]}, runs).values()
        cells[label] = f"{now:.3g} ({now / then:.2f})"
    return cells


def on_one(bench: Bench, engine: Engine, folder: Path, key: Key) -> Actions:
    assignment, handout = bench.assignment(folder, engine), bench.solved_handout(folder, engine)
    right, skeleton, wrong = sorted(bench.students(3, folder).iterdir())
    (skeleton / f"{key.module}.py").write_text(skeleton_of(solution(folder, key), key.name), encoding="utf-8")
    zipped = Path(shutil.make_archive(str(next(bench.places)), "zip", handout))
    root = next(bench.places)
    bundle = partial(engine.run, "bundle", assignment, "--out", root.with_suffix(".zip"))
    bundle()
    shutil.unpack_archive(root.with_suffix(".zip"), root / "source")
    shutil.copytree(right, root / "submission")
    run([sys.executable, "-m", "compileall", "-q", root / "source"])
    gradescope = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_PYTHON": sys.executable}
    grade = partial(bench.grade, folder, engine=engine)
    return {
        "`grade`, right module": partial(grade, right),
        "`grade`, one task wrong": partial(grade, wrong, False),
        "`grade`, skeleton": partial(grade, skeleton, False),
        "`grade`, 1 MB notebook": partial(grade, bench.notebooks(1, 1, folder) / "s00000"),
        "`grade`, zipped handout": partial(grade, zipped),
        "`grade`, no cached key": lambda: engine.run(
            "grade", assignment, right, XDG_CACHE_HOME=str(next(bench.places))
        ),
        "`pytest` in the handout": partial(bench.self_check, handout),
        "`run_autograder`": partial(run, ["bash", root / "source/run_autograder"], **gradescope),
        "`release`": partial(engine.run, "release", cwd=assignment.parents[1]),
        "`bundle`": bundle,
    }


def _on_many(bench: Bench, engine: Engine) -> Actions:
    grade_class = partial(bench.class_rate, HEADLINE, engine=engine)
    return {
        **{f"`{name}`": partial(engine.run, name, cwd=engine.root) for name in ("--help", "list", "verify")},
        "`grade-class`, 30 students": partial(grade_class, bench.students(30)),
        "`grade-class`, 300 students": partial(grade_class, bench.students(300)),
        "`grade-class`, 150 notebooks of 0.4 MB": partial(grade_class, bench.notebooks(150, 0.4)),
    }
