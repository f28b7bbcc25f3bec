"""Blackboard: flat files, with a receipt for each attempt."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from autograder.classroom.exports.model import Export, Handin, Person
from autograder.intake.tree import Node

# The head is `<assignment>_<username>`, and either may hold underscores. A receipt has no file name.
NAME = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
# As in `Name: Ann Lee (alee)`, where the first word depends on the language.
_FIRST_LINE = re.compile(r"[^:]*: *(?P<name>.*?)(?: \((?P<username>[^()]+)\))?\s*")
_RECEIPT_BYTES = 100_000


class _Attempt(NamedTuple):
    # `<assignment>_<username>`
    head: str
    # As in 2027-02-05 23:59:00.
    time: str
    # Whom the receipt names. The id is empty if it cannot be told from that.
    signer: Person | None
    parts: tuple[tuple[str, Node], ...]


def read(items: list[Node], expected: list[str]) -> Export:
    files: dict[tuple[str, str], list[tuple[str, Node]]] = {}
    for item in items:
        match = NAME.fullmatch(item.name)
        assert match
        files.setdefault((match["head"], match["time"]), []).append((match["file"] or "", item))
    attempts = [_attempt(head, stamp, named) for (head, stamp), named in files.items()]
    signers = {attempt.head: attempt.signer for attempt in attempts if attempt.signer}
    prefix = _assignment_prefix(attempts, signers)
    handins = []
    for attempt in attempts:
        signer = signers.get(attempt.head, Person(""))
        person = Person(signer.id or attempt.head.removeprefix(prefix), signer.name)
        handins.append(Handin((person,), attempt.parts, time=attempt.time))
    return Export("Blackboard", handins, [])


def _attempt(head: str, stamp: str, files: list[tuple[str, Node]]) -> _Attempt:
    """Return the attempt that has these files, each with its name. The receipt's name is empty."""
    receipt = [line for name, item in files if not name for line in _lines(item)]
    # Blackboard mangles some names. The receipt gives each original on the line above.
    values = [line.partition(":")[2].strip() for line in receipt if line[:1].isspace()]
    originals = {stored: original for original, stored in pairwise(values)}
    parts = tuple((originals.get(item.name) or name, item) for name, item in files if name)
    if not parts:
        _, receipt_file = files[0]
        parts = (("receipt.log", receipt_file),)
    day, clock = stamp[:10], stamp[11:].replace("-", ":")
    return _Attempt(head, f"{day} {clock}", _signer(head, receipt), parts)


def _signer(head: str, receipt: list[str]) -> Person | None:
    match = _FIRST_LINE.fullmatch(receipt[0][:500]) if receipt else None
    if not match:
        return None
    # A group's receipt has its name alone.
    id = match["username"] or match["name"]
    return Person(id if head.endswith(f"_{id}") else "", match["name"])


def _assignment_prefix(attempts: list[_Attempt], signers: dict[str, Person]) -> str:
    """Return the `<assignment>_` that starts every head."""
    prefixes = [head.removesuffix(signer.id) for head, signer in signers.items() if signer.id]
    heads = [attempt.head for attempt in attempts]
    # What follows a head's last underscore is no part of the prefix.
    words = zip(*(start.split("_")[:-1] for start in prefixes or heads), strict=False)
    shared = takewhile(lambda column: len(set(column)) == 1, words)
    return "".join(f"{column[0]}_" for column in shared)


def _lines(receipt: Node) -> list[str]:
    with receipt.open() as file:
        return file.read(_RECEIPT_BYTES).decode(errors="replace").splitlines()
