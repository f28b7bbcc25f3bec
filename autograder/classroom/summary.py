"""The files about the whole class, which a run writes last."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from autograder.classroom import file_names
from autograder.classroom.exports.model import Notice
from autograder.classroom.findings import Findings
from autograder.classroom.grades import TOTAL, Grade, number
from autograder.classroom.pages.report import report_page
from autograder.classroom.records import Student
from autograder.classroom.results_folder import ResultsFolder
from autograder.classroom.spreadsheets.table import to_csv
from autograder.classroom.stored import StoredClass

if TYPE_CHECKING:
    from autograder.classroom.spreadsheets.gradebook import Gradebook


class StudentScores(NamedTuple):
    """The part of a Grade that the class's tables need."""

    # It has the TOTAL only if that is final.
    by_task: dict[str, float]
    pending: tuple[str, ...] = ()
    # For a grade that an earlier rubric gave, the points that it is out of.
    earlier_maximum: float | None = None
    awaits_staff: bool = False

    @classmethod
    def of(cls, grade: Grade) -> "StudentScores":
        scores = grade.scores if grade.is_final else grade.task_scores
        decided = {task: score for task, score in scores.items() if task not in grade.undecided}
        earlier_maximum = None if grade.is_regraded else grade.report.max_score
        return cls(decided, grade.pending, earlier_maximum, grade.awaits_staff)


class Move(NamedTuple):
    id: str
    name: str
    task: str
    before: str
    after: str


class Summary(NamedTuple):
    # The totals that are final, by id.
    totals: dict[str, float]
    # How many students wait for marks, and how many have no grade at all.
    pending: int
    missing: int
    maximum: float
    # The mean of the totals. One that an earlier rubric gave is first scaled to the maximum.
    mean: float
    moves: list[Move]
    notices: list[Notice]
    # What was filled in, in words.
    gradebook: str | None


def write_class_files(
    folder: ResultsFolder,
    stored: StoredClass,
    findings: Findings,
    graded: Mapping[str, StudentScores],
    gradebook: "Gradebook | None",
    notices: list[Notice],
) -> Summary:
    """Write the files, and return a summary. `graded` has, by id, each student who has a grade."""
    findings.rows.sort(key=lambda row: row.order)
    students = [row.student for row in findings.rows]
    maximum, before = findings.maximum, folder.memory.scores
    totals = {id: scores.by_task[TOTAL] for id, scores in graded.items() if TOTAL in scores.by_task}
    pending = {id for id, scores in graded.items() if id not in totals and not scores.awaits_staff}
    missing = {student.person.id for student in students} - totals.keys() - pending
    # Students without a grade come first.
    notices = sorted(notices, key=lambda notice: (notice.subject not in missing, notice))
    earlier_maxima = {id: scores.earlier_maximum for id, scores in graded.items() if scores.earlier_maximum}
    mean = _mean(totals, maximum, earlier_maxima)

    files, filled = {}, None
    if gradebook:
        filled = gradebook.fill(totals, maximum, pending, earlier_maxima)
        notices += filled.notices
        files[file_names.GRADEBOOK] = filled.content
    moves = [
        move
        for student in students
        if student.person.id in graded
        for move in _moves(student, before.get(student.person.id, {}), graded[student.person.id])
    ]
    if moves:
        files[file_names.CHANGES] = to_csv([Move._fields, *moves])
    files[file_names.PROBLEMS] = to_csv([Notice._fields, *notices])
    files[file_names.REPORT] = report_page(findings, notices)
    files[file_names.GRADES] = to_csv(_grades_table(students, graded, findings.tasks, stored))
    folder.write(files)

    # The scores are remembered last, so that the run which finishes an interrupted one lists every move.
    folder.memory.scores = {id: scores for id, scores in before.items() if id in missing}
    folder.memory.scores |= {id: scores.by_task for id, scores in graded.items()}
    about_gradebook = filled.summary if filled else None
    return Summary(totals, len(pending), len(missing), maximum, mean, moves, notices, about_gradebook)


def _mean(totals: Mapping[str, float], maximum: float, earlier_maxima: Mapping[str, float]) -> float:
    scaled = [
        total * maximum / earlier_maxima[id] if id in earlier_maxima else total
        for id, total in totals.items()
    ]
    return sum(scaled) / max(len(scaled), 1)


def _grades_table(
    students: list[Student], graded: Mapping[str, StudentScores], tasks: list[str], stored: StoredClass
) -> list[list[str]]:
    deadlines = stored.deadlines
    header = ["id", "name", *tasks, "total"]
    extra_columns = []
    if stored.key.questions:
        extra_columns.append("pending")
    if deadlines.timed or any(student.late is not None for student in students):
        extra_columns.append("late")
    if deadlines.timed and deadlines.penalty:
        extra_columns.append("late_percent")
    table = [header + extra_columns]
    for student in students:
        id = student.person.id
        scores, lateness = graded.get(id, StudentScores({})), deadlines.late.get(id)
        is_late = lateness is not None if id in deadlines.timed else student.late
        cells = {
            "pending": " ".join(scores.pending),
            "late": {True: "yes", False: "no", None: ""}[is_late],
            "late_percent": number(lateness.percent if lateness else 0),
        }
        points = [_cell(scores.by_task, task) for task in (*tasks, TOTAL)]
        table.append([id, student.person.name, *points, *(cells[column] for column in extra_columns)])
    return table


def _moves(student: Student, before: Mapping[str, float], scores: StudentScores) -> list[Move]:
    """Return the scores that changed. A first mark, and the total that waited for it, are no change."""
    after = scores.by_task
    tasks = [task for task in {**after, **before} if task != TOTAL]
    had_total = TOTAL in before
    return [
        Move(student.person.id, student.person.name, task or "total", _cell(before, task), _cell(after, task))
        for task in (*tasks, TOTAL)
        if before.get(task, 0) != after.get(task, 0) and (had_total or task in before)
    ]


def _cell(scores: Mapping[str, float], task: str) -> str:
    return number(scores[task]) if task in scores else ""
