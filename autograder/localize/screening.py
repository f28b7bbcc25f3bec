"""Runs edits on the public cases, and tells the repairs among them."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from autograder.localize.functions import Function
from autograder.localize.goals import Goal, Pieces
from autograder.localize.repairs import Repair, bypasses_a_variable
from autograder.localize.sites import Edit
from autograder.localize.survey import Survey
from autograder.localize.trials import Trials

# It takes this many edits, all with the same effect, to clear a statement.
_ENOUGH_EVIDENCE = 3


class _Effect(Enum):
    """What an edit did to the result."""

    NONE = auto()
    SPOILS_A_RIGHT_PIECE = auto()
    CHANGES_WRONG_PIECES = auto()


def wrong_in(messages: Mapping[Goal, bytes | None]) -> Pieces:
    """Return the pieces that are wrong on any case."""
    return frozenset().union(*(goal.pieces - goal.right_in(message) for goal, message in messages.items()))


class Screening:
    def __init__(
        self,
        trials: Trials,
        messages: Mapping[Goal, bytes | None],
        functions: Sequence[Function],
        survey: Survey,
    ) -> None:
        """`messages` are what the unedited code gives."""
        self._trials = trials
        self._functions = functions
        self._main = survey.main
        self._observation = survey.observation
        self._unedited = messages[survey.main]
        self._right = {goal: goal.right_in(message) for goal, message in messages.items()}
        self._wrong = wrong_in(messages)
        self._effects: dict[ast.stmt, list[_Effect]] = defaultdict(list)
        self._harmless: list[Edit] = []

    def repairs_among(self, edits: Sequence[Edit]) -> dict[int, Repair]:
        """Return them by their numbers in the host."""
        if not edits:
            return {}
        self._trials.install(self._functions, edits)
        repairs = self._confirmed(self._screened(edits))
        if self._unedited is not None:
            return repairs
        # Many pairs of changes get past an error, and some then leave a piece right that they never touch.
        return {number: each for number, each in repairs.items() if not (each.edit.twin and each.is_partial)}

    def take_harmless(self) -> list[Edit]:
        """Return the edits since the last call that changed only what was wrong. Two may make a repair."""
        harmless, self._harmless = self._harmless, []
        return harmless

    def has_cleared(self, statement: ast.stmt) -> bool:
        """Return whether the result ignores the statement, or its right pieces depend on all of it."""
        if isinstance(getattr(statement, "value", None), ast.Tuple | ast.Dict):
            return False  # The edits may all have been of its other members.
        effects = self._effects[statement]
        is_sure = len(effects) >= _ENOUGH_EVIDENCE and len(set(effects)) == 1
        return is_sure and effects[0] is not _Effect.CHANGES_WRONG_PIECES

    def has_avoided_an_error_at(self, statement: ast.stmt) -> bool:
        """Return whether the unedited code raises, and an edit of the statement gave a value."""
        return self._unedited is None and bool(self._effects[statement])

    def has_come_right(self) -> bool:
        """Return whether the code keeps state and is now right by itself, so that any edit seems a repair."""
        right = self._main.right_in(self._trials.run_unedited(self._main))
        return bool(right - self._right[self._main])

    def _screened(self, edits: Sequence[Edit]) -> dict[int, Repair]:
        """Return the edits that mend some pieces on the main case, and spoil none."""
        messages = self._trials.screen(self._main, len(edits), self._observation)
        repairs = {}
        for number, (edit, message) in enumerate(zip(edits, messages, strict=True)):
            if message is None:
                if self._unedited is None:
                    self._harmless.append(edit)
                continue
            self._trials.check_time()
            effect = self._effect_of(message)
            self._effects[edit.statement].append(effect)
            if effect is _Effect.CHANGES_WRONG_PIECES:
                self._harmless.append(edit)
                if repair := self._as_a_repair(edit, message):
                    repairs[number] = repair
        return repairs

    def _effect_of(self, message: bytes) -> _Effect:
        if message == self._unedited:
            return _Effect.NONE
        spoils = not self._right[self._main] <= self._main.right_in(message)
        return _Effect.SPOILS_A_RIGHT_PIECE if spoils else _Effect.CHANGES_WRONG_PIECES

    def _as_a_repair(self, edit: Edit, message: bytes) -> Repair | None:
        right = self._main.right_in(message)
        gained = right - self._right[self._main]
        if not gained:
            return None
        moves_others = not self._main.differing(message, self._unedited) <= right
        # To mend several pieces at once is evidence enough, whatever else moves.
        if len(gained) > 1 and self._unedited is not None:
            moves_others = False
        return Repair(edit, right & self._wrong, moves_others, bypasses_a_variable(edit))

    def _confirmed(self, repairs: dict[int, Repair]) -> dict[int, Repair]:
        """Return the repairs that spoil nothing on any other case, with what they mend on all."""
        for goal in (goal for goal in self._right if goal is not self._main):
            messages = self._trials.run(goal, list(repairs))
            narrowed = (self._narrowed(*pair, goal) for pair in zip(repairs.values(), messages, strict=True))
            repairs = {number: repair for number, repair in zip(repairs, narrowed, strict=True) if repair}
        return repairs

    def _narrowed(self, repair: Repair, message: bytes | None, goal: Goal) -> Repair | None:
        """Return what is left of the repair, given its message on another case."""
        right = goal.right_in(message)
        if not self._right[goal] <= right:
            return None
        if repair.misses_cases:
            return repair
        gained = repair.mended - self._right[self._main]
        if gained & right:
            return repair._replace(mended=repair.mended & right)
        beyond_luck = self._main.hard_to_hit(gained)
        return repair._replace(mended=beyond_luck, misses_cases=True) if beyond_luck else None
