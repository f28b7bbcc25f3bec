import json
from dataclasses import asdict, replace
from datetime import datetime, timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from autograder.authoring import LatePenalty, SubmissionLimit
from autograder.authoring.cache import cached_key
from autograder.errors import RubricError
from autograder.gradescope.metadata import MetadataError
from autograder.gradescope.preview import student_view
from autograder.gradescope.run import under_policies
from autograder.report.model import LeaderboardEntry, Report, Result
from autograder.report.results import fault_results, status_of, to_results
from tests.gradescope.harness import make_assignment, metadata, stamp, visible


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    """Runs the policies around an upload that earns a score, is "empty", or makes the grader "crash"."""
    folder = tmp_path_factory.mktemp("policies")
    key = cached_key(make_assignment(folder))

    def apply(policies, fields, upload=20):
        saved = []
        (folder / "metadata.json").write_text(fields if isinstance(fields, str) else json.dumps(fields))
        stored = replace(key, policies={type(policy).__name__: asdict(policy) for policy in policies})
        try:
            return under_policies(stored, folder / "metadata.json", lambda: results_of(upload), saved.append)
        except ChildProcessError:
            return saved[-1]

    return apply


def results_of(upload):
    if upload == "crash":
        raise ChildProcessError
    score = 0 if upload == "empty" else upload
    checks = Result("f", "values", False, 0, 0, "passed"), Result("f", "values", True, score, 20, "wrong")
    files = () if upload == "empty" else ("basics.py",)
    return to_results(Report("Basics", checks, files, leaderboard=(LeaderboardEntry("accuracy", 0.5),)))


def earlier(hours, score, results=None, **fields):
    return {"submission_time": stamp(hours=hours), "score": score, "results": results, **fields}


@pytest.mark.parametrize(
    ("late", "score"),
    [
        ({"days": -3}, 20),
        ({}, 20),
        ({"minutes": 15}, 20),
        ({"minutes": 15, "microseconds": 1}, 18),
        ({"days": 1, "minutes": 15}, 18),
        ({"days": 1, "minutes": 16}, 16),
        ({"days": 40}, 10),
    ],
)
def test_each_day_begun_after_the_grace_period_costs_its_share(apply, late, score):
    results = apply([LatePenalty(10, grace_minutes=15, max_percent=50)], metadata(stamp(**late)))
    assert results["score"] == score
    assert ("Late penalty" in results["output"]) == (score < 20)
    assert results["tests"] == results_of(20)["tests"]


def test_the_penalty_explains_itself(apply):
    output = apply([LatePenalty(10, 15)], metadata("2030-03-03T10:00:00Z"))["output"]
    assert output.startswith(
        "Late penalty: 20% of your score. You submitted at 2030-03-03 02:00:00 -0800; your due date was "
        "2030-03-01 23:59:00 -0800. That counts as 2 days late after a grace period of 15 minutes"
    )


@pytest.mark.parametrize(
    ("own_dates", "score"),
    [([], 14), ([None], 14), ([2], 18), ([-1], 12), ([0, 3], 20), ([-1, None], 14)],
    ids=["staff-test", "none", "extension", "earlier-section", "group", "group-with-default"],
)
def test_a_student_is_held_to_their_own_due_date(apply, own_dates, score):
    users = [{"assignment": {"due_date": None if days is None else stamp(days=days)}} for days in own_dates]
    assert apply([LatePenalty(10)], metadata(stamp(days=3), users=users))["score"] == score


@pytest.mark.parametrize(
    "time", ["2030-03-02T00:00:00.000000-08:00", "2030-03-02T00:00:00.000-0800", "2030-03-02T08:00:00Z"]
)
def test_every_spelling_of_a_time_is_the_same_moment(apply, time):
    assert apply([LatePenalty(10, 0.9)], metadata(time))["score"] == 18
    assert apply([LatePenalty(10, 1)], metadata(time))["score"] == 20


@pytest.mark.parametrize(
    "fields",
    [
        "",
        "[]",
        metadata("2030-03-02T00:00:00"),
        metadata(assignment=None),
        metadata(users=[{"assignment": {"due_date": "Friday"}}]),
        metadata(previous_submissions=None),
        metadata(previous_submissions=[{"score": 3}]),
        metadata(previous_submissions=[earlier(-50, "NaN")]),
        metadata(previous_submissions=[earlier(-50, None)]),
    ],
)
def test_unreadable_metadata_gives_no_grade(apply, fields):
    with pytest.raises(MetadataError):
        apply([LatePenalty(10), SubmissionLimit(1)], fields)


@pytest.mark.parametrize(
    "make",
    [
        lambda: LatePenalty(-1),
        lambda: LatePenalty("10%"),
        lambda: LatePenalty(10, grace_minutes=float("nan")),
        lambda: LatePenalty(10, max_percent=101),
        lambda: SubmissionLimit(0),
        lambda: SubmissionLimit(2.5),
        lambda: SubmissionLimit(2, hours=0),
    ],
)
def test_a_senseless_policy_is_refused(make):
    with pytest.raises(RubricError):
        make()


def test_a_refusal_carries_the_latest_results_in_the_observed_shape(apply):
    stored = results_of(7)
    nulls = [test | {"name_format": None} for test in stored["tests"]]
    previous = [
        earlier(-30, "7.0", stored | {"score": None, "tests": nulls, "extra_data": None}),
        earlier(-40, "19.0", results_of(19)),
    ]
    results = apply([SubmissionLimit(2, hours=24)], metadata(previous_submissions=previous))
    assert (results["score"], results["tests"]) == (7, stored["tests"])
    assert results["leaderboard"] == stored["leaderboard"]
    assert "the limit is 2 submissions in any 24 hours" in results["output"]
    assert "submit again from 2030-03-01 07:59:01 -0800" in results["output"]


def test_a_carried_score_is_not_penalised_again_and_notices_do_not_pile_up(apply):
    policies, previous = [LatePenalty(10), SubmissionLimit(1)], []
    for hours in (1, 30, 60):
        results = apply(policies, metadata(stamp(hours=hours), previous_submissions=previous))
        previous.append(earlier(hours, results["score"], results))
    assert [entry["score"] for entry in previous] == [18, 18, 18]
    assert previous[1]["results"]["output"] == previous[2]["results"]["output"]


def test_a_score_carried_without_its_results_stays_hidden(apply):
    empty = apply(
        [SubmissionLimit(2)], metadata(stamp(hours=-40), previous_submissions=[earlier(-50, 13)]), "empty"
    )
    previous = [earlier(-50, 13.0), earlier(-40, 0.0, empty)]
    results = apply([SubmissionLimit(1)], metadata(previous_submissions=previous))
    assert "Score: not shown" in student_view(results, published=False)
    assert student_view(results, published=True).endswith("Score: 13")


def test_a_regrade_ignores_later_submissions(apply):
    previous = [earlier(-24, 5), earlier(5, 6)]
    assert (
        apply([SubmissionLimit(1)], metadata(stamp(hours=-24), previous_submissions=previous))["score"] == 20
    )


def test_a_fault_that_staff_graded_again_counts_if_its_results_say_so(apply):
    limit, previous = [SubmissionLimit(1)], [earlier(-50, 0, fault_results())]
    crash = apply(limit, metadata(stamp(hours=-40), previous_submissions=previous), "crash")
    for regraded, score in ((results_of(11), 11), (None, 20)):
        previous = [earlier(-50, 11, regraded), earlier(-40, 0, crash)]
        assert apply(limit, metadata(previous_submissions=previous))["score"] == score


OUTRIGHT = {
    "no-python": fault_results(),
    "harness-error": None,
    "timed-out": {"score": 0, "output": "Timed out."},
}
limits = st.builds(SubmissionLimit, st.integers(1, 3), st.sampled_from([None, 10]))
uploads = st.integers(0, 20) | st.sampled_from(["empty", "crash", *OUTRIGHT])
histories = st.lists(st.tuples(st.integers(1, 8), uploads), max_size=12)


def play(apply, limit, events, all_results):
    """Yields each upload with its hour and its results."""
    previous, now = [], 0
    for wait, upload in events:
        now += wait
        fields = metadata(stamp(hours=now), previous_submissions=previous)
        results = OUTRIGHT[upload] if upload in OUTRIGHT else apply([limit], fields, upload)
        yield upload, now, results
        if previous and not all_results:
            del previous[0]["results"]
        score = str(results["score"]) if results else 0
        previous.insert(0, earlier(now, score, results, autograder_error=not results))


@given(limits, histories, st.booleans())
def test_over_any_history_only_graded_submissions_count(apply, limit, events, all_results):
    graded = []
    for upload, now, results in play(apply, limit, events, all_results):
        if upload in OUTRIGHT:
            graded = graded if all_results else []
            continue
        if sum(now - time < (limit.hours or 1e9) for time, _ in graded) >= limit.count:
            expected = "refused", graded[-1][1]
        elif isinstance(upload, int):
            expected = "graded", upload
            graded.append((now, upload))
        else:
            expected = {"crash": "fault", "empty": "empty"}[upload], 0
        assert (status_of(results), results["score"]) == expected


@given(limits, histories, st.booleans())
@example(SubmissionLimit(2), [(1, 5), (1, "no-python"), (1, 5)], False)
def test_over_any_history_nothing_visible_depends_on_hidden_points(apply, limit, events, all_results):
    def seen(events):
        played = play(apply, limit, events, all_results)
        return [visible(results) for upload, _, results in played if upload not in OUTRIGHT]

    assert seen(events) == seen([(wait, 0 if isinstance(upload, int) else upload) for wait, upload in events])


def test_being_late_never_raises_a_negative_score():
    due = datetime(2030, 1, 1)
    assert LatePenalty(percent_per_day=10).applied(-5, due + timedelta(days=2), due) == -5
