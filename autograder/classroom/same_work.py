"""Recognizes work that is given again, so that its marks count even if more or less of it is now stored.

Large PDFs are stored only for an assignment with questions, and early folders of format 2 have none.
"""

from dataclasses import replace

from autograder.classroom.database import Database, work_digest
from autograder.classroom.records import Student
from autograder.classroom.upgrade import format_1_digest
from autograder.intake.gather import Upload
from autograder.key.model import Key
from autograder.report.model import Report
from autograder.submission import Ungradable

# Among the names that were looked for in an upload, this says that its large PDFs were stored.
LARGE_PDFS = "*.pdf"


def tied_to_earlier(
    student: Student, earlier: Student, upload: Upload | None, database: Database, key: Key
) -> Student:
    """Return the student with the digests that marks bear, as far as their work is what it was."""
    first_digests, unseen = dict(earlier.first_digests), set(earlier.without_pdfs)
    if key.questions and earlier.work and LARGE_PDFS not in database.omissions(earlier.work).looked_for:
        unseen.add(earlier.work)
    if upload and unseen and (bare := digest_without_large_pdfs(upload)) in unseen:
        # From now on the PDFs' content is known, so a change in it counts.
        unseen.remove(bare)
        times = {student.submitted, earlier.submitted} - {""}
        was_handed_in_again = bare == earlier.work and len(times) > 1
        if bare != student.work and not was_handed_in_again:
            first_digests[student.work] = earlier.upload if bare == earlier.work else bare
            first_digests |= _digests_without_pdfs(upload, key)
    is_same = student.fault or _has_same_files(student, earlier, upload, database, key)
    return student._replace(
        upload=earlier.upload if is_same else first_digests.get(student.work, student.work),
        first_digests=first_digests,
        without_pdfs=sorted(unseen),
    )


def with_first_digests(report: Report, student: Student) -> Report:
    """Return the Report with each answer under the digest that marks on it bear."""
    if not student.first_digests:
        return report
    answers = {
        name: answer._replace(digest=student.first_digests.get(answer.digest, answer.digest))
        for name, answer in report.answers.items()
    }
    return replace(report, answers=answers)


def digest_without_large_pdfs(upload: Upload | Ungradable | None) -> str:
    """Return the digest that the work has when they are not stored, or "" if no files were read."""
    return work_digest(upload.without_large_pdfs()) if isinstance(upload, Upload) else ""


def _has_same_files(
    student: Student, earlier: Student, upload: Upload | None, database: Database, key: Key
) -> bool:
    if student.work in (earlier.work, earlier.upload):
        return True
    if not earlier.work:
        # A folder of format 1 stored no work, only a digest of another kind.
        return upload is not None and format_1_digest(upload) == earlier.upload
    # The rubric may have lost its questions.
    return not key.questions and digest_without_large_pdfs(database.upload(earlier.work)) == student.work


def _digests_without_pdfs(upload: Upload, key: Key) -> dict[str, str]:
    """Return, by each answer's digest, the one that it has while large PDFs are not stored."""
    from autograder.intake.written import find_answers

    now = find_answers(key, upload).by_question
    before = find_answers(key, upload.without_large_pdfs()).by_question
    return {now[name].digest: before[name].digest for name in now}
