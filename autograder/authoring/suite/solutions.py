"""Where the instructor's own versions of the student's files are."""

import posixpath
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from autograder.authoring.markers import skeleton_of, solution_blocks
from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.settings import Settings, read_settings
from autograder.errors import RubricError
from autograder.key.suite import Suite

_SOLUTION_FOLDERS = ("solution", "solutions")


def solution_files(folder: SuiteFolder, settings: Settings, paths: Collection[str]) -> dict[str, str]:
    """Return the instructor's own version of each of these student files, where the folder has one."""
    if settings.solution:
        return versions_in(folder, settings.solution, paths)
    homes = [home for home in (".", *_SOLUTION_FOLDERS) if home in folder.folders]
    return {path: file for home in homes for path, file in versions_in(folder, home, paths).items()}


def solution_of(path: Path, suite: Suite) -> dict[str, bytes]:
    """Return the instructor's own work, by the paths at which the tests expect a student's."""
    found = solution_files(SuiteFolder(path), read_settings(path), suite.student_files)
    return {name: (path / file).read_bytes() for name, file in found.items()}


def skeletons_of(folder: SuiteFolder, settings: Settings, paths: Collection[str]) -> dict[str, str]:
    """Return the code that students start from: the starter, or else the solution less its marked blocks."""
    code = [path for path in paths if path.endswith(".py")]
    skeletons = {}
    for path, file in solution_files(folder, settings, code).items():
        if solution_blocks(folder.text(file), file):
            skeletons[path] = skeleton_of(folder.text(file), file)
    starter = versions_in(folder, settings.starter, code) if settings.starter else {}
    return skeletons | {path: folder.text(file) for path, file in starter.items()}


def versions_in(folder: SuiteFolder, home: str, paths: Iterable[str]) -> dict[str, str]:
    """Return the version of each path that the folder `home` has, under that path or under its bare name."""
    if home not in folder.folders:
        raise RubricError(f"it has no folder {home}, which suite.yaml names")
    found = {}
    for path in paths:
        places = (str(PurePosixPath(home, name)) for name in (path, posixpath.basename(path)))
        if file := next((place for place in places if place in folder.files), None):
            found[path] = file
    return found
