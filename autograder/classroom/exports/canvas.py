"""Canvas: flat files named `<name>[_LATE]_<user>_<attachment>_<file>`."""

import math
import re
from typing import NamedTuple

from autograder.classroom.exports.model import Export, Handin, Notice, Person
from autograder.intake.tree import Node

# What follows the user's number: an attached file, or the text or link that they entered.
_REST = r"(?:(?P<attachment>[1-9]\d{0,19})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
# Canvas writes names in lower case, and no name at all under anonymous grading.
NAME = re.compile(
    rf"(?:(?P<name>[^A-Z]*?)_)??(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+|(?<=_)[1-9]\d{{0,19}})_{_REST}"
)
# Canvas adds `-1`, `-2` and so on to a name that the student has used before.
_COPY_NUMBER = re.compile(r"-\d+(?=\.)")


class _File(NamedTuple):
    person: Person
    late: bool
    attachment: int
    name: str
    item: Node

    @property
    def user(self) -> int:
        """Return Canvas's number for the student, or 1 if they are anonymous."""
        return int(self.person.id) if self.person.id.isdigit() else 1


class _Medians(NamedTuple):
    user: int
    attachment: int


def read(items: list[Node], expected: list[str]) -> Export | None:
    """Return the export, or None if these names only look like Canvas's.

    `expected` has the names of the files that the assignment asks for.
    """
    readings = [_readings(item) for item in items]
    medians = _medians([found[0] for found in readings if len(found) == 1 and found[0].attachment])
    owned: dict[str, list[_File]] = {}
    notices = []
    for found in readings:
        file = min(found, key=lambda reading: _unlikeliness(reading, medians))
        if len(found) > 1:
            cause = f"Its name can be read in two ways. It was taken as user {file.person.id}'s {file.name}."
            notices.append(Notice(file.item.name, cause))
        owned.setdefault(file.person.id, []).append(file)
    # If two students share a number, it is a year or a course's, and this is a plain folder.
    if any(len({file.person for file in files}) > 1 for files in owned.values()):
        return None
    handins = []
    for files in owned.values():
        current = _newest(files, expected, notices)
        parts = tuple((file.name, file.item) for file in current)
        handins.append(Handin((current[0].person,), parts, late=current[0].late))
    return Export("Canvas", handins, notices)


def _readings(item: Node) -> list[_File]:
    """Return each way to split the name.

    `ann_2_41_901_hw.py` may be from user 2, or from user 41, whose own name ends in a number.
    """
    match = NAME.fullmatch(item.name)
    assert match
    name, id, attachment = match["name"] or "", match["id"], match["attachment"]
    first = _file(Person(id, name), bool(match["late"]), match, item)
    may_shift = not first.late and id.isdigit() and attachment
    if may_shift and (rest := re.fullmatch(_REST, first.name)):
        return [first, _file(Person(attachment, f"{name}_{id}"), False, rest, item)]
    return [first]


def _file(person: Person, late: bool, rest: re.Match[str], item: Node) -> _File:
    return _File(person, late, int(rest["attachment"] or 0), rest["file"] or rest["entry"], item)


def _medians(files: list[_File]) -> _Medians | None:
    if not files:
        return None
    users, attachments = sorted(file.user for file in files), sorted(file.attachment for file in files)
    return _Medians(users[len(files) // 2], attachments[len(files) // 2])


def _unlikeliness(file: _File, medians: _Medians | None) -> float:
    """Return how unlikely a reading is. One class's user and attachment numbers are large, and alike."""
    if not medians:
        return -math.log(file.user * (file.attachment or file.user) ** 2)
    user_distance = abs(math.log(file.user / medians.user))
    attachment_distance = abs(math.log(file.attachment / medians.attachment)) if file.attachment else 0
    return user_distance + attachment_distance


def _newest(files: list[_File], expected: list[str], notices: list[Notice]) -> list[_File]:
    """Return the current files, newest first."""
    given = {file.name for file in files} | set(expected)
    # Files from different subpackages may share a name, and then neither replaces the other.
    given -= {name for name in expected if expected.count(name) > 1}
    kept: dict[str, _File] = {}
    for file in sorted(files, key=lambda file: -file.attachment):
        original = _COPY_NUMBER.sub("", file.name)
        later = kept.setdefault(original if original in given else file.name, file)
        if later is not file:
            notices.append(Notice(file.person.id, f"Used the later {later.item.name}, not {file.item.name}."))
    return list(kept.values())
