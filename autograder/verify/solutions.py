"""Grades whole files the way a student's are graded: the reference, its skeleton and the alternatives."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from autograder.authoring.markers import skeleton_of, solution_blocks
from autograder.grading import grade
from autograder.key.model import Key
from autograder.key.policies import counted
from autograder.loading.program import Program
from autograder.report.model import Result, by_task, earned
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission
from autograder.verify.model import Section


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def check_reference(key: Key, source: str, sandbox: Sandbox) -> Section:
    report = grade(key, Submission.of_text(f"{key.module}.py", source), sandbox)
    problems = [
        f"The reference fails {_check_name(result)}.\n{result.message}"
        for result in _first_failures(report.results)
    ]
    return Section("reference", "earns 100%", problems)


def check_skeleton(key: Key, source: str, sandbox: Sandbox) -> Section:
    name = f"{key.module}.py"
    report = grade(key, Submission.of_text(name, skeleton_of(source, name)), sandbox)
    problems = []
    for task, results in by_task(report.results).items():
        started = next((result for result in results if result.outcome != "unattempted"), None)
        advice = "Put the solution between `# BEGIN SOLUTION` and `# END SOLUTION`, inside the function."
        if earned(results):
            problems.append(f"The skeleton earns {earned(results):g} points for {task}. {advice}")
        elif started:
            problems.append(f"In the skeleton, {task} is not a plain to-do. {advice}\n{started.message}")
    return Section("skeleton", "earns 0", problems, list(_likely_oversights(key, source)))


def _likely_oversights(key: Key, source: str) -> Iterator[str]:
    name = f"{key.module}.py"
    starts = [block.start + 1 for block in solution_blocks(source, name)]
    graph = Program(Submission.of_text(name, source)).graph
    graded = set(key.names).union(*map(graph.calls, key.names))

    def is_marked(node: ast.stmt) -> bool:
        return any(node.lineno < start < (node.end_lineno or 0) for start in starts)

    for top in ast.parse(source).body:
        if isinstance(top, ast.FunctionDef | ast.ClassDef) and top.name not in graded and is_marked(top):
            yield f"Students must fill in {top.name}, but no task grades it."
        elif isinstance(top, ast.ClassDef) and top.name in key.names:
            for method in (node for node in top.body if isinstance(node, ast.FunctionDef)):
                if not method.name.startswith("__") and not is_marked(method):
                    yield f"{top.name}.{method.name} has no markers, so students get its code."


def alternatives_in(folder: Path, key: Key) -> Iterator[tuple[Submission, list[str]]]:
    """Each file of other correct solutions, with the tasks that it defines."""
    for path in sorted(folder.glob("alternatives/[!._]*.py")):
        submission = Submission.of_text(f"alternatives/{path.name}", read_source(path))
        defined = Program(submission).graph.binders
        yield submission, [name for name in key.names if name in defined]


def check_alternatives(key: Key, folder: Path, sandbox: Sandbox) -> Section:
    alternatives, problems, strict = list(alternatives_in(folder, key)), [], _tightened(key)
    for submission, names in alternatives:
        file = submission.main.name
        if not names:
            problems.append(f"{file} defines none of the tasks. Check its names, or remove it.")
            continue
        # What passes the tightened key passes the real one, so a sound file is graded just once.
        for near in _first_failures(grade(strict, submission, sandbox, names).results):
            problems += lost_points(key, submission, [near.task], sandbox) or [
                f"{file} passes {_check_name(near)}, but is off by over a hundredth of the tolerance. "
                "Draw better-conditioned inputs, or loosen it with judge=close(rtol=...)."
            ]
    covered = {name for _, names in alternatives for name in names}
    bare = ", ".join(name for name in key.names if name not in covered)
    advice = [f"No alternative defines {bare}. A second solution is what exposes a wrong reference."]
    solutions = counted(sum(len(names) for _, names in alternatives), "solution")
    finding = f"{solutions} at 100%, within a hundredth of the tolerance" if alternatives else "none"
    return Section("alternatives", finding, problems, advice if bare else ())


def lost_points(key: Key, submission: Submission, names: list[str], sandbox: Sandbox) -> list[str]:
    return [
        f"{submission.main.name} fails {_check_name(result)}. Either it or the reference is wrong, "
        f"or the rubric is too strict.\n{result.message}\n{'' if result.hidden else result.example}".strip()
        for result in _first_failures(grade(key, submission, sandbox, names).results)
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
