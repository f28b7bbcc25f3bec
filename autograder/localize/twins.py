"""Edits that make the same change in two places that are written alike, such as a height and a width.

A slip that was copied from one to the other spoils the result until both are mended.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from autograder.localize.sites import Edit
from autograder.localize.trees import substituted

# An expression that is written more often than this is just a common one.
_MAX_ALIKE = 4


def twins_of(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Yield each pair of these edits that does one thing to two like expressions, as a single edit."""
    alike: dict[Hashable, dict[ast.AST, list[Edit]]] = defaultdict(lambda: defaultdict(list))
    for edit in edits:
        if not edit.twin and isinstance(edit.old, ast.expr | ast.keyword | ast.AugAssign):
            alike[edit.function.node, _outline(edit.old)][edit.old].append(edit)
    for by_node in alike.values():
        if 1 < len(by_node) <= _MAX_ALIKE:
            by_change = [_by_change(node, found) for node, found in by_node.items()]
            for first, second in combinations(by_change, 2):
                yield from (_joined(first[change], second[change]) for change in first if change in second)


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


def _by_change(old: ast.AST, edits: Sequence[Edit]) -> dict[Hashable, Edit]:
    """Return the edits by what they write, with positions for the parts that they keep."""
    kept = {part: at for at, part in enumerate(ast.walk(old)) if isinstance(part, ast.expr)}
    return {_written(edit.new, kept): edit for edit in edits}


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
