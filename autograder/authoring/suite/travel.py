"""Which files of a suite's folder go into its key: all but those that hold a solution."""

import posixpath
import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from autograder.authoring.lesson import LESSON
from autograder.authoring.locate import RUBRIC
from autograder.authoring.markers import holds_marker
from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.settings import OpenQuestion
from autograder.authoring.suite.student_files import StudentFiles
from autograder.errors import RubricError
from autograder.suites.sources import Script

MAX_MEGABYTES = 200
_RUBRIC_FILES = (RUBRIC, LESSON, "mistakes*.py")
_CODE = (".py", ".ipynb", ".pyc")


class Solutions:
    """Recognizes the versions of the student's files, whatever they are called."""

    def __init__(
        self,
        folder: SuiteFolder,
        students: StudentFiles,
        names: Mapping[str, Sequence[str]],
        solved: Mapping[str, Script],
    ) -> None:
        """`names` are those that the tests take from each module, and `solved` is the solution of each."""
        self.students = students
        self._folder = folder
        self._stems = {PurePosixPath(path).stem for path in students.modules.values()} - {"__init__"}
        # For each module, the functions and classes that students are to write.
        self._asked: list[set[str]] = []
        for module, taken in names.items():
            written = _defined_in(folder.text(solved[module].file)) if module in solved else set()
            if taken:
                self._asked.append(written.intersection(taken) or set(taken))

    def holds_one(self, file: str) -> bool:
        """Return whether the file is a version of a student's file, or an archive with one."""
        if file.endswith(".zip"):
            return self._is_in_archive(file)
        if not file.endswith(_CODE):
            return False
        is_a_version = any(defines_all(self._folder.text(file), names) for names in self._asked)
        return is_a_version or self.has_their_name(file) or self.has_markers(file)

    def has_markers(self, file: str) -> bool:
        return any(map(holds_marker, self._folder.text(file).splitlines()))

    def has_their_name(self, file: str) -> bool:
        return file.endswith(_CODE) and PurePosixPath(file).stem in self._stems

    def _is_in_archive(self, file: str) -> bool:
        """Return whether a zip is an earlier bundle or a class's export, which often lie in the folder."""
        try:
            with zipfile.ZipFile(self._folder.path / file) as archive:
                names = archive.namelist()
        except zipfile.BadZipFile:
            return False
        return "run_autograder" in names or any(map(self.has_their_name, names))


def travelling_files(
    folder: SuiteFolder, scripts: Sequence[Script], solutions: Solutions, has_rubric: bool
) -> dict[str, bytes]:
    """Return the folder's files. A solution is among them only if the tests' `scripts` compare with it."""
    imported = {script.file for script in scripts}
    paths = solutions.students.paths
    for file in sorted(imported.difference(paths)):
        # Were it taken for the suite's own, every student would get its points.
        if solutions.has_markers(file) and not solutions.has_their_name(file):
            doubt = f"{file} has solution markers, but is not among the student's files."
            raise OpenQuestion(doubt, "student_files", [*paths, file])
    texts = {f"/{posixpath.normpath(text)}" for script in scripts for text in script.strings}
    files = []
    for file in folder.files:
        is_used = file in imported or any(text.endswith(f"/{file}") for text in texts)
        is_of_rubric = has_rubric and any(fnmatchcase(file, pattern) for pattern in _RUBRIC_FILES)
        if file not in paths and (is_used or not (is_of_rubric or solutions.holds_one(file))):
            files.append(file)
    sizes = {file: (folder.path / file).stat().st_size for file in files}
    if sum(sizes.values()) > MAX_MEGABYTES * 2**20:
        largest = max(sizes, key=sizes.__getitem__)
        raise RubricError(f"its files come to more than {MAX_MEGABYTES} MB. The largest is {largest}")
    return {file: (folder.path / file).read_bytes() for file in files}


def defines_all(code: str, names: Collection[str]) -> bool:
    return bool(names) and _defined_in(code).issuperset(names)


def _defined_in(code: str) -> set[str]:
    """Return the names of functions and classes. This reads a notebook's JSON too."""
    return set(re.findall(r"(?:def|class) +(\w+)", code))
