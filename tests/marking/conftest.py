import shutil

import pytest

from tests.classroom.classes import grade_class
from tests.marking.serving import CLASS, serving, write_assignment
from tests.support import write_files


@pytest.fixture(scope="session")
def homework(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session")
def graded_once(homework, tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("marking")
    grade_class(homework, write_files(folder / "class", CLASS), folder / "out")
    return folder / "out"


@pytest.fixture
def out(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "out")


@pytest.fixture
def site(out):
    with serving(out, "--marker", "ta1", "--marker", "ta2") as running:
        yield running
