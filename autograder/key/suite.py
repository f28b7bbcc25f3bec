"""What a key holds of an instructor's own suite."""

import posixpath
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Framework = Literal["unittest", "pytest"]
_FIELDS_IN_FORMAT_1 = 7


class SuiteTest(NamedTuple):
    """One test of an instructor's suite. Its `task` is its class's name, or else its file's."""

    # Such as "tests/test_knn.py::Voting.test_ties". It is the same on every import.
    id: str
    task: str
    name: str
    points: float
    number: str | None
    visibility: str
    tags: tuple[str, ...]
    # The column that it fills, in place of earning points.
    leaderboard: str | None

    @property
    def file(self) -> str:
        return self.id.partition("::")[0]


class Suite(NamedTuple):
    """An instructor's gradescope-utils or pytest suite. Paths start at the top of its folder."""

    # The whole folder, without the solution.
    files: Mapping[str, bytes]
    test_files: tuple[str, ...]
    # The student's modules, the main one first, and the names that the suite takes from that one.
    modules: tuple[str, ...]
    names: tuple[str, ...]
    # Every name that it may ask of any of them, or "*" if it computes names.
    words: tuple[str, ...]
    # The files among `files` that student code may import.
    provided: tuple[str, ...]
    tests: tuple[SuiteTest, ...] = ()
    # Where the tests expect what students hand in: a file for each of `modules`, then any others.
    student_files: tuple[str, ...] = ()
    framework: Framework = "unittest"
    # The start of `sys.path`.
    import_folders: tuple[str, ...] = ("",)
    working_folder: str = ""
    # The modules of the pytest plugins that requirements.txt brings.
    plugins: tuple[str, ...] = ()
    # What requirements.txt lists, but is neither installed nor imported by the tests.
    absent_packages: tuple[str, ...] = ()

    def path_of(self, module: str) -> str:
        """Return where the tests expect one of the student's modules."""
        return self.student_files[self.modules.index(module)]


def suite_from(stored: Any) -> Suite:
    """Return the Suite that a key stores as nested tuples."""
    suite = Suite(*stored)
    suite = suite._replace(tests=tuple(SuiteTest(*test) for test in suite.tests))
    if len(stored) > _FIELDS_IN_FORMAT_1:
        return suite
    # In format 1, any module could be imported by its bare name.
    folders = (posixpath.dirname(file) for file in suite.files if file.endswith(".py"))
    return suite._replace(
        student_files=tuple(f"{module.replace('.', '/')}.py" for module in suite.modules),
        import_folders=tuple(dict.fromkeys(["tests", "", *folders])),
    )
