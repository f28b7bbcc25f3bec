"""Recognizes shapes of syntax."""

import ast
from typing import TypeGuard

_EXITS = ast.Return, ast.Continue, ast.Break
_EQUALITIES = ast.Eq, ast.NotEq, ast.Is, ast.IsNot


def ends_in_exit(statements: list[ast.stmt]) -> bool:
    return bool(statements) and type(statements[-1]) in _EXITS


def tested_for_truth(node: ast.Compare) -> ast.expr | None:
    """Return the `x` of `x == 0`, `x is None`, `len(x) != 0` and so on, or None for any other comparison."""
    if type(node.ops[0]) not in _EQUALITIES:
        return None
    sides = node.left, node.comparators[0]
    for tested, other in sides, sides[::-1]:
        if type(other) is ast.Constant and (other.value in (0, None) or other.value is True):
            name, arguments = name_and_arguments(tested)
            return arguments[0] if name == "len" and arguments else tested
    return None


def name_and_arguments(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """Return those of a call, or empty ones for any other expression."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
            return name, arguments
    return "", []


def counter_of(loop: ast.While) -> ast.AugAssign | None:
    """Return the `i += 1` of a loop such as `while i < n`, or None for any other loop."""
    match loop.test:
        case ast.Compare(ast.Name(compared)):
            for statement in loop.body:
                match statement:
                    case ast.AugAssign(ast.Name(name), value=ast.Constant()) if name == compared:
                        return statement
    return None


def is_text(node: ast.expr | None) -> TypeGuard[ast.Constant]:
    return type(node) is ast.Constant and type(node.value) is str


def is_self(node: ast.expr) -> bool:
    return type(node) is ast.Name and node.id == "self"


def named_entry(node: ast.Subscript) -> str:
    """Return a name for an entry such as `grads["W"]`, which serves as a variable, or "" for any other."""
    if type(node.slice) is ast.Constant and type(node.slice.value) is str and type(node.value) is ast.Name:
        return f"{node.value.id}[{node.slice.value}]"
    return ""
