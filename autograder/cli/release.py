from pathlib import Path

import click

from autograder.errors import AutograderError


@click.command("release")
@click.argument("assignments", nargs=-1, metavar="[ASSIGNMENT]...")
@click.option("--zip", "zips", type=Path, metavar="DIR", help="Also write DIR/ASSIGNMENT.zip for students.")
@click.option("--solved", type=Path, metavar="DIR", help="Also write DIR/ASSIGNMENT, filled in, for staff.")
@click.option("--with-suites", is_flag=True, help="Hand out the visible tests of every suite, too.")
def command(assignments: tuple[str, ...], zips: Path | None, solved: Path | None, with_suites: bool) -> None:
    """Write the handouts that students get, in assignments/."""
    from autograder.authoring.locate import RUBRIC, has_rubric, named_or_all
    from autograder.intake.names import listed
    from autograder.release import writing
    from autograder.release.handout import handout_of

    folders = named_or_all(assignments)
    changes: writing.Changes = {}
    lines = []
    # A suite's tests were written for staff, so a release of the whole course passes over them.
    wants_suites = with_suites or bool(assignments) or len(folders) == 1
    for folder in folders:
        if not has_rubric(folder) and not wants_suites:
            lines.append(f"{folder.name} has no {RUBRIC}. Name it to hand out its suite's visible tests.")
            continue
        target = writing.destination(folder)
        _refuse_clashes(folder, folders, target, solved)
        handout = handout_of(folder, with_suites)
        own = writing.folder_changes(handout, target)
        changes |= own
        lines.append(f"{'Wrote' if own else 'Up to date:'} {_shown(target)}")
        if others := writing.other_files(handout, target, own):
            lines.append(f"  Left alone, and no part of the handout: {listed(others)}")
        if zips:
            changes |= writing.zip_changes(handout, zips / f"{folder.name}.zip")
            lines.append(f"Wrote {zips / folder.name}.zip")
        if solved:
            changes |= writing.folder_changes(handout.solved(), solved / folder.name)
            lines.append(f"Wrote {solved / folder.name}. It holds the solutions: keep it from students.")
    writing.apply(changes)
    click.echo("\n".join(lines))


def _refuse_clashes(folder: Path, folders: list[Path], target: Path, solved: Path | None) -> None:
    if sum(other.name == folder.name for other in folders) > 1:
        raise AutograderError(f"Two of these assignments are called {folder.name}. Rename one.")
    if target.resolve() == folder:
        raise AutograderError(f"The handout would replace its own source, {folder}. Move that to reference/.")
    if solved is None:
        return
    solutions = (solved / folder.name).resolve()
    if solutions.is_relative_to(folder) or solutions.is_relative_to(target.parent.resolve()):
        raise AutograderError(f"Give --solved a folder apart from sources and handouts, not {solved}.")


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
