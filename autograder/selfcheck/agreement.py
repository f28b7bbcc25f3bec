"""Grades a running notebook as Gradescope will, and says where that differs from the kernel's check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from autograder.grading import grade
from autograder.judge.scoring import Scorer
from autograder.key.model import CheckKind, Task, TaskKind
from autograder.loading.program import Program
from autograder.loading.statements import attempted
from autograder.report.model import Result, by_task, earned
from autograder.report.text import points, task_feedback
from autograder.sandbox.sandboxes import Sandbox
from autograder.selfcheck.differences import differences, uneven_uses
from autograder.selfcheck.history import CellHistory
from autograder.selfcheck.kernel_code import KernelCode, roots_of
from autograder.selfcheck.run import LIMITS
from autograder.selfcheck.saved import HandoutFolder, saved_notebook
from autograder.submission import Submission, Ungradable
from autograder.values import wire

_SAME_VALUE = "the kernel's value"
_NO_SAVED_COPY = (
    "No saved copy of this notebook is here, so a cell that you deleted, or edited and did not run, "
    "goes unnoticed. Restart and run all cells before you submit."
)


class Agreement:
    """Compares the kernel's results with those of the notebook as it would be uploaded."""

    def __init__(
        self, folder: HandoutFolder, code: KernelCode, history: CellHistory, scorer: Scorer, sandbox: Sandbox
    ) -> None:
        """The `scorer` is the one that checked the kernel's functions."""
        self._key = code.key
        self._folder = folder
        self._code = code
        self._history = history
        self._scorer = scorer
        self._sandbox = sandbox
        self._saved = saved_notebook(code.key, code.namespace, history)

    def warnings(self, results: Mapping[str, list[Result]], is_complete: bool) -> list[str]:
        """Return warnings about the kernel's `results`. If `is_complete`, they cover every task."""
        try:
            submission = self._submission()
        except Ungradable as problem:
            return [f"Warning: Gradescope could not grade this notebook as it was last saved. {problem}"]
        tasks = [task for task in self._key.tasks if task.name in results]
        # Importing a large package again takes seconds, which is too long for each task's own check.
        graded = self._grade(submission, tasks) if is_complete or not self._key.preloaded else {}
        warnings = [self._disagreement(Program(submission), tasks, results, graded)]
        if is_complete:
            warnings.append(self._other_work(submission, tasks) if self._saved else _NO_SAVED_COPY)
        return list(filter(None, warnings))

    def _submission(self) -> Submission:
        if self._saved:
            return self._folder.with_saved(self._saved)
        return self._folder.with_cells(self._history.as_notebook())

    def _grade(self, submission: Submission, tasks: Sequence[Task]) -> dict[str, list[Result]]:
        checked = (self._with_kernels_value(task) if task in tasks else task for task in self._key.tasks)
        key = replace(self._key, tasks=tuple(checked), find_lines=False)
        names = [task.name for task in tasks]
        return by_task(grade(key, submission, self._sandbox, names, lists_skipped=False).results)

    def _with_kernels_value(self, task: Task) -> Task:
        """Return a variable's task with a check for the kernel's value: its own looks only at the form."""
        if task.kind is not TaskKind.VARIABLE:
            return task
        run = self._scorer.check_run(task, task.checks[0])
        if not run.is_sound:
            return task
        cases = tuple(case.with_answer(wire.encode(answer.value)) for case, answer in run.pairs)
        check = run.check._replace(name=_SAME_VALUE, points=(0.0,), cases=cases, kind=CheckKind.VALUES)
        return replace(task, checks=(*task.checks, check))

    def _disagreement(
        self,
        notebook: Program,
        tasks: Sequence[Task],
        results: Mapping[str, list[Result]],
        graded: Mapping[str, list[Result]],
    ) -> str:
        """Return one warning for all the tasks on which the kernel and the notebook differ, or ""."""
        effects: list[str] = []
        remarks: list[str] = []
        # A notebook may write the module that is graded, which then has no cells to compare.
        has_cells = notebook.submission.main.is_notebook
        for task in tasks:
            here = results[task.name]
            there = graded.get(task.name, here)
            found = differences(self._code, notebook, roots_of([task])) if has_cells else []
            if earned(here) != earned(there):
                effects.append(f"{task.name} would get {points(there)}, not {points(here)}")
            elif any(result.check == _SAME_VALUE and not result.passed for result in there):
                effects.append(f"{task.name} would have another value")
            elif found and any(result.passed for result in here):
                # The hidden checks may yet tell the two apart.
                effects.append(f"{task.name} rests on other code")
            else:
                continue
            remarks += found or self._unexplained(notebook, task, there)
        if not effects:
            return ""
        graded_text = f"{self._saved.name} as it is saved" if self._saved else "your cells, each run once"
        heading = f"Warning: Gradescope grades {graded_text}, where {'; '.join(effects)}."
        return "\n".join([heading, *dict.fromkeys(remarks)])

    def _unexplained(self, notebook: Program, task: Task, graded: Sequence[Result]) -> Iterator[str]:
        """Yield what is known when the code is the same, and yet the results differ."""
        yield from uneven_uses(self._code, notebook, roots_of([task]))
        yield f"Restart and run all cells, to see `{task.name}` as it is graded."
        if binder := notebook.graph.last_binder(task.target.top_level.name):
            yield str(binder.place)
        if said := task_feedback([result for result in graded if result.check != _SAME_VALUE]):
            yield f"Gradescope would say: {said}"
        if any(result.outcome in ("timeout", "memory") for result in graded):
            yield LIMITS

    def _other_work(self, submission: Submission, tasks: Sequence[Task]) -> str:
        """Return a warning if the folder holds other work, which a zip of it would be graded by."""
        other = self._folder.graded_if_zipped()
        if not other or other.main == submission.main:
            return ""
        statements = self._code.graph.statements
        imported = {found.package for statement in statements for found in statement.imports}
        is_imported_here = Path(other.path).stem in imported
        is_started = not attempted(other.main).isdisjoint(self._key.target_names)
        if is_imported_here or not is_started or not differences(self._code, Program(other), roots_of(tasks)):
            return ""
        return f"Warning: a zip of this folder would be graded by {other.path}, and not by this notebook."
