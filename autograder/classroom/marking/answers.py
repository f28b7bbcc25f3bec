"""Who gave which answer to each task. It holds only digests, so a large class fits in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.classroom.findings import worth
from autograder.classroom.records import Record, Student
from autograder.classroom.stored import StoredClass
from autograder.report.model import NO_ANSWER, Result, by_task, earned


class Answer(NamedTuple):
    """One submission's work on one task."""

    # Stands for the submission in addresses, where an id would name the student.
    handle: str
    # Several for a group's submission.
    students: tuple[Student, ...]
    # What a mark on it must bear.
    digest: str
    # The grader's score, or None for a question.
    computed: float | None
    # Equal for identical answers, and for code with the same wrong output.
    likeness: Hashable


@dataclass
class Task:
    name: str
    maximum: float
    is_question: bool
    # By handle, with alike answers together and the commonest first. Code is here only if it lost points.
    answers: dict[str, Answer] = field(default_factory=dict)


class Submission(NamedTuple):
    handle: str
    students: tuple[Student, ...]


class Index:
    def __init__(self, stored: StoredClass) -> None:
        self.stored = stored
        questions = {question.name for question in stored.key.questions}
        self.tasks = {
            name: Task(name, points, name in questions) for name, points in stored.key.task_points.items()
        }
        # By the handle of each of its students.
        self.submissions: dict[str, Submission] = {}
        self.students = {handle_of(student): student for student in stored.students.values()}
        alike: dict[str, dict[Hashable, list[Answer]]] = defaultdict(lambda: defaultdict(list))
        for submission in _submissions(stored):
            self.submissions |= dict.fromkeys(map(handle_of, submission.students), submission)
            record = stored.record(submission.students[0].person.id)
            for name, results in by_task(record.report.results).items() if record else ():
                is_manual = results[0].is_manual
                # A suite may bring tests that the key does not list, and a kept grade may have old tasks.
                self.tasks.setdefault(name, Task(name, worth(results), is_manual))
                if record and (is_manual or _is_worth_reading(results)):
                    answer = answer_in(record, submission, results)
                    alike[name][answer.likeness].append(answer)
        for name, groups in alike.items():
            commonest_first = sorted(groups.values(), key=len, reverse=True)
            self.tasks[name].answers = {
                answer.handle: answer for group in commonest_first for answer in group
            }


def handle_of(student: Student) -> str:
    return hashlib.sha256(student.person.id.encode(errors="surrogatepass")).hexdigest()[:16]


def answer_in(record: Record, submission: Submission, results: Sequence[Result]) -> Answer:
    """Return the answer to the task that has these results."""
    if results[0].is_manual:
        written = record.report.answers.get(results[0].task, NO_ANSWER)
        # An answer with a note must be seen by itself: the rest of it may be in a file that was not read.
        return Answer(
            *submission, written.digest, None, submission.handle if written.note else written.digest
        )
    return Answer(*submission, record.upload, earned(results), _output(results) or submission.handle)


def _submissions(stored: StoredClass) -> list[Submission]:
    """Return them in the order of their handles, which tells nothing about whose each is."""
    members = defaultdict(list)
    for student in sorted(stored.students.values(), key=handle_of):
        members[student.handin, student.work, student.upload].append(student)
    return [Submission(handle_of(students[0]), tuple(students)) for students in members.values()]


def _is_worth_reading(results: Sequence[Result]) -> bool:
    was_attempted = any(result.was_attempted for result in results)
    return was_attempted and earned(results) < worth(results)


def _output(results: Sequence[Result]) -> Hashable:
    """Return what is equal for the same wrong output. It is None for a crash, whose causes may differ."""
    failed = [result for result in results if not result.passed]
    for result in failed:
        is_known = result.fingerprint or result.named or result.is_loop_free
        if result.outcome != "wrong" or not is_known:
            return None
    return tuple((result.check, result.hidden, result.diagnosis, result.fingerprint) for result in failed)
