"""Blackboard: flat files, with a receipt for each attempt."""

import os
import re
from itertools import pairwise

from autograder.classroom.exports.model import Export, Handin, Person
from autograder.intake.tree import Node

# The head is `<assignment>_<username>`, and either may hold underscores. A receipt has no file name.
NAME = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
_FIRST_LINE = re.compile(r"[^:]*: *(?P<name>.*?)(?: \((?P<username>[^()]+)\))?\s*")
_RECEIPT_BYTES = 100_000


def read(items: list[Node], expected: list[str]) -> Export:
    attempts: dict[tuple[str, str], list[tuple[str, Node]]] = {}
    for item in items:
        match = NAME.fullmatch(item.name)
        assert match
        attempts.setdefault((match["head"], match["time"]), []).append((match["file"] or "", item))
    people: dict[str, Person] = {}
    for (head, _), parts in attempts.items():
        receipt = [line for name, item in parts if not name for line in _lines(item)]
        if receipt and (signed := _FIRST_LINE.fullmatch(receipt[0][:500])):
            # A group's receipt has its name alone.
            id = signed["username"] or signed["name"]
            people[head] = Person(id if head.endswith(f"_{id}") else "", signed["name"])
        # Blackboard mangles some names. The receipt gives each original on the line above.
        values = [line.partition(":")[2].strip() for line in receipt if line[:1].isspace()]
        originals = {stored: original for original, stored in pairwise(values)}
        files = [(originals.get(item.name) or name, item) for name, item in parts if name]
        parts[:] = files or [("receipt.log", parts[0][1])]
    known = [head.removesuffix(person.id) for head, person in people.items() if person.id]
    shared = os.path.commonprefix(known or [head for head, _ in attempts])  # noqa: RUF071
    assignment = shared[: shared.rfind("_") + 1]
    handins = []
    for (head, time), parts in attempts.items():
        person = people.get(head, Person(""))
        person = person._replace(id=person.id or head.removeprefix(assignment))
        day, clock = time[:10], time[11:].replace("-", ":")
        handins.append(Handin((person,), tuple(parts), time=f"{day} {clock}"))
    return Export("Blackboard", handins, [])


def _lines(receipt: Node) -> list[str]:
    with receipt.open() as file:
        return file.read(_RECEIPT_BYTES).decode(errors="replace").splitlines()
