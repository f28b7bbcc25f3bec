"""The order in which a task's answers are marked, and who has which one open."""

import threading
import time
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from autograder.classroom.marking.answers import Answer, Task
from autograder.classroom.marking.marks import Mark

# How long an answer that someone opened is kept from the others.
_CLAIM_SECONDS = 10 * 60


class Pile(NamedTuple):
    """Alike answers that have the same mark, or none. One action marks them all."""

    answers: list[Answer]
    mark: Mark | None
    is_marked: bool

    @property
    def first(self) -> Answer:
        return self.answers[0]


class Queue:
    """A task's piles, as they stand now."""

    def __init__(self, task: Task, marks: Mapping[str, Mark]) -> None:
        self.task = task
        self.marks = marks
        self.piles: list[Pile] = []
        self._positions: dict[str, int] = {}
        by_content: dict[Hashable, int] = {}
        for answer in task.answers.values():
            mark = self._shared_mark(answer)
            position = by_content.setdefault((answer.likeness, _content(mark)), len(self.piles))
            if position == len(self.piles):
                self.piles.append(Pile([], mark, is_marked=mark is not None and mark.has_score))
            self.piles[position].answers.append(answer)
            self._positions[answer.handle] = position
        self.marked = sum(len(pile.answers) for pile in self.piles if pile.is_marked)

    @property
    def has_unmarked(self) -> bool:
        return self.marked < len(self.task.answers)

    def position_of(self, handle: str) -> int | None:
        return self._positions.get(handle)

    def unmarked_after(self, handle: str) -> list[Pile]:
        """Return the unmarked piles, starting after this answer's and coming round to it."""
        position = self.position_of(handle)
        start = 0 if position is None else position + 1
        return [pile for pile in (*self.piles[start:], *self.piles[:start]) if not pile.is_marked]

    def outdated_mark(self, answer: Answer) -> Mark | None:
        """Return the mark that was given before this answer changed."""
        mark = self.marks.get(answer.students[0].person.id)
        return mark if mark and mark.digest != answer.digest and not mark.is_empty else None

    def _shared_mark(self, answer: Answer) -> Mark | None:
        """Return the answer's mark, or None unless each of its students has one. A late joiner has none."""
        for student in answer.students:
            mark = self.marks.get(student.person.id)
            if mark is None or mark.digest != answer.digest or mark.is_empty:
                return None
        return mark


def _content(mark: Mark | None) -> Hashable:
    return mark and (mark.items, mark.points, mark.comment)


class Claim(NamedTuple):
    marker: str
    task: str
    likeness: Hashable
    expires: float


class Claims:
    """What each browser tab has open. This only keeps markers apart; the store keeps their marks safe."""

    def __init__(self) -> None:
        self._by_tab: dict[str, Claim] = {}
        # Held from choosing an answer until it is claimed.
        self.lock = threading.Lock()

    def of_others(self, tab: str, task: str) -> dict[Hashable, str]:
        """Return the markers in other tabs, by the likeness of what they have open."""
        now = time.monotonic()
        self._by_tab = {other: claim for other, claim in self._by_tab.items() if claim.expires > now}
        others = (claim for other, claim in self._by_tab.items() if other != tab and claim.task == task)
        return {claim.likeness: claim.marker for claim in others}

    def claim(self, tab: str, marker: str, task: str, likeness: Hashable) -> None:
        self._by_tab[tab] = Claim(marker, task, likeness, time.monotonic() + _CLAIM_SECONDS)

    def release(self, tab: str) -> None:
        self._by_tab.pop(tab, None)
