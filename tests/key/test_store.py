from pathlib import Path

import pytest

from autograder.authoring.build import build_key
from autograder.errors import AutograderError
from autograder.grading import grade
from autograder.key.store import dump_key, load_key
from autograder.submission import Submission
from tests.toy import SEED, with_spread, write_toy


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return build_key(write_toy(tmp_path_factory.mktemp("toy")))


def test_a_key_survives_storage_and_names_its_format(key):
    assert dump_key(key).startswith(b"ml-autograder key 2\n")
    assert load_key(dump_key(key)) == key


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content.replace(b"key 2", b"key 99", 1), "format 99"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: b"PK", "not an answer key"),
    ],
)
def test_an_unreadable_key_says_why(key, spoil, cause):
    with pytest.raises(AutograderError, match=cause):
        load_key(spoil(dump_key(key)))


def test_the_students_key_holds_only_public_cases(key):
    content = dump_key(key.for_students())
    for check in (check for task in key.tasks for check in task.checks):
        assert all((case.arguments in content) != check.hidden for case in check.cases)
    assert str(SEED).encode() not in dump_key(key)
    assert key.for_students().points == key.points


def test_a_stored_key_of_format_1_still_grades(sandbox):
    """The file is never regenerated: every later release must open it."""
    stored = load_key(Path(__file__).with_name("format1.key").read_bytes())
    report = grade(stored, Submission.of_text("toy.py", with_spread("return x.var(ddof=1)")), sandbox)
    assert report.score == 8
    assert {result.diagnosis for result in report.results} == {None, "bessel"}
