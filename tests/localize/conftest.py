import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.localize import locator
from autograder.localize.memory import Memory
from autograder.submission import Submission
from tests.localize.course import write_course


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("lines") / "work")


@pytest.fixture(scope="session")
def key(course, private_cache):
    return cached_key(course)


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(locator, "MEMORY", Memory())


@pytest.fixture
def failures(key, sandbox):
    """Return a function from a module's text to its failed public results."""

    def of(source, *tasks):
        report = grade(key, Submission.of_text("work.py", source), sandbox, tasks)
        return [result for result in report.public if not result.passed]

    return of
