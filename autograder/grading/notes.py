"""Tells the student what happened while their file was loaded."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from autograder.grading.attempts import Attempt, Attempts
from autograder.key.questions import CODE_LABEL
from autograder.loading.parsing import Broken
from autograder.loading.plans import Plan, PlanKind
from autograder.loading.statements import Statement
from autograder.report.model import GRADER_FAULT, Result, by_task
from autograder.sandbox.answers import Failure

_MAX_QUOTED = 8
_MAX_NUMBERED = 40
_LEFT_OUT = "without these lines, which change or replace what that code uses:"
_POSTPONED = "with these lines run later, once the names that they need exist:"
_GRADER_FAILED = "The grader's own code failed while it ran this work."
# Their cells do take effect.
_HEEDED_MAGICS = ("%%time", "%%capture", "%%writefile", "%%file")


def loading_notes(attempts: Attempts, chosen: Mapping[str, Attempt], lists_skipped: bool) -> list[str]:
    """Return the notes for the student. `chosen` has the attempt under which each target was graded."""
    program = attempts.planner.program
    failures = _failures_worth_telling(attempts)
    notes = [f"While loading your file: {failure.explain()}" for failure in failures.values()][:_MAX_QUOTED]
    notes += [
        f"Your {name}.py has the name of Python's own {name} module, and hides it. Rename yours."
        for name in program.clashes
    ][:_MAX_QUOTED]
    notes += _mercy_notes(attempts, chosen)
    skipped = [statement for statement in _never_run(attempts) if statement not in failures]
    if skipped and lists_skipped:
        notes.append(_listing("These lines were not run:", skipped))
    return notes


def has_grader_failed_loading(attempts: Attempts) -> bool:
    return any(failure.slug == GRADER_FAULT for failure in _failures_worth_telling(attempts).values())


def graders_faults(results: Iterable[Result], in_loading: bool) -> dict[str, str]:
    """Return a sentence for each task that may have lost points because the grader's own code failed.

    If it did so `in_loading`, what was left undone could matter to any task.
    """
    failed = [result for result in results if not result.passed and result.outcome != "unattempted"]
    faults = {}
    for task, own in by_task(failed).items():
        # A student's page shows this beside a public failure, so no hidden case may decide it there.
        telling = [result for result in own if not result.hidden] or own
        if in_loading or any(result.diagnosis == GRADER_FAULT for result in telling):
            faults[task] = _GRADER_FAILED
    return faults


def _failures_worth_telling(attempts: Attempts) -> dict[Statement, Failure]:
    """Return the failures of the fullest load, but for any that a full one might not have had."""
    planner = attempts.planner
    tried = [attempt for attempt in attempts.made.values() if attempt.plan.kind is not PlanKind.MERCIFUL]
    if not tried:
        return {}
    session = max(reversed(tried), key=lambda attempt: len(attempt.plan.statements)).session
    failures = {s: failure for s, failure in session.failures.items() if s not in planner.relevance.handout}
    own = set(planner.program.statements)
    numbers = planner.program.numbers
    first_skipped = min(map(numbers.__getitem__, own - session.plan.statements), default=len(numbers))
    told: dict[Statement, Failure] = {}
    helpers_told: set[str] = set()
    for statement in sorted(failures, key=numbers.__getitem__):
        is_sure = numbers[statement] < first_skipped or _fails_anyway(
            statement, failures[statement], session.plan
        )
        # A helper's later errors mostly follow from its first.
        is_repeat = statement.page.label in helpers_told and not isinstance(statement.node, Broken)
        if statement not in own:
            helpers_told.add(statement.page.label)
        if is_sure and not is_repeat:
            told[statement] = failures[statement]
    return told


def _fails_anyway(statement: Statement, failure: Failure, plan: Plan) -> bool:
    """Return whether the statement would fail even after those above it that the plan skipped."""
    if failure.slug in ("syntax-error", GRADER_FAULT):
        return True
    # A plain plan skips only the handout's experiments, and none of those that bind a name that is read.
    lacks_a_name = statement.is_import or bool(failure.missing_name)
    return plan.kind is PlanKind.PLAIN and (lacks_a_name or failure.outcome == "timeout")


def _mercy_notes(attempts: Attempts, chosen: Mapping[str, Attempt]) -> Iterator[str]:
    """Yield one note for each set of lines that was left out or put off, with the tasks that this helped."""
    tasks_by_note: dict[tuple[str, tuple[Statement, ...]], list[str]] = {}
    is_lean_faithful = _is_lean_faithful(attempts)
    for name, attempt in chosen.items():
        is_as_good_as_plain = attempt.plan.kind is PlanKind.LEAN and is_lean_faithful
        if attempt.plan.kind is PlanKind.PLAIN or is_as_good_as_plain:
            continue
        record = attempt.session.record
        root = name.partition(".")[0]
        affecting = attempts.planner.relevance.affecting(root)
        changes = {_LEFT_OUT: _left_out(attempts, root, attempt), _POSTPONED: affecting & record.postponed}
        for how, statements in changes.items():
            if statements:
                ordered = tuple(sorted(statements, key=attempts.planner.program.numbers.__getitem__))
                tasks_by_note.setdefault((how, ordered), []).append(name)
    for (how, ordered), names in tasks_by_note.items():
        yield _listing(f"Graded {', '.join(names)} {how}", ordered)


def _is_lean_faithful(attempts: Attempts) -> bool:
    """Return whether the lean plan, if any, forgave nothing and skipped no assignment that matters."""
    planner = attempts.planner
    lean = attempts.made.get(planner.first)
    if lean is None or lean.plan.kind is not PlanKind.LEAN:
        return True
    skipped = (statement for statement in planner.program.statements if statement not in lean.plan.statements)
    assigned = {name for statement in skipped for name in statement.binds}
    record = lean.session.record
    return not (record.shadowing or record.postponed) and assigned.isdisjoint(planner.relevance.watched)


def _left_out(attempts: Attempts, name: str, attempt: Attempt) -> frozenset[Statement]:
    """Return what was left out or undone for this task: just what assigns to its names, if anything does."""
    planner, session = attempts.planner, attempt.session
    affecting = planner.relevance.affecting(name)
    left_out = (affecting - attempt.plan.statements) | (affecting & session.record.shadowing)
    used = {name}.union(*(statement.names.reads for statement in session.graph.in_force([name])))
    assigning = frozenset(s for s in left_out if not s.is_import and not used.isdisjoint(s.binds))
    if attempt.plan.kind is PlanKind.LEAN:
        # The rest are listed as not run, or are replaced before they are read.
        return assigning & planner.program.graph.in_force(used)
    return assigning or left_out or planner.plain(name).statements - attempt.plan.statements


def _never_run(attempts: Attempts) -> list[Statement]:
    """Return the student's own statements that no plan ran, and the magics that stand for nothing."""
    planner = attempts.planner
    run = frozenset[Statement]().union(*(plan.statements for plan in attempts.made))
    own = (
        statement for statement in planner.program.statements if statement not in planner.relevance.handout
    )
    skipped = (s for s in own if _is_dropped_magic(s) or (s not in run and not s.defines))
    # Staff mark what an answer's cell showed when it was saved, so nothing is lost by skipping it.
    return [s for s in skipped if not s.page.lines[0].startswith(CODE_LABEL)]


def _is_dropped_magic(statement: Statement) -> bool:
    return statement.is_magic and statement.place.text.partition(" ")[0] not in _HEEDED_MAGICS


def _listing(heading: str, statements: Collection[Statement]) -> str:
    quoted = _distinct(str(statement.place) for statement in statements)
    if len(quoted) <= _MAX_QUOTED:
        return "\n".join([heading, *quoted])
    unit = "cells" if any(statement.page.cell for statement in statements) else "lines"
    numbers = _distinct(str(statement.page.cell or statement.first) for statement in statements)
    more = " and more" if len(numbers) > _MAX_NUMBERED else ""
    return f"{heading} statements in {unit} {', '.join(numbers[:_MAX_NUMBERED])}{more}."


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
