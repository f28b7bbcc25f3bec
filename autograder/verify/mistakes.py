"""Hands in each named mistake as a student's answer, and reads the feedback."""

from dataclasses import replace

from autograder.authoring.vocabulary import Assignment, Function
from autograder.judge.compare import is_close, is_finite
from autograder.judge.scoring import Scorer
from autograder.key.model import CheckKind, Key, Task
from autograder.key.policies import counted
from autograder.report.model import Result
from autograder.sandbox.local import LocalRunner
from autograder.verify.model import Section


def check_mistakes(key: Key, assignment: Assignment) -> Section:
    problems = [
        f"The mistake {name} of {task.name} {fault}"
        for task in key.tasks
        for name, mistake in assignment.tasks[task.name].mistakes.items()
        if (fault := _fault(task, name, _failed_checks(key, task, mistake.function)))
    ]
    total = sum(len(task.hints) for task in key.tasks)
    bare = ", ".join(task.name for task in key.tasks if not task.hints)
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


def _failed_checks(key: Key, task: Task, function: Function) -> list[Result]:
    # How a mistake happens to be written, with loops or without, must not be what catches it.
    task = replace(
        task, checks=tuple(check for check in task.checks if check.kind is not CheckKind.LOOP_FREE)
    )
    scorer = Scorer(key, LocalRunner({task.name: function}, key))
    return [
        result for hidden in (False, True) for result in scorer.results(task, hidden) if not result.passed
    ]


def _fault(task: Task, name: str, failed: list[Result]) -> str | None:
    if not any(result.max_score for result in failed):
        return "earns full marks. Draw inputs on which it differs from the reference, or remove it."
    if other := next((r for r in failed if r.named and r.diagnosis != name), None):
        return f"is named as {other.diagnosis} in the {other.check} check. Draw inputs that tell them apart."
    for hidden, audience in ((False, "public"), (True, "hidden")):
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
