"""A notebook's check cell: the public checks on functions as the kernel now has them."""

import contextlib
import linecache
import os
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from autograder.errors import AutograderError
from autograder.grading import select_tasks
from autograder.host.randomness import seeded_here
from autograder.intake.magics import translate_cell
from autograder.judge.follow_through import FollowThrough
from autograder.judge.scoring import Scorer
from autograder.key.model import Key, Task, TaskKind
from autograder.key.store import load_key
from autograder.loading.program import Program
from autograder.loading.statements import Place
from autograder.report.model import Result
from autograder.report.text import points, printable
from autograder.sandbox.answers import Failure
from autograder.sandbox.local import LocalRunner
from autograder.sandbox.sandboxes import Sandbox
from autograder.sandbox.targets import TargetCode
from autograder.selfcheck import KEY_FILE
from autograder.selfcheck.imports import import_warnings
from autograder.selfcheck.questions import question_notes
from autograder.selfcheck.run import check_folder
from autograder.selfcheck.verdicts import MARKS, State, Verdict, hidden_reminder, verdicts_of
from autograder.submission import Cell, Source, Submission
from autograder.values.references import Target

# Mid-tones, which show on light and dark themes alike.
_COLOURS: dict[State, str] = {"passed": "#2e9e4f", "to fix": "#e0483e", "to do": "#8a8f98"}
_CELLS = "your notebook"


class _KernelRunner(LocalRunner):
    """Calls the kernel's functions. What they use is read from the cells that have run."""

    def __init__(self, namespace: Mapping[str, Any], key: Key, program: Program) -> None:
        super().__init__(namespace, key)
        self._code = TargetCode(key, program, lambda: program.graph)

    def is_stub(self, task: Task) -> bool:
        return self._code.is_stub(task)

    def place(self, filename: str, line: int) -> Place:
        place = super().place(filename, line)
        return place if os.path.isfile(filename) else place._replace(where=f"{_CELLS}, line {line}")

    def obstacle(self, task: Task) -> Failure | None:
        name = task.target.top_level.name
        if task.kind is TaskKind.CALL and not callable(value := self.namespace.get(name, print)):
            advice = "Give that variable another name, and run the cell that defines the task again."
            return Failure("missing", None, f"{name} now holds a {type(value).__name__}. {advice}")
        return super().obstacle(task) or self._code.ban_failure(task)

    def absence(self, target: Target) -> Failure:
        return Failure("missing", None, f"{target.name} is not defined yet. Run the cell that defines it.")


def check_in_kernel(folder: Path, namespace: Mapping[str, Any], names: Sequence[object]) -> None:
    """Show the result for each task, given by name or as the function itself, or for all."""
    key = load_key((folder / KEY_FILE).read_bytes())
    only = [getattr(name, "__name__", str(name)) for name in names]
    try:
        tasks = select_tasks(key, only)
    except AutograderError as error:
        return _show(namespace, [], [str(error)], "")
    on_disk = [task for task in tasks if key.student_files or task.kind is TaskKind.FILE]
    in_kernel = [task for task in tasks if task not in on_disk]
    results: list[Result] = []
    warnings: list[str] = []
    if in_kernel:
        program = Program(_as_submission(folder, namespace))
        scorer = Scorer(key, _KernelRunner(namespace, key, program))
        with _settings_kept():
            scorer.run_phase(in_kernel, hidden=False)
            first = {task.name: list(scorer.results(task, hidden=False)) for task in in_kernel}
            follow_through = FollowThrough(key, first, lambda _: scorer, hidden=False)
            results += [result for task in in_kernel for result in follow_through.results(task)]
        warnings += import_warnings(program, key, [task.target.name for task in in_kernel])
    if on_disk:
        with Sandbox(trust=True) as sandbox:
            report = check_folder(folder, key, sandbox, [task.name for task in on_disk])
        results += report.results
        warnings += report.notes if key.student_files else ()
    warnings += question_notes(folder, key, only)
    footer = f"Public checks: {points(results)} points. {hidden_reminder(tasks)}" if tasks else ""
    _show(namespace, list(verdicts_of(results).values()), warnings, footer)


@contextlib.contextmanager
def _settings_kept() -> Iterator[None]:
    with seeded_here(), np.errstate(**np.geterr()), np.printoptions():
        yield


def _as_submission(folder: Path, namespace: Mapping[str, Any]) -> Submission:
    """The cells that have run, and the modules beside them. Only imports and bans are read from it."""
    if "get_ipython" in namespace:
        history = namespace["get_ipython"]().history_manager.input_hist_raw
        cells = tuple(Cell(text).translated(translate_cell(text)[0]) for text in history)
        main = Source(_CELLS, cells, is_notebook=True)
    else:
        main = _source(Path(namespace.get("__file__", "")))
    modules = {path.name: _source(path) for path in (*folder.glob("*.py"), *Path().glob("*.py"))}
    return Submission(main, path=_CELLS, modules=modules)


def _source(path: Path) -> Source:
    linecache.checkcache(str(path))
    return Source(path.name, (Cell("".join(linecache.getlines(str(path)))),))


def _show(namespace: Mapping[str, Any], verdicts: list[Verdict], warnings: list[str], footer: str) -> None:
    lines, boxes = [], []
    for verdict in verdicts:
        heading = f"{MARKS[verdict.state]} {verdict.task}  {verdict.points}"
        detail = "Not started yet." if verdict.state == "to do" else verdict.feedback
        lines += [heading, detail]
        boxes.append(_box(_COLOURS[verdict.state], heading, detail))
    for warning in map(printable, warnings):
        lines.append(warning)
        boxes.append(_box("#d99100", "", warning))
    text = "\n".join(filter(None, [*lines, footer]))
    if "get_ipython" not in namespace:
        return print(text)
    page = "".join([*boxes, f'<div style="opacity:.7;font-size:90%;margin:4px 0">{escape(footer)}</div>'])
    namespace["get_ipython"]().display_pub.publish({"text/plain": text, "text/html": page})


def _box(colour: str, heading: str, detail: str) -> str:
    """Inside <pre>, not even a formula is typeset."""
    title = f'<b style="color:{colour};white-space:pre">{escape(heading)}</b>'
    body = f'<pre style="white-space:pre-wrap;margin:2px 0;background:none">{escape(detail)}</pre>'
    style = f"border-left:4px solid {colour};background:{colour}14;padding:4px 10px;margin:4px 0"
    return f'<div style="{style}">{title if heading else ""}{body if detail else ""}</div>'
