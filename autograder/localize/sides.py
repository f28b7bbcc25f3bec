"""Tells which of a function's whole numbers stay fixed, and which are a pair, such as a height and width."""

import ast
from functools import lru_cache
from itertools import permutations

from autograder.localize.trees import names_in, stored_in

# What the names of a first and a second side differ in.
_LETTERS = {"hw", "rc", "yx", "ij", "mn", "01", "12"}
_WORDS = {"height": "h", "width": "w", "row": "r", "column": "c", "col": "c"}


@lru_cache(maxsize=16)
def varying_names(function: ast.FunctionDef) -> set[str]:
    """Return the names that count through a loop, and those that are computed from them."""
    varying: set[str] = set()
    assignments = []
    for node in ast.walk(function):
        match node:
            case ast.For(target) | ast.comprehension(target) | ast.AugAssign(ast.Name() as target):
                varying |= names_in(target)
            case ast.Assign(targets, value):
                assignments.append((stored_in(*targets), names_in(value)))
    for stored, read in assignments:
        if not read.isdisjoint(varying | stored):
            varying |= stored
    return varying


@lru_cache(maxsize=16)
def pairs_in(function: ast.FunctionDef) -> list[tuple[str, str]]:
    """Return the names that are unpacked last from one value, or are spelt as two sides of one thing."""
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    names = sorted(parameters | stored_in(function))
    pairs = [pair for pair in permutations(names, 2) if _are_spelt_as_sides(*pair)]
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Tuple([*_, ast.Name(first), ast.Name(second)])]):
                if (first, second) not in pairs and (second, first) not in pairs:
                    pairs.append((first, second))
    return pairs


def _are_spelt_as_sides(first: str, second: str) -> bool:
    if first.isupper() != second.isupper():
        return False
    first, second = _shortened(first), _shortened(second)
    if len(first) != len(second):
        return False
    differences = {one + other for one, other in zip(first, second, strict=True) if one != other}
    return len(differences) == 1 and differences <= _LETTERS


@lru_cache(maxsize=256)
def _shortened(name: str) -> str:
    name = name.lower()
    for word, letter in _WORDS.items():
        name = name.replace(word, letter)
    return name
