"""Runs mutants against the rubric, and weighs those that survive against its excuses."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from textwrap import indent

from autograder.authoring.handed_out import path_of
from autograder.authoring.vocabulary import Excuse
from autograder.grading import grade
from autograder.grading.code import plain_scorer
from autograder.judge.scoring import graded_checks
from autograder.key.model import Check, CheckKind, Key, Task, TaskKind
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission
from autograder.verify.model import Section
from autograder.verify.mutants import Mutant, identity
from autograder.verify.reach import is_open_ended, seen_from
from autograder.verify.work import submission_of, with_checks

# A task whose reference passes within the first limit gives its mutants the second.
_INSTANT_SECONDS = 0.01
_SHORT_SECONDS = 0.3


def with_short_limits(key: Key, texts: Mapping[str, str], sandbox: Sandbox) -> Key:
    """Return the key with little time for the fastest tasks, since many mutants of a loop never end."""
    calls = (task for task in key.tasks if task.kind is TaskKind.CALL and not is_open_ended(task))
    probe = replace(key, tasks=tuple(replace(task, seconds=_INSTANT_SECONDS) for task in calls))
    results = grade(probe, submission_of(key, texts), sandbox).results if probe.tasks else ()
    instant = set(probe.names) - {result.task for result in results if not result.passed}

    def shortened(task: Task) -> Task:
        return replace(task, seconds=min(task.seconds, _SHORT_SECONDS)) if task.name in instant else task

    return replace(key, tasks=tuple(map(shortened, key.tasks)))


def without_conventions(key: Key) -> Key:
    """Return the key with only the reference's answers, which catch a mutant that equals a convention."""

    def plain(check: Check) -> Check:
        return check._replace(cases=tuple(replace(case, accepted={}) for case in check.cases))

    return with_checks(key, plain)


def survives(key: Key, texts: Mapping[str, str], mutant: Mutant, sandbox: Sandbox) -> bool:
    """Return whether the mutant earns full marks. It runs in a host, so a hang is just a failed check."""
    submission = submission_of(key, {**texts, mutant.path: mutant.source})
    tasks = {task.name: task for task in key.tasks}
    by_file: dict[str, list[Task]] = {}
    for name in mutant.tasks:
        by_file.setdefault(path_of(tasks[name].target, key), []).append(tasks[name])
    sandbox.preload(key.host_modules)
    return all(_passes(key, seen_from(path, key, submission), own, sandbox) for path, own in by_file.items())


def _passes(key: Key, submission: Submission, tasks: list[Task], sandbox: Sandbox) -> bool:
    checks = [
        (task, check) for hidden in (False, True) for task in tasks for check in graded_checks(task, hidden)
    ]
    checks.sort(key=lambda pair: pair[1].kind is CheckKind.LOOP_FREE)  # The slowest go last.
    with plain_scorer(key, submission, sandbox) as scorer:
        runs = (scorer.check_run(task, check) for task, check in checks)
        return all(run.passed(credit) for run in runs for credit in run.credits)


def check_survivors(key: Key, total: int, survivors: Sequence[Mutant], excuses: Sequence[Excuse]) -> Section:
    excused = {identity(excuse.function, excuse.change) for excuse in excuses}
    surviving = {identity(mutant.function, mutant.change) for mutant in survivors}
    problems = [
        f"A mutant of {mutant.function} earns full marks ({mutant.path}, line {mutant.line}):\n"
        f"{indent(mutant.diff, '  ')}\n"
        f"{_remedy(mutant, key)} If it is as right as the reference, give the reason in rubric.py:\n"
        f'  assignment.excuse({_quoted(mutant.function)}, {_quoted(mutant.change)}, "")'
        for mutant in survivors
        if identity(mutant.function, mutant.change) not in excused and not mutant.may_survive
    ]
    problems += [
        f"The excuse for {_quoted(excuse.change)} in {excuse.function} matches no survivor. Remove it."
        for excuse in excuses
        if identity(excuse.function, excuse.change) not in surviving
    ]
    skipped = ", ".join(
        task.name for task in key.tasks if is_open_ended(task) and task.kind is not TaskKind.FILE
    )
    advice = [f"Not mutated, since any method that reaches the score is right: {skipped}."]
    finding = f"{total - len(survivors)} of {total} caught"
    if survivors:
        finding += f", {len(survivors)} excused"
    return Section("mutants", finding, problems, advice if skipped else ())


def _remedy(mutant: Mutant, key: Key) -> str:
    has_inputs = any(task.kind is TaskKind.CALL for task in key.tasks if task.name in mutant.tasks)
    return "Draw inputs that catch it." if has_inputs else "Ask a question, or use data, that it gets wrong."


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
