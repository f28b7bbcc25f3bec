"""Moodle: a folder for each student or group, or flat files with the same prefix."""

import re

from autograder.classroom.exports.model import Export, Handin, Person
from autograder.intake.tree import Node

# The default group has no number.
NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")


def read(items: list[Node], expected: list[str]) -> Export:
    owned: dict[str, tuple[Person, list[tuple[str, Node]]]] = {}
    for item in items:
        match = NAME.fullmatch(item.name)
        assert match
        person = Person(match["id"] or match["name"], match["name"])
        name = match["file"] or ("" if item.is_folder else item.name)
        owned.setdefault(person.id, (person, []))[1].append((name, item))
    return Export("Moodle", [Handin((person,), tuple(parts)) for person, parts in owned.values()], [])
