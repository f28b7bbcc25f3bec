"""The files about the whole class, which a run writes last."""

from collections.abc import Mapping
from typing import NamedTuple

from autograder.classroom import results_folder as files
from autograder.classroom.exports.model import Notice
from autograder.classroom.findings import Findings
from autograder.classroom.grades import TOTAL, Grade, number
from autograder.classroom.pages.report import report_page
from autograder.classroom.records import Student
from autograder.classroom.results_folder import ResultsFolder
from autograder.classroom.spreadsheets.gradebook import Gradebook
from autograder.classroom.spreadsheets.table import to_csv
from autograder.classroom.stored import StoredClass


class StudentScores(NamedTuple):
    """The little of a Grade that the class's sheets need."""

    # By task. It has the TOTAL only if that is final.
    scores: dict[str, float]
    pending: tuple[str, ...] = ()
    # For a grade that an earlier rubric gave, the points that it is out of.
    earlier_maximum: float | None = None

    @classmethod
    def of(cls, grade: Grade) -> "StudentScores":
        scores = grade.scores if grade.is_final else grade.task_scores
        return cls(scores, grade.pending, None if grade.is_regraded else grade.report.max_score)


class Move(NamedTuple):
    id: str
    name: str
    task: str
    before: str
    after: str


class Summary(NamedTuple):
    # By id, those that are final.
    totals: dict[str, float]
    # How many students wait for marks, and how many have no grade at all.
    pending: int
    missing: int
    maximum: float
    # Of the totals, with any that an earlier rubric gave scaled to the maximum.
    mean: float
    moves: list[Move]
    notices: list[Notice]
    gradebook: str | None


def write_class_files(
    folder: ResultsFolder,
    stored: StoredClass,
    findings: Findings,
    standings: Mapping[str, StudentScores],
    gradebook: Gradebook | None,
    notices: list[Notice],
) -> Summary:
    """Return what was written. A student without a standing has no grade."""
    findings.rows.sort(key=lambda row: row.order)
    students = [row.student for row in findings.rows]
    maximum, before = findings.maxima[TOTAL], folder.memory.scores
    totals = {id: standing.scores[TOTAL] for id, standing in standings.items() if TOTAL in standing.scores}
    pending = standings.keys() - totals.keys()
    missing = {student.person.id for student in students} - standings.keys()
    # Students without a grade come first.
    notices = sorted(notices, key=lambda notice: (notice.subject not in missing, notice))
    maxima = {id: standing.earlier_maximum for id, standing in standings.items() if standing.earlier_maximum}
    scaled = [total * maximum / maxima[id] if id in maxima else total for id, total in totals.items()]
    mean = sum(scaled) / max(len(scaled), 1)
    filled = None
    if gradebook:
        filled = gradebook.fill(totals, maximum, pending, maxima)
        notices += filled.notices
        folder.write(files.GRADEBOOK, filled.content)
    moves = [
        move
        for student in students
        if student.person.id in standings
        for move in _moves(student, before.get(student.person.id, {}), standings[student.person.id])
    ]
    if moves:
        folder.write(files.CHANGES, to_csv([Move._fields, *moves]))
    folder.write(files.PROBLEMS, to_csv([Notice._fields, *notices]))
    folder.write(files.REPORT, report_page(findings, notices))
    folder.write(files.GRADES, to_csv(_grades(students, standings, findings.tasks, stored)))
    # Only now, so that the run which finishes an interrupted one lists every move.
    folder.memory.scores = {id: scores for id, scores in before.items() if id in missing}
    folder.memory.scores |= {id: standing.scores for id, standing in standings.items()}
    return Summary(
        totals, len(pending), len(missing), maximum, mean, moves, notices, filled and filled.summary
    )


def _grades(
    students: list[Student], standings: Mapping[str, StudentScores], tasks: list[str], stored: StoredClass
) -> list[list[str]]:
    deadlines = stored.deadlines
    header = ["id", "name", *tasks, "total"]
    more = []
    if stored.key.questions:
        more.append("pending")
    if deadlines.timed or any(student.late is not None for student in students):
        more.append("late")
    if deadlines.timed and deadlines.penalty:
        more.append("late_percent")
    table = [header + more]
    for student in students:
        id = student.person.id
        standing, lateness = standings.get(id, StudentScores({})), deadlines.late.get(id)
        is_late = lateness is not None if id in deadlines.timed else student.late
        cells = {
            "pending": " ".join(standing.pending),
            "late": {True: "yes", False: "no", None: ""}[is_late],
            "late_percent": number(lateness.percent if lateness else 0),
        }
        scores = [_cell(standing.scores, task) for task in (*tasks, TOTAL)]
        table.append([id, student.person.name, *scores, *(cells[column] for column in more)])
    return table


def _moves(student: Student, before: Mapping[str, float], standing: StudentScores) -> list[Move]:
    """Return the scores that changed. A first mark, and the total that waited for it, are no change."""
    after = standing.scores
    tasks = [task for task in {**after, **before} if task != TOTAL]
    had_total = TOTAL in before
    return [
        Move(*student.person[:2], task or "total", _cell(before, task), _cell(after, task))
        for task in (*tasks, TOTAL)
        if before.get(task, 0) != after.get(task, 0) and (had_total or task in before)
    ]


def _cell(scores: Mapping[str, float], task: str) -> str:
    return number(scores[task]) if task in scores else ""
