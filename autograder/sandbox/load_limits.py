"""How long each top-level statement may run, and which are left out after an accident."""

from autograder.loading.plans import Planner
from autograder.loading.statements import Statement
from autograder.sandbox.answers import Failure, read_accident
from autograder.sandbox.process import Accident, Cause

# CPU time for one statement that graded code may need, and for all of them.
NEEDED_SECONDS = 10.0
ALL_NEEDED_SECONDS = 30.0
# The same for any other statement.
OTHER_SECONDS = 3.0
ALL_OTHER_SECONDS = 6.0
# Once those totals are spent. It is still enough for any set-up call.
LEAST_SECONDS = 0.25
# After this many accidents only needed statements run, and after twice as many only definitions.
_MANY_ACCIDENTS = 12
_SLOW = Failure("timeout", None, "It is slow, and was left out to save time.")


class LoadLimits:
    """Remembers a plan's accidents, so that each new host loads the same statements."""

    def __init__(self, planner: Planner, allowed_seconds: float, is_patient: bool) -> None:
        """`allowed_seconds` is what the rubric allows for computing its variables, if that is more."""
        self._each_needed = max(NEEDED_SECONDS, allowed_seconds)
        self._all_needed = max(ALL_NEEDED_SECONDS, allowed_seconds)
        self._planner = planner
        self._is_patient = is_patient
        self.barred: dict[Statement, Failure] = {}
        self._seconds_used: dict[Statement, float] = {}
        self._accidents = 0
        # The seconds of the present load, by whether the statements were needed.
        self._spent = {True: 0.0, False: 0.0}

    @property
    def has_cut_short(self) -> bool:
        """Whether a statement of the student's own ran out of the shorter time that experiments get."""
        slow = (statement for statement, failure in self.barred.items() if failure.outcome == "timeout")
        return any(not self._is_needed(s) and s not in self._planner.relevance.handout for s in slow)

    def restart(self) -> None:
        self._spent = {True: 0.0, False: 0.0}

    def seconds_for(self, statement: Statement) -> float:
        is_needed = self._is_needed(statement)
        each = self._each_needed if is_needed else OTHER_SECONDS
        in_all = self._all_needed if is_needed else ALL_OTHER_SECONDS
        return max(LEAST_SECONDS, min(each, in_all - self._spent[is_needed]))

    def charge(self, statement: Statement, seconds: float | None = None) -> None:
        """Count a statement's time. A barred one counts for the time that it once took."""
        if seconds is not None:
            self._seconds_used[statement] = seconds
        self._spent[self._is_needed(statement)] += self._seconds_used.get(statement, 0.0)

    def learn_from(self, accident: Accident, running: Statement | None, seconds: float) -> None:
        """Bar the statement at fault, or raise the accident if there is nothing left to bar.

        `running` is the timed statement that was awaited, with a limit of `seconds`.
        """
        program = self._planner.program
        failure = read_accident(accident, seconds, program.place)
        culprit = self.statement_running(accident) or running
        self._accidents += _MANY_ACCIDENTS if accident.cause is Cause.DEADLINE else 1
        if culprit is None or self._accidents > 3 * _MANY_ACCIDENTS:
            raise accident
        self.barred[culprit] = failure
        if failure.outcome == "timeout":
            self._seconds_used[culprit] = seconds
        for statement in program.statements:
            if not statement.is_inert and self._should_be_left_out(statement):
                self.barred.setdefault(statement, _SLOW)

    def statement_running(self, accident: Accident) -> Statement | None:
        """Return the innermost top-level statement that was running, unless it is barred already."""
        top_levels = (frame for frame in reversed(accident.frames) if frame[2] == "<module>")
        statements = (self._planner.program.statement_at(file, line) for file, line, _ in top_levels)
        found = next(filter(None, statements), None)
        return None if found in self.barred else found

    def _should_be_left_out(self, statement: Statement) -> bool:
        if self._accidents >= 2 * _MANY_ACCIDENTS:
            return not statement.defines and not statement.is_import
        if self._is_needed(statement):
            return False
        is_slow = self._seconds_used.get(statement, 0.0) > LEAST_SECONDS
        is_slow_experiment = is_slow and statement in self._planner.relevance.experiments
        return is_slow_experiment or self._accidents >= _MANY_ACCIDENTS

    def _is_needed(self, statement: Statement) -> bool:
        if self._is_patient and statement not in self._planner.relevance.handout:
            return True
        # A package may be slow to import.
        return statement.is_import or statement in self._planner.relevance.needed
