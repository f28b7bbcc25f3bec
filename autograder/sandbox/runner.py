"""Runs a rubric's cases on a submission, a phase at a time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from autograder.key.model import Case, Task
from autograder.protocol import FIRST_RELAYED, MAX_QUESTION_BYTES, Reply, Request, Status, encode_request
from autograder.report.model import GRADER_FAULT
from autograder.sandbox.answers import (
    Answer,
    Failure,
    Job,
    Relay,
    calls_of,
    read_accident,
    read_answer,
)
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.session import Session
from autograder.sandbox.targets import TargetCode
from autograder.values import wire
from autograder.values.references import Target

# A request is in the host's memory while its calls run, and must not use up their limit.
_MAX_REQUEST_BYTES = 2**22
# For all of a reply but its value.
_REPLY_MARGIN = 2**18


class SandboxRunner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._program = session.program
        self._obstacles: dict[str, Failure | None] = {}
        # Whether the next job is to run alone, in a fresh host.
        self._is_retrial_due = False
        self.code = TargetCode(session.key, session.program, lambda: session.graph)

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        is_retrial, self._is_retrial_due = self._is_retrial_due, False
        jobs = jobs[:1] if is_retrial else _first_batch(jobs)
        task = jobs[0].task
        done: list[list[Answer]] = []
        answers: list[Answer] = []
        try:
            process = self._session.host(task.megabytes)
            runnable = [job for job in jobs if not self._obstacle(job.task)]
            series: list[Any] = [calls_of(job) for job in runnable]
            process.send(_request(*series), self._limit(task))
            for job in jobs:
                task, answers = job.task, []
                is_spoiled = self._receive(process, job, answers)
                done.append(answers)
                if is_spoiled:
                    self._session.retire()
                    break
        except Accident as accident:
            self._session.retire()
            if accident.cause is Cause.SCRATCH_FULL and not is_retrial:
                # The files may be those of an earlier job, or of a later one that the host had gone on to.
                self._is_retrial_due = True
            elif not self._session.is_worth_retrying(accident, task.seconds):
                failure = read_accident(accident, task.seconds, self._program.place)
                done.append([*answers, Answer(failure=failure)])
        return done

    def is_stub(self, task: Task) -> bool:
        return task.target.name in self._session.names and self.code.is_stub(task)

    def _limit(self, task: Task) -> Limit:
        return Limit(task.seconds, self._session.clock.deadline_for(task.name))

    def _receive(self, process: Process, job: Job, answers: list[Answer]) -> bool:
        """Add the job's answers to `answers`, and return whether the host is spoiled."""
        if obstacle := self._obstacle(job.task):
            answers.append(Answer(failure=obstacle))
            return False
        limit = self._limit(job.task)
        for case in job.cases:
            size = case.max_answer_bytes + _REPLY_MARGIN
            if job.relay:
                reply = self._relay(process, job.relay, case, size + MAX_QUESTION_BYTES, limit)
            else:
                reply = self._session.receive(process, size, limit)
            try:
                answer = read_answer(reply, job.task, case, self._program.place, self._session.key.importable)
            except wire.MALFORMED:
                raise process.abandon(Cause.DAMAGED) from None
            answers.append(self._with_cause(answer))
            if answer.failure:
                break
        return reply.is_spoiled

    def _relay(self, process: Process, relay: Relay, case: Case, size: int, limit: Limit) -> Reply:
        """Answer the host's questions, within the call's one time limit, and return the call's reply."""
        with process.on_one_stopwatch():
            while (reply := self._session.receive(process, size, limit)).status is Status.CALLBACK:
                position = (reply.callback or 0) - FIRST_RELAYED
                if not 0 <= position < len(relay.targets):
                    raise process.abandon(Cause.DAMAGED)
                process.send(
                    encode_request(Request.ANSWER, relay.answer(case, position, reply.value), None), limit
                )
        return reply

    def _obstacle(self, task: Task) -> Failure | None:
        """Return the reason not to call the task at all, if there is one."""
        if task.name not in self._obstacles:
            needed = (target for used in (task.target, *task.uses) for target in (used.top_level, used))
            absences = (self._absence(target) for target in needed if self.code.is_here(target))
            self._obstacles[task.name] = self.code.ban_failure(task) or next(filter(None, absences), None)
        return self._obstacles[task.name]

    def _absence(self, target: Target) -> Failure | None:
        if target.name in self._session.names:
            return None
        return self._session.why_unbound(target.name) or self.code.missing_failure(target)

    def _with_cause(self, answer: Answer) -> Answer:
        """Trace a NameError back to the statement that failed to bind the name."""
        failure = answer.failure
        cause = self._session.why_unbound(failure.missing_name) if failure and failure.missing_name else None
        if failure is None or cause is None:
            return answer
        summary = f"It needs `{failure.missing_name}`, which did not load. {cause.summary}"
        places = (*failure.places[-1:], *cause.places)
        slug = cause.slug if cause.slug == GRADER_FAULT else failure.slug
        traced = failure._replace(slug=slug, summary=summary, detail=cause.detail, places=places)
        return answer._replace(failure=traced)


def _first_batch(jobs: Sequence[Job]) -> Sequence[Job]:
    """Return as many of the first jobs as one request can hold."""
    size = 0
    for position, job in enumerate(jobs):
        size += sum(len(case.arguments) for case in job.cases)
        if position and (size > _MAX_REQUEST_BYTES or job.task.megabytes != jobs[0].task.megabytes):
            return jobs[:position]
    return jobs


# Most of a class gets the same few requests.
@lru_cache(maxsize=8)
def _request(*series: Any) -> bytes:
    return encode_request(Request.RUN, series)
