"""Shares out the time that a whole grading may take, so that no task starves another."""

import math
import time

_SHARE_FOR_LOADING = 0.25


class Clock:
    """Gives each task its turn. Deadlines are on the clock of `time.monotonic`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = time.monotonic() + seconds
        self._turns = 1
        self._later_turns = 0
        self._owner: str | None = None
        self._deadline = self._end

    def expect(self, turns: int, later_turns: int) -> None:
        """Start a phase of so many turns, one for each task. Time is held back for the `later_turns`."""
        self._turns, self._later_turns, self._owner = turns, later_turns, None

    def deadline_for(self, task: str) -> float:
        """Return the end of this task's turn, which is an equal share of the time that is left."""
        if task != self._owner:
            self._owner, self._deadline = task, self.deadline_for_turns(1)
            self._turns = max(self._turns - 1, 1)
        return self._deadline

    def deadline_for_turns(self, turns: int) -> float:
        return self._after(turns / max(self._turns + self._later_turns, 1))

    def deadline_for_loading(self) -> float:
        return self._after(_SHARE_FOR_LOADING)

    def _after(self, share: float) -> float:
        now = time.monotonic()
        return now + (self._end - now) * share
