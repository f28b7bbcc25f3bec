"""Who handed in what."""

from typing import NamedTuple

from autograder.intake.gather import Upload, sift_parts
from autograder.intake.tree import Node
from autograder.key.model import Key


class Person(NamedTuple):
    id: str
    name: str = ""
    email: str = ""


class Handin(NamedTuple):
    """One attempt, by a student or a group."""

    people: tuple[Person, ...]
    # Each file under the name that the student gave it, and each folder under a prefix for its files.
    parts: tuple[tuple[str, Node], ...]
    # None where the platform does not say.
    late: bool | None = None
    # When it was handed in, if the platform says. As text, it sorts the attempts of one student.
    time: str = ""

    @property
    def label(self) -> str:
        return self.parts[0][1].name

    def upload(self, key: Key) -> Upload:
        return sift_parts(self.parts, key.module, key.expected)


class Notice(NamedTuple):
    """Something for staff to look at, such as work that was not graded or was read in an unusual way."""

    subject: str
    cause: str


class Export(NamedTuple):
    platform: str
    handins: list[Handin]
    notices: list[Notice]

    @property
    def people(self) -> list[Person]:
        return [person for handin in self.handins for person in handin.people]
