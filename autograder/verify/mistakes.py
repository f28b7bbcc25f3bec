"""Hands in each named mistake as a student's answer, and reads the feedback."""

from dataclasses import replace

from autograder.authoring.stand_ins import local_runner
from autograder.authoring.vocabulary import Assignment
from autograder.judge.compare import is_close, is_finite
from autograder.judge.scoring import Scorer
from autograder.key.model import Check, CheckKind, Key, Task, TaskKind
from autograder.key.policies import counted
from autograder.report.model import Result
from autograder.sandbox.answers import Runner
from autograder.verify.model import Section


def check_mistakes(key: Key, assignment: Assignment) -> Section:
    problems = []
    for task in key.tasks:
        for name, mistake in assignment.tasks[task.name].mistakes.items():
            runner = local_runner(assignment, key, task.name, mistake.function)
            if fault := _fault(task, name, failed_checks(key, [task], runner)):
                problems.append(f"The mistake {name} of {task.name} {fault}")
    total = sum(len(task.hints) for task in key.tasks)
    finding = f"{counted(total, 'mistake')}, each caught and named as itself" if total else "none"
    lacking = ", ".join(task.name for task in key.tasks if not task.hints and task.kind is not TaskKind.FILE)
    advice = [f"No mistake is named for {lacking}, so students get general diagnoses only."]
    return Section("mistakes", finding, problems, advice if lacking else ())


def uncaught_mistakes(key: Key) -> list[str]:
    """Return a problem for each mistake that loses no point. A case lists only the mistakes that fail it."""
    problems = []
    for task in key.tasks:
        cases = (case for check in task.checks if any(check.points) for case in check.cases)
        caught = {name for case in cases for name in case.mistakes}
        problems += [
            f"The mistake {name} of {task.name} earns full marks. Make the inputs that expose it certain."
            for name in task.hints
            if name not in caught
        ]
    return problems


def failed_checks(key: Key, tasks: list[Task], runner: Runner) -> list[Result]:
    """Return the results that the runner's code fails. The rubric's own functions are free to use loops."""
    tasks = list(map(_without_loop_free_checks, tasks))
    scorer = Scorer(replace(key, tasks=tuple(tasks)), runner)
    results = (
        result for hidden in (False, True) for task in tasks for result in scorer.results(task, hidden)
    )
    return [result for result in results if not result.passed]


def _without_loop_free_checks(task: Task) -> Task:
    return replace(
        task, checks=tuple(check for check in task.checks if check.kind is not CheckKind.LOOP_FREE)
    )


def _fault(task: Task, name: str, failed: list[Result]) -> str | None:
    """Return the rest of a sentence about a mistake that is not caught and named, or None if it is."""
    if not any(result.max_score for result in failed):
        return "earns full marks. Draw inputs on which it differs from the reference, or remove it."
    if other := next((result for result in failed if result.named and result.diagnosis != name), None):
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
    if twins := _twins(task, name, checks):
        return (
            f"it cannot be told from {' or '.join(twins)}. Merge them, or draw inputs that tell them apart."
        )
    return "its answers do not identify it. Check that it returns plain data, the same on every run."


def _twins(task: Task, name: str, checks: list[Check]) -> list[str]:
    """Return the other mistakes that answer as this one does, in any of the checks."""
    others = (other for other in task.hints if other != name)
    return [other for other in others if any(_answer_alike(check, name, other) for check in checks)]


def _answer_alike(check: Check, name: str, other: str) -> bool:
    """Return whether one mistake has wrong answers in the check, and the other shares them all."""
    cases = [case for case in check.cases if case.mistakes.get(name)]
    if not cases or not all(case.mistakes.get(other) for case in cases):
        return False
    pairs = ((case.as_mistaken[name].expected, case.as_mistaken[other].expected) for case in cases)
    return all(is_close(first, second, check.judge.rtol) for first, second in pairs)
