"""A plain folder: a file, folder or archive for each student, named by their id."""

import re
from collections.abc import Collection

from autograder.classroom.exports.model import Export, Handin, Notice, Person
from autograder.intake import names
from autograder.intake.tree import Node
from autograder.key.model import Key

_STAFF_FILE = re.compile(r"readme(\.\w+)?|.*\.(csv|tsv|xlsx?|ods|md|ya?ml|log)", re.IGNORECASE)


def read(items: list[Node], key: Key) -> Export:
    ids_with_code = {id_of(item) for item in items if not looks_like_staff_file(item)}
    owned: dict[str, list[Node]] = {}
    notices = []
    for item in items:
        is_answers = _is_predictions(item, key, ids_with_code) or _is_written(item, key, ids_with_code)
        if looks_like_staff_file(item) and not is_answers:
            notices.append(Notice(item.name, "Not graded: it is not code, and is taken for a staff file."))
        else:
            owned.setdefault(id_of(item), []).append(item)
    handins = []
    for id, own in owned.items():
        predictions = [item for item in own if _is_predictions(item, key, ids_with_code)]
        code = [item for item in own if item not in predictions and not looks_like_staff_file(item)]
        if len(code) > 1:
            together = names.listed([item.name for item in own])
            notices.append(Notice(id, f"{together} share this id, and were read as one submission."))
        handins.append(Handin((Person(id),), _parts(own, predictions, key)))
    return Export("plain", handins, notices)


def id_of(item: Node) -> str:
    if item.is_folder:
        return item.name
    return names.stem(item.name) if names.is_code(item.name) else re.sub(r"(\.tar)?\.\w+$", "", item.name)


def looks_like_staff_file(item: Node) -> bool:
    return not item.is_folder and _STAFF_FILE.fullmatch(item.name) is not None


def may_hold_written_answers(item: Node, key: Key) -> bool:
    name = item.name.lower()
    return bool(key.questions) and name.endswith(".md") and name != "readme.md"


def _is_written(item: Node, key: Key, ids_with_code: Collection[str]) -> bool:
    """Return whether this is Markdown beside a student's code, or that is all that they hand in."""
    return may_hold_written_answers(item, key) and (id_of(item) in ids_with_code or key.has_only_questions)


def _is_predictions(item: Node, key: Key, ids_with_code: Collection[str]) -> bool:
    """Return whether this is a table beside a student's code, or one that is all that they hand in."""
    is_table = not item.is_folder and item.name.lower().endswith((".csv", ".tsv", ".npy"))
    if not is_table or not key.expected.answer_files:
        return False
    return id_of(item) in ids_with_code or not key.target_names


def _parts(own: list[Node], predictions: list[Node], key: Key) -> tuple[tuple[str, Node], ...]:
    """Return one student's entries, each with the path that it gets in their upload."""
    # A zip may hold two entries of one name.
    has_namesakes = len({item.name for item in own}) < len(own)
    parts = []
    for number, item in enumerate(own, 1):
        path = "" if item.is_folder and len(own) == 1 else item.name
        if item in predictions:
            path = f"{path}/{next(iter(key.expected.answer_files))}"
        parts.append((f"copy {number}/{path}" if has_namesakes else path, item))
    return tuple(parts)
