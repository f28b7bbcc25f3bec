"""The pieces of an audit, each of which a worker process does on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.build import build_key, key_of
from autograder.authoring.draws import problems_with_draws
from autograder.authoring.handed_out import student_files
from autograder.authoring.locate import has_rubric, suite_files
from autograder.authoring.rubric import open_rubric
from autograder.authoring.vocabulary import Assignment, Excuse
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.policies import counted
from autograder.key.store import dump_key, load_key
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.verify.constants import check_constants
from autograder.verify.conventions import check_conventions
from autograder.verify.gradients import check_gradients
from autograder.verify.judges import check_judges
from autograder.verify.mistakes import check_mistakes, uncaught_mistakes
from autograder.verify.model import Audit, Section
from autograder.verify.mutants import Mutant, mutants_of
from autograder.verify.questions import check_questions
from autograder.verify.solutions import (
    check_alternatives,
    check_reference,
    check_skeleton,
    lost_points,
)
from autograder.verify.survivors import survives, with_short_limits, without_conventions
from autograder.verify.work import alternatives_in, solution_texts


class AuditPlan(NamedTuple):
    """The sections that one worker can do alone, and what others need to try the mutants."""

    audit: Audit
    # Empty if the audit ends here.
    key: bytes = b""
    # The solution, by path.
    texts: Mapping[str, str] = {}
    mutants: Sequence[Mutant] = ()
    excuses: Sequence[Excuse] = ()


def plan_audit(folder: Path) -> AuditPlan:
    try:
        if has_rubric(folder):
            return _plan_rubric_audit(folder, _sandbox())
        key = build_key(folder)
        return AuditPlan(Audit(_heading(key), _suite_sections(key, folder)))
    except RubricError as error:
        return AuditPlan(Audit(folder.name, [Section("rubric", "", [str(error)])]))


def surviving(stored_key: bytes, texts: Mapping[str, str], mutants: Sequence[Mutant]) -> list[Mutant]:
    key = load_key(stored_key)
    return [mutant for mutant in mutants if survives(key, texts, mutant, _sandbox())]


def problems_under_seed(folder: Path, seed: int) -> list[str]:
    try:
        with open_rubric(folder) as assignment:
            assignment.seed = seed
            key = _key_to_audit(assignment, folder)
        problems = uncaught_mistakes(key)
        for alternative in alternatives_in(folder, key, student_files(assignment)):
            if alternative.tasks:
                problems += lost_points(key, alternative, _sandbox())
    except RubricError as error:
        return [str(error)]
    return problems


def _plan_rubric_audit(folder: Path, sandbox: Sandbox) -> AuditPlan:
    with open_rubric(folder) as assignment:
        key = _key_to_audit(assignment, folder)
        judges = check_judges(key, folder)
        if any(section.problems for section in judges):
            return AuditPlan(Audit(_heading(key), judges))  # Every other check relies on them.
        cases = sum(len(check.cases) for task in key.tasks for check in task.checks)
        drawn = Section("cases", f"{cases} drawn, none fragile", problems_with_draws(assignment, key))
        if drawn.problems:
            return AuditPlan(Audit(_heading(key), [drawn]))  # No other verdict on such a task means anything.
        conventions = check_conventions(key, assignment)
        gradients = check_gradients(key, assignment)
        mistakes = check_mistakes(key, assignment)
    if not key.tasks:
        return AuditPlan(_finished(check_questions(key, folder), key, folder, has_sound_skeleton=True))
    files = student_files(assignment)
    reference = check_reference(key, assignment, folder, files, sandbox)
    skeleton = check_skeleton(key, files, sandbox)
    sections = [
        drawn,
        reference,
        *judges,
        *gradients,
        check_alternatives(key, folder, files, sandbox),
        *conventions,
        skeleton,
        check_constants(key, assignment),
        mistakes,
        *check_questions(key, folder),
    ]
    audit = _finished(sections, key, folder, has_sound_skeleton=not skeleton.problems)
    if reference.problems:
        return AuditPlan(audit)  # Every mutant would fail too, which would prove nothing.
    texts = solution_texts(files)
    strict_key = with_short_limits(without_conventions(key), texts, sandbox)
    return AuditPlan(audit, dump_key(strict_key), texts, mutants_of(files, key), assignment.excuses)


def _finished(sections: list[Section], key: Key, folder: Path, has_sound_skeleton: bool) -> Audit:
    """Return the audit of a rubric's sections, and of any suite beside it."""
    whole = build_key(folder) if suite_files(folder) else key
    return Audit(_heading(whole), [*sections, *_suite_sections(whole, folder)], has_sound_skeleton)


def _key_to_audit(assignment: Assignment, folder: Path) -> Key:
    """Return the key without the slow features that change no verdict of an audit."""
    # Of all that is audited, only starter code could earn points by follow-through.
    key = key_of(assignment, folder, records_calls=assignment.starter is not None)
    return replace(key, find_lines=False)


def _suite_sections(key: Key, folder: Path) -> list[Section]:
    if not key.suite:
        return []
    from autograder.verify.suites import check_suite

    return [check_suite(key, key.suite, folder, _sandbox())]


def _heading(key: Key) -> str:
    hidden = sum(task.hidden_points for task in key.tasks)
    if key.suite:
        hidden += sum(test.points for test in key.suite.tests if test.visibility != "visible")
    tasks = counted(len(key.task_points) - len(key.questions), "task")
    manual = f" and {key.manual_points:g} marked by staff" if key.questions else ""
    return f"{key.name}: {tasks}, {key.points:g} points, {hidden:g} of them hidden{manual}"


@cache
def _sandbox() -> Sandbox:
    """Return this worker's one sandbox. It runs only the instructor's code, so it need not confine it."""
    sandbox = open_sandbox(trust=True, many=True)
    Finalize(None, sandbox.close, exitpriority=0)  # A forked worker would skip `atexit`.
    return sandbox
