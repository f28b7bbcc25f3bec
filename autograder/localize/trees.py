"""Builds syntax trees without changing those that it is given, so that many edits can share their parts."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
BLOCKS = ("body", "orelse", "finalbody")


def but(node: _Node, **fields: Any) -> _Node:
    """Return a shallow copy of the node, with these fields changed."""
    changed = type(node).__new__(type(node))
    vars(changed).update(vars(node), **fields)
    return changed


def with_children(node: _Node, change: Callable[[Any], Any]) -> _Node:
    """Return a copy of the node, with `change` applied to each of its children."""
    fields = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[name] = [change(item) if isinstance(item, ast.AST) else item for item in value]
        elif isinstance(value, ast.AST):
            fields[name] = change(value)
    return but(node, **fields)


def replaced(path: Sequence[ast.AST], new: ast.AST) -> Any:
    """Return a copy of the first node of `path`, with `new` in the place of the last."""
    for depth in range(len(path) - 1, 0, -1):
        parent, old = path[depth - 1], path[depth]
        for name, value in vars(parent).items():
            if value is old:
                new = but(parent, **{name: new})
            elif type(value) is list and old in value:
                new = but(parent, **{name: [new if item is old else item for item in value]})
    return new


def substituted(node: ast.AST, replacements: Mapping[ast.AST, ast.AST]) -> ast.AST:
    """Return a copy of the tree, with some of its nodes replaced."""
    return replacements.get(node) or with_children(node, lambda child: substituted(child, replacements))


def expression(template: str, **parts: ast.AST) -> Any:
    """Return the tree of a template such as "A / 2", with the `parts` in place of their names."""
    return statement(template, **parts).value


def statement(template: str, **parts: ast.AST) -> Any:
    tree, holders = _parsed(template, tuple(parts))

    def fill(node: ast.AST) -> ast.AST:
        if node not in holders:
            return node
        return parts[node.id] if isinstance(node, ast.Name) else with_children(node, fill)

    return fill(tree)


@lru_cache(maxsize=4096)
def _parsed(template: str, names: tuple[str, ...]) -> tuple[ast.stmt, set[ast.AST]]:
    """Return the template's tree, and those of its nodes that hold one of the names."""
    tree = ast.parse(template).body[0]
    holders = (node for node in ast.walk(tree) if not names_in(node).isdisjoint(names))
    return tree, set(holders)


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def stored_in(*trees: ast.AST) -> set[str]:
    names = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def swapped(items: Sequence[Any], first: int, second: int) -> list[Any]:
    result = list(items)
    result[first], result[second] = items[second], items[first]
    return result


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Yield each list of statements that lies directly in a statement."""
    yield from (block for name in BLOCKS if (block := getattr(node, name, None)))
