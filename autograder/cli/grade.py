from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import trust_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.sandbox.sandboxes import Sandbox


@click.command("grade")
@click.argument("assignment")
@click.argument("submission", type=Path)
@click.option("--out", type=Path, metavar="FILE", help="Write Gradescope's results.json here.")
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Grade only this task.")
@click.option("--show-hidden", is_flag=True, help="Print failing hidden cases. For staff only.")
@trust_option
def command(
    assignment: str,
    submission: Path,
    out: Path | None,
    tasks: tuple[str, ...],
    show_hidden: bool,
    trust: bool,
) -> None:
    """Grade one SUBMISSION: a .py, .ipynb, folder or zip."""
    from autograder.authoring.locate import find_assignment
    from autograder.files import cache_folder, is_same_file
    from autograder.sandbox.sandboxes import open_sandbox

    folder = find_assignment(assignment)
    if out and (out.is_dir() or is_same_file(out, submission)):
        raise AutograderError(f"--out needs the name of a file for the results, and {out} is not one.")
    with open_sandbox([folder, cache_folder(), submission], trust) as sandbox:
        from autograder.authoring.cache import cached_key, quickest_key

        key, has_calls = quickest_key(folder)
        sandbox.preload(key.host_modules)
        # The sandbox gets ready while these load.
        from autograder.grading import grade_upload, needs_recorded_calls, ungradable
        from autograder.intake.gather import gather
        from autograder.report.results import to_results, write_results
        from autograder.report.text import report_text
        from autograder.submission import Ungradable

        try:
            upload = gather(submission, key.module, key.expected)
            with _earlier_results_hidden(out, sandbox) if out else nullcontext():
                report = grade_upload(key, upload, sandbox, tasks)
                if not has_calls and needs_recorded_calls(key, report):
                    report = grade_upload(cached_key(folder), upload, sandbox, tasks)
        except Ungradable as problem:
            report = ungradable(key, problem, tasks)
    if out:
        write_results(to_results(report), out)
    click.echo(report_text(report, show_hidden, _paint))


def _earlier_results_hidden(out: Path, sandbox: "Sandbox") -> AbstractContextManager[object]:
    """Return a context that hides an earlier results file, whose size tells how the hidden checks went."""
    from autograder.files import hidden, unhide

    if out.parent.is_dir():
        unhide(out.parent, out.name)
    if out.is_file() and not out.is_symlink() and sandbox.reveals_file_sizes():
        return hidden(out.parent, [out], out.name)
    return nullcontext()


def _paint(heading: str, passed: bool) -> str:
    return click.style(heading, fg="green" if passed else "red", bold=not passed)
