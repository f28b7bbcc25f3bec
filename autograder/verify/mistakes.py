"""Hands in each named mistake as a student's answer, and reads the feedback."""

from dataclasses import replace

from autograder.authoring.stand_ins import local_runner
from autograder.authoring.vocabulary import Assignment
from autograder.judge.compare import is_close, is_finite
from autograder.judge.scoring import Scorer
from autograder.key.model import CheckKind, Key, Task, TaskKind
from autograder.key.policies import counted
from autograder.report.model import Result
from autograder.sandbox.answers import Runner
from autograder.verify.model import Section


def check_mistakes(key: Key, assignment: Assignment) -> Section:
    problems = [
        f"The mistake {name} of {task.name} {fault}"
        for task in key.tasks
        for name, mistake in assignment.tasks[task.name].mistakes.items()
        if (
            fault := _fault(
                task,
                name,
                failed_checks(key, [task], local_runner(assignment, key, task.name, mistake.function)),
            )
        )
    ]
    total = sum(len(task.hints) for task in key.tasks)
    bare = ", ".join(task.name for task in key.tasks if not task.hints and task.kind is not TaskKind.FILE)
    advice = [f"No mistake is named for {bare}, so students get general diagnoses only."]
    finding = f"{counted(total, 'mistake')}, each caught and named as itself" if total else "none"
    return Section("mistakes", finding, problems, advice if bare else ())


def uncaught_mistakes(key: Key) -> list[str]:
    """From the key alone, which holds a mistake's answer wherever that answer is wrong."""
    return [
        f"The mistake {name} of {task.name} earns full marks. Make the inputs that expose it certain."
        for task in key.tasks
        for name in task.hints
        if not any(
            name in case.mistakes for check in task.checks if any(check.points) for case in check.cases
        )
    ]


def failed_checks(key: Key, tasks: list[Task], runner: Runner) -> list[Result]:
    # Whether a rubric's own function happens to be written with loops must not matter.
    plain = [
        replace(t, checks=tuple(c for c in t.checks if c.kind is not CheckKind.LOOP_FREE)) for t in tasks
    ]
    scorer = Scorer(replace(key, tasks=tuple(plain)), runner)
    results = (
        result for hidden in (False, True) for task in plain for result in scorer.results(task, hidden)
    )
    return [result for result in results if not result.passed]


def _fault(task: Task, name: str, failed: list[Result]) -> str | None:
    if not any(result.max_score for result in failed):
        return "earns full marks. Draw inputs on which it differs from the reference, or remove it."
    if other := next((r for r in failed if r.named and r.diagnosis != name), None):
        return f"is named as {other.diagnosis} in the {other.check} check. Draw inputs that tell them apart."
    # A variable's public check says nothing of its value.
    for hidden in (True,) if task.kind is TaskKind.VARIABLE else (False, True):
        audience = "hidden" if hidden else "public"
        results = [result for result in failed if result.hidden == hidden]
        if not results:
            cost = "it would cost almost nothing" if hidden else "students would learn of it too late"
            return f"passes every {audience} check, so {cost}. Draw {audience} inputs that expose it."
        if not any(result.named for result in results):
            return f"is never named on a {audience} check: {_why_unnamed(task, name, results[0])}"
    return None


def _why_unnamed(task: Task, name: str, result: Result) -> str:
    if result.outcome != "wrong":
        return f"only a returned value can be recognized, on every case of a check.\n{result.message}"
    checks = [check for check in task.checks if check.hidden == result.hidden]
    cases = [case for check in checks for case in check.cases if case.mistakes.get(name)]
    if not cases:
        return f"its values are right, and a general diagnosis covers the rest. Remove it.\n{result.message}"
    if not any(is_finite(case.as_mistaken[name].expected) for case in cases):
        return "its wrong answers all hold NaN or infinity, as many slips' do. Use a check's hint= instead."
    if twins := _twins(task, name, result.hidden):
        return (
            f"it cannot be told from {' or '.join(twins)}. Merge them, or draw inputs that tell them apart."
        )
    return "its answers do not identify it. Check that it returns plain data, the same on every run."


def _twins(task: Task, name: str, hidden: bool) -> list[str]:
    def alike(other: str) -> bool:
        return any(
            all(
                case.mistakes.get(other)
                and is_close(
                    case.as_mistaken[name].expected, case.as_mistaken[other].expected, check.judge.rtol
                )
                for case in cases
            )
            for check in task.checks
            if check.hidden == hidden and (cases := [case for case in check.cases if case.mistakes.get(name)])
        )

    return [other for other in task.hints if other != name and alike(other)]
