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
    assert dump_key(key).startswith(b"ml-autograder key 3\n")
    assert load_key(dump_key(key)) == key


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content.replace(b"key 3", b"key 99", 1), "format 99"),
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


@pytest.mark.parametrize("is_stored_again", [False, True])
def test_a_stored_key_of_format_2_still_follows_through(sandbox, is_stored_again):
    """The file is never regenerated. In its reference, `squash` is tanh."""
    stored = load_key(Path(__file__).with_name("format2.key").read_bytes())
    key = load_key(dump_key(stored)) if is_stored_again else stored
    source = "def squash(z, scale=1.0): return z\ndef energy(X): return (squash(z=X) ** 2).sum()"
    report = grade(key, Submission.of_text("chain.py", source), sandbox)
    assert report.score == 2
    assert {result.diagnosis for result in report.results if result.task == "energy"} == {"follow-through"}
