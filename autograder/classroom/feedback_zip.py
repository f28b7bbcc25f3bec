"""Every student's feedback page in one zip, laid out as their platform takes it."""

import os
import zipfile
from collections.abc import Iterable

from autograder.classroom.file_names import FEEDBACK, FEEDBACK_ZIP, student_file
from autograder.classroom.records import Student
from autograder.classroom.results_folder import ResultsFolder

# Higher levels take three times as long, for a zip that is a tenth smaller.
_COMPRESSION_LEVEL = 1


def write_feedback_zip(folder: ResultsFolder, students: Iterable[Student]) -> None:
    """Zip the pages as they are on disk, so that one that staff edited goes back as edited."""
    name_of = _moodle_name if folder.memory.platform == "Moodle" else _plain_name
    draft = folder.path / f".{os.urandom(8).hex()}.tmp"
    try:
        with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as archive:
            for student in students:
                page = folder.read(student_file(student.folder, FEEDBACK))
                if page is not None:
                    archive.writestr(name_of(student), page)
        draft.replace(folder.path / FEEDBACK_ZIP)
    finally:
        draft.unlink(missing_ok=True)


def _plain_name(student: Student) -> str:
    return f"{student.folder}.html"


def _moodle_name(student: Student) -> str:
    """Return a name that Moodle can split at underscores. Before 4.1, it needs the last one too."""
    name = student.person.name.replace("_", " ").encode(errors="replace").decode()
    return f"{name}_{student.person.id}_assignsubmission_file_/{FEEDBACK}"
