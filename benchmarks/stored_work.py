"""What a class's folder costs: keeping the work, regrading from it, and publishing."""

from functools import partial
from typing import TYPE_CHECKING

from autograder.classroom.publish import rewrite
from benchmarks.measure import AUTOGRADER, require, run, seconds, table
from benchmarks.workloads import HEADLINE

if TYPE_CHECKING:
    from benchmarks.__main__ import Bench


def stored_work(bench: "Bench") -> None:
    rows = []
    for label, size, megabytes in (("1,000 modules", 1000, None), ("200 notebooks of 0.4 MB", 200, 0.4)):
        students, out = bench.students(size, megabytes), next(bench.places)
        command = partial(run, [AUTOGRADER, "grade-class", HEADLINE, students, "--out", out])
        first, again = seconds(command), seconds(command)
        publishing = seconds(partial(rewrite, out, publish=True))
        require(len(rewrite(out).totals), size)
        state = sum(file.stat().st_size for file in (out / "state").iterdir())
        rows.append([label, first, again, publishing, state / 1e6])
    header = ["Class", "First run, s", "Nothing changed, s", "Publishing, s", "state/, MB"]
    table("The class's folder", header, rows)
