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
_LOOP_FREE_SIZE = 3


def checks_of_call(maker: CaseMaker, public_share: float) -> list[Check]:
    checks = [*_drawn(maker, "public", public_share), *_drawn(maker, "hidden", 1 - public_share)]
    if maker.task.leaderboard:
        spec = _specs(maker.task)[0]
        checks.append(_leaderboard(spec.judge, maker.draw(spec, size_of(0, 1, "leaderboard"))))
    return checks


def checks_of_variable(maker: CaseMaker, answer: bytes) -> list[Check]:
    spec = _specs(maker.task)[0]
    case = Case(wire.encode(()), answer)
    maker.require_pass(spec, case)
    hidden = Check(spec.name, True, spec.points, (maker.with_mistakes(spec, case),), spec.judge)
    return [_form(case), hidden]


def checks_of_file(key: Key, seed: int, task: TaskSpec, labels: Labels) -> list[Check]:
    """The leaderboard's scores are shown at once, so it has rows of its own, which earn no points."""
    spec = _specs(task)[0]
    whole = _file_case(labels, None)
    if task.leaderboard:
        count = len(labels.values)
        order = generator_for(seed, task.name, "rows").permutation(count)
        shown = min(max(round(labels.leaderboard_share * count), 1), count - 1)
        scored = [_file_case(labels, np.sort(rows)) for rows in (order[shown:], order[:shown])]
    else:
        scored = [whole]
    if (said := verdict(key, spec.judge, scored[0].expected, scored[0])) is not True:
        raise RubricError(
            f"the true labels of {task.target.name} fail its judge. {said or ''} "
            "Mend the threshold, or use at_most for a score where lower is better"
        )
    hidden = Check(spec.name, True, spec.points, (scored[0],), spec.judge)
    return [_form(whole), hidden, *(_leaderboard(spec.judge, case) for case in scored[1:])]


def _specs(task: TaskSpec) -> list[CheckSpec]:
    return [spec._replace(judge=judge_in_key(spec.judge)) for spec in task.checks]


def _file_case(labels: Labels, rows: Any) -> Case:
    arguments = (labels.ids, len(labels.values), labels.id_column, labels.column, labels.classes(), rows)
    truth = labels.values if rows is None else labels.values[rows]
    # Predictions of whole numbers may be probabilities.
    answer = truth if truth.dtype.kind == "U" else truth.astype(float)
    return Case(wire.encode(arguments), encode_expected(answer), wire.encode(truth))


def _form(case: Case) -> Check:
    """Return the public check of an answer whose values are secret."""
    form = Case(case.arguments, encode_expected(blanked(case.expected)))
    return Check(CheckKind.FORM.value, False, (0.0,), (form,), Judge(), kind=CheckKind.FORM)


def _leaderboard(judge: Judge, case: Case) -> Check:
    return Check(CheckKind.LEADERBOARD.value, False, (0.0,), (case,), judge, kind=CheckKind.LEADERBOARD)


def _drawn(maker: CaseMaker, audience: Audience, share: float) -> Iterator[Check]:
    def check(spec: CheckSpec, cases: list[Case]) -> Check:
        points = tuple(round(share * worth, 6) for worth in spec.points)
        return Check(spec.name, audience == "hidden", points, tuple(cases), spec.judge, spec.hint, spec.kind)

    specs = _specs(maker.task)
    for spec in specs:
        count = spec.cases[audience == "hidden"]
        drawn = [maker.draw(spec, size_of(index, count, audience)) for index in range(count)]
        yield check(spec, [maker.with_mistakes(spec, case) for case in drawn])
    if maker.task.loop_free is not None:
        kind = CheckKind.LOOP_FREE
        spec = specs[0]._replace(name=kind.value, kind=kind, points=(maker.task.loop_free,))
        yield check(spec, _growing_cases(maker, spec, audience))


def _growing_cases(maker: CaseMaker, spec: CheckSpec, audience: Audience) -> list[Case]:
    """Return a warm-up, a baseline, then more rows for each of `n` and `m` that the generator uses."""
    size = size_of(_LOOP_FREE_SIZE, 0, audience)
    cases = [maker.draw(spec, size, label) for label in ("warm-up", "baseline")]
    for side in ("n", "m"):
        larger: dict[str, Any] = {side: getattr(size, side) + ADDED_ROWS}
        case = maker.draw(spec, replace(size, **larger), side)
        if _entries(case) >= _entries(cases[1]) + ADDED_ROWS:
            cases.append(replace(case, added_rows=ADDED_ROWS))
    if len(cases) == 2:
        raise RubricError(f"{maker.task.name} is loop-free, so its examples must number size.n or size.m")
    return cases


def _entries(case: Case) -> int:
    return sum(getattr(leaf, "size", 1) for _, leaf in leaves((case.args, case.kwargs)))
