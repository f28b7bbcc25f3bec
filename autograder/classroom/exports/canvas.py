"""Canvas: flat files named `<name>[_LATE]_<user>_<attachment>_<file>`."""

import math
import re
from typing import NamedTuple

from autograder.classroom.exports.model import Export, Handin, Notice, Person
from autograder.intake.tree import Node

_REST = r"(?:(?P<attachment>[1-9]\d{0,19})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
# Canvas writes names in lower case, and no name at all under anonymous grading.
NAME = re.compile(
    rf"(?:(?P<name>[^A-Z]*?)_)??(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+|(?<=_)[1-9]\d{{0,19}})_{_REST}"
)
_REUSED = re.compile(r"-\d+(?=\.)")


class _File(NamedTuple):
    person: Person
    late: bool
    attachment: int
    name: str
    item: Node


def read(items: list[Node], expected: list[str]) -> Export | None:
    """Return the export, or None if these names only look like Canvas's. `expected` has files' names."""
    readings = [_readings(item) for item in items]
    sure = [found[0] for found in readings if len(found) == 1 and found[0].attachment]
    typical = [sorted(numbers)[len(sure) // 2] for numbers in zip(*map(_numbers, sure), strict=True)]
    owned: dict[str, list[_File]] = {}
    notices = []
    for found in readings:
        file = min(found, key=lambda reading: _oddness(reading, typical))
        if len(found) > 1:
            cause = f"Its name can be read in two ways. It was taken as user {file.person.id}'s {file.name}."
            notices.append(Notice(file.item.name, cause))
        owned.setdefault(file.person.id, []).append(file)
    # Two names for one number: it is a year or a course, in a plain folder.
    if any(len({file.person for file in files}) > 1 for files in owned.values()):
        return None
    handins = []
    for files in owned.values():
        current = _newest(files, expected, notices)
        parts = tuple((file.name, file.item) for file in current)
        handins.append(Handin((current[0].person,), parts, late=current[0].late))
    return Export("Canvas", handins, notices)


def _readings(item: Node) -> list[_File]:
    """Return each way to split the name. A student's may end in a number, and a file's start with one."""
    match = NAME.fullmatch(item.name)
    assert match
    name, id, attachment = match["name"] or "", match["id"], match["attachment"]
    first = _File(
        Person(id, name), bool(match["late"]), int(attachment or 0), match["file"] or match["entry"], item
    )
    if not first.late and id.isdigit() and attachment and (rest := re.fullmatch(_REST, first.name)):
        person = Person(attachment, f"{name}_{id}")
        return [
            first,
            _File(person, False, int(rest["attachment"] or 0), rest["file"] or rest["entry"], item),
        ]
    return [first]


def _numbers(file: _File) -> tuple[int, int]:
    return int(file.person.id) if file.person.id.isdigit() else 1, file.attachment


def _oddness(file: _File, typical: list[int]) -> float:
    """Return how unlikely a reading is. One class's user and attachment numbers are large, and alike."""
    user, attachment = _numbers(file)
    if not typical:
        return -math.log(user * (attachment or user) ** 2)
    return abs(math.log(user / typical[0])) + abs(math.log((attachment or typical[1]) / typical[1]))


def _newest(files: list[_File], expected: list[str], notices: list[Notice]) -> list[_File]:
    """Return the current files, newest first. Canvas adds `-1` to a name that was used before."""
    given = {file.name for file in files} | set(expected)
    # Files from different subpackages may share a name, and then neither replaces the other.
    given -= {name for name in expected if expected.count(name) > 1}
    kept: dict[str, _File] = {}
    for file in sorted(files, key=lambda file: -file.attachment):
        original = _REUSED.sub("", file.name)
        later = kept.setdefault(original if original in given else file.name, file)
        if later is not file:
            notices.append(Notice(file.person.id, f"Used the later {later.item.name}, not {file.item.name}."))
    return list(kept.values())
