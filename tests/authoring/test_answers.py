"""Variables and files of predictions, from a rubric to its key."""

import statistics

import numpy as np
import pytest

from autograder.authoring.build import build_key, key_of
from autograder.authoring.draws import problems_with_draws
from autograder.authoring.markers import skeleton_of
from autograder.authoring.rubric import open_rubric
from autograder.errors import RubricError
from autograder.intake.predictions import read_predictions
from autograder.judge.compare import verdict
from autograder.key.model import CheckKind, TaskKind
from autograder.key.store import dump_key, load_key
from autograder.submission import Submission
from autograder.values import wire
from tests.support import write_files

ROWS = [1.5, 2.25, 7.0, 11.125]
STUDY = f"""
import numpy as np
rows = {ROWS}

def spread(values):
    return np.std(values)

# BEGIN SOLUTION
mean = sum(rows) / len(rows)
deviation = spread(rows)
# END SOLUTION
# BEGIN SOLUTION
scores = (np.array(rows) - mean) / deviation
lucky = np.random.rand()
# END SOLUTION
"""
PUBLIC = """
import numpy as np
def accuracy(labels, truth): return np.mean(labels == truth)
def rmse(values, truth): return np.sqrt(np.mean((values - truth) ** 2))
def first(values): return values[0]
"""
HEADER = """
import numpy as np, public, study
from autograder.authoring import *
assignment = Assignment(study, title="Study", seed=9)
accurate = at_least(0.9, public.accuracy)
"""


def write(folder, rubric):
    return write_files(folder, {"study.py": STUDY, "public.py": PUBLIC, "rubric.py": HEADER + rubric})


def key_for(folder, rubric):
    return load_key(dump_key(build_key(write(folder, rubric))))


def test_a_variables_value_and_mistakes_are_only_in_its_hidden_check(tmp_path):
    rubric = "x = assignment.value('mean', 2)\n@x.mistake('Divide.')\ndef summed(): return sum(study.rows)"
    key = key_for(tmp_path, rubric)
    (task,) = key.tasks
    form, hidden = task.checks
    assert (task.kind, task.seconds, task.hidden_points) == (TaskKind.VARIABLE, 60, 2)
    assert (form.kind, form.points) == (CheckKind.FORM, (0,))
    (case,) = hidden.cases
    assert (case.expected, case.as_mistaken["summed"].expected) == (statistics.mean(ROWS), sum(ROWS))
    for secret in (case.answer, case.mistakes["summed"], b"Divide."):
        assert secret in dump_key(key)
        assert secret not in dump_key(key.for_students())


def test_a_driver_picks_what_is_graded_of_a_variable(tmp_path):
    (task,) = key_for(tmp_path, "assignment.value('lowest', 1, target='scores', driver=public.first)").tasks
    assert (task.name, task.target.name, task.driver) == ("lowest", "scores", "first")
    lowest = (ROWS[0] - statistics.mean(ROWS)) / statistics.pstdev(ROWS)
    assert task.checks[1].cases[0].expected == pytest.approx(lowest)


@pytest.mark.parametrize(
    "convention",
    [
        "x = assignment.value('deviation', 1)\n@x.accept\ndef unbiased(): return np.std(study.rows, ddof=1)",
        "@assignment.task(1)\ndef spread(rng, size): return rng.normal(size=3)\n@spread.accept\ndef unbiased(x): return np.std(x, ddof=1)",
    ],
)
def test_a_convention_reaches_the_variables_that_are_computed_from_it(tmp_path, convention):
    key = key_for(tmp_path, f"assignment.value('mean', 1)\nassignment.value('scores', 1)\n{convention}")
    mean, scores = (task.checks[1].cases[0] for task in key.tasks[:2])
    centered = np.array(ROWS) - statistics.mean(ROWS)
    assert not mean.accepted
    assert np.allclose(scores.expected, centered / statistics.pstdev(ROWS))
    assert np.allclose(wire.decode(scores.accepted["unbiased"]), centered / statistics.stdev(ROWS))


def test_a_variable_that_is_drawn_without_a_seed_is_found(tmp_path):
    with open_rubric(
        write(tmp_path, "assignment.value('mean', 1)\nassignment.value('lucky', 1)")
    ) as assignment:
        (problem,) = problems_with_draws(assignment, key_of(assignment, tmp_path))
    assert "lucky is different each time" in problem


def test_a_skeleton_has_a_stub_for_each_graded_variable_and_for_no_other():
    source = STUDY + "def f():\n    # BEGIN SOLUTION\n    mean = 3\n    # END SOLUTION\n"
    names = {}
    exec(skeleton_of(source, "study.py", ["mean", "scores"]), names)
    assert names["mean"] is names["scores"] is ...
    assert "deviation" not in names
    with pytest.raises(NotImplementedError):
        names["f"]()


def read(case, text):
    submission = Submission.of_files({}, {"p.csv": text.encode()})
    *form, rows = case.args
    predictions = read_predictions(submission, "p.csv", *form)
    return (predictions if rows is None else predictions[rows]).tolist()


def test_the_leaderboard_and_the_grade_share_no_row(tmp_path):
    rubric = "assignment.predictions('p.csv', {i: i / 2 for i in range(40, 0, -1)}, 3, judge=at_most(1, public.rmse), leaderboard='RMSE', leaderboard_share=0.25)"
    key = key_for(tmp_path, rubric)
    form, graded, shown = (check.cases[0] for check in key.tasks[0].checks)
    assert (len(graded.held_out), len(shown.held_out)) == (30, 10)
    assert sorted([*graded.held_out, *shown.held_out]) == [i / 2 for i in range(1, 41)]
    text = "id,value\n" + "".join(f"{i},{i / 2}\n" for i in range(1, 41))
    assert read(graded, text) == graded.held_out.tolist()
    assert read(shown, text) == shown.held_out.tolist()
    assert len(read(form, text)) == 40
    judge = key.tasks[0].checks[1].judge
    assert verdict(key, judge, graded.held_out + 0.9, graded) is True
    assert "at most 1" in verdict(key, judge, graded.held_out + 1.1, graded)


@pytest.mark.parametrize(
    "labels", [["cat", "dog", "dog", "cat", "dog"], [0, 1, 1, 0, 1], [0.5, 3.5, 1.5, 2.5, 9.5]]
)
def test_the_students_key_is_the_same_whichever_row_has_which_label(tmp_path, labels):
    keys = []
    for truth in (labels, labels[::-1]):
        by_label = dict(sorted(enumerate(truth), key=lambda pair: pair[1]))
        keys.append(
            key_for(
                tmp_path, f"assignment.predictions('p.csv', {by_label}, 3, judge=accurate, leaderboard='A')"
            )
        )
    assert dump_key(keys[0]) != dump_key(keys[1])
    assert dump_key(keys[0].for_students()) == dump_key(keys[1].for_students())


@pytest.mark.parametrize("truth", ["['a', 'b', 'a', 'b']", "np.array([True, False])", "{'x': 1, 'y': 2}"])
def test_the_truth_written_as_a_file_reads_back_as_itself(tmp_path, truth):
    with open_rubric(
        write(tmp_path, f"assignment.predictions('p.csv', {truth}, 1, judge=accurate)")
    ) as assignment:
        (case,) = key_of(assignment, tmp_path).tasks[0].checks[1].cases
        text = assignment.tasks["p"].labels.as_csv()
    assert read(case, text) == case.held_out.tolist()


@pytest.mark.parametrize(
    ("rubric", "cause"),
    [
        ("assignment.value('means', 1)", "though it has mean"),
        ("assignment.value('spread', 1)", "not a variable, so grade it with @assignment.task"),
        ("@assignment.task(1)\ndef mean(rng, size): ...", r'assignment.value\("mean"\)'),
        ("assignment.value('mean', 1).mistake('Hint.')(public.first)", "must take no arguments"),
        (
            "@assignment.value('scores', 1).accept\ndef fewer(): return study.scores[1:]",
            "another type or shape",
        ),
        ("assignment.value('mean', 1).check('more', 1)", "has no inputs to draw"),
        ("assignment.predictions('p.csv', [0, 1], 1, judge=close())", "needs a score"),
        ("assignment.predictions('p.csv', [0, np.nan], 1, judge=accurate)", "drop the rows that have none"),
        ("assignment.predictions('p.csv', np.eye(2), 1, judge=accurate)", "give a single column"),
        ("assignment.predictions('p.csv', [0, 1], 1, judge=accurate, id_column='id')", "give truth by id"),
        ("assignment.predictions('p.csv', [0, 1], 1, judge=at_least(1, public.rmse))", "use at_most"),
    ],
)
def test_a_slip_in_the_rubric_is_named_with_its_remedy(tmp_path, rubric, cause):
    with pytest.raises(RubricError, match=cause):
        build_key(write(tmp_path, rubric))
