"""Which statements go into the wrong values, and into none of the right ones."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from autograder.localize.goals import Goal, Pieces
from autograder.localize.sites import Scope, Site
from autograder.values.records import Path

_WITH_DEFAULTS = {"get", "setdefault"}
# These hand on a value or its size, and compute nothing.
_FETCHING_CALLS = {"len", "float", "copy", "item", *_WITH_DEFAULTS}
_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.comprehension)


class Cell(NamedTuple):
    """One piece of the result, on one case."""

    goal: Goal
    piece: Path


class Influence:
    def __init__(
        self,
        scopes: Sequence[Scope],
        moved: Sequence[tuple[ast.stmt, set[Cell]]],
        right: Mapping[Goal, Pieces],
    ) -> None:
        """`moved` has each probe's statement, and the cells that it changed. `right` has each probed case."""
        self._scopes = scopes
        self._goals = list(right)
        self._right = {Cell(goal, piece) for goal, pieces in right.items() for piece in pieces}
        self._right_goals = {goal for goal, pieces in right.items() if pieces == goal.pieces}
        self._moved: dict[ast.stmt, list[set[Cell]]] = {}
        for node, cells in moved:
            self._moved.setdefault(node, []).append(cells)

    def activity(self, goal: Goal) -> int:
        """Return how many of the probed terms play a part in this case."""
        probes = (cells for moved in self._moved.values() for cells in moved)
        return sum(any(cell.goal is goal for cell in cells) for cells in probes)

    def reach(self, node: ast.stmt, goal: Goal) -> Pieces | None:
        """Return the pieces that the statement goes into on this case, or None if it was not probed."""
        if node not in self._moved:
            return None
        return frozenset(cell.piece for cells in self._moved[node] for cell in cells if cell.goal is goal)

    def serves_a_right_case(self, node: ast.stmt) -> bool:
        """Return whether the statement goes into a result that is right in every piece."""
        return any(self.reach(node, goal) for goal in self._right_goals)

    def is_suspect(self, node: ast.stmt, wrong: Cell, across_cases: bool = True) -> bool:
        """Return whether a term of the statement may go into the wrong cell, and into no right one."""
        if node not in self._moved:
            return True
        right = {cell for cell in self._right if across_cases or cell.goal is wrong.goal}
        return any(wrong in cells and cells.isdisjoint(right) for cells in self._moved[node])

    def sole_suspects(self, piece: Path) -> list[Scope]:
        """Return each statement that is the only suspect on a case where the piece is wrong."""
        # A label or a count may not move at all when a line that it comes from is disturbed.
        if not any(goal.hard_to_hit(frozenset({piece})) for goal in self._goals):
            return []
        computing = [scope for scope in self._scopes if _computes(scope)]
        cells = (Cell(goal, piece) for goal in self._goals)
        found = []
        for cell in (cell for cell in cells if cell not in self._right):
            suspects = [scope for scope in computing if self.is_suspect(scope.statement, cell)]
            if not any(scope.statement in self._moved for scope in suspects):
                return []  # A step is missing, which may explain the other cases too.
            if len(suspects) == 1:
                found += suspects
        return list(dict.fromkeys(found))


def _computes(scope: Scope) -> bool:
    """Return whether the statement does more than fetch, name, pack or count through values."""
    match scope.statement:
        case ast.If(ast.Compare(comparators=[ast.Constant(str() | None)])):
            return False  # It picks a mode.
        case ast.For(iter=ast.Call(ast.Name("range"), [ast.Name()])):
            return False
        case ast.Assign() | ast.AnnAssign() | ast.Return():
            return any(map(_is_a_computation, _outside_defaults(scope.sites)))
    return True


def _outside_defaults(sites: Sequence[Site]) -> Iterator[Site]:
    """Leave out what is inside a call such as `config.get("m", np.zeros(n))`."""
    return (site for site in sites if _WITH_DEFAULTS.isdisjoint(map(_name_called, site.path[:-1])))


def _is_a_computation(site: Site) -> bool:
    match site.node:
        case ast.Call():
            return _name_called(site.node) not in _FETCHING_CALLS
        case ast.Subscript(value):
            return site.scope.form_of(value).is_array
    return isinstance(site.node, _COMPUTING)


def _name_called(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)):
            return name
    return None
