"""A notebook's check cell: the public checks on what the kernel now has, and on what would be graded."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from autograder.errors import AutograderError
from autograder.grading import select_tasks
from autograder.host.randomness import seeded_here
from autograder.judge.examples import call_text, printed_text
from autograder.judge.follow_through import FollowThrough
from autograder.judge.scoring import Scorer
from autograder.key.model import Key, Task, TaskKind
from autograder.key.store import load_key
from autograder.report.model import Result
from autograder.report.text import points, printable
from autograder.sandbox.local import Interrupted
from autograder.selfcheck import KEY_FILE
from autograder.selfcheck.agreement import Agreement
from autograder.selfcheck.display import show
from autograder.selfcheck.imports import import_warnings
from autograder.selfcheck.kernel_code import KernelCode, KernelRunner
from autograder.selfcheck.lines import with_lines
from autograder.selfcheck.questions import question_notes
from autograder.selfcheck.releases import newer_releases
from autograder.selfcheck.run import check_folder
from autograder.selfcheck.sandboxes import sandbox_of_kernel
from autograder.selfcheck.saved import HandoutFolder
from autograder.selfcheck.verdicts import Verdict, hidden_reminder, verdicts_of
from autograder.selfcheck.watch import watch


class CheckInterrupted(KeyboardInterrupt):
    """Stops the cells that are queued, as any interrupt does."""

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows in place of the checker's own frames."""
        return ["The check was interrupted."]


def check_in_kernel(folder: Path, namespace: Mapping[str, Any], names: Sequence[object]) -> None:
    """Show the result for each task, given by name or as the function itself, or for all."""
    key = load_key((folder / KEY_FILE).read_bytes())
    only = [getattr(name, "__name__", str(name)) for name in names]
    warnings = list(newer_releases(folder, key.name))
    try:
        tasks = select_tasks(key, only)
    except AutograderError as error:
        show(namespace, [], [str(error), *warnings])
        return
    on_disk = [task for task in tasks if key.student_files or task.kind is TaskKind.FILE]
    in_kernel = [task for task in tasks if task not in on_disk]
    results: list[Result] = []
    try:
        if in_kernel:
            results, notes = _check_kernel(folder, key, namespace, in_kernel, is_complete=not only)
            warnings += notes
        if on_disk:
            sandbox = sandbox_of_kernel(key.host_modules)
            report = check_folder(folder, key, sandbox, [task.name for task in on_disk])
            results += report.results
            if key.student_files:
                warnings += report.notes
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt, Interrupted):
            show(namespace, [_interrupted(key, interrupt)], [])
        raise CheckInterrupted from None
    warnings += question_notes(folder, key, only)
    footer = f"Public checks: {points(results)} points. {hidden_reminder(tasks)}" if tasks else ""
    show(namespace, list(verdicts_of(results).values()), warnings, footer)


def fetch_case(folder: Path, task: str, check: str, index: int) -> tuple[Any, Any]:
    """Return the arguments and the keywords of a public case."""
    (found,) = select_tasks(load_key((folder / KEY_FILE).read_bytes()), [task])
    case = {each.name: each.cases for each in found.checks if not each.hidden}[check][index]
    return case.args, case.kwargs


def _check_kernel(
    folder: Path, key: Key, namespace: Mapping[str, Any], tasks: Sequence[Task], is_complete: bool
) -> tuple[list[Result], list[str]]:
    """Return the tasks' results, and warnings."""
    history = watch(namespace["get_ipython"](), folder).history if "get_ipython" in namespace else None
    code = KernelCode(folder, key, namespace, history)
    files = HandoutFolder(folder, key)
    scorer = Scorer(key, KernelRunner(code))
    with _settings_kept():
        scorer.run_phase(tasks, hidden=False)
        first = {task.name: list(scorer.results(task, hidden=False)) for task in tasks}
        follow_through = FollowThrough(key, first, lambda _: scorer, hidden=False)
        results = {task.name: follow_through.results(task) for task in tasks}
        used = code.names_used_by(tasks)
        warnings = [*code.replaced_helpers(used), *code.failed_definitions(used)]
        warnings += import_warnings(code.program, key, [task.target.name for task in tasks])
        try:
            results = with_lines(code, files, scorer, follow_through.own_faults, results)
            if history:
                agreement = Agreement(files, code, history, scorer, sandbox_of_kernel(key.host_modules))
                warnings += agreement.warnings(results, is_complete)
        except (AutograderError, OSError) as error:
            warnings.append(f"Warning: this could not be compared with what Gradescope will grade. {error}")
    return [result for found in results.values() for result in found], warnings


def _interrupted(key: Key, interrupt: Interrupted) -> Verdict:
    task, answer = interrupt.task, interrupt.answer
    check = next((check for check in task.checks if interrupt.case in check.cases), task.checks[0])
    lines = [
        "Your code was still running here. Does this loop ever end?",
        *map(str, answer.failure.places if answer.failure else ()),
        call_text(key, task, check, interrupt.case),
        printed_text(answer.printed),
    ]
    return Verdict(task.name, "to fix", "interrupted", printable("\n".join(filter(None, lines))))


@contextlib.contextmanager
def _settings_kept() -> Iterator[None]:
    """Afterwards, the notebook has its own random state and NumPy settings back."""
    with seeded_here(), np.errstate(**np.geterr()), np.printoptions():
        yield
