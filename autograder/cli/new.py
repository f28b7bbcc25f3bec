import shlex

import click


@click.command("new")
@click.argument("name")
@click.option(
    "--from",
    "original",
    metavar="ASSIGNMENT",
    help="Copy this assignment, or an example: layers, attention, analysis or clustering.",
)
def command(name: str, original: str | None) -> None:
    """Start an assignment in reference/NAME, with a fresh secret seed.

    A NAME with a slash in it is taken as a path.
    """
    from autograder.authoring.locate import RUBRIC, find_assignment
    from autograder.authoring.new import STARTER, destination_of, new_assignment

    folder = destination_of(name)
    new_assignment(folder, STARTER if original is None else find_assignment(original))
    if (folder / RUBRIC).exists():
        click.echo(f"Wrote {folder}. Its {RUBRIC} holds a fresh secret seed: keep the folder from students.")
    else:
        click.echo(f"Wrote {folder}. It is a test suite, so its hidden tests are those of the original.")
    click.echo(f"Edit it, then run: autograder verify {shlex.quote(folder.as_posix())}")
