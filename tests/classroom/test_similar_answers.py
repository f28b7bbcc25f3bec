"""Answers that agree to the last bit point to a copy, and what honest work has in common does not."""

import random
import re
import zipfile

import numpy as np
import pytest

from autograder.authoring.cache import cached_key
from autograder.classroom.similarity.answer_view import AnswerView
from autograder.classroom.similarity.code_view import CodeView
from autograder.classroom.similarity.digests import DIGEST, RIGHT, digests_of
from autograder.classroom.similarity.operations import hash_of
from autograder.classroom.similarity.profile import digests_in, excerpts_in, fragments_in, profile_of
from autograder.classroom.similarity.ranking import best_pairs
from autograder.grading import grade
from autograder.judge.check_run import CheckRun
from autograder.key.model import Case
from autograder.sandbox.answers import Answer
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from autograder.values import wire
from autograder.values.tensors import Tensor
from tests.support import autograder, write_files

pd = pytest.importorskip("pandas")

SOLUTION = """
import numpy as np

def moments(x):
    # BEGIN SOLUTION
    return x.mean(axis=0), (x * x).mean(axis=0)
    # END SOLUTION

def best(x):
    # BEGIN SOLUTION
    return x.argmax(axis=0)
    # END SOLUTION
"""
RUBRIC = """
import work
from autograder.authoring import Assignment

assignment = Assignment(work, title="Moments", seed=5)

@assignment.task(points=2)
def moments(rng, size):
    return rng.normal(size=(size.n, size.d))

@moments.mistake("You divided by n - 1.")
def bessel(x):
    return x.mean(axis=0), (x * x).sum(axis=0) / (len(x) - 1)

@moments.check("large", points=1)
def _(rng, size):
    return 1000 + rng.normal(size=(size.n, size.d))

@assignment.task(points=2)
def best(rng, size):
    return rng.normal(size=(size.n, size.d))
"""
SQUARES = "(x * x).mean(axis=0)"
BACKWARDS = "(x * x / len(x))[::-1].sum(axis=0)"
NO_HASHES = np.empty(0, np.uint32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("moments"), {"work.py": SOLUTION, "rubric.py": RUBRIC})


@pytest.fixture(scope="module")
def key(folder, private_cache):
    return cached_key(folder)


@pytest.fixture(scope="module")
def digests_with(key):
    """Grades the solution with other code for its second moment."""
    with open_sandbox(many=True) as sandbox:

        def digests(squares):
            runs = []
            grade(key, Submission.of_text("work.py", SOLUTION.replace(SQUARES, squares)), sandbox, runs=runs)
            return np.frombuffer(digests_of(runs), DIGEST)

        yield digests


def digests_for(key, expected, actual, arguments=()):
    """The digests of one answer to a case of the test's own."""
    task = key.tasks[0]
    case = Case(wire.encode(arguments), wire.encode(expected))
    answer = Answer(wire.decode(wire.encode(actual)))
    run = CheckRun(key, task, task.checks[0]._replace(cases=(case,)), [answer])
    return np.frombuffer(digests_of([run]), DIGEST)


def made_up(bits, values=RIGHT):
    """A student's digests, with one task for each of the bits."""
    return np.array([(task, task, values, own) for task, own in enumerate(bits)], DIGEST).tobytes()


def honest_class(size):
    """Each student's fragments of code, and their ways to round six tasks."""
    rngs = list(map(random.Random, range(size)))
    code = [np.array(rng.sample(range(400), 40), np.uint32) << 7 for rng in rngs]
    return code, [made_up(rng.choices(range(8), k=6)) for rng in rngs]


def scores(code, answers):
    pairs = best_pairs(CodeView(code, NO_HASHES), AnswerView(answers), 10_000)
    return {(pair.first, pair.second): pair.score for pair in pairs}


def test_a_disguise_keeps_the_bits_and_another_order_of_operations_does_not(digests_with):
    original = digests_with(BACKWARDS)
    disguised = digests_with("np.sum(np.flipud(np.square(x) / x.shape[0]), 0)")
    assert original.tolist() == disguised.tolist()
    assert (original != digests_with(SQUARES)).tolist() == [False, True, False]
    assert set(original["values"]) == {RIGHT}


def test_an_answer_has_one_digest_whether_or_not_it_is_sent_as_the_references_is(digests_with):
    assert digests_with(f"{SQUARES}.tolist()").tolist() == digests_with(SQUARES).tolist()


@pytest.mark.parametrize("factor", ["len(x) / (len(x) - 1)", "3"], ids=["named", "unnamed"])
def test_one_wrong_formula_has_the_same_values_however_it_is_rounded(digests_with, factor):
    mean, squares, _ = digests_with(f"{SQUARES} * {factor}")
    _, backwards, _ = digests_with(f"{BACKWARDS} * {factor}")
    assert mean["values"] == RIGHT != squares["values"] == backwards["values"]
    assert squares["bits"] != backwards["bits"]
    assert squares["values"] != digests_with(f"-{SQUARES} * {factor}")[1]["values"]


def test_values_that_are_wrong_only_in_a_later_check_count(digests_with):
    digests = digests_with(f"{SQUARES}.clip(max=100)")
    assert (digests["values"] == RIGHT).tolist() == [True, True, True, False, True]


@pytest.mark.parametrize("squares", ["None", "np.zeros(x.shape[1])", "x[0] * np.nan", "object()"])
def test_a_part_with_no_real_answer_has_no_digest(digests_with, squares):
    assert digests_with(squares).tolist() == digests_with(SQUARES)[[0, 2]].tolist()


def test_a_task_that_raises_has_no_digest(digests_with):
    assert digests_with("1 / 0")["task"].tolist() == [hash_of("best")]


@pytest.mark.parametrize(
    "make",
    [
        lambda x: x,
        lambda x: {"a": [np.array([[x]])]},
        lambda x: np.array([1 + x * 1j]),
        lambda x: Tensor(np.array([x]), "float64"),
        lambda x: pd.DataFrame({"x": [x, 1.0]}),
    ],
    ids=["number", "nested", "complex", "tensor", "table"],
)
def test_the_last_bit_of_any_kind_of_result_counts(key, make):
    [same], [near], [wrong] = (digests_for(key, make(0.3), make(x)) for x in (0.3, 0.1 + 0.2, 0.4))
    assert same["bits"] != near["bits"]
    assert same["values"] == near["values"] == RIGHT != wrong["values"]


@pytest.mark.parametrize("make", [str, lambda text: pd.Series([text])], ids=["text", "column"])
def test_wrong_text_has_values(key, make):
    values = [set(digests_for(key, make("a"), make(text))["values"]) for text in "abbc"]
    assert {RIGHT} == values[0] != values[1] == values[2] != values[3]


def test_whole_numbers_have_the_same_bits_in_any_type(key):
    labels = np.array([1, 0, 2])
    forms = labels, labels.astype(np.float32), labels.tolist()
    assert len({digests_for(key, labels, form).tobytes() for form in forms}) == 1


def test_answers_to_other_cases_are_another_part(key):
    assert digests_for(key, 0.3, 0.3, (1,))["part"] != digests_for(key, 0.3, 0.3, (2,))["part"]


def test_a_result_of_many_parts_has_few_digests(key):
    counts = {f"word {number}": 1.0 + number for number in range(1000)}
    assert len(digests_for(key, counts, counts)) == 32


def test_a_fault_in_making_digests_costs_only_them(key, monkeypatch):
    monkeypatch.setattr("autograder.classroom.similarity.digests._rounded", lambda _: 1 / 0)
    assert not len(digests_for(key, 0.5, 0.7))


def test_a_profile_without_digests_is_read(key):
    profile = profile_of(key, Submission.of_text("work.py", SOLUTION))
    without = profile.replace(": ", " ", 1)
    assert digests_in(without) == digests_in("") == b""
    assert fragments_in(without).hashes.tolist() == fragments_in(profile).hashes.tolist() != []
    assert excerpts_in(without) == excerpts_in(profile)


def test_a_copy_whose_code_is_all_rewritten_is_found_by_its_answers():
    code, answers = honest_class(60)
    answers[3] = answers[40] = made_up(range(100, 106))
    code[40] = np.setdiff1d(code[40], code[3])
    assert (3, 40) not in scores(code, [b""] * 60)
    assert next(iter(scores(code, answers))) == (3, 40)


def test_one_shared_rounding_says_less_than_several():
    code, _ = honest_class(30)

    def score(tasks):
        return scores(code, [made_up([student in (3, 7)] * tasks) for student in range(30)])[3, 7]

    assert 0 < 2 * score(1) < score(6)


@pytest.mark.parametrize(
    "answers",
    [
        [made_up([7, 7])] * 30,
        [made_up([student, student]) for student in range(30)],
        [made_up([7, 7])] * 2 + [b""] * 28,
        [made_up([7, 7])] * 2 + [made_up([student, student], values=student) for student in range(2, 30)],
    ],
    ids=["whole numbers", "random", "only two started", "only two are right"],
)
def test_answers_that_tell_nothing_change_no_score(answers):
    code, _ = honest_class(30)
    assert scores(code, answers) == scores(code, [b""] * 30) != {}


def test_the_same_wrong_values_count_even_if_they_are_rounded_differently():
    code, _ = honest_class(30)
    answers = [made_up([7, 7])] * 30
    answers[3], answers[7] = made_up([1, 1], values=9), made_up([2, 2], values=9)
    assert next(iter(scores(code, answers))) == (3, 7)


def test_no_answers_take_a_score_below_that_of_the_code():
    code, answers = honest_class(40)
    code[1] = code[0]
    by_code, with_answers = scores(code, [b""] * 40), scores(code, answers)
    assert all(with_answers[pair] >= score - 1e-5 for pair, score in by_code.items())
    assert next(iter(with_answers)) == (0, 1)


def test_a_student_without_digests_is_scored_by_code_alone():
    code, answers = honest_class(40)
    code[1], answers[0] = code[0], b""

    def of_the_first(answers):
        return {pair: score for pair, score in scores(code, answers).items() if 0 in pair}

    assert of_the_first(answers) == pytest.approx(of_the_first([b""] * 40), abs=1e-5)


def test_staff_are_told_of_a_task_only_if_all_of_it_agrees_and_few_others_do():
    def student(*bits):
        tasks = 1, 2, 3, 3
        return np.array([(tasks[part], part, RIGHT, own) for part, own in enumerate(bits)], DIGEST).tobytes()

    answers = AnswerView([student(5, 0, 5, 5), student(5, 0, 5, 6), *[student(0, 0, 0, 0)] * 20])
    assert answers.tasks_with_same_rare_bits(0, 1) == {1}


def test_a_class_run_tells_staff_of_the_same_bits_and_tells_nobody_else(folder, tmp_path):
    files = {f"s{number}.py": SOLUTION for number in range(14)}
    files["first.py"] = SOLUTION.replace(SQUARES, BACKWARDS)
    files["second.py"] = SOLUTION.replace(SQUARES, "np.sum(np.flipud(np.square(x) / x.shape[0]), 0)")
    out = tmp_path / "out"
    autograder("grade-class", folder, write_files(tmp_path / "class", files), "--out", out, "--jobs", "1")
    assert (out / "similarity.csv").read_text("utf-8-sig").splitlines()[1].startswith("first,second,")
    page = (out / "similarity.html").read_text("utf-8")
    assert re.findall(r"to the last bit.* in: (.*)\.", page) == ["moments"]
    with zipfile.ZipFile(out / "feedback.zip") as feedback:
        assert not any(b"last bit" in feedback.read(name) for name in feedback.namelist())
    # The two round differently, and nothing else about their results differs.
    results = {(out / "students" / id / "results.json").read_text("utf-8") for id in ("first", "s0")}
    assert len({re.sub(r"(first|s0)\.py", "", text) for text in results}) == 1
