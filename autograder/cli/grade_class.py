import contextlib
import gc
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.cli import trust_option

if TYPE_CHECKING:
    from autograder.classroom.run import Counts
    from autograder.classroom.summary import Summary

_LINES_LISTED = 40


@click.command("grade-class")
@click.argument("assignment")
@click.argument("export", type=Path, required=False)
@click.option("--out", type=Path, required=True, metavar="DIR", help="Write results here, and reuse them.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Worker processes. Default: one a core.")
@click.option("--gradebook", type=Path, metavar="CSV", help="Fill in a copy of this gradebook download.")
@click.option("--column", metavar="TITLE", help="The gradebook's column for these grades.")
@click.option(
    "--overrides",
    type=Path,
    metavar="CSV",
    multiple=True,
    help="Staff's own scores: id, task, score, comment.",
)
@click.option("--due", metavar="TIME", help="When work was due: '2027-02-05 23:59 America/New_York'.")
@click.option(
    "--extensions",
    type=Path,
    multiple=True,
    metavar="CSV",
    help="Students' own due dates: id, and due or days.",
)
@click.option("--timezone", metavar="ZONE", help="The zone of every time that names none.")
@click.option(
    "--groups", type=Path, multiple=True, metavar="CSV", help="Each group's members: id, group, name."
)
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option(
    "--published/--unpublished", default=None, help="Put hidden checks and final scores on feedback pages."
)
@trust_option
def command(assignment: str, export: Path | None, out: Path, **options: Any) -> None:
    """Grade a class. EXPORT is a folder or zip: plain, or from Gradescope, Canvas, Moodle or Blackboard.

    With no EXPORT, the work that DIR has kept is graded again, if the rubric or the engine changed.
    """
    gc.disable()  # Imports make little garbage, and looking for it slows them.
    from autograder.authoring.locate import find_assignment
    from autograder.classroom.run import Options, grade_class

    gc.freeze()
    gc.enable()
    if options["jobs"] and options["scheduler"]:
        raise click.UsageError("--jobs is for this machine. With --scheduler, the cluster's size decides.")
    if options["column"] and not options["gradebook"]:
        raise click.UsageError("--column needs --gradebook.")
    if options["groups"] and not export:
        raise click.UsageError("--groups needs the EXPORT whose submissions the groups share.")
    try:
        counts, summary = grade_class(
            Options(find_assignment(assignment), export, out, **options), _say, _progress
        )
    except KeyboardInterrupt:
        click.echo("\nStopped. The same command finishes the rest.", err=True)
        sys.exit(130)
    for line in _lines(counts, summary, out):
        _say(line)
    if summary.missing:
        raise click.ClickException(f"No grade for {_count(summary.missing, 'student')}; see above.")


def _say(line: str) -> None:
    from autograder.report.text import printable

    click.echo(printable(line.replace("\n", " ")))


def _lines(counts: "Counts", summary: "Summary", out: Path) -> Iterator[str]:
    source = {"": str(out), "plain": "a plain folder"}.get(counts.platform, f"a {counts.platform} export")
    yield (
        f"Read {_count(counts.submissions, 'submission')} by {_count(counts.students, 'student')} "
        f"from {source}: {counts.graded} to grade, {counts.submissions - counts.graded} unchanged."
    )
    if counts.regraded:
        yield f"Regraded {_count(counts.regraded, 'earlier submission')} from the work that {out} keeps."
    if summary.totals:
        yield f"Mean score: {round(summary.mean, 1):g}/{summary.maximum:g}"
    if summary.pending:
        yield f"Written answers are pending for {_count(summary.pending, 'student')}: autograder mark {out}"
    moved = [
        f"{id}{f' ({name})' if name else ''}: "
        + ", ".join(f"{move.task} {move.before or 'none'} -> {move.after or 'none'}" for move in moves)
        for (id, name), moves in itertools.groupby(summary.moves, lambda move: (move.id, move.name))
    ]
    yield from _listed(f"Scores moved for {_count(len(moved), 'student')}", moved, out / "changes.csv")
    problems = [f"{notice.subject}: {notice.cause}" for notice in summary.notices]
    yield from _listed(f"{_count(len(problems), 'thing')} to look at", problems, out / "problems.csv")
    yield ""
    if summary.gradebook:
        yield f"Gradebook: {out / 'gradebook.csv'}. {summary.gradebook}"
    yield f"Grades: {out / 'grades.csv'}"
    yield f"Feedback: {out / 'feedback.zip'}"
    yield f"Similar work: {out / 'similarity.html'}"
    yield f"Report: {out / 'report.html'}"


def _listed(heading: str, lines: list[str], file: Path) -> Iterator[str]:
    if lines:
        yield from ["", f"{heading}:", *(f"  {line}" for line in lines[:_LINES_LISTED])]
    if len(lines) > _LINES_LISTED:
        yield f"  The other {len(lines) - _LINES_LISTED} are in {file}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # Without a thread of its own, since a worker may have to be forked while the bar is up.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, redirect_stdout=False) as bar:
        task, drawn = bar.add_task("", total=total), 0.0

        def advance() -> None:
            nonlocal drawn
            bar.advance(task)
            if time.monotonic() > drawn + 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
