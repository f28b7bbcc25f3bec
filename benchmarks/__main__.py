"""Runs the benchmarks and prints Markdown tables. Confinement is on throughout."""

import csv
import itertools
import os
import platform
import shutil
import sys
import tempfile
import time
from functools import cached_property, partial
from pathlib import Path

import click
import numpy as np

from autograder.authoring.cache import cached_key, key_path
from autograder.authoring.locate import assignments_in, shipped_course
from autograder.authoring.markers import skeleton_of
from autograder.grading import grade
from autograder.key.model import Key
from autograder.loading.program import Program
from autograder.sandbox.launch import ONE_THREAD
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from benchmarks.crossing import crossing
from benchmarks.filled_in import FOLDER, run_solved_handout, write_filled_in
from benchmarks.libraries import EXAMPLES, SLIPS, PlainSuite, write_example_class
from benchmarks.lines import lines, without_search
from benchmarks.marking import marking
from benchmarks.measure import AUTOGRADER, CORES, medians, peak_megabytes, require, run, seconds, table
from benchmarks.peers import GradescopeUtils, Nbgrader, Otter, Peer
from benchmarks.similarity import similarity
from benchmarks.stored_work import stored_work
from benchmarks.workloads import HEADLINE, solution, write_class

ROOT = Path(__file__).parents[1]


class Bench:
    def __init__(self, work: Path, environments: Path) -> None:
        self.environments = environments
        self.places = (work / str(number) for number in itertools.count())
        self.key = cached_key(HEADLINE)
        self.course = {folder: cached_key(folder) for folder in assignments_in(shipped_course())}

    @cached_property
    def plain(self) -> GradescopeUtils:
        return GradescopeUtils(self.environments, next(self.places), self.key)

    @cached_property
    def otter(self) -> Otter:
        return Otter(self.environments, next(self.places), self.key)

    @cached_property
    def nbgrader(self) -> Nbgrader:
        return Nbgrader(self.environments, next(self.places), self.key)

    def students(self, size: int, megabytes: float | None = None, folder: Path = HEADLINE) -> Path:
        return write_class(next(self.places), folder, cached_key(folder), size, megabytes)

    def grade(self, folder: Path, submission: Path, full_marks: bool = True) -> None:
        report = run([AUTOGRADER, "grade", folder, submission, "--out", next(self.places)])
        require("✗" not in report, full_marks)

    def class_rate(self, folder: Path, students: Path) -> float:
        """The rivals look for no faulty lines, so that search is timed apart, by `lines`."""
        folder = without_search(folder, next(self.places))
        cached_key(folder)
        out = next(self.places)
        elapsed = seconds(lambda: run([AUTOGRADER, "grade-class", folder, students, "--out", out]))
        with open(out / "grades.csv", encoding="utf-8-sig") as file:
            return rate(
                [float(row["total"]) for row in csv.DictReader(file)], cached_key(folder).points, elapsed
            )

    def handout(self, folder: Path, key: Key) -> Path:
        place = next(self.places)
        shutil.copytree(folder, place / "reference" / key.name)
        run([AUTOGRADER, "release"], place)
        solved = Path(shutil.copytree(place / "assignments" / key.name, place / "solved" / key.name))
        (solved / f"{key.module}.py").write_text(solution(folder, key), encoding="utf-8")
        return solved

    def self_check(self, handout: Path) -> None:
        # In an environment with only NumPy and pytest, as a student's may be.
        run([self.student_python, "-m", "pytest"], handout)

    @cached_property
    def student_python(self) -> Path:
        home = next(self.places)
        run([sys.executable, "-m", "venv", home])
        run([home / "bin/pip", "install", f"numpy=={np.__version__}", "pytest"])
        return home / "bin/python"


def rate(scores: list[float], full_marks: float, elapsed: float) -> float:
    require([score == full_marks for score in scores], [number % 3 != 2 for number in range(len(scores))])
    return len(scores) / elapsed


def peer_rate(peer: Peer | PlainSuite, students: Path) -> float:
    start = time.perf_counter()
    return rate(peer.grade_class(students), len(peer.cases), time.perf_counter() - start)


def one(bench: Bench) -> None:
    home = bench.students(1) / "s00000"
    ours = partial(bench.grade, HEADLINE, home)
    times = medians({"ours": ours, "plain": lambda: require(bench.plain.grade(home), 20)}, runs=31)
    memory = max(peak_megabytes([AUTOGRADER, "grade", HEADLINE, home], 0) for _ in range(10))
    row = [times["ours"], times["plain"], times["ours"] / times["plain"], memory]
    table("One submission", ["Ours, s", "gradescope-utils, s", "Ratio", "Our peak memory, MB"], [row])


def classes(bench: Bench) -> None:
    rows = []
    for size in (30, 1000):
        students = bench.students(size)
        ours, plain = bench.class_rate(HEADLINE, students), peer_rate(bench.plain, students)
        rows.append([size, ours, plain, ours / plain])
    table("A class of modules, submissions a second", ["Students", "Ours", "gradescope-utils", "Ratio"], rows)


def notebooks(bench: Bench) -> None:
    module, small, large = (bench.students(1, megabytes) / "s00000" for megabytes in (None, 1, 10))
    peers = f"Otter {bench.otter.version()}", f"nbgrader {bench.nbgrader.version()}"
    handout, bare = bench.handout(HEADLINE, bench.key), bench.students(1, 0) / "s00000"
    rows = []
    for label, home in (("One notebook of 1 MB, s", small), ("One notebook of 10 MB, s", large)):
        actions = {"ours": partial(bench.grade, HEADLINE, home)}
        actions |= {
            p.name: lambda p=p, home=home: require(p.grade(home), 20) for p in (bench.otter, bench.nbgrader)
        }
        rows.append([label, *medians(actions, runs=3).values()])
    checks = {"ours": partial(bench.self_check, handout), "Otter": partial(bench.otter.self_check, module)}
    checks["nbgrader"] = partial(bench.nbgrader.self_check, bare)
    rows.append(["Self-check, s", *medians(checks, runs=5).values()])
    few, many = bench.students(20, 0.4), bench.students(300, 0.4)
    rates = [bench.class_rate(HEADLINE, many), peer_rate(bench.otter, few), peer_rate(bench.nbgrader, few)]
    rows.append(["Class of 0.4 MB notebooks, a second (300 for us, 20 for them)", *rates])
    table("Notebooks and the self-check", ["", "Ours", *peers], rows)
    filled_in_handouts(bench)


def filled_in_handouts(bench: Bench, our_size: int = 300, their_size: int = 12) -> None:
    """Time a class that hands in the released notebook, experiments and plots included."""
    key, handout = cached_key(FOLDER), next(bench.places)
    solved = run_solved_handout(handout)
    many, few = (write_filled_in(next(bench.places), solved, size) for size in (our_size, their_size))
    nbgrader = Nbgrader(bench.environments, next(bench.places), key, handout)
    ours, theirs = bench.class_rate(FOLDER, many), peer_rate(nbgrader, few)
    megabytes = next(many.glob("*/*.ipynb")).stat().st_size / 1e6
    table(
        f"A class of filled-in {key.name} notebooks, submissions a second",
        ["Each, MB", f"Ours, on {our_size}", f"nbgrader, on {their_size}", "Ratio"],
        [[megabytes, ours, theirs, ours / theirs]],
    )


def course(bench: Bench) -> None:
    rows = []
    for folder, key in bench.course.items():
        plain = GradescopeUtils(bench.environments, next(bench.places), key)
        students = bench.students(200, folder=folder)
        ours, theirs = bench.class_rate(folder, students), peer_rate(plain, students)
        own = own_compute(folder, key)
        rows.append(
            [key.name, len(plain.cases), ours, theirs, ours / theirs, 1e3 * own, 1e3 * (CORES / ours - own)]
        )
    header = ["", "Cases", "Ours", "gradescope-utils", "Ratio", "Student's compute, ms", "Our overhead, ms"]
    table("A class of 200 on each assignment, submissions a second", header, rows)


def libraries(bench: Bench, our_size: int = 300, their_size: int = 12) -> None:
    rows = []
    for name in SLIPS:
        folder = EXAMPLES / name
        key = cached_key(folder)
        plain = PlainSuite(next(bench.places), folder, key)
        many, few = (write_example_class(next(bench.places), folder, key, n) for n in (our_size, their_size))
        ours, theirs = bench.class_rate(folder, many), peer_rate(plain, few)
        rows.append([name, ", ".join(key.packages), len(plain.cases), ours, theirs, ours / theirs])
    header = ["", "Packages", "Cases", f"Ours, on {our_size}", f"gradescope-utils, on {their_size}", "Ratio"]
    table("A class on the examples with large libraries, submissions a second", header, rows)


def own_compute(folder: Path, key: Key) -> float:
    """Seconds that the solution itself needs for all cases, warm and in this process."""
    names: dict[str, object] = {}
    exec(solution(folder, key), names)
    calls = [
        partial(key.public[task.driver], names[task.name], *case.args)
        if task.driver
        else partial(names[task.name], *case.args)
        for task in key.tasks
        for check in task.checks
        for case in check.cases
    ]
    return medians({"own": lambda: [call() for call in calls]}, runs=5)["own"]


def profile(bench: Bench) -> None:
    """Where one core's time for one submission goes, in a large class."""
    whole = CORES / bench.class_rate(HEADLINE, bench.students(1000))
    submission = Submission.of_text("headline.py", solution(HEADLINE, bench.key))
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with open_sandbox(many=True) as sandbox:
        stages = {
            "host": lambda: sandbox.start(512, {}).close(),
            "plan": lambda: [s.compiled() for s in Program(submission).statements],
            "grade": lambda: grade(bench.key, submission, sandbox),
        }
        host, plan, graded = medians(stages, runs=300).values()
    os.sched_setaffinity(0, cores)
    own = own_compute(HEADLINE, bench.key)
    rows = {
        "Forking, confining and ending a host that does nothing": host,
        "Parsing, planning and compiling the submission": plan,
        "The student's own compute, warm": own,
        "Copying the pages that the host touches; sending and judging 20 cases": graded - host - plan - own,
        "Intake, diagnoses, four files, start-up, and both cores being busy": whole - graded,
        "In all": whole,
    }
    table("One submission of a class", ["", "ms"], [[label, 1e3 * time] for label, time in rows.items()])


def scale(bench: Bench) -> None:
    rows = []
    for size in (1000, 10_000):
        students = bench.students(size)
        command = [AUTOGRADER, "grade-class", HEADLINE, students, "--out", next(bench.places)]
        each, memory = 1e3 / bench.class_rate(HEADLINE, students), peak_megabytes(command, 0.2)
        rows.append([size, each, memory, seconds(partial(run, command))])
    table("Scale", ["Students", "Each, ms", "Peak memory, MB", "Unchanged rerun, s"], rows)


def commands(bench: Bench) -> None:
    columns = {key.name[:3]: medians(commands_of(bench, f, key), runs=5) for f, key in bench.course.items()}
    rows = [[label, *(times[label] for times in columns.values())] for label in next(iter(columns.values()))]
    table("Every command, seconds", ["", *columns], rows)
    whole = {name: partial(run, [AUTOGRADER, name], ROOT) for name in ("--help", "list", "verify")}
    table("On the whole course, seconds", list(whole), [list(medians(whole, runs=3).values())])


def commands_of(bench: Bench, folder: Path, key: Key) -> dict[str, partial[object]]:
    students, handout, root = bench.students(3, folder=folder), bench.handout(folder, key), next(bench.places)
    right, skeleton = students / "s00000", students / "s00001"
    (skeleton / f"{key.module}.py").write_text(skeleton_of(solution(folder, key), key.name), encoding="utf-8")
    zipped = Path(shutil.make_archive(str(next(bench.places)), "zip", handout))
    bundle = [AUTOGRADER, "bundle", folder, "--out", root.with_suffix(".zip")]
    run(bundle)
    shutil.unpack_archive(root.with_suffix(".zip"), root / "source")
    shutil.copytree(right, root / "submission")
    run([sys.executable, "-m", "compileall", "-q", root / "source"])
    gradescope = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_PYTHON": sys.executable}

    def cold() -> None:
        key_path(folder).unlink()
        bench.grade(folder, right)

    return {
        "`grade`, right module": partial(bench.grade, folder, right),
        "`grade`, one task wrong": partial(bench.grade, folder, students / "s00002", False),
        "`grade`, skeleton": partial(bench.grade, folder, skeleton, False),
        "`grade`, 1 MB notebook": partial(bench.grade, folder, bench.students(1, 1, folder) / "s00000"),
        "`grade`, zipped handout": partial(bench.grade, folder, zipped),
        "`grade`, no cached key": partial(cold),
        "`pytest` in the handout": partial(bench.self_check, handout),
        "`run_autograder`": partial(run, ["bash", root / "source/run_autograder"], **gradescope),
        "`release`": partial(run, [AUTOGRADER, "release"], handout.parents[1]),
        "`bundle`": partial(run, bundle),
    }


_COMPARISONS = one, classes, notebooks, course, libraries, profile, scale, commands
_FEATURES = lines, crossing, marking, similarity, stored_work
PARTS = {part.__name__: part for part in (*_COMPARISONS, *_FEATURES)}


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
