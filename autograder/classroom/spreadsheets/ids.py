"""Finds the student whom a cell of staff's sheet names."""

import re
import unicodedata
from collections.abc import Iterable

from autograder.classroom.exports.model import Person
from autograder.intake.names import listed, shown
from autograder.intake.spreadsheets import loose_id

ID_TITLES = ("id", "studentid", "sid")


class UnknownIdError(ValueError):
    pass


class Ids:
    def __init__(self, people: Iterable[Person]) -> None:
        self._alike: dict[str, list[str]] = {}
        self._by_email: dict[str, list[str]] = {}
        for person in people:
            self._alike.setdefault(loose_id(person.id), []).append(person.id)
            if person.email:
                self._by_email.setdefault(person.email.casefold(), []).append(person.id)

    def find(self, text: str) -> str:
        """Return the id that `text` stands for. A ValueError says why there is not exactly one."""
        found = (
            self._alike.get(loose_id(text))
            or self._alike.get(loose_id(f"'{text}"))  # The id itself starts with an apostrophe.
            or self._by_email.get(text.casefold(), [])
        )
        exact = unicodedata.normalize("NFC", text).removeprefix("'")
        if exact in found and (len(found) == 1 or not may_have_lost_zeros(text)):
            return exact
        if len(found) > 1:
            raise ValueError(
                f"{shown(text)} could be {listed(found)}; type an apostrophe and then the exact id"
            )
        check_id(text)
        if not found:
            raise UnknownIdError(f"no submission has the id '{shown(text)}'; use the ids of grades.csv")
        return found[0]


def may_have_lost_zeros(text: str) -> bool:
    """Return whether this is a bare number, such as the 7 that a spreadsheet leaves of 007."""
    return re.fullmatch(r"[1-9]\d*", text) is not None


def check_id(text: str) -> None:
    """Raise a ValueError if a spreadsheet has spoilt this id."""
    if not text:
        raise ValueError("the id is blank, as under merged cells; write it on every row")
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", text, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has rounded an id to {text}; format that column as text")
