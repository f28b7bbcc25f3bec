"""Staff's own scores, deductions and comments: sheets with the columns id, task, score and comment."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from autograder.classroom.exports.model import Person
from autograder.classroom.grades import NO_OVERRIDE, TOTAL, Override, number
from autograder.classroom.records import Overrides
from autograder.classroom.spreadsheets.ids import ID_TITLES, Ids
from autograder.classroom.spreadsheets.table import CsvRow, Table, columns_of, read_table, to_number
from autograder.errors import AutograderError
from autograder.intake.names import shown
from autograder.intake.spreadsheets import squeezed

_TITLES = {
    "id": ID_TITLES,
    "task": ("task",),
    "score": ("score", "points", "grade"),
    "comment": ("comment", "comments"),
}
_IGNORED_TITLES = ("name", "email")
_DEDUCTION = re.compile(r"[-−–] ?(?P<amount>[^%\s]+)\s?(?P<percent>%)?")


class _Line(NamedTuple):
    # The file and the line's number.
    place: str
    id: str
    task: str
    override: Override


def read_overrides(paths: Sequence[Path], people: Iterable[Person], maxima: Mapping[str, float]) -> Overrides:
    """Return the overrides of all these files together. `maxima` has each task's points, and the TOTAL's."""
    ids = Ids(people)
    lines: dict[tuple[str, str], list[_Line]] = {}
    for path in paths:
        for line in _lines(path, ids, maxima):
            lines.setdefault((line.id, line.task), []).append(line)
    overrides: Overrides = {}
    for (id, task), same_task in lines.items():
        overrides.setdefault(id, {})[task] = _merged(same_task)
    return overrides


def _merged(lines: list[_Line]) -> Override:
    """Return one override with every comment. Lines that change the score must agree."""
    scoring = [line for line in lines if line.override.changes_score]
    first = scoring[0] if scoring else lines[0]
    for line in scoring:
        if line.override._replace(comment="") != first.override._replace(comment=""):
            raise AutograderError(
                f"{line.place}: an earlier line ({first.place}) gives {shown(line.id)} another score for "
                f"{line.task or 'the total'}. Keep one of the two."
            )
    comments = dict.fromkeys(line.override.comment for line in lines if line.override.comment)
    return first.override._replace(comment="\n".join(comments))


def _lines(path: Path, ids: Ids, maxima: Mapping[str, float]) -> Iterator[_Line]:
    table, columns = _table(path)
    task_above = TOTAL
    for row in table.rows:
        if row.texts == table.header:
            task_above = TOTAL
            continue
        place = f"{path}, line {row.line}"
        task_cell = row.text(columns.get("task"))
        try:
            override = _override(row, table, columns)
            if override != NO_OVERRIDE:
                id, task = ids.find(row.text(columns["id"])), _task(task_cell, maxima)
                _check_score(override, task, maxima)
                if not task_cell:
                    _check_not_merged(override, task_above, maxima)
                yield _Line(place, id, task, override)
        except ValueError as problem:
            raise AutograderError(f"{place}: {problem}.") from None
        if task_cell:
            task_above = _known_task(task_cell, maxima) or TOTAL


def _table(path: Path) -> tuple[Table, dict[str, int]]:
    table = read_table(path, lambda row, _: "id" in columns_of(row.texts, _TITLES) and len(row.cells) > 1)
    columns = columns_of(table.header, _TITLES) if table else {}
    if not table or columns.keys().isdisjoint({"score", "comment"}):
        raise AutograderError(f"{path} needs a header row with the columns id, task, score and comment.")
    for at, title in enumerate(map(squeezed, table.header)):
        # Under a misspelt or doubled title, a task's score would pass for a total, or be lost.
        doubled = any(title in known for known in _TITLES.values())
        misspelt = title and title not in _IGNORED_TITLES and len(columns) < len(_TITLES)
        if at not in columns.values() and (doubled or misspelt):
            raise AutograderError(
                f"{path} has a column '{shown(table.header[at])}'. "
                "It needs one each of id, task, score and comment."
            )
    return table, columns


def _override(row: CsvRow, table: Table, columns: dict[str, int]) -> Override:
    score = row.text(columns.get("score")).removeprefix("'")
    comment = row.text(columns.get("comment")).replace("\r\n", "\n")
    # In a file that commas separate, an unquoted 7,5 becomes the score 7 and the comment 5.
    comment_follows = "score" in columns and columns.get("comment") == columns["score"] + 1
    is_split_number = comment_follows and score.lstrip("-").isdigit() and comment.rstrip("%").isdigit()
    table.check_not_split(row, is_split_number and table.delimiter == ",")
    if not score:
        return Override(None, comment)
    deduction = _DEDUCTION.fullmatch(score)
    amount = to_number(deduction["amount"] if deduction else score)
    if amount is None:
        raise ValueError(
            f"the score '{shown(score)}' is not a plain number of points, such as 7.5, "
            "or a deduction, such as -2 or -10%"
        )
    if not deduction:
        return Override(amount, comment)
    if deduction["percent"]:
        return Override(None, comment, percent_off=amount)
    return Override(None, comment, points_off=amount)


def _check_score(override: Override, task: str, maxima: Mapping[str, float]) -> None:
    if task != TOTAL and (override.score or 0) > maxima[task]:
        raise ValueError(f"{task} has only {number(maxima[task])} points; for a bonus, set the total")
    if override.percent_off > 100 or override.points_off > maxima[task]:
        raise ValueError(f"the deduction is more than all of {task or 'the total'}")


def _check_not_merged(override: Override, task_above: str, maxima: Mapping[str, float]) -> None:
    """Refuse a blank task that may be a merged cell of the task above. Any other blank means the total."""
    points = max(override.score or 0, override.points_off)
    if task_above != TOTAL and override.changes_score and points <= maxima[task_above]:
        raise ValueError(f"the task is blank, as under merged cells; write {task_above} or total")


def _known_task(text: str, maxima: Mapping[str, float]) -> str | None:
    if text in maxima:
        return text
    found = [task for task in maxima if task and squeezed(task) == squeezed(text)]
    if len(found) == 1:
        return found[0]
    return TOTAL if text.lower() == "total" else None


def _task(text: str, maxima: Mapping[str, float]) -> str:
    task = _known_task(text, maxima)
    if task is None:
        choices = ", ".join(name or "total" for name in maxima)
        raise ValueError(f"there is no task '{shown(text)}'; use one of {choices}")
    return task
