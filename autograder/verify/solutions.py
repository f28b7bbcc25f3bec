"""Grades whole files the way a student's are graded: the reference, its skeleton and the alternatives."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.authoring.handed_out import StudentFile, own_answer_files, path_of
from autograder.authoring.vocabulary import Assignment
from autograder.grading import grade
from autograder.key.model import Check, Key, TaskKind
from autograder.key.policies import counted
from autograder.report.model import Result, by_task, earned
from autograder.sandbox.sandboxes import Sandbox
from autograder.verify.model import Section
from autograder.verify.reach import SolutionReach
from autograder.verify.work import (
    AlternativeWork,
    alternatives_in,
    solution_texts,
    submission_of,
    with_checks,
)


def check_reference(
    key: Key, assignment: Assignment, folder: Path, files: list[StudentFile], sandbox: Sandbox
) -> Section:
    specs = assignment.tasks.values()
    perfect = {spec.target.name: spec.labels.as_csv().encode() for spec in specs if spec.labels}
    models = own_answer_files(folder, key)
    submission = submission_of(key, solution_texts(files), perfect | models)
    problems = [
        f"The reference fails {_check_name(result)}.\n{result.message}"
        for result in _first_failures(grade(key, submission, sandbox).results)
    ]
    advice = [
        f"The true labels stood in for {name}. Put a model's beside the rubric, to try the threshold."
        for name in perfect
        if name not in models
    ]
    finding = f"earns 100%, with its {' and '.join(models)}" if models else "earns 100%"
    return Section("reference", finding, problems, advice)


def check_skeleton(key: Key, files: list[StudentFile], sandbox: Sandbox) -> Section:
    tasks = {task.name: task for task in key.tasks if task.kind is not TaskKind.FILE}
    submission = submission_of(key, {file.path: file.skeleton for file in files})
    has_starter = any(file.has_starter for file in files)
    topic = "starter" if has_starter else "skeleton"
    problems = []
    graded = grade(key, submission, sandbox, tasks).results if tasks else ()
    for task, results in by_task(graded).items():
        started = next((result for result in results if result.outcome != "unattempted"), None)
        place = "at the top level" if tasks[task].kind is TaskKind.VARIABLE else "inside the function"
        advice = f"Put the solution between `# BEGIN SOLUTION` and `# END SOLUTION`, {place}."
        if has_starter:
            advice = "It must define the task, and be wrong on some case of every check."
        if earned(results):
            problems.append(f"The {topic} earns {earned(results):g} points for {task}. {advice}")
        elif started:
            problems.append(f"In the {topic}, {task} is not a plain to-do. {advice}\n{started.message}")
    reach = SolutionReach(key, solution_texts(files))
    oversights = [note for file in files for note in _oversights(key, file, reach)]
    return Section(topic, "earns 0", problems, oversights)


def _oversights(key: Key, file: StudentFile, reach: SolutionReach) -> Iterator[str]:
    """Yield advice on code that is withheld but not graded, or graded but not withheld."""
    targets = {task.target.name for task in key.tasks if path_of(task.target, key) == file.path}

    def is_withheld(node: ast.stmt) -> bool:
        inner = (part for part in ast.walk(node) if isinstance(part, ast.stmt) and part is not node)
        return any(part.lineno in file.withheld for part in inner)

    for top in ast.parse(file.solution).body:
        if not isinstance(top, ast.FunctionDef | ast.ClassDef):
            continue
        is_to_do = is_withheld(top) and top.lineno not in file.withheld
        if is_to_do and not reach.is_graded(file.path, top.name):
            yield f"Students must fill in {top.name}, but no task grades it."
        elif isinstance(top, ast.ClassDef) and top.name in targets and not file.has_starter:
            for method in (node for node in top.body if isinstance(node, ast.FunctionDef)):
                if not method.name.startswith("__") and not is_withheld(method):
                    yield f"{top.name}.{method.name} has no markers, so students get its code."


def check_alternatives(key: Key, folder: Path, files: list[StudentFile], sandbox: Sandbox) -> Section:
    alternatives = list(alternatives_in(folder, key, files))
    strict = with_checks(key, _tightened)
    problems = []
    for alternative in alternatives:
        if not alternative.tasks:
            problems.append(f"{alternative.name} defines none of the tasks. Check its names, or remove it.")
            continue
        # What passes the tightened key passes the real one, so a sound file is graded just once.
        report = grade(strict, alternative.submission, sandbox, alternative.tasks)
        for failure in _first_failures(report.results):
            near_miss = (
                f"{alternative.name} passes {_check_name(failure)}, but is off by over a hundredth "
                "of the tolerance. Draw better-conditioned inputs, or loosen it with judge=close(rtol=...)."
            )
            problems += lost_points(key, alternative._replace(tasks=[failure.task]), sandbox) or [near_miss]
    covered = {name for alternative in alternatives for name in alternative.tasks}
    of_code = (task.name for task in key.tasks if task.kind is not TaskKind.FILE)
    lacking = ", ".join(name for name in of_code if name not in covered)
    advice = [f"No alternative defines {lacking}. A second solution is what exposes a wrong reference."]
    solutions = counted(len(covered), "task")
    finding = (
        f"{solutions} solved another way at 100%, within a hundredth of the tolerance"
        if alternatives
        else "none"
    )
    return Section("alternatives", finding, problems, advice if lacking else ())


def lost_points(key: Key, alternative: AlternativeWork, sandbox: Sandbox) -> list[str]:
    return [
        f"{alternative.name} fails {_check_name(result)}. Either it or the reference is wrong, "
        f"or the rubric is too strict.\n{result.message}\n{'' if result.hidden else result.example}".strip()
        for result in _first_failures(grade(key, alternative.submission, sandbox, alternative.tasks).results)
    ]


def _tightened(check: Check) -> Check:
    return check._replace(judge=check.judge.tightened())


def _first_failures(results: Iterable[Result]) -> list[Result]:
    """Return the first failed result of each task that has one."""
    return [failed[0] for failed in by_task(result for result in results if not result.passed).values()]


def _check_name(result: Result) -> str:
    return f"the {'hidden' if result.hidden else 'public'} {result.check} check of {result.task}"
