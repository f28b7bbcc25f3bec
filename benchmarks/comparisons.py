"""Our speed beside that of gradescope-utils, Otter and nbgrader."""

from functools import partial

from autograder.authoring.cache import cached_key
from benchmarks.bench import Bench, peer_rate
from benchmarks.costs import own_compute
from benchmarks.filled_in import FOLDER, run_solved_handout, write_filled_in
from benchmarks.libraries import EXAMPLES, SLIPS, PlainSuite, write_example_class
from benchmarks.measure import AUTOGRADER, CORES, in_turns, medians, peak_megabytes, require, table
from benchmarks.peers import GradescopeUtils, Nbgrader
from benchmarks.workloads import HEADLINE

# A process for each student has no start-up to spread, so this many give the rate of any class.
_PLAIN_CLASS = 60


def one(bench: Bench) -> None:
    home = bench.students(1) / "s00000"
    ours = partial(bench.grade, HEADLINE, home)
    times = medians({"ours": ours, "plain": lambda: require(bench.plain.grade(home), 20)}, runs=41)
    memory = max(peak_megabytes([AUTOGRADER, "grade", HEADLINE, home], 0) for _ in range(10))
    row = [times["ours"], times["plain"], times["ours"] / times["plain"], memory]
    table("One submission", ["Ours, s", "gradescope-utils, s", "Ratio", "Our peak memory, MB"], [row])


def classes(bench: Bench) -> None:
    rows = []
    for size, runs in ((30, 7), (1000, 3)):
        students, modules = bench.students(size), bench.students(size, with_notebooks=False)
        few = bench.students(min(size, _PLAIN_CLASS), with_notebooks=False)
        ours = {
            "Modules": partial(bench.class_rate, HEADLINE, modules),
            "A fifth are notebooks": partial(bench.class_rate, HEADLINE, students),
            "The same, with the line search": partial(bench.class_rate, HEADLINE, students, finds_lines=True),
        }
        rates = in_turns({**ours, "plain": partial(peer_rate, bench.plain, few)}, runs)
        rows += [[size, label, rates[label], rates["plain"], rates[label] / rates["plain"]] for label in ours]
    table("A class, submissions a second", ["Students", "", "Ours", "gradescope-utils", "Ratio"], rows)


def notebooks(bench: Bench) -> None:
    bare, small, large = (bench.notebooks(1, megabytes) / "s00000" for megabytes in (0, 1, 10))
    peers = bench.otter, bench.nbgrader
    rows = []
    for label, home in (("One notebook of 1 MB, s", small), ("One notebook of 10 MB, s", large)):
        actions = {"ours": partial(bench.grade, HEADLINE, home)}
        actions |= {peer.name: lambda peer=peer, home=home: require(peer.grade(home), 20) for peer in peers}
        rows.append([label, *medians(actions, runs=3).values()])
    checks = {
        "ours": partial(bench.self_check, bench.solved_handout(HEADLINE)),
        "Otter": partial(bench.otter.self_check, bench.students(1) / "s00000"),
        "nbgrader": partial(bench.nbgrader.self_check, bare),
    }
    rows.append(["Self-check, s", *medians(checks, runs=3).values()])
    few, many = bench.notebooks(12, 0.4), bench.notebooks(300, 0.4)
    rates = [bench.class_rate(HEADLINE, many), *(peer_rate(peer, few) for peer in peers)]
    rows.append(["Class of 0.4 MB notebooks, a second (300 for us, 12 for them)", *rates])
    header = ["", "Ours", *(f"{peer.name} {peer.version()}" for peer in peers)]
    table("Notebooks and the self-check", header, rows)
    _filled_in_handouts(bench)


def _filled_in_handouts(bench: Bench, our_size: int = 300, their_size: int = 12) -> None:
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


def course(bench: Bench, size: int = 200) -> None:
    rows = []
    for folder, key in bench.course.items():
        plain = GradescopeUtils(bench.environments, next(bench.places), key)
        students, few = bench.students(size, folder), bench.students(24, folder, with_notebooks=False)
        graders = {
            "ours": partial(bench.class_rate, folder, students),
            "release": partial(bench.class_rate, folder, students, bench.release),
            "plain": partial(peer_rate, plain, few),
        }
        ours, release, theirs = in_turns(graders, runs=3).values()
        own = own_compute(folder, key)
        overheads = [1e3 * (CORES / rate - own) for rate in (ours, release)]
        rows.append([key.name, len(plain.cases), ours, theirs, ours / theirs, 1e3 * own, *overheads])
    rates = ["Ours", "gradescope-utils", "Ratio"]
    times = ["Student's compute, ms", "Our overhead, ms", "That of 0.1.0, ms"]
    table(f"A class of {size} on each assignment, submissions a second", ["", "Cases", *rates, *times], rows)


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
