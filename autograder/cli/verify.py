from pathlib import Path

import click

from autograder.errors import AutograderError
from autograder.verify.model import Audit, Section, audit_text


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

    folders = named_or_all(assignments)
    problems = 0
    for audit in map(_with_handout, audits_of(folders, seeds), folders):
        click.echo(audit_text(audit) + "\n")
        problems += len(audit.problems)
    if problems:
        click.secho(f"{counted(problems, 'problem')} to mend.", fg="red", bold=True)
        raise SystemExit(1)
    click.secho(f"Verified {counted(len(folders), 'assignment')}.", fg="green")


def _with_handout(audit: Audit, folder: Path) -> Audit:
    """Makes the handout in memory, so that `release` has nothing left to refuse."""
    from autograder.release.handout import handout_of

    if not any(
        section.topic in ("skeleton", "starter") and not section.problems for section in audit.sections
    ):
        return audit
    problems = []
    try:
        handout_of(folder)
    except AutograderError as error:
        problems.append(str(error))
    return audit._replace(sections=[*audit.sections, Section("handout", "is fit to release", problems)])
