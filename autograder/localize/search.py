"""Tries small edits of a wrong function, the likeliest first, until larger ones could add nothing."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from autograder.localize.additions import large_additions, small_additions
from autograder.localize.changes import CHANGES
from autograder.localize.coincidences import Coincidences
from autograder.localize.functions import Function
from autograder.localize.goals import Goal, Pieces
from autograder.localize.influence import Cell
from autograder.localize.moves import moves_of
from autograder.localize.repairs import MAX_PLACES, Repair, Round, agreed
from autograder.localize.screening import Screening, wrong_in
from autograder.localize.sites import Edit, Scope, Site, in_turns, reads_after, reads_in
from autograder.localize.survey import survey
from autograder.localize.trees import expression, stored_in
from autograder.localize.trials import Trials
from autograder.localize.twins import Twins
from autograder.values.records import Path

# The count of edits comes from a budget of steps, so that a slow function gets fewer.
_MAX_STEPS = 3_500_000
# The share of what is left of the budget that one kind of edit may use.
_SHARE = 0.7


class Findings(NamedTuple):
    repairs: Sequence[Repair] = ()
    # For a piece that no edit mends, each statement that alone computes it.
    sole_suspects: Sequence[tuple[Scope, Path]] = ()
    # The statements with an edit that gets past an exception.
    avoiding: Sequence[Scope] = ()


class Search:
    def __init__(
        self,
        trials: Trials,
        messages: Mapping[Goal, bytes | None],
        functions: Sequence[Function],
        editable: Sequence[Function],
        breaks_others: Callable[[Edit, int], bool],
    ) -> None:
        """`messages` are what the unedited code gives. `breaks_others` gets an edit and its number."""
        surveyed = survey(trials, messages, functions, editable)
        self._main = surveyed.main
        self._scopes = surveyed.scopes
        self._influence = surveyed.influence
        self._screening = Screening(trials, messages, functions, surveyed)
        self._coincidences = Coincidences(surveyed.scopes, surveyed.passing)
        self._changed: set[Scope] = set()
        self._twins = Twins()
        self._breaks_others = breaks_others
        self._wrong = wrong_in(messages)
        self._wrong_on_main = wrong_in({self._main: messages[self._main]})
        self._budget = max(0, _MAX_STEPS - surveyed.steps) // surveyed.observation.cost
        self._rounds: dict[Round, list[Repair]] = {each: [] for each in Round}

    def blame(self) -> Findings:
        self._try_rounds()
        if self._screening.has_come_right():
            return Findings()
        unmended = self._wrong.difference(*(repair.mended for repair in self._repairs))
        sole_suspects = [
            (scope, piece)
            for piece in sorted(unmended, key=repr)
            for scope in self._influence.sole_suspects(piece)
        ]
        if len({scope for scope, _ in sole_suspects}) > MAX_PLACES:
            sole_suspects = []
        avoiding = [each for each in self._scopes if self._screening.has_avoided_an_error_at(each.statement)]
        return Findings(agreed(self._rounds, self._wrong), sole_suspects, avoiding)

    def _try_rounds(self) -> None:
        suspects = self._suspects(across_cases=True)
        others = [scope for scope in self._scopes if scope not in suspects]
        # A comparison that is right on most cases may still be wrong at its boundary.
        comparing = [scope for scope in others if any(isinstance(at.node, ast.Compare) for at in scope.sites)]
        uncompared = [scope for scope in others if scope not in comparing]
        # A case that is all right speaks for a statement far more than one right piece does.
        proven = [scope for scope in uncompared if self._influence.serves_a_right_case(scope.statement)]
        self._try_coincidences(self._coincidences.likely_edits())
        # A size that is computed wrongly can also be replaced where it is used, so both must be tried.
        self._try_changes(self._sources_of_repairs())
        self._try_changes_of([*suspects, *comparing])
        self._try_changes_of([scope for scope in uncompared if scope not in proven])
        self._try(Round.SMALL_ADDITIONS, small_additions(self._promising(suspects)))
        self._try_twins()
        self._try_changes_of(proven)
        self._try_coincidences(self._coincidences.unlikely_edits())
        # A term that was left out is missing from every case, so one that is right clears nothing.
        unshared = self._suspects(across_cases=False)
        self._try_additions([scope for scope in unshared if scope not in suspects], unshared)
        reaching = (scope for scope in others if self._influence.reach(scope.statement, self._main))
        shared = [scope for scope in reaching if scope not in unshared]
        self._try_additions(shared, shared)

    def _try_coincidences(self, candidates: Iterator[Edit]) -> None:
        if self._open_pieces:
            self._try(Round.CHANGES, candidates)

    def _try_changes_of(self, scopes: Sequence[Scope]) -> None:
        if self._open_pieces:
            self._try_changes(scopes)
        self._try_twins()

    def _try_changes(self, scopes: Sequence[Scope]) -> None:
        untried = [scope for scope in scopes if scope not in self._changed]
        self._changed.update(untried)
        self._try(Round.CHANGES, filterfalse(self._coincidences.has_weighed, _changes(untried)))

    def _sources_of_repairs(self) -> list[Scope]:
        """Return the assignments to the names that a repair reads less often."""
        edits = (repair.edit for repair in self._repairs)
        names = {name for edit in edits for name in reads_in(*edit.replacements) - reads_after(edit)}
        return [
            scope
            for scope in self._scopes
            if isinstance(scope.statement, ast.Assign) and names & stored_in(*scope.statement.targets)
        ]

    def _try_twins(self) -> None:
        if self._open_pieces:
            self._try(Round.TWINS, self._twins.made_with(self._screening.take_harmless()))

    def _try_additions(self, small_at: Sequence[Scope], large_at: Sequence[Scope]) -> None:
        if self._open_pieces:
            self._try(Round.SMALL_ADDITIONS, small_additions(self._promising(small_at)))
        if self._open_pieces:
            self._try(Round.LARGE_ADDITIONS, large_additions(self._promising(large_at)))

    def _suspects(self, across_cases: bool) -> list[Scope]:
        """Return the statements that may go into wrong pieces alone."""
        cells = [Cell(self._main, piece) for piece in self._wrong_on_main]
        return [
            scope
            for scope in self._scopes
            if any(self._influence.is_suspect(scope.statement, cell, across_cases) for cell in cells)
        ]

    @property
    def _repairs(self) -> list[Repair]:
        return [repair for repairs in self._rounds.values() for repair in repairs]

    @property
    def _open_pieces(self) -> Pieces:
        """Those that are wrong on the main case, and have no strong repair."""
        return self._wrong_on_main.difference(*(each.mended for each in self._repairs if each.is_strong))

    def _promising(self, scopes: Sequence[Scope]) -> list[Scope]:
        """Return those where an edit could mend an open piece or, with none open, all the pieces at once."""
        if any(repair.is_strong and repair.mended == self._wrong for repair in self._repairs):
            return []
        open_pieces = self._open_pieces

        def is_promising(statement: ast.stmt) -> bool:
            reach = self._influence.reach(statement, self._main)
            if open_pieces:
                return not reach or not reach.isdisjoint(open_pieces)
            return reach is None or self._wrong <= reach

        uncleared = (scope for scope in scopes if not self._screening.has_cleared(scope.statement))
        return [scope for scope in uncleared if is_promising(scope.statement)]

    def _try(self, kind: Round, candidates: Iterator[Edit]) -> None:
        edits = list(islice(candidates, int(self._budget * _SHARE)))
        self._budget -= len(edits)
        found = self._screening.repairs_among(edits)
        repairs = [repair for number, repair in found.items() if not self._breaks_others(repair.edit, number)]
        for repair in self._without_detours(repairs):
            self._rounds[Round.TWINS if repair.edit.twin else kind].append(repair)

    def _without_detours(self, repairs: list[Repair]) -> list[Repair]:
        """Drop the repairs of an `if` that only avoid a branch, since the fault is in that branch."""
        blamed = {repair.edit.statement for repair in repairs}
        scopes = (scope for scope in self._scopes if scope.statement in blamed)
        found = self._screening.repairs_among([edit for scope in scopes for edit in _without_a_branch(scope)])

        def is_no_better(repair: Repair, detour: Repair) -> bool:
            is_alike = (repair.edit.statement, repair.mended) == (detour.edit.statement, detour.mended)
            return is_alike and (repair.is_partial or not detour.is_partial)

        return [each for each in repairs if not any(is_no_better(each, detour) for detour in found.values())]


def _changes(scopes: Sequence[Scope]) -> Iterator[Edit]:
    yield from (move for scope in scopes for move in moves_of(scope))

    def edits_by(change: Callable[[Site], Iterator[ast.AST]], scope: Scope) -> Iterator[Edit]:
        return (site.edit(new) for site in scope.sites for new in change(site))

    likeliest, *others = CHANGES
    yield from in_turns(edits_by(likeliest, scope) for scope in scopes)
    yield from in_turns(edits_by(change, scope) for change in others for scope in scopes)


def _without_a_branch(scope: Scope) -> Iterator[Edit]:
    """Yield the edits that make an `if` with two ways always go the same one."""
    statement = scope.statement
    if not isinstance(statement, ast.If):
        return
    if statement.orelse or isinstance(statement.body[-1], ast.Return | ast.Continue):
        test = next(site for site in scope.sites if site.node is statement.test)
        yield from (test.edit(expression(value)) for value in ("False", "True"))
