"""Runs mutants against the rubric, and weighs those that survive against its excuses."""

import json
from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent

from autograder.authoring.vocabulary import Excuse
from autograder.grading import grade
from autograder.judge.scoring import Scorer, graded_checks
from autograder.key.model import CheckKind, Key
from autograder.loading.plans import Planner
from autograder.loading.program import Program
from autograder.sandbox.clock import Clock
from autograder.sandbox.runner import SandboxRunner
from autograder.sandbox.sandboxes import Sandbox
from autograder.sandbox.session import Session
from autograder.submission import Submission
from autograder.verify.model import Section
from autograder.verify.mutants import Mutant, identity, is_open_ended

_INSTANT = 0.01
_SHORT = 0.3


def with_short_limits(key: Key, source: str, sandbox: Sandbox) -> Key:
    """Many mutants of a `while` loop never end. Where the reference is instant, they get little time."""
    probe = replace(key, tasks=tuple(replace(t, seconds=_INSTANT) for t in key.tasks if not is_open_ended(t)))
    results = (
        grade(probe, Submission.of_text(f"{key.module}.py", source), sandbox).results if probe.tasks else ()
    )
    instant = set(probe.names) - {result.task for result in results if not result.passed}
    tasks = (replace(t, seconds=min(t.seconds, _SHORT)) if t.name in instant else t for t in key.tasks)
    return replace(key, tasks=tuple(tasks))


def survives(key: Key, mutant: Mutant, sandbox: Sandbox) -> bool:
    """It runs as a student's code does, so a hang or a memory bomb is just a failed check."""
    checks = [
        (task, check)
        for hidden in (False, True)
        for task in key.tasks
        if task.name in mutant.tasks
        for check in graded_checks(task, hidden)
    ]
    checks.sort(key=lambda pair: pair[1].kind is CheckKind.LOOP_FREE)  # The slowest go last.
    planner = Planner(Program(Submission.of_text(f"{key.module}.py", mutant.source)), mutant.tasks)
    with Session(sandbox, key, planner, planner.plain(), Clock()) as session:
        scorer = Scorer(key, SandboxRunner(session))
        runs = (scorer.check_run(task, check) for task, check in checks)
        return all(run.passed(part) for run in runs for part in run.parts)


def check_survivors(key: Key, total: int, survivors: Sequence[Mutant], excuses: Sequence[Excuse]) -> Section:
    excused = {identity(excuse.function, excuse.change) for excuse in excuses}
    surviving = {identity(mutant.function, mutant.change) for mutant in survivors}
    problems = [
        f"A mutant of {mutant.function} earns full marks ({key.module}.py, line {mutant.line}):\n"
        f"{indent(mutant.diff, '  ')}\n"
        "Draw inputs that catch it. If it is as right as the reference, give the reason in rubric.py:\n"
        f'  assignment.excuse({_quoted(mutant.function)}, {_quoted(mutant.change)}, "")'
        for mutant in survivors
        if identity(mutant.function, mutant.change) not in excused
    ]
    problems += [
        f"The excuse for {_quoted(excuse.change)} in {excuse.function} matches no survivor. Remove it."
        for excuse in excuses
        if identity(excuse.function, excuse.change) not in surviving
    ]
    skipped = ", ".join(task.name for task in key.tasks if is_open_ended(task))
    advice = [f"Not mutated, since any method that reaches the score is right: {skipped}."]
    finding = f"{total - len(survivors)} of {total} caught" + f", {len(survivors)} excused" * bool(survivors)
    return Section("mutants", finding, problems, advice if skipped else ())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
