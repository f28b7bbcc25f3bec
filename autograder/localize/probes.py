"""Edits that only disturb a statement, to see which pieces of the result move."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autograder.localize.goals import Goal, Pieces
from autograder.localize.sites import Edit, Scope, Site
from autograder.localize.trees import but, expression, statement

# A factor leaves a zero alone, so a penalty is seen to play no part in a case that turns it off.
_DISTURBANCES = {"float": "E * 1.5", "table": "E * 1.5", "int": "E - 1", "bool": "E ^ True"}


class Probe(NamedTuple):
    edit: Edit
    is_of_a_number: bool = False


def probes_of(scope: Scope) -> Iterator[Probe]:
    """Yield the probes of what the statement does, and of each of its terms."""
    whole = scope.sites[0]
    match node := scope.statement:
        case ast.Assign([ast.Subscript(slice=ast.Constant(str()))]):
            pass  # To drop an entry of a dict would spoil all the others.
        case ast.Assign([ast.Subscript()]) | ast.AugAssign() | ast.Expr():
            yield Probe(whole.edit(statement("pass")))
        case ast.If() | ast.Break() | ast.Continue():
            yield Probe(whole.edit(statement("pass")))
        case ast.For(iter=items):
            all_but_first = expression("__import__('itertools').islice(E, 1, None)", E=items)
            yield Probe(whole.edit(but(node, iter=all_but_first)))
    for site in scope.sites:
        if _is_a_term(site) and (template := _DISTURBANCES.get(site.form.category)):
            yield Probe(site.edit(expression(template, E=site.node)), site.form.is_scalar)


def _is_a_term(site: Site) -> bool:
    """Return whether this is the statement's value, a member of that, or a float in a sum."""
    if not site.is_read:
        return False
    match site.parent:
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return site.form.category == "float"
    is_only_packed = all(isinstance(node, ast.Tuple | ast.Dict) for node in site.path[1:-1])
    return is_only_packed and site.path[1] is getattr(site.scope.statement, "value", None)


def moved_by(probe: Probe, goal: Goal, disturbed: bytes | None, unedited: bytes | None) -> Pieces:
    """Return the pieces that the probed term goes into on one case."""
    if disturbed is None:
        # The probe raised, which says nothing of any one piece. Only a case that is all right clears it.
        wrong = goal.pieces - goal.right_in(unedited)
        return wrong or goal.pieces
    if probe.is_of_a_number and goal.well_shaped(unedited) - goal.well_shaped(disturbed):
        return frozenset()  # It sets a shape, and that shape is right.
    return goal.differing(disturbed, unedited)
