import pytest

from autograder.authoring.cache import cached_key
from tests.classroom.classes import BESSEL, ODD, RIGHT, write_assignment
from tests.support import write_files


@pytest.fixture(scope="session")
def assignment(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session")
def key(assignment, private_cache):
    return cached_key(assignment)


@pytest.fixture
def export(tmp_path):
    return write_files(tmp_path / "class", {"a.py": RIGHT, "b.py": BESSEL, "c.py": ODD})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
