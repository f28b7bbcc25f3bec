"""Tells a task's own fault from one that it inherits, and credits a task that has none of its own.

A failed check is run again, with its calls of failing tasks answered from the key's recordings.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from autograder.judge.recorded_calls import RecordedRelay, called_in
from autograder.judge.scoring import Scorer, blank_results, graded_checks
from autograder.key.model import Check, CheckKind, Key, Task, TaskKind
from autograder.report.model import FIX_FIRST, FOLLOWS_THROUGH, INHERITED, Result
from autograder.values.references import Target


class FollowThrough:
    def __init__(
        self,
        key: Key,
        first_results: Mapping[str, Sequence[Result]],
        scorer_of: Callable[[Task], Scorer],
        hidden: bool,
    ) -> None:
        """Reconsiders one phase. `scorer_of` returns a Scorer with one of the graded tasks loaded.

        `first_results` are those tasks' so far. The phase must be over, since answers reach student code.
        """
        self._hidden = hidden
        self._key = key
        self._first_results = first_results
        self._scorer_of = scorer_of
        self._results: dict[tuple[str, bool], list[Result]] = {}
        # The tasks whose feedback comes from a run in which other tasks were answered for.
        self.own_faults: set[str] = set()

    def results(self, task: Task) -> list[Result]:
        return self._final(task, self._hidden, graded=task)

    def _final(self, task: Task, hidden: bool, graded: Task) -> list[Result]:
        """Return a task's final results. One that is not being graded is run in the `graded` one's host."""
        if (task.name, hidden) in self._results:
            return self._results[task.name, hidden]
        is_graded = task.name in self._first_results
        if is_graded:
            graded = task
            first = [result for result in self._first_results[task.name] if result.hidden == hidden]
        else:
            first = list(self._scorer_of(graded).results(task, hidden))
        # These stand meanwhile, for any task that calls this one back.
        self._results[task.name, hidden] = first
        was_reconsidered_earlier = is_graded and hidden != self._hidden
        if not was_reconsidered_earlier:
            self._results[task.name, hidden] = self._reconsidered(task, first, hidden, graded)
        return self._results[task.name, hidden]

    def _reconsidered(self, task: Task, first: list[Result], hidden: bool, graded: Task) -> list[Result]:
        if task.kind is not TaskKind.CALL or not any(map(_may_be_inherited, first)):
            return first
        results: list[Result] = []
        hangs = False
        for check in graded_checks(task, hidden):
            own = first[len(results) : len(results) + len(check.points)]
            if not hangs and any(map(_may_be_inherited, own)):
                failing = self._failing_targets(task, check, graded)
                own = self._run_again(self._scorer_of(graded), task, check, own, failing) if failing else own
            hangs |= any(result.outcome == "timeout" and result.diagnosis != INHERITED for result in own)
            results += own
        return results

    def _failing_targets(self, task: Task, check: Check, graded: Task) -> list[Target]:
        """Return what the check may call and has lost points itself, so that each fault is paid for once."""
        recorded = called_in(check)
        called = {*task.uses, *recorded, *(target.top_level for target in recorded)}
        position = [other.name for other in self._key.tasks].index(task.name)
        failing = []
        for other_position, other in enumerate(self._key.tasks):
            is_graded = other.name in self._first_results
            is_called = other.target in called
            if not (is_graded or is_called) or not may_stand_in(other, task):
                continue
            if is_called or other_position < position:
                phases = (False, True) if check.hidden else (False,)
                results = [result for hidden in phases for result in self._final(other, hidden, graded)]
            else:
                # A later task may call this one, so its final results may depend on these.
                results = list(self._first_results[other.name])
            counted = (r for r in results if not r.is_loop_free or check.kind is CheckKind.LOOP_FREE)
            if any(not result.passed and result.diagnosis != INHERITED for result in counted):
                failing.append(other.target)
        return list(dict.fromkeys(failing))

    def _run_again(
        self, scorer: Scorer, task: Task, check: Check, first: list[Result], failing: list[Target]
    ) -> list[Result]:
        """Return a check's results, given a second run in which the `failing` targets are answered for."""
        relay = RecordedRelay(check, failing)
        second = scorer.results_with(relay, task, check)
        called = self._names(relay.answered | relay.refused)
        if not called:
            return first
        mended = [
            not old.passed and new.passed and bool(relay.answered)
            for old, new in zip(first, second, strict=True)
        ]
        culprits = self._names(_needed(scorer, task, check, relay.answered, second)) if any(mended) else []
        is_decided = not relay.refused and not self._leaves_a_choice(check, relay)
        results = []
        for old, new, blank, is_mended in zip(first, second, blank_results(task, check), mended, strict=True):
            if is_mended:
                results.append(_inherited(old, blank, culprits, self._key.follow_through))
            elif not _may_be_inherited(old) or (is_decided and _reads_alike(old, new)):
                results.append(old)
            elif is_decided:
                self.own_faults.add(task.name)
                results.append(_own(new, called))
            else:
                results.append(_undecided(old, called))
        return results

    def _leaves_a_choice(self, check: Check, relay: RecordedRelay) -> bool:
        """Return whether right code could expect other answers: by a convention, or in a form of its own."""
        used = {target for task in self._key.tasks for target in task.uses}
        # A driver may hide part of a result, such as a cache, that another task is then given.
        driven = {task.target for task in self._key.tasks if task.driver}
        has_cache = bool(driven & used & relay.answered)
        has_conventions = any(case.accepted for case in check.cases)
        return has_cache or relay.has_set_attributes or has_conventions

    def _names(self, targets: Collection[Target]) -> list[str]:
        return list(dict.fromkeys(task.target.name for task in self._key.tasks if task.target in targets))


def may_stand_in(other: Task, task: Task) -> bool:
    """Return whether the other task is code that is graded apart from this one's."""
    is_within = other.target.top_level == task.target or other.target == task.target.top_level
    return other.kind is TaskKind.CALL and other.target != task.target and not is_within


def _needed(
    scorer: Scorer, task: Task, check: Check, answered: set[Target], results: list[Result]
) -> set[Target]:
    """Return the targets without whose right answers the results are worse."""
    needed = set(answered)
    for target in sorted(answered, reverse=True):
        if len(needed) > 1:
            without = scorer.results_with(RecordedRelay(check, sorted(needed - {target})), task, check)
            if all(new.passed or not old.passed for old, new in zip(results, without, strict=True)):
                needed.remove(target)
    return needed


def _may_be_inherited(result: Result) -> bool:
    is_absent = not result.was_attempted
    return not result.passed and not is_absent and result.diagnosis != "banned"


def _reads_alike(old: Result, new: Result) -> bool:
    return (old.message, old.example) == (new.message, new.example)


def _inherited(old: Result, blank: Result, culprits: list[str], earns: bool) -> Result:
    opening = f"This is right, given right answers from {_yours(culprits)}"
    if earns:
        message = f"{opening}, so it passes here. It will give right values once you fix {_it(culprits)}."
        return blank._replace(
            score=blank.max_score, outcome="passed", diagnosis=FOLLOWS_THROUGH, message=message
        )
    message = f"{opening}: fix {_it(culprits)} first."
    return blank._replace(outcome=old.outcome, diagnosis=INHERITED, message=message)


def _own(new: Result, called: list[str]) -> Result:
    remark = f"That is this task's own fault, shown with right answers in place of {_yours(called)}."
    return new._replace(message=f"{new.message}\n{remark}")


def _undecided(old: Result, called: list[str]) -> Result:
    if old.is_loop_free and old.diagnosis is None:
        return old  # It only waits for the values.
    verb = "fails" if len(called) == 1 else "fail"
    advice = f"This relies on {_yours(called)}, which {verb} too: fix {_it(called)} first."
    if old.named:
        return old._replace(message=f"{old.message}\n{advice}")
    # A general diagnosis of wrong values could blame this task for what it inherits.
    seen = "" if old.outcome == "wrong" else f"\n{old.message}"
    message = f"{advice} This may have a fault of its own as well.{seen}"
    return old._replace(diagnosis=FIX_FIRST, message=message, fingerprint=None)


def _yours(names: Iterable[str]) -> str:
    return " and ".join(f"your {name}" for name in names)


def _it(names: Collection[str]) -> str:
    return "that one" if len(names) == 1 else "those"
