"""One submission in a sandbox: loads it, runs its tasks, and replaces its host after each accident."""

import marshal
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from autograder import wire
from autograder.key.model import DEFAULT_MEGABYTES, Case, Key, Task
from autograder.loading.parsing import Broken
from autograder.loading.program import Program
from autograder.loading.statements import Statement
from autograder.sandbox.answers import Answer, Failure, read_accident, read_answer, read_error, reply_limit
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.sandboxes import Sandbox

LOAD_SECONDS = 3.0
# After this many accidents in loading, only definitions and imports run; after twice as many, nothing does.
_PATIENCE = 3
_MAX_NOTED = 8


class Session:
    def __init__(self, sandbox: Sandbox, program: Program, key: Key) -> None:
        self.sandbox = sandbox
        self.program = program
        self.key = key
        self.deadline = math.inf
        self._process: Process | None = None
        self._megabytes = 0
        self._names: set[str] = set()
        self._load_accidents = 0
        # Statements that are not tried (again), and those that raised in the latest load.
        self._barred = {s: _syntax_error(s, s.code) for s in program.statements if isinstance(s.code, Broken)}
        self._raised: dict[Statement, Failure] = {}

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.retire()

    def retire(self) -> None:
        """Ends the present host. The next request gets a fresh one."""
        if self._process:
            process, self._process = self._process, None
            process.close()

    def host(self, megabytes: int = DEFAULT_MEGABYTES) -> Process:
        """A host with the submission loaded. Raises `Accident` only if loading is beyond saving."""
        if megabytes != self._megabytes:
            self.retire()
        while self._process is None:
            self._process, self._megabytes = self.sandbox.start(megabytes, self.key.data), megabytes
            try:
                self._load(self._process)
            except Accident as accident:
                self.retire()
                self._bar_culprit(accident)
        return self._process

    def run(self, task: Task, cases: Sequence[Case], count_lines: bool = False) -> list[Answer]:
        answers: list[Answer] = []
        limit = Limit(task.seconds, self.deadline)
        try:
            process = self.host(task.megabytes)
            if obstacle := self._obstacle(task):
                return [Answer(failure=obstacle)]
            sent = [(case.arguments, reply_limit(case)) for case in cases]
            process.send(wire.encode(("run", task.name, task.driver, sent, count_lines)), limit)
            for _, size in sent:
                answers.append(self._read_answer(process, receive_value(process, size, limit)))
                if answers[-1].failure:
                    break
            spoiled = receive_value(process, 100, limit) is not False
            if spoiled or (answers[-1].failure and answers[-1].failure.outcome == "memory"):
                self.retire()
        except Accident as accident:
            self.retire()
            if not answers or (len(answers) < len(cases) and not answers[-1].failure):
                answers.append(Answer(failure=read_accident(accident, task.seconds, self.program.place)))
        return answers

    def calls(self, task: str) -> set[str]:
        return self.program.calls(task)

    def why_unbound(self, name: str) -> Failure | None:
        """What went wrong with the statement that should have made this name, if there is one."""
        failures = {**self._raised, **self._barred}
        binders = (s for s in reversed(self.program.statements) if name in s.names.binds and s in failures)
        return next(map(failures.get, binders), None)

    def notes(self) -> list[str]:
        """What failed or was skipped in loading."""
        failures = {**self._raised, **self._barred}
        skipped = []
        for statement in self.program.skipped:
            if isinstance(statement.node, Broken) and statement.defines:
                failures[statement] = _syntax_error(statement, statement.node)
            else:
                skipped.append(statement)
        notes = [f"While loading your file: {failure.explain()}" for failure in failures.values()]
        return [*notes[:_MAX_NOTED], *([_skipped_note(skipped)] if skipped else [])]

    def _load(self, process: Process) -> None:
        numbers = {statement: number for number, statement in enumerate(self.program.statements)}
        plan = {
            module: [
                (numbers[s], None if s in self._barred else marshal.dumps(s.code), s.defines) for s in needed
            ]
            for module, needed in self.program.plan.items()
        }
        public = self.key.public_source
        random = bool(self.key.packages) or "random" in self.program.text or "random" in public
        limit = Limit(LOAD_SECONDS * (3 if self.key.packages else 1), self.deadline)
        request = "load", self.key.module, plan, self.key.importable, _compiled(public), random
        process.send(wire.encode(request), limit)
        reply = receive_value(process, 2**22, limit)
        try:
            raised, names = reply
            statements, place = self.program.statements, self.program.place
            self._raised = {statements[number]: read_error(raised[number], place) for number in raised}
            self._names = set(names)
        except (ValueError, TypeError, LookupError):
            raise process.abandon(Cause.DAMAGED) from None

    def _bar_culprit(self, accident: Accident) -> None:
        if accident.cause is Cause.DEADLINE and not accident.frames:
            raise accident
        self._load_accidents += 1
        if self._load_accidents > 2 * _PATIENCE + 1:
            raise accident
        failure = read_accident(accident, LOAD_SECONDS, self.program.place)
        running = (
            self.program.statement_at(filename, line)
            for filename, line, name in accident.frames[::-1]
            if name == "<module>"
        )
        culprit = next(running, None)
        for statement in self.program.statements:
            harmless = statement.defines or statement.is_import or not statement.names.reads_now
            suspect = not harmless and (culprit is None or self._load_accidents >= _PATIENCE)
            if statement is culprit or suspect or self._load_accidents > 2 * _PATIENCE:
                self._barred.setdefault(statement, failure)

    def _obstacle(self, task: Task) -> Failure | None:
        file = self.program.submission.main.name
        if use := self.program.banned_use(task.name, task.banned):
            return Failure("wrong", "banned", f"{use[0]} is not allowed in this task.", places=(use[1],))
        if task.name not in self._names:
            return self.why_unbound(task.name) or Failure("missing", None, self._absence(task.name, file))
        if self.program.is_stub(task.name):
            return Failure("unattempted", None, "Not started yet.")
        return None

    def _absence(self, name: str, file: str) -> str:
        import difflib

        others = self.program.main.definitions.keys() - {task.name for task in self.key.tasks}
        spellings = {other.lower(): other for other in sorted(others)}
        near = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.8)
        advice = f" It has {spellings[near[0]]}: the name must match exactly." if near else ""
        return f"{file} does not define {name} at its top level.{advice}"

    def _read_answer(self, process: Process, reply: Any) -> Answer:
        try:
            answer = read_answer(reply, self.program.place)
        except ValueError:
            raise process.abandon(Cause.DAMAGED) from None
        failure = answer.failure
        if failure and failure.missing_name and (cause := self.why_unbound(failure.missing_name)):
            summary = f"It needs `{failure.missing_name}`, which did not load. {cause.summary}"
            places = (*failure.places[-1:], *cause.places)
            return answer._replace(
                failure=failure._replace(summary=summary, detail=cause.detail, places=places)
            )
        return answer


def receive_value(process: Process, size: int, limit: Limit) -> Any:
    """Return the next reply, decoded."""
    try:
        return wire.decode(process.receive(size, limit))
    except wire.DamagedMessage:
        raise process.abandon(Cause.DAMAGED) from None


def _skipped_note(skipped: list[Statement]) -> str:
    heading = "Skipped, because no graded function needs them:"
    quoted = list(dict.fromkeys(str(statement.place) for statement in skipped))
    if len(quoted) <= _MAX_NOTED:
        return "\n".join([heading, *quoted])
    unit = "cells" if skipped[-1].page.cell else "lines"
    numbers = list(dict.fromkeys(str(statement.page.cell or statement.first) for statement in skipped))
    return f"{heading} statements in {unit} {', '.join(numbers[:40])}{' and more' * (len(numbers) > 40)}."


def _syntax_error(statement: Statement, broken: Broken) -> Failure:
    return Failure("error", "syntax-error", broken.error, places=(statement.page.place(broken.error_line),))


@cache
def _compiled(public_source: str) -> bytes:
    return marshal.dumps(compile(public_source, "public.py", "exec"))
