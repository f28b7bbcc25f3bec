"""The names in a submission whose values depend on which objects have been finalized."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.loading.program import Program
from autograder.suites.student import trees_of


class FinalizedNames(NamedTuple):
    # The variables and attributes that any `__del__` method mentions.
    variables: frozenset[str]
    # The functions and properties that return one which it counts up or down.
    getters: frozenset[str]


def names_in_finalizers(program: Program) -> FinalizedNames:
    trees = trees_of(program) if "__del__" in program.text else ()
    functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    finalizers = [function for function in functions if function.name == "__del__"]
    targets = (part.target for part in _parts_of(finalizers) if isinstance(part, ast.AugAssign))
    counters = {getattr(target, "id", None) or getattr(target, "attr", "") for target in targets}
    getters = (function.name for function in functions if not counters.isdisjoint(_returned_by(function)))
    return FinalizedNames(_names_in(finalizers), frozenset(getters))


def _returned_by(function: ast.FunctionDef) -> frozenset[str]:
    return _names_in(part for part in ast.walk(function) if isinstance(part, ast.Return))


def _parts_of(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (part for node in nodes for part in ast.walk(node))


def _names_in(nodes: Iterable[ast.AST]) -> frozenset[str]:
    named = (part for part in _parts_of(nodes) if isinstance(part, ast.Name | ast.Attribute))
    return frozenset(part.id if isinstance(part, ast.Name) else part.attr for part in named)
