"""The self-check under pytest: one test a task, one grading for them all, and one report at the end."""

import gc
import re
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from autograder.errors import AutograderError
from autograder.key.store import load_key
from autograder.report.model import Report
from autograder.selfcheck import CHECKER, KEY_FILE
from autograder.selfcheck.questions import names_checked, question_notes, question_verdicts
from autograder.selfcheck.releases import newer_releases
from autograder.selfcheck.run import check_folder, summary
from autograder.selfcheck.sandboxes import sandbox_for_pytest
from autograder.selfcheck.verdicts import MARKS, State, Verdict, verdicts_of

_COLOURS: dict[State | None, dict[str, bool]] = {
    "passed": {"green": True},
    "to fix": {"red": True, "bold": True},
}
_PLAIN_MARKS = str.maketrans("".join(MARKS.values()), "+x-")


def exact_keywords(expression: str, tasks: Sequence[str]) -> str:
    """Return a -k expression in which a task's name selects that task alone, and not all that contain it."""

    def rewrite(match: re.Match[str]) -> str:
        word = match[0].lower()
        containing = [task for task in tasks if word in task.lower()]
        named = [task for task in containing if word == task.lower()] or containing
        if not named or match[0] in ("and", "or", "not"):
            return match[0]
        return "(" + " or ".join(f"[{task}]" for task in named) + ")"

    return re.sub(r"[^\s()]+", rewrite, expression)


class SelfCheck:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.key = load_key((folder / KEY_FILE).read_bytes())
        except AutograderError as error:
            raise pytest.UsageError(f"{error} Unzip the handout's {CHECKER} folder again.") from None
        self.sandbox = sandbox_for_pytest(self.key) if self.key.tasks else None
        self.report: Report | None = None
        self._selected: dict[str, str] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._nothing_matched = False

    def check(self, task: str) -> None:
        self._verdicts = self._verdicts or self._check_all()
        if (verdict := self._verdicts[task]).state != "passed":
            # Editors show this message beside the test.
            notes = self.report.notes if self.report and not self.report.files else ()
            pytest.fail("\n".join([verdict.feedback, *notes]), pytrace=False)

    def _check_all(self) -> dict[str, Verdict]:
        if self.sandbox is None:
            return question_verdicts(self.folder, self.key)
        try:
            self.report = check_folder(self.folder, self.key, self.sandbox, [*self._selected.values()])
        except AutograderError as error:
            pytest.exit(f"The self-check could not run. {error}", pytest.ExitCode.INTERNAL_ERROR)
        return verdicts_of(self.report.results)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        if had_tasks := any(map(self._task_of, items)):
            config.option.keyword = exact_keywords(config.option.keyword, names_checked(self.key))
        yield
        self._nothing_matched = had_tasks and not items

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = {item.nodeid: task for item in session.items if (task := self._task_of(item))}

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Return a category of our own, for which pytest prints no traceback and no list of failures."""
        verdict = self._verdicts.get(self._selected.get(report.nodeid, ""))
        return (verdict.state, "", verdict.state.upper()) if verdict and report.when == "call" else None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._nothing_matched:
            terminalreporter.write_line(
                f"No task matches. The tasks are {', '.join(names_checked(self.key))}."
            )
        if not self._verdicts:
            return
        if self.report:
            for text, state in summary(self.report, self.key):
                terminalreporter.write_line(_for_console(text), **_COLOURS.get(state, {}))
        notes = [*question_notes(self.folder, self.key), *newer_releases(self.folder, self.key.name)]
        for note in notes:
            terminalreporter.write_line(_for_console("\n" + note.replace("\n", "\n  ")))

    def pytest_unconfigure(self) -> None:
        if self.sandbox:
            self.sandbox.close()
        gc.freeze()  # Or else pytest searches all that was imported for garbage, five times, as it exits.

    def _task_of(self, item: pytest.Item) -> str | None:
        if isinstance(item, pytest.Function) and item.path == self.folder / f"test_{self.key.module}.py":
            return str(item.callspec.params["task"]) if "self_check" in item.fixturenames else None
        return None


def _for_console(text: str) -> str:
    """Return the text in letters that the console has. Else pytest would escape all of it, line ends too."""
    encoding = sys.stdout.encoding
    if "utf" in encoding.lower():
        return text
    return text.translate(_PLAIN_MARKS).encode(encoding, "replace").decode(encoding)
