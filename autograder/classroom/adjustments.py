"""Staff's overrides, extensions and marks. The folder remembers them, so a forgotten flag loses nothing."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from autograder.classroom.database import digest_of
from autograder.classroom.exports.model import Notice
from autograder.classroom.grades import NO_OVERRIDE, TOTAL, Grade, number
from autograder.classroom.marking.marks import Mark
from autograder.classroom.marking.store import Seen, open_store, read_marks
from autograder.classroom.records import Memory, Overrides, Student
from autograder.errors import AutograderError
from autograder.intake.names import listed


def replace_overrides(files: Sequence[Path], memory: Memory, maxima: Mapping[str, float]) -> list[Notice]:
    """Remember the overrides in `files` in place of the earlier ones. Return a notice for each that goes."""
    from autograder.classroom.spreadsheets.overrides import read_overrides

    before = memory.overrides
    memory.overrides = read_overrides(files, [student.person for student in memory.students.values()], maxima)
    memory.overrides_file = " and ".join(str(file.resolve()) for file in files)
    memory.sheet_digests["--overrides"] = _digests(files)
    # What the tasks added up to matters only as long as the same total is set.
    memory.replaced_totals = {
        id: total
        for id, total in memory.replaced_totals.items()
        if _set_total(memory.overrides, id) == _set_total(before, id)
    }
    given = listed([str(file) for file in files])
    return [
        Notice(id, f"Their override of {task or 'the total'} is gone: it is not in {given}.")
        for id, tasks in before.items()
        for task in tasks
        if task not in memory.overrides.get(id, {})
    ]


def _set_total(overrides: Overrides, id: str) -> float | None:
    return overrides.get(id, {}).get(TOTAL, NO_OVERRIDE).score


def replace_extensions(files: Sequence[Path], memory: Memory) -> list[Notice]:
    """Remember the extensions in `files` in place of the earlier ones. Return a notice for each that goes."""
    from autograder.classroom.spreadsheets.extensions import read_extensions

    if not memory.due:
        raise AutograderError("--extensions needs --due, the time when everyone else's work was due.")
    before, memory.extensions = memory.extensions, read_extensions(files, memory.timezone)
    memory.sheet_digests["--extensions"] = _digests(files)
    cause = f"Their extension is gone: it is not in {listed([str(file) for file in files])}."
    return [Notice(id, cause) for id in before if id not in memory.extensions]


def edited_sheets(memory: Memory) -> Iterator[Notice]:
    """Yield a notice for each file of overrides or extensions that has changed since it was given.

    Such a file is not read again unasked, since it may by now be another assignment's.
    """
    for option, digests in memory.sheet_digests.items():
        for path, digest in _digests(map(Path, digests)).items():
            if digest != digests.get(path):
                yield Notice(path, f"It was edited after it was given. To apply that, give {option} again.")


def _digests(files: Iterable[Path]) -> dict[str, str]:
    """Return the digest of each file that can be read, by its full path."""
    digests = {}
    for file in filter(os.path.isfile, files):  # A pipe cannot be read twice.
        with contextlib.suppress(OSError):
            digests[os.path.abspath(file)] = digest_of(file.read_bytes())
    return digests


def share_marks(path: Path, earlier: Mapping[str, Student], students: Mapping[str, Student]) -> None:
    """Give a submission's marks to those who newly share it, as when groups are given after marking."""
    owners = {(student.handin, student.upload): id for id, student in earlier.items() if student.work}
    newcomers = {
        id: owners[student.handin, student.upload]
        for id, student in students.items()
        if id not in earlier and (student.handin, student.upload) in owners
    }
    marks = read_marks(path) if newcomers else {}
    if not marks:
        return
    with open_store(path) as store:
        for newcomer, owner in newcomers.items():
            for task, mark in marks.get(owner, {}).items():
                if not store.history(task, newcomer):
                    items = [item.id for item in mark.items]
                    seen = Seen(mark.digest, 0, mark.computed_then)
                    store.save(task, {newcomer: seen}, mark.author, items, mark.points, mark.comment)


def check_overrides(memory: Memory, maxima: Mapping[str, float]) -> None:
    """Refuse an override that a mended rubric has left without its task."""
    for id in memory.overrides.keys() - set(memory.not_regraded):
        if gone := memory.overrides[id].keys() - maxima.keys():
            raise AutograderError(
                f"An override is for {min(gone)}, which is gone. "
                f"Mend {memory.overrides_file} and pass it again."
            )


def doubts(
    grade: Grade, marks: Mapping[str, Mark], maxima: Mapping[str, float], replaced_total: float | None
) -> Iterator[str]:
    """Yield what staff should know, since the work or the rubric may have changed after they acted."""
    for task, override in grade.overrides.items():
        what = "the total" if task == TOTAL else task
        if override.score is not None and override.score > maxima.get(task, override.score):
            score, maximum = number(override.score), number(maxima[task])
            yield f"An override sets {what} to {score}, above its {maximum} points."
        if override.score is not None and task in grade.marks and grade.marks[task].has_score:
            yield f"An override sets {what}, so the score from the marking site does not count."
    for task in sorted(marks.keys() - grade.marks.keys()):
        why = "their work changed since it was marked" if task in grade.by_task else "there is no such task"
        yield f"The mark on {task} does not count: {why}."
    if replaced_total is not None and replaced_total != grade.subtotal:
        yield (
            f"Their tasks went from {number(replaced_total)} to {number(grade.subtotal)}, but an override "
            "sets their total. For a deduction that follows the score, write it as -5 or -10%."
        )
    if grade.has_set_total and grade.late and grade.late.percent:
        yield "The late penalty is taken from the total that an override sets. An extension would lift it."
