"""Makes the checks of each kind of task."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.authoring.cases import CaseMaker
from autograder.authoring.judges import judge_in_key
from autograder.authoring.labels import Labels
from autograder.authoring.sizes import Audience, generator_for, size_of
from autograder.authoring.specs import CheckSpec, TaskSpec
from autograder.errors import RubricError
from autograder.judge.compare import leaves, verdict
from autograder.key.model import Case, Check, CheckKind, Judge, Key
from autograder.values import wire
from autograder.values.answers import encode_expected
from autograder.values.forms import blanked

ADDED_ROWS = 1000
# Which of the usual sizes a loop-free check starts from.
_LOOP_FREE_SIZE = 3


def checks_of_call(maker: CaseMaker, public_share: float) -> list[Check]:
    checks = [*_checks_for("public", maker, public_share), *_checks_for("hidden", maker, 1 - public_share)]
    if maker.task.leaderboard:
        spec = _specs(maker.task)[0]
        checks.append(_leaderboard_check(spec.judge, maker.draw(spec, size_of(0, 1, "leaderboard"))))
    return checks


def checks_of_variable(maker: CaseMaker, answer: bytes) -> list[Check]:
    spec = _specs(maker.task)[0]
    case = Case(wire.encode(()), answer)
    maker.require_pass(spec, case)
    hidden = Check(spec.name, True, spec.points, (maker.with_mistakes(spec, case),), spec.judge)
    return [_form_check(case), hidden]


def checks_of_file(key: Key, seed: int, task: TaskSpec, labels: Labels) -> list[Check]:
    spec = _specs(task)[0]
    graded = whole = _file_case(labels, None)
    leaderboard = []
    if task.leaderboard:
        # Its scores are shown at once, so it has rows of its own, which earn no points.
        shown_rows, graded_rows = _split_rows(labels, generator_for(seed, task.name, "rows"))
        graded = _file_case(labels, graded_rows)
        leaderboard = [_leaderboard_check(spec.judge, _file_case(labels, shown_rows))]
    said = verdict(key, spec.judge, graded.expected, graded)
    if said is not True:
        raise RubricError(
            f"the true labels of {task.target.name} fail its judge. {said or ''} "
            "Mend the threshold, or use at_most for a score where lower is better"
        )
    return [_form_check(whole), Check(spec.name, True, spec.points, (graded,), spec.judge), *leaderboard]


def _split_rows(labels: Labels, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return the leaderboard's rows and the others. Each side has at least one."""
    count = len(labels.values)
    shown = min(max(round(labels.leaderboard_share * count), 1), count - 1)
    order = rng.permutation(count)
    return np.sort(order[:shown]), np.sort(order[shown:])


def _specs(task: TaskSpec) -> list[CheckSpec]:
    """Return the task's checks, with their judges named as the key names them."""
    return [spec._replace(judge=judge_in_key(spec.judge)) for spec in task.checks]


def _file_case(labels: Labels, rows: Any) -> Case:
    """Return the case that scores these rows of a file of predictions, or all if `rows` is None."""
    arguments = (labels.ids, len(labels.values), labels.id_column, labels.column, labels.classes(), rows)
    truth = labels.values if rows is None else labels.values[rows]
    # Predictions of whole numbers may be probabilities.
    answer = truth if truth.dtype.kind == "U" else truth.astype(float)
    return Case(wire.encode(arguments), encode_expected(answer), wire.encode(truth))


def _form_check(case: Case) -> Check:
    """Return the public check of an answer whose values are secret."""
    form = Case(case.arguments, encode_expected(blanked(case.expected)))
    return Check(CheckKind.FORM.value, False, (0.0,), (form,), Judge(), kind=CheckKind.FORM)


def _leaderboard_check(judge: Judge, case: Case) -> Check:
    return Check(CheckKind.LEADERBOARD.value, False, (0.0,), (case,), judge, kind=CheckKind.LEADERBOARD)


def _checks_for(audience: Audience, maker: CaseMaker, share: float) -> Iterator[Check]:
    """Yield the public checks or the hidden ones, which are worth this `share` of the points."""
    is_hidden = audience == "hidden"

    def check(spec: CheckSpec, cases: list[Case]) -> Check:
        points = tuple(round(share * worth, 6) for worth in spec.points)
        return Check(spec.name, is_hidden, points, tuple(cases), spec.judge, spec.hint, spec.kind)

    specs = _specs(maker.task)
    for spec in specs:
        public_count, hidden_count = spec.cases
        count = hidden_count if is_hidden else public_count
        drawn = [maker.draw(spec, size_of(index, count, audience)) for index in range(count)]
        yield check(spec, [maker.with_mistakes(spec, case) for case in drawn])
    if maker.task.loop_free is not None:
        kind = CheckKind.LOOP_FREE
        spec = specs[0]._replace(name=kind.value, kind=kind, points=(maker.task.loop_free,))
        yield check(spec, _growing_cases(maker, spec, audience))


def _growing_cases(maker: CaseMaker, spec: CheckSpec, audience: Audience) -> list[Case]:
    """Return a warm-up, a baseline, then more rows for each of `n` and `m` that the generator uses."""
    size = size_of(_LOOP_FREE_SIZE, 0, audience)
    warm_up, baseline = maker.draw(spec, size, "warm-up"), maker.draw(spec, size, "baseline")
    larger_sizes = {"n": replace(size, n=size.n + ADDED_ROWS), "m": replace(size, m=size.m + ADDED_ROWS)}
    grown = []
    for side, larger in larger_sizes.items():
        case = maker.draw(spec, larger, side)
        if _count_entries(case) >= _count_entries(baseline) + ADDED_ROWS:
            grown.append(replace(case, added_rows=ADDED_ROWS))
    if not grown:
        raise RubricError(f"{maker.task.name} is loop-free, so its examples must number size.n or size.m")
    return [warm_up, baseline, *grown]


def _count_entries(case: Case) -> int:
    return sum(getattr(leaf, "size", 1) for _, leaf in leaves((case.args, case.kwargs)))
