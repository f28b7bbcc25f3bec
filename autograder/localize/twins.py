"""Edits that make the same change in two places that are written alike, such as a height and a width.

A slip that was copied from one to the other spoils the result until both are mended.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from autograder.localize.sites import Edit
from autograder.localize.trees import substituted

# Only the first few of an expression that is written often are paired.
_MAX_ALIKE = 4


class Twins:
    def __init__(self) -> None:
        # The edits so far: by the outline of an expression, then by that expression, then by the change.
        self._edits: dict[Hashable, dict[ast.AST, dict[Hashable, Edit]]] = defaultdict(dict)

    def made_with(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Yield each of these edits joined to each earlier one that does the same to a like expression."""
        for edit in edits:
            if edit.twin or not isinstance(edit.old, ast.expr | ast.keyword | ast.AugAssign):
                continue
            alike = self._edits[edit.function.node, _outline(edit.old)]
            if edit.old not in alike and len(alike) >= _MAX_ALIKE:
                continue
            change = _written(edit.new, _positions_in(edit.old))
            if change not in alike.setdefault(edit.old, {}):
                yield from (_joined(other[change], edit) for other in alike.values() if change in other)
                alike[edit.old][change] = edit


@lru_cache(maxsize=1024)
def _outline(node: ast.AST) -> Hashable:
    """Return what expressions have in common if they differ only in their variables, keys and functions."""
    if isinstance(node, ast.Name):
        return node.id
    parts = ast.walk(node)
    labels = [part for part in parts if part is not node and _is_a_label(part)]
    match node:
        case ast.Call(ast.Attribute(ast.Name()) as function):
            labels.append(function)
    return _written(node, dict.fromkeys(labels, "name"))


def _is_a_label(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


@lru_cache(maxsize=1024)
def _positions_in(node: ast.AST) -> dict[ast.AST, int]:
    """Return a position for each part that an edit may keep, which is the same in a like expression."""
    return {part: at for at, part in enumerate(ast.walk(node)) if isinstance(part, ast.expr)}


def _written(node: Any, stand_ins: Mapping[Any, Hashable]) -> Hashable:
    if isinstance(node, list):
        return tuple(_written(item, stand_ins) for item in node)
    if not isinstance(node, ast.AST):
        return repr(node)
    if node in stand_ins:
        return stand_ins[node]
    return type(node), *(_written(value, stand_ins) for _, value in ast.iter_fields(node))


def _joined(first: Edit, second: Edit) -> Edit:
    replacements = {**first.replacements, **second.replacements}
    for outer, inner in ((first, second), (second, first)):
        if inner.statement in ast.walk(outer.statement):
            both: Any = {first.old: first.new, second.old: second.new}
            rewritten: Any = substituted(outer.statement, both)
            replacements = {outer.statement: [rewritten]}
    return first._replace(replacements=replacements, twin=second)
