"""Observes and probes the student's code on a few cases, and chooses the one on which every edit runs."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from autograder.localize.functions import Function
from autograder.localize.goals import Goal
from autograder.localize.influence import Cell, Influence
from autograder.localize.observation import Observation, merged
from autograder.localize.probes import moved_by, probes_of
from autograder.localize.sites import Scope, scopes_in
from autograder.localize.trials import Trials

# The cases on which statements are probed, and the steps that one of them may take for that.
_MAX_CASES = 4
_MAX_STEPS = 300_000
# The passing cases whose values are compared with those of the main one.
_MAX_PASSING = 3
# The turns of loops that a call which raised is taken to need, at least.
_MIN_REPEATS = 500


class Survey(NamedTuple):
    main: Goal
    # What ran on the main case.
    observation: Observation
    scopes: list[Scope]
    # What ran on some cases that are all right.
    passing: list[Observation]
    influence: Influence
    # What the probes cost.
    steps: int


def survey(
    trials: Trials,
    messages: Mapping[Goal, bytes | None],
    functions: Sequence[Function],
    editable: Sequence[Function],
) -> Survey:
    """`messages` are what the unedited code gives, with the smallest case first."""

    def scopes_seen(observation: Observation) -> list[Scope]:
        return [scope for function in editable for scope in scopes_in(function, observation, functions)]

    right = {goal: goal.right_in(message) for goal, message in messages.items()}
    worst = min(right, key=lambda goal: (len(right[goal]), messages[goal] is not None))
    others = (goal for goal in right if goal is not worst and messages[goal] is not None)
    passed = list(islice((goal for goal in right if right[goal] == goal.pieces), _MAX_PASSING))
    observations = trials.observe(functions, [*passed, worst, *islice(others, _MAX_CASES - 1)])
    passing = [observation for _, observation in islice(observations, len(passed))]
    _, first = next(observations)
    if messages[worst] is None:
        # The error cut the loops short, and a repair must be allowed to finish them.
        first = first._replace(repeats=max(_MIN_REPEATS, *(each.repeats for each in (first, *passing))))
    first_scopes = scopes_seen(first)
    max_cost = _MAX_STEPS / (1 + sum(1 for scope in first_scopes for _ in probes_of(scope)))
    if messages[worst] is None or first.cost > max_cost:
        return Survey(worst, first, first_scopes, passing, Influence([], [], {}), steps=0)

    seen = {worst: first}
    for goal, observation in observations:
        if observation.cost > max_cost:
            break
        seen[goal] = observation
    scopes = scopes_seen(merged(seen.values()))
    probes = [probe for scope in scopes for probe in probes_of(scope)]
    moved: list[set[Cell]] = [set() for _ in probes]
    trials.install(functions, [probe.edit for probe in probes])
    for goal, observation in seen.items():
        disturbed = trials.screen(goal, len(probes), observation)
        for probe, cells, message in zip(probes, moved, disturbed, strict=True):
            cells.update(Cell(goal, piece) for piece in moved_by(probe, goal, message, messages[goal]))
    statements = [probe.edit.statement for probe in probes]
    influence = Influence(scopes, list(zip(statements, moved, strict=True)), {g: right[g] for g in seen})

    # The fewer terms play a part in a case, the fewer faults do.
    as_bad = (goal for goal in seen if len(right[goal]) == len(right[worst]))
    main = min(as_bad, key=influence.activity)
    steps = len(probes) * sum(observation.cost for observation in seen.values())
    return Survey(main, seen[main], scopes_seen(seen[main]), passing, influence, steps)
