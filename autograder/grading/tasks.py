"""Grades a rubric's tasks, each under the plan that its public checks choose."""

from collections.abc import Iterator, Mapping, Sequence

from autograder.grading.attempts import Attempt, Attempts
from autograder.judge.scoring import Scorer
from autograder.key.model import Task
from autograder.loading.plans import Plan, PlanKind
from autograder.report.model import LeaderboardEntry, Result, earned

# Each further try of a task that hangs costs its whole time limit.
_MAX_TIMEOUTS = 4


class RubricGrading:
    def __init__(self, attempts: Attempts, tasks: Sequence[Task]) -> None:
        self._attempts = attempts
        self._tasks = {task.name: task for task in tasks}
        self._timeouts = dict.fromkeys(self._tasks, 0)
        self.chosen: dict[str, Attempt] = {}
        self.results: dict[str, list[Result]] = {name: [] for name in self._tasks}
        # The tasks that fail by a fault of their own, and also call one that fails.
        self.own_faults: set[str] = set()

    def grade_public(self, later_turns: int) -> None:
        """Try each task under one plan after another, until it passes or none is left."""
        plans = {name: self._plans_for(name) for name in self._tasks}
        while due := {name: plan for name in plans if (plan := next(plans[name], None))}:
            for name, attempt, results in self._run(due, hidden=False, later_turns=later_turns):
                self._timeouts[name] += any(result.outcome == "timeout" for result in results)
                if name not in self.chosen or self._is_better(name, attempt, results):
                    self.chosen[name], self.results[name] = attempt, results
            plans = {name: plans[name] for name in due if self._is_worth_another_plan(name)}
        self._follow_through(hidden=False, later_turns=later_turns)

    def leaderboard(self) -> list[LeaderboardEntry]:
        scorers = ((self.chosen[name].scorer, task) for name, task in self._tasks.items())
        return [entry for scorer, task in scorers for entry in scorer.leaderboard(task)]

    def grade_hidden(self) -> None:
        """Give each task the better of its chosen plan and its plain one.

        What was skipped or forgiven may matter to hidden cases alone, and must not cost them either.
        """
        first = {name: self._first_hidden_plan(name) for name in self._tasks}
        hidden = {name: results for name, _, results in self._run(first, hidden=True, later_turns=0)}
        second = {}
        for name in (name for name, results in hidden.items() if not _all_pass(results)):
            for plan in (self.chosen[name].plan, self._plain_plan(name)):
                if plan != first[name]:
                    second[name] = plan
        for name, attempt, results in self._run(second, hidden=True, later_turns=0):
            is_chosen = attempt is self.chosen[name]
            chosen_tells = _can_be_told(self.chosen[name], results if is_chosen else hidden[name])
            wins_tie = earned(results) == earned(hidden[name]) and is_chosen == chosen_tells
            if earned(results) > earned(hidden[name]) or wins_tie:
                hidden[name] = results
        for name, results in hidden.items():
            self.results[name] += results
        self._follow_through(hidden=True, later_turns=0)

    def _follow_through(self, hidden: bool, later_turns: int) -> None:
        """Reconsider this phase's failures, now that it is settled which tasks fail."""
        failing = [name for name, results in self.results.items() if not _all_pass(results)]
        was_attempted = any(result.was_attempted for name in failing for result in self.results[name])
        if not was_attempted or len(self._attempts.key.tasks) < 2:
            return
        from autograder.judge.follow_through import FollowThrough

        self._attempts.clock.expect(len(failing), later_turns)
        follow_through = FollowThrough(self._attempts.key, dict(self.results), self._scorer_of, hidden)
        for name in failing:
            earlier = [result for result in self.results[name] if result.hidden != hidden]
            self.results[name] = earlier + follow_through.results(self._tasks[name])
        self.own_faults |= follow_through.own_faults

    def _scorer_of(self, task: Task) -> Scorer:
        return self._attempts.switch_to(self.chosen[task.name].plan).scorer

    def _root(self, name: str) -> str:
        return self._tasks[name].target.top_level.name

    def _plain_plan(self, name: str) -> Plan:
        return self._attempts.plain_plan(self._root(name))

    def _first_hidden_plan(self, name: str) -> Plan:
        """Return the chosen plan or the plain one, whichever has a host. Their order changes no score."""
        chosen = self.chosen[name].plan
        if self._attempts.is_current(chosen):
            return chosen
        plain = self._plain_plan(name)
        return plain if self._attempts.is_current(plain) else chosen

    def _plans_for(self, name: str) -> Iterator[Plan]:
        """Yield each plan only once the one before it has failed."""
        first = self._attempts.planner.first
        yield first
        plain = self._plain_plan(name)
        if plain != first:
            yield plain
        # What was cut short may have been set-up, such as writing a file that the task opens.
        has_raised = any(result.diagnosis == "exception" for result in self.results[name])
        if has_raised and self._attempts.made[plain].session.limits.has_cut_short:
            yield Plan(PlanKind.PLAIN, plain.statements, is_patient=True)
        has_run_out = any(result.outcome in ("timeout", "memory") for result in self.results[name])
        yield from self._attempts.merciful_plans([self._root(name)], plain, has_run_out)

    def _run(
        self, plans: Mapping[str, Plan], hidden: bool, later_turns: int
    ) -> Iterator[tuple[str, Attempt, list[Result]]]:
        """Yield each task's results under its plan. Tasks that share a plan share a host."""
        self._attempts.clock.expect(len(plans), later_turns)
        for plan in sorted(dict.fromkeys(plans.values()), key=self._attempts.is_current, reverse=True):
            attempt = self._attempts.switch_to(plan)
            tasks = [self._tasks[name] for name in plans if plans[name] == plan]
            attempt.scorer.run_phase(tasks, hidden)
            for task in tasks:
                yield task.name, attempt, list(attempt.scorer.results(task, hidden))

    def _is_worth_another_plan(self, name: str) -> bool:
        return not _all_pass(self.results[name]) and self._timeouts[name] < _MAX_TIMEOUTS

    def _is_better(self, name: str, attempt: Attempt, results: list[Result]) -> bool:
        best = self.results[name]
        if _worth(results) != _worth(best):
            return _worth(results) > _worth(best)
        # The scores tie, so this only chooses the feedback. That must be about the last definition, and
        # says more if it is about a wrong value than about a result that took the function's name.
        if self._has_last_definition(name, attempt) != self._has_last_definition(name, self.chosen[name]):
            return self._has_last_definition(name, attempt)
        if _reaches_an_answer(results) != _reaches_an_answer(best):
            return _reaches_an_answer(results)
        return attempt.plan == self._plain_plan(name)

    def _has_last_definition(self, name: str, attempt: Attempt) -> bool:
        """Return whether the plan runs all definitions of the task, and of the functions that it calls."""
        affecting = self._attempts.planner.relevance.affecting(self._root(name))
        return all(statement in attempt.plan.statements for statement in affecting if statement.defines)


def _all_pass(results: Sequence[Result]) -> bool:
    return all(result.passed for result in results)


def _worth(results: Sequence[Result]) -> tuple[float, int]:
    """Return the points, and the checks passed, since public checks may be worth no points."""
    return earned(results), sum(result.passed for result in results)


def _can_be_told(attempt: Attempt, results: Sequence[Result]) -> bool:
    """Return whether the feedback is surely true. A lean plan's errors may be of its own making."""
    return attempt.plan.kind is not PlanKind.LEAN or _reaches_an_answer(results)


def _reaches_an_answer(results: Sequence[Result]) -> bool:
    return all(result.outcome in ("passed", "wrong", "unattempted") for result in results)
