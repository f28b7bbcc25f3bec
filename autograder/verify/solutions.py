"""Grades whole files the way a student's are graded: the reference, its skeleton and the alternatives."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from autograder.authoring.handed_out import StudentFile, own_answer_files, path_of
from autograder.authoring.vocabulary import Assignment
from autograder.grading import grade
from autograder.key.model import Key, TaskKind
from autograder.key.policies import counted
from autograder.report.model import Result, by_task, earned
from autograder.sandbox.sandboxes import Sandbox
from autograder.verify.model import Section
from autograder.verify.reach import SolutionReach
from autograder.verify.work import Alternative, alternatives_in, solution_texts, submission_of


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
    for task, results in by_task(grade(key, submission, sandbox, tasks).results if tasks else ()).items():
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
    return Section(
        topic, "earns 0", problems, [note for file in files for note in _oversights(key, file, reach)]
    )


def _oversights(key: Key, file: StudentFile, reach: SolutionReach) -> Iterator[str]:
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
    strict = _tightened(key)
    problems = []
    for alternative in alternatives:
        if not alternative.tasks:
            problems.append(f"{alternative.name} defines none of the tasks. Check its names, or remove it.")
            continue
        # What passes the tightened key passes the real one, so a sound file is graded just once.
        for near in _first_failures(
            grade(strict, alternative.submission, sandbox, alternative.tasks).results
        ):
            problems += lost_points(key, alternative._replace(tasks=[near.task]), sandbox) or [
                f"{alternative.name} passes {_check_name(near)}, but is off by over a hundredth "
                "of the tolerance. Draw better-conditioned inputs, or loosen it with judge=close(rtol=...)."
            ]
    covered = {name for alternative in alternatives for name in alternative.tasks}
    bare = ", ".join(t.name for t in key.tasks if t.name not in covered and t.kind is not TaskKind.FILE)
    advice = [f"No alternative defines {bare}. A second solution is what exposes a wrong reference."]
    solutions = counted(sum(len(alternative.tasks) for alternative in alternatives), "solution")
    finding = f"{solutions} at 100%, within a hundredth of the tolerance" if alternatives else "none"
    return Section("alternatives", finding, problems, advice if bare else ())


def lost_points(key: Key, alternative: Alternative, sandbox: Sandbox) -> list[str]:
    return [
        f"{alternative.name} fails {_check_name(result)}. Either it or the reference is wrong, "
        f"or the rubric is too strict.\n{result.message}\n{'' if result.hidden else result.example}".strip()
        for result in _first_failures(grade(key, alternative.submission, sandbox, alternative.tasks).results)
    ]


def _tightened(key: Key) -> Key:
    tasks = tuple(
        replace(
            task,
            checks=tuple(c._replace(judge=c.judge.tightened()) for c in task.checks),
        )
        for task in key.tasks
    )
    return replace(key, tasks=tasks)


def _first_failures(results: Iterable[Result]) -> list[Result]:
    return [failed[0] for failed in by_task(result for result in results if not result.passed).values()]


def _check_name(result: Result) -> str:
    return f"the {'hidden' if result.hidden else 'public'} {result.check} check of {result.task}"
