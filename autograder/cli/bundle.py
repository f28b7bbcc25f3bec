import os
from pathlib import Path

import click

from autograder.cli import trust_option
from autograder.errors import AutograderError

_EXISTING = click.Path(exists=True, path_type=Path)


@click.command("bundle")
@click.argument("assignment")
@click.option("--out", type=Path, default="autograder.zip", show_default=True, metavar="ZIP", help="The zip.")
@click.option(
    "--try", "submission", type=_EXISTING, metavar="SUBMISSION", help="Run the zip here, as Gradescope would."
)
@click.option("--metadata", type=_EXISTING, metavar="JSON", help="A submission_metadata.json for --try.")
@trust_option
def command(assignment: str, out: Path, submission: Path | None, metadata: Path | None, trust: bool) -> None:
    """Make the zip to upload to Gradescope."""
    from autograder.authoring.cache import cached_key, key_path
    from autograder.authoring.locate import find_assignment
    from autograder.files import is_same_file, write_atomically
    from autograder.gradescope.bundle import make_bundle
    from autograder.gradescope.memory import DEFAULT_CONTAINER_MEGABYTES, megabytes_needed

    folder = find_assignment(assignment)
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise AutograderError(f"--out needs the name of a .zip file, and {out} is not one.")
    if submission and is_same_file(out, submission):
        raise AutograderError(f"--out would overwrite the submission, {submission}.")
    if metadata and not submission:
        raise AutograderError("--metadata needs --try.")
    key = cached_key(folder)
    if key.suite:
        from autograder.verify.suites import require_sound_suite

        require_sound_suite(key, key.suite, folder)
    write_atomically(out, make_bundle(key), mode=0o600)
    click.echo(f"Wrote {out}. It holds the hidden cases, so keep it from students.")
    click.echo(f"On Gradescope, set the autograder's points to {key.points - key.manual_points:g}.")
    if key.questions:
        click.echo(
            "Enable manual grading, and add these questions to the outline. Answers are in the results."
        )
        for question in key.questions:
            click.echo(f"  {question.name}  {question.points:g}")
    if (needed := megabytes_needed(key)) > DEFAULT_CONTAINER_MEGABYTES:
        click.echo(f"Choose a container with at least {needed} MB of memory. The default has too little.")
    if submission:
        _try(out, submission, metadata, [folder, key_path(folder), out], trust)


def _try(bundle: Path, submission: Path, metadata: Path | None, secrets: list[Path], trust: bool) -> None:
    from autograder.gradescope.local_harness import try_bundle
    from autograder.gradescope.preview import student_view
    from autograder.report.results import status_of
    from autograder.report.text import printable
    from autograder.sandbox.sandboxes import open_sandbox

    if os.name != "posix":
        raise AutograderError("--try runs a Bash script. On Windows, use WSL 2, or `autograder grade`.")
    # The bundle checks that student code cannot read its own files, but not the reference on this machine.
    with open_sandbox(secrets, trust) as sandbox:
        sandbox.prove()
    results, log = try_bundle(bundle, submission, metadata, trust)
    for published, heading in ((False, "Before"), (True, "After")):
        click.secho(f"\n=== {heading} grades are published ===", bold=True)
        click.echo(student_view(results, published))
    if status_of(results) == "fault":
        raise AutograderError(f"run_autograder gave no grade. Its log:\n{printable(log.rstrip())}")
