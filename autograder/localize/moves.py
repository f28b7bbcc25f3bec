"""Edits that move a statement: into a block, out of one, or past its neighbour."""

import ast
from collections.abc import Iterator

from autograder.localize.functions import is_editable
from autograder.localize.sites import Edit, Scope
from autograder.localize.trees import but, names_in

_LOOPS = (ast.For, ast.While)


def moves_of(scope: Scope) -> Iterator[Edit]:
    """Yield the moves around one statement. Each blames the statement that moves."""
    node = scope.statement
    block = [other for other in scope.block if is_editable(other)]
    position = block.index(node)
    earlier, later = block[:position], block[position + 1 :]

    def move(moved: ast.stmt, replacements: dict[ast.stmt, list[ast.stmt]]) -> Edit:
        return Edit(scope.function, moved, moved, replacements)

    if isinstance(node, ast.For | ast.While | ast.If | ast.With):
        inside = [inner for inner in node.body if is_editable(inner) and not _leaves_a_loop(inner)]
        for inner in inside if len(node.body) > 1 else ():
            without = but(node, body=[other for other in node.body if other is not inner])
            if inner in inside[-2:]:
                yield move(inner, {node: [without, inner]})
            if isinstance(node, _LOOPS) and inner in inside[:3]:
                yield move(inner, {node: [inner, without]})
        for after in later[:1]:
            yield move(after, {node: [but(node, body=[*node.body, after])], after: []})
        for before in earlier[-3:] if isinstance(node, _LOOPS) else ():
            yield move(before, {node: [but(node, body=[before, *node.body])]})
    if isinstance(node, ast.If) and node.orelse:
        yield move(node, {node: [but(node, body=node.orelse, orelse=node.body)]})
    for after in later[:2]:
        if not isinstance(after, ast.Return) and not names_in(node).isdisjoint(names_in(after)):
            yield move(node, {node: [], after: [after, node]})


def _leaves_a_loop(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Break | ast.Continue) for inner in ast.walk(node))
