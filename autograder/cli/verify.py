import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.verify.model import Audit


@click.command("verify")
@click.argument("assignments", nargs=-1, metavar="[ASSIGNMENT]...")
@click.option(
    "--seeds", type=click.IntRange(0, 10_000), default=0, metavar="N", help="Also try N other seeds."
)
def command(assignments: tuple[str, ...], seeds: int) -> None:
    """Audit the rubric of each ASSIGNMENT, or of all."""
    from autograder.authoring.locate import named_or_all
    from autograder.key.policies import counted
    from autograder.verify.audit import audits_of
    from autograder.verify.model import audit_text

    folders = named_or_all(assignments)
    # Forking spares each worker the imports. It is safe here, as this process has run no rubric yet.
    start_method = "fork" if sys.platform == "linux" else "spawn"
    problems = 0
    for audit in map(_with_handout, audits_of(folders, seeds, start_method), folders):
        click.echo(audit_text(audit) + "\n")
        problems += len(audit.problems)
    if problems:
        click.secho(f"{counted(problems, 'problem')} to mend.", fg="red", bold=True)
        raise SystemExit(1)
    click.secho(f"Verified {counted(len(folders), 'assignment')}.", fg="green")


def _with_handout(audit: "Audit", folder: Path) -> "Audit":
    """Return the audit with a section on the handout, made in memory just as `release` makes it."""
    from autograder.release.handout import handout_of
    from autograder.verify.model import Section

    if not audit.has_sound_skeleton:
        return audit
    problems = []
    try:
        handout_of(folder)
    except AutograderError as error:
        problems.append(str(error))
    return audit.with_section(Section("handout", "is fit to release", problems))
