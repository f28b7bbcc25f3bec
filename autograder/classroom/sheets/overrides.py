"""Staff's own scores and comments: a CSV with the columns id, task, score and comment."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

from autograder.classroom.grades import TOTAL, Override, number
from autograder.classroom.sheets.table import Row, columns_of, read_table, to_number
from autograder.errors import AutograderError
from autograder.intake.names import listed, shown
from autograder.intake.spreadsheets import loose_id, squeezed

Overrides = dict[str, dict[str, Override]]

_SPELLINGS = {
    "id": ("id", "studentid", "sid"),
    "task": ("task",),
    "score": ("score", "points", "grade"),
    "comment": ("comment", "comments"),
}
_HARMLESS = ("name", "email")


def read_overrides(path: Path, ids: Collection[str], maxima: Mapping[str, float]) -> Overrides:
    """By id and task. `maxima` has each task's points, and the TOTAL's."""
    table = read_table(path, lambda row, _: "id" in columns_of(row.texts, _SPELLINGS) and len(row.cells) > 1)
    columns = columns_of(table.header, _SPELLINGS) if table else {}
    if not table or columns.keys().isdisjoint({"score", "comment"}):
        raise AutograderError(f"{path} needs a header row with the columns id, task, score and comment.")
    for at, title in enumerate(map(squeezed, table.header)):
        # Under a misspelt or doubled title, a task's score would pass for a total, or be lost.
        doubled = any(title in known for known in _SPELLINGS.values())
        misspelt = title and title not in _HARMLESS and len(columns) < len(_SPELLINGS)
        if at not in columns.values() and (doubled or misspelt):
            raise AutograderError(
                f"{path} has a column '{shown(table.header[at])}'. "
                "It needs one each of id, task, score and comment."
            )
    alike: dict[str, list[str]] = {}
    for id in ids:
        alike.setdefault(loose_id(id), []).append(id)
    overrides: Overrides = {}
    for row in table.rows:
        if row.texts == table.header:
            continue
        try:
            override = _override(row, table.header, columns, table.delimiter)
            if override == (None, ""):
                continue
            id, task = _student(row.text(columns["id"]), alike), _task(row.text(columns.get("task")), maxima)
            if task != TOTAL and (override.score or 0) > maxima[task]:
                raise ValueError(f"{task} has only {number(maxima[task])} points; for a bonus, set the total")
            if overrides.setdefault(id, {}).setdefault(task, override) != override:
                raise ValueError(f"an earlier line already sets {task or 'the total'} for {shown(id)}")
        except ValueError as problem:
            raise AutograderError(f"{path}, line {row.line}: {problem}.") from None
    return overrides


def _override(row: Row, header: list[str], columns: dict[str, int], delimiter: str) -> Override:
    score, comment = row.text(columns.get("score")).removeprefix("'"), row.text(columns.get("comment"))
    untitled = any(text and not any(header[at : at + 1]) for at, text in enumerate(row.texts))
    split_number = delimiter == "," and score.isdigit() and row.text(columns["score"] + 1).isdigit()
    if untitled or (split_number and columns.get("comment") == columns["score"] + 1):
        raise ValueError(
            f"a cell seems to be split in two; put quotation marks around any that holds '{delimiter}'"
        )
    if score and to_number(score) is None:
        raise ValueError(f"the score '{shown(score)}' is not a plain number of points, such as 7.5")
    return Override(to_number(score), comment.replace("\r\n", "\n"))


def _student(text: str, alike: dict[str, list[str]]) -> str:
    found = alike.get(loose_id(text)) or alike.get(loose_id(f"'{text}"), [])
    exact = unicodedata.normalize("NFC", text).removeprefix("'")
    # A bare 7 may be what a spreadsheet left of 007.
    if exact in found and (len(found) == 1 or not re.fullmatch(r"[1-9]\d*", text)):
        return exact
    if len(found) > 1:
        raise ValueError(f"{shown(text)} could be {listed(found)}; type an apostrophe and then the exact id")
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", text, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has rounded an id to {text}; format that column as text")
    if not found:
        raise ValueError(f"no submission has the id '{shown(text)}'; use the ids of grades.csv")
    return found[0]


def _task(text: str, maxima: Mapping[str, float]) -> str:
    found = (
        [text] if text in maxima else [task for task in maxima if task and squeezed(task) == squeezed(text)]
    )
    if len(found) == 1:
        return found[0]
    if text.lower() == "total":
        return TOTAL
    raise ValueError(
        f"there is no task '{shown(text)}'; use one of {', '.join(t or 'total' for t in maxima)}"
    )
