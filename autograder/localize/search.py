"""Tries small edits of a wrong function, and blames a statement when the repairs agree on it."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from autograder.localize.additions import large_additions, small_additions
from autograder.localize.changes import CHANGES
from autograder.localize.functions import Function
from autograder.localize.goals import Goal, Pieces
from autograder.localize.moves import moves_of
from autograder.localize.observation import Observation
from autograder.localize.sites import Edit, Scope, reads_in, scopes_in
from autograder.localize.trees import expression
from autograder.localize.trials import Trials

# The count of edits comes from a budget of steps, so that a slow function gets fewer.
_MAX_STEPS = 3_500_000
# It takes this many edits, all with the same effect, to clear a statement.
_ENOUGH_EVIDENCE = 3


class _Effect(Enum):
    """What an edit did to the result."""

    NONE = auto()
    SPOILS_A_RIGHT_PIECE = auto()
    CHANGES_WRONG_PIECES = auto()


class Repair(NamedTuple):
    edit: Edit
    # The wrong pieces that it gets right on every public case. It spoils no other.
    mended: Pieces


def _changes(scopes: Sequence[Scope]) -> Iterator[Edit]:
    sites = [site for scope in scopes for site in scope.sites]
    yield from (move for scope in scopes for move in moves_of(scope))
    for change in CHANGES:
        yield from (site.edit(new) for site in sites for new in change(site))


# Each round's edits, and the share of the remaining budget that it may use. A change to what is written
# is better evidence than an addition, which can often be made on any of several lines.
_ROUNDS = ((_changes, 0.7), (small_additions, 0.75), (large_additions, 1.0))


class Search:
    def __init__(self, trials: Trials, messages: Mapping[Goal, bytes | None], pieces: Pieces) -> None:
        """`messages` are what the unedited code gives."""
        self._trials = trials
        goals = list(messages)
        right = {goal: goal.right_in(message) for goal, message in messages.items()}
        self._right = frozenset.intersection(*right.values())
        self.wrong = pieces - self._right
        # Every edit runs on this case: the smallest of those that show the most.
        self._main_goal = min(goals, key=lambda goal: len(right[goal]))
        self._main_message = messages[self._main_goal]
        self._other_goals = [goal for goal in goals if goal is not self._main_goal]
        self._wrong_in_main_goal = pieces - right[self._main_goal]
        self._effects: dict[ast.stmt, list[_Effect]] = defaultdict(list)

    def blame(
        self,
        functions: Sequence[Function],
        editable: Sequence[Function],
        breaks_others: Callable[[Edit, int], bool],
    ) -> list[Repair]:
        """Return a repair for each faulty place. `breaks_others` gets an edit, and its number in the host."""
        if not self.wrong:
            return []
        observation = self._trials.observe(functions, self._main_goal)
        scopes = [scope for function in editable for scope in scopes_in(function, observation, functions)]
        budget = _MAX_STEPS // observation.cost
        rounds: list[list[Repair]] = []
        for edits_in, share in _ROUNDS:
            suspects = [scope for scope in scopes if not self._is_cleared(scope.statement)]
            edits = list(islice(edits_in(suspects), int(budget * share)))
            budget -= len(edits)
            self._trials.install(functions, edits)
            mended = self._confirmed(self._screened(edits, observation))
            numbers = (number for number in mended if not breaks_others(edits[number], number))
            repairs = [Repair(edits[number], mended[number]) for number in numbers]
            rounds.append(self._without_detours(repairs, functions, scopes, observation))
            if _is_settled(rounds, self.wrong):
                break
        # Code that keeps state may have come right by itself, and then every edit would seem a repair.
        right_unedited = self._main_goal.right_in(self._trials.run_unedited(self._main_goal))
        has_come_right = bool(right_unedited & self._wrong_in_main_goal)
        return [] if has_come_right else _agreed(rounds, self.wrong)

    def _without_detours(
        self,
        repairs: list[Repair],
        functions: Sequence[Function],
        scopes: Sequence[Scope],
        observation: Observation,
    ) -> list[Repair]:
        """Drop the repairs of an `if` that only avoid a branch, since the fault is in that branch."""
        blamed = {repair.edit.statement for repair in repairs}
        edits = [edit for scope in scopes if scope.statement in blamed for edit in _without_a_branch(scope)]
        if not edits:
            return repairs
        self._trials.install(functions, edits)
        mended = self._confirmed(self._screened(edits, observation))
        detours = {(edits[number].statement, pieces) for number, pieces in mended.items()}
        return [repair for repair in repairs if (repair.edit.statement, repair.mended) not in detours]

    def _is_cleared(self, statement: ast.stmt) -> bool:
        """Return whether the result ignores the statement, or its right pieces depend on all of it."""
        if isinstance(getattr(statement, "value", None), ast.Tuple | ast.Dict):
            return False  # The edits may all have been of its other members.
        effects = self._effects[statement]
        is_sure = len(effects) >= _ENOUGH_EVIDENCE and len(set(effects)) == 1
        return is_sure and effects[0] is not _Effect.CHANGES_WRONG_PIECES

    def _screened(self, edits: Sequence[Edit], observation: Observation) -> dict[int, Pieces]:
        """Return, by number, what each edit mends on the main goal, if it mends some and spoils none."""
        messages = self._trials.screen(self._main_goal, len(edits), observation)
        mended = {}
        for number, (edit, message) in enumerate(zip(edits, messages, strict=True)):
            if message is None:
                continue
            self._trials.check_time()
            right = self._main_goal.right_in(message)
            effect = self._effect_of(message, right)
            self._effects[edit.statement].append(effect)
            mends = effect is _Effect.CHANGES_WRONG_PIECES and right & self._wrong_in_main_goal
            # If it also moves a piece that stays wrong, nothing shows that it does no harm there.
            if mends and self._main_goal.are_alike(message, self._main_message, self.wrong - right):
                mended[number] = right & self.wrong
        return mended

    def _effect_of(self, message: bytes, right: Pieces) -> _Effect:
        if message == self._main_message:
            return _Effect.NONE
        return _Effect.CHANGES_WRONG_PIECES if self._right <= right else _Effect.SPOILS_A_RIGHT_PIECE

    def _confirmed(self, mended: dict[int, Pieces]) -> dict[int, Pieces]:
        """Return what those edits mend on every other goal too."""
        for goal in self._other_goals:
            messages = self._trials.run(goal, list(mended))
            right = dict(zip(mended, map(goal.right_in, messages), strict=True))
            mended = {
                number: pieces & right[number]
                for number, pieces in mended.items()
                if pieces & right[number] and self._right <= right[number]
            }
        return mended


def _without_a_branch(scope: Scope) -> Iterator[Edit]:
    """Yield the edits that make an `if` with two ways always go the same one."""
    statement = scope.statement
    if not isinstance(statement, ast.If):
        return
    if statement.orelse or isinstance(statement.body[-1], ast.Return | ast.Continue):
        test = next(site for site in scope.sites if site.node is statement.test)
        yield from (test.edit(expression(value)) for value in ("False", "True"))


def _is_settled(rounds: Sequence[Sequence[Repair]], wrong: Pieces) -> bool:
    """Return whether larger edits could add nothing.

    Where each piece has a change of its own, one small addition may yet explain them all.
    """
    mended = [repair.mended for repairs in rounds for repair in _without_bypasses(repairs)]
    has_one_repair_for_all = wrong in mended
    has_a_repair_for_each = not wrong.difference(*mended)
    return has_one_repair_for_all or (has_a_repair_for_each and len(rounds) > 1)


def _agreed(rounds: Sequence[Sequence[Repair]], wrong: Pieces) -> list[Repair]:
    """Return one repair for the whole result or, if there is none, one for each piece that has a place."""
    if whole := _likeliest(rounds, wrong):
        return _on_one_statement(whole)
    by_piece = (_likeliest(rounds, frozenset({piece})) for piece in sorted(wrong, key=repr))
    return [repair for repairs in by_piece for repair in _on_one_statement(repairs)]


def _likeliest(rounds: Sequence[Sequence[Repair]], pieces: Pieces) -> list[Repair]:
    """Return the repairs of these pieces that are the best evidence."""
    by_round = [[repair for repair in repairs if pieces <= repair.mended] for repairs in rounds]
    best_first = [*map(_without_bypasses, by_round), *by_round]
    return next((repairs for repairs in best_first if repairs), [])


def _on_one_statement(repairs: list[Repair]) -> list[Repair]:
    """Return the first of the repairs, or nothing if they disagree."""
    filled = {name for repair in repairs if (name := _array_filled_by(repair.edit.statement))}
    # To mend each entry and to mend the array as it is returned are one repair.
    repairs = [repair for repair in repairs if _name_returned_by(repair.edit.statement) not in filled]
    return repairs[:1] if len({repair.edit.statement for repair in repairs}) == 1 else []


def _array_filled_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign([ast.Subscript(ast.Name(name) | ast.Subscript(ast.Name(name)))]):
            return name
    return None


def _name_returned_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Return(ast.Name(name)):
            return name
    return None


def _without_bypasses(repairs: Sequence[Repair]) -> list[Repair]:
    return [repair for repair in repairs if not _bypasses_a_variable(repair.edit)]


def _bypasses_a_variable(edit: Edit) -> bool:
    """Return whether the edit leaves more variables unread. The fault may be where they are computed."""
    function = edit.function.node
    before = reads_in(function)
    removed = reads_in(*edit.replacements)
    added = reads_in(*(node for nodes in edit.replacements.values() for node in nodes))
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    computed = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    after = before - removed + added
    return len(computed - after.keys()) > len(computed - before.keys())
