"""The cells that a kernel has run, and how far each got."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from autograder.intake.magics import translate_cell
from autograder.loading.statements import Statement, statements_of
from autograder.submission import Cell, Source

# What feedback calls these cells. Each is numbered as it was when it ran.
CELLS_RUN = "your notebook"


class CellRun(NamedTuple):
    """One execution of a cell."""

    cell: Cell
    # Only some front ends say which cell it was.
    cell_id: str | None = None
    # The line that raised an exception, or 0 if the cell did not compile.
    stopped_at: int | None = None

    @property
    def typed(self) -> str:
        return self.cell.typed or self.cell.text


class CellHistory:
    """Records each cell that an IPython shell runs."""

    def __init__(self, shell: Any) -> None:
        earlier = enumerate(shell.history_manager.input_hist_raw)
        self.runs = [CellRun(_cell(text, number)) for number, text in earlier if text.strip()]
        # A kernel starts beside its notebook, and the first cell may then move to the handout's folder.
        self.first_folder = Path(shell.user_ns.get("_dh", [os.curdir])[0])
        self._shell = shell
        shell.events.register("pre_run_cell", self._note_start)
        shell.events.register("post_run_cell", self._note_end)

    def source(self) -> Source:
        """Return the runs in order. Of many runs of one text, only the first and the last two are kept."""
        total = Counter(run.typed for run in self.runs)
        seen: Counter[str] = Counter()
        cells = []
        for run in self.runs:
            seen[run.typed] += 1
            if seen[run.typed] == 1 or seen[run.typed] >= total[run.typed] - 1:
                cells.append(run.cell)
        return Source(CELLS_RUN, tuple(cells), is_notebook=True)

    def as_notebook(self) -> Source:
        """Return the notebook that these runs suggest: each cell once, as it last was, where it first ran."""
        kept: list[CellRun] = []
        for run in self.runs:
            is_abandoned = run.stopped_at is not None and not _defined(run)
            earlier = next(_versions_of(run, kept), None)
            if earlier is not None:
                kept[earlier] = run
            elif not is_abandoned:
                kept.append(run)
        return Source(CELLS_RUN, tuple(run.cell for run in kept), is_notebook=True)

    def _note_start(self, info: Any) -> None:
        # Magics and editors run code that is in no cell.
        if info.store_history and info.raw_cell.strip():
            number = len(self._shell.history_manager.input_hist_raw)
            if self.runs:
                # Numbers must keep rising, even after the shell's history is cleared.
                number = max(number, (self.runs[-1].cell.number or 0) + 1)
            self.runs.append(CellRun(_cell(info.raw_cell, number), getattr(info, "cell_id", None)))

    def _note_end(self, result: Any) -> None:
        if result and not result.success and result.info.store_history and self.runs:
            self.runs[-1] = self.runs[-1]._replace(stopped_at=_line_reached(result))


def _cell(text: str, number: int) -> Cell:
    return Cell(text, number).translated(translate_cell(text)[0])


def _line_reached(result: Any) -> int:
    trace = result.error_in_exec and result.error_in_exec.__traceback__
    if not trace or not trace.tb_next:
        return 0
    # The first frame is IPython's, which also drops a cell's opening blank lines.
    text = result.info.raw_cell
    blank_lines = text.removesuffix(text.lstrip()).count("\n")
    return int(trace.tb_next.tb_lineno + blank_lines)


def _versions_of(run: CellRun, kept: Sequence[CellRun]) -> Iterator[int]:
    """Yield the positions of what seem to be earlier runs of the same cell, the latest first."""
    defined, bound = _defined(run), _bound(run)
    is_set_again = False
    for position in reversed(range(len(kept))):
        other = kept[position]
        if run.cell_id and other.cell_id:
            is_same_cell = run.cell_id == other.cell_id
        else:
            is_same_cell = bool(defined & _defined(other)) or (run.typed == other.typed and not is_set_again)
        if is_same_cell:
            yield position
        # After `K = 1` and `K = 2`, another `K = 1` must come last.
        is_set_again = is_set_again or bool(bound & _bound(other))


@lru_cache(maxsize=4096)
def _defined(run: CellRun) -> set[str]:
    return {statement.defines for statement in _statements(run) if statement.defines}


@lru_cache(maxsize=4096)
def _bound(run: CellRun) -> set[str]:
    return {name for statement in _statements(run) for name in statement.binds}


def _statements(run: CellRun) -> list[Statement]:
    return statements_of(Source(CELLS_RUN, (run.cell,), is_notebook=True))
