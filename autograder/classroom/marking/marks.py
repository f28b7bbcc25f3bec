"""What staff give an answer, and the score that follows from it."""

from typing import NamedTuple


class Item(NamedTuple):
    """One line of a task's shared rubric."""

    id: int
    task: str
    label: str
    # Zero or more gives that many points, and less takes them away. None is only a remark.
    points: float | None
    # Of this wording and these points. It grows with each edit.
    version: int


class Mark(NamedTuple):
    """One student's mark on one task, with its items as they stand now."""

    # Of the work that the marker saw: a written answer, or for code the whole upload.
    digest: str
    items: tuple[Item, ...]
    # A score that was typed, as in a regrade. It takes the place of the items' points.
    points: float | None
    comment: str
    author: str
    # In ISO 8601, with its zone.
    time: str
    version: int
    # The grader's score when the mark was given. None for a written answer.
    computed_then: float | None = None

    @property
    def is_empty(self) -> bool:
        return not self.items and self.points is None and not self.comment

    @property
    def has_score(self) -> bool:
        return self.points is not None or any(item.points is not None for item in self.items)

    @property
    def feedback(self) -> str:
        """Return what the student reads: the items, then the comment."""
        return "\n".join(filter(None, [*(item.label for item in self.items), self.comment]))

    def score(self, maximum: float, computed: float | None) -> float | None:
        """Return the task's score, or None if this mark holds only remarks.

        `computed` is the grader's score, and None for a written answer.
        """
        if not self.has_score:
            return None
        # Credit for a bug is a floor, so a mended rubric can neither pay it twice nor be held back by it.
        if self.points is not None:
            is_credit = self.computed_then is not None and self.points >= self.computed_then
            typed = max(self.points, computed or 0) if is_credit else self.points
            return min(typed, maximum)
        points = [item.points for item in self.items if item.points is not None]
        given = [each for each in points if each >= 0]
        deducted = sum(each for each in points if each < 0)
        without_credit = maximum if computed is None else computed
        start = max(sum(given), computed or 0) if given else without_credit
        return round(max(min(start, maximum) + deducted, 0), 6)
