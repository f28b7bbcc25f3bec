"""Weighs the edits that mend a result, and picks those that agree on where the fault is."""

import ast
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from autograder.localize.goals import Pieces
from autograder.localize.sites import Edit, reads_after, reads_in
from autograder.localize.trees import stored_in

# More places than this probably all suffer from one fault that comes before them.
MAX_PLACES = 3


class Repair(NamedTuple):
    edit: Edit
    # The wrong pieces that it gets right. It spoils nothing that was right.
    mended: Pieces
    # Whether it also moves a piece that stays wrong. Nothing shows that it does no harm there.
    moves_others: bool
    # Whether it leaves more variables unread. The fault may be where they are computed.
    is_a_bypass: bool
    # Whether the pieces stay wrong on some cases.
    misses_cases: bool = False

    @property
    def is_partial(self) -> bool:
        return self.moves_others or self.misses_cases

    @property
    def is_strong(self) -> bool:
        return not self.is_partial and not self.is_a_bypass


class Round(IntEnum):
    """The kinds of edit, with the best evidence first. An addition can often be made on several lines."""

    CHANGES = auto()
    SMALL_ADDITIONS = auto()
    TWINS = auto()
    LARGE_ADDITIONS = auto()


Rounds = Mapping[Round, Sequence[Repair]]


def agreed(rounds: Rounds, wrong: Pieces) -> list[Repair]:
    """Return one repair for the whole result or, if there is none, one for each piece that has a place."""
    whole = _likeliest(rounds, wrong)
    if whole and not whole[0].is_partial:
        return _in_one_place(whole)
    by_piece = (_likeliest(rounds, frozenset({piece})) for piece in sorted(wrong, key=repr))
    found = [repair for repairs in by_piece for repair in _in_one_place(repairs)]
    return found if len({repair.edit.statement for repair in found}) <= MAX_PLACES else []


def _likeliest(rounds: Rounds, pieces: Pieces) -> list[Repair]:
    """Return the repairs of these pieces that are the best evidence."""
    ranked = [
        (_rank(repair, kind), repair)
        for kind, repairs in rounds.items()
        for repair in repairs
        if pieces <= repair.mended
    ]
    best = min((rank for rank, _ in ranked), default=None)
    likeliest = [repair for rank, repair in ranked if rank == best]
    # A later line can make up for a slip in a value that two pieces share, so a change to that disagrees.
    changes = (repair for repair in rounds[Round.CHANGES] if pieces <= repair.mended)
    rivals = [each for each in changes if not each.misses_cases and not each.is_a_bypass]
    is_contested = not any(repair in likeliest for repair in rivals)
    return likeliest + rivals if is_contested else likeliest


def _rank(repair: Repair, kind: Round) -> tuple[int, ...]:
    """Return a key by which better evidence sorts first."""
    return repair.is_partial, repair.is_a_bypass, kind, -len(repair.mended)


def _in_one_place(repairs: list[Repair]) -> list[Repair]:
    """Return the first of the repairs, or nothing if they disagree."""
    filled = {name for repair in repairs if (name := _name_filled_by(repair.edit.statement))}
    # To mend each entry or term, and to mend the whole as it is returned, are one repair.
    repairs = [repair for repair in repairs if filled.isdisjoint(_names_returned_by(repair.edit.statement))]
    places = {frozenset(part.statement for part in repair.edit.parts) for repair in repairs}
    return repairs[:1] if len(places) == 1 else []


def _name_filled_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign([ast.Subscript(ast.Name(name) | ast.Subscript(ast.Name(name)))]):
            return name
        case ast.AugAssign(ast.Name(name) | ast.Subscript(ast.Name(name))):
            return name
    return None


def _names_returned_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Return(ast.Name(name)):
            return [name]
        case ast.Return(ast.Tuple(members)):
            return [member.id for member in members if isinstance(member, ast.Name)]
    return []


def bypasses_a_variable(edit: Edit) -> bool:
    """Return whether the edit leaves more of the function's variables unread."""
    function = edit.function.node
    before = reads_in(function)
    removed = reads_in(*edit.replacements)
    added = reads_after(edit)
    computed = stored_in(function)
    after = before - removed + added
    return len(computed - after.keys()) > len(computed - before.keys())
