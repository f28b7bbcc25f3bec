"""Runs one's own functions in this process, unconfined: a notebook's check cell, and a rubric's mistakes."""

import contextlib
import linecache
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from types import ModuleType
from typing import Any

from autograder.host.calls import BUILT_IN, Executor
from autograder.key.model import Case, Key, Task
from autograder.loading.statements import Place
from autograder.protocol import HOST, PUBLIC, decode_reply, encode_reply
from autograder.sandbox.answers import Answer, Failure, Job, calls_of, read_answer
from autograder.values.references import Target

_ENGINE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD_LIBRARY = os.path.dirname(contextlib.__file__) + os.sep


class Interrupted(KeyboardInterrupt):
    """Someone interrupted a call. The `answer` has the lines that were running, and what they printed."""

    def __init__(self, task: Task, case: Case, answer: Answer) -> None:
        super().__init__()
        self.task = task
        self.case = case
        self.answer = answer


class LocalRunner:
    def __init__(self, namespace: Mapping[str, Any], key: Key) -> None:
        """`namespace` holds the top-level names or, for several files, each module by its dotted name."""
        self.namespace = namespace
        self.key = key
        self._executor = Executor(self._look_up, _is_own)

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        with _streams_and_warnings_kept():
            return [self._answers(job) for job in jobs]

    def is_stub(self, task: Task) -> bool:
        return False

    def obstacle(self, task: Task) -> Failure | None:
        for target in (task.target, *task.uses):
            try:
                self._look_up(target)
            except (LookupError, AttributeError):
                return self.absence(target)
        return None

    def absence(self, target: Target) -> Failure:
        return Failure("missing", None, f"{target.name} is not defined.")

    def place(self, filename: str, line: int) -> Place:
        return Place(f"{os.path.basename(filename)}, line {line}", linecache.getline(filename, line).strip())

    def _answers(self, job: Job) -> list[Answer]:
        if failure := self.obstacle(job.task):
            return [Answer(failure=failure)]
        answers = []
        for call, case in zip(calls_of(job), job.cases, strict=True):
            if job.relay:
                reply = self._executor.execute_relayed(call, partial(job.relay.answer, case))
            else:
                reply = self._executor.execute(call)
            answers.append(read_answer(decode_reply(encode_reply(reply)), job.task, case, self.place, None))
            if reply.error and reply.error.kind == "KeyboardInterrupt":
                raise Interrupted(job.task, case, answers[-1])
            if reply.error:
                break
        return answers

    def _look_up(self, target: Target) -> Any:
        if target.module == PUBLIC:
            return self.key.public[target.name]
        if target.module == HOST:
            return BUILT_IN[target.name]
        module = self.namespace.get(target.module)
        is_by_module = self.key.student_files and isinstance(module, ModuleType)
        names = vars(module) if is_by_module else self.namespace
        if not target.name:
            return module if is_by_module else _Attributes(names)
        name, *attributes = target.name.split(".")
        return reduce(getattr, attributes, names[name])


class _Attributes:
    """A namespace, seen as the module that it belongs to."""

    def __init__(self, names: Any) -> None:
        self.__dict__ = names


def _is_own(filename: str) -> bool:
    is_library = filename.startswith((_ENGINE, _STANDARD_LIBRARY, "<frozen ")) or "-packages" in filename
    return not is_library and filename != "public.py"


@contextlib.contextmanager
def _streams_and_warnings_kept() -> Iterator[None]:
    streams = sys.stdin, sys.stdout, sys.stderr
    try:
        with warnings.catch_warnings():
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
