"""Gradescope: a folder for each active submission, and one YAML file that says whose it is."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timezone
from typing import Any

from autograder.classroom.exports.model import Export, Handin, Notice, Person
from autograder.classroom.times import read_time
from autograder.errors import AutograderError
from autograder.intake.tree import Node

METADATA = "submission_metadata.yml"
# Old results are nearly all of the file, and parsing them would take longer than grading.
_BULKY = (b"  :results:", b"  :history:")
_WITHIN_A_FIELD = (b"   ", b"  -", b"\n", b"\r")
# Real exports have these between entries, where a loader would stop.
_DOCUMENT_MARKS = (b"...", b"---")


def read(items: list[Node]) -> Export | None:
    unclaimed = {item.name: item for item in items}
    if METADATA not in unclaimed:
        return None
    entries = _load(unclaimed.pop(METADATA))
    handins, notices = [], []
    for name, people in _submitters(entries).items():
        item = unclaimed.pop(name, None)
        if not item:
            cause = f"Not graded: the export lists {name}, but does not hold it."
            notices += [Notice(person.id, cause) for person in people or [Person(name)]]
            continue
        if not people:
            notices.append(Notice(name, f"Graded under this id, because {METADATA} names no student for it."))
        parts = (("" if item.is_folder else name, item),)
        time = _in_utc(entries[name].get(":created_at"))
        handins.append(Handin(tuple(people or [Person(name)]), parts, time=time))
    notices += [Notice(name, f"Not graded: {METADATA} does not say whose it is.") for name in unclaimed]
    return Export("Gradescope", handins, notices)


def _submitters(entries: dict[str, dict[str, Any]]) -> dict[str, list[Person]]:
    """Return who handed in each submission, each with an id that is theirs alone."""
    submitters = {name: list(map(_person, entry.get(":submitters") or [])) for name, entry in entries.items()}
    accounts = {(person.id, person.email) for people in submitters.values() for person in people}
    holders = Counter(id for id, _ in accounts)
    for name, people in submitters.items():
        for at, person in enumerate(people):
            # A student number may be missing, or be a placeholder that several share.
            if not person.id or holders[person.id] > 1:
                people[at] = person._replace(id=person.email or f"{name}-{at + 1}")
    return submitters


def _load(item: Node) -> dict[str, dict[str, Any]]:
    import yaml

    # This loader leaves every value as text, so a student number keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        try:
            with item.open() as file:
                entries = yaml.load(b"".join(_lines(file, _BULKY)), loader) or {}
        except yaml.composer.ComposerError:  # Something refers to a part that was left out.
            with item.open() as file:
                entries = yaml.load(b"".join(_lines(file, ())), loader)
    except yaml.YAMLError as error:
        raise AutograderError(f"{METADATA} is damaged; download the export again.") from error
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise AutograderError(f"{METADATA} is not laid out as Gradescope writes it.")
    return entries


def _lines(lines: Iterable[bytes], left_out: tuple[bytes, ...]) -> Iterator[bytes]:
    """Yield the lines of YAML, without the fields that start as `left_out` does."""
    skipping = False
    for line in lines:
        if skipping and line.startswith(_WITHIN_A_FIELD):
            continue
        skipping = line.startswith(left_out) or (skipping and line.isspace())
        if not skipping and line.rstrip() not in _DOCUMENT_MARKS:
            yield line


def _person(fields: Any) -> Person:
    if not isinstance(fields, dict):
        raise AutograderError(f"{METADATA} does not list submitters as Gradescope does.")
    values = [str(fields.get(name, "")).strip() for name in (":sid", ":name", ":email")]
    return Person(*("" if value in ("~", "null") else value for value in values))


def _in_utc(time: Any) -> str:
    text = str(time or "")
    try:
        return str(read_time(text).astimezone(timezone.utc))
    except ValueError:
        return text
