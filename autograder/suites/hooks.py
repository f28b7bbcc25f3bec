"""Rewrites a suite's code so that the grader sees what Python offers no other way to see."""

import ast
from typing import Any

# What each built-in hook does in a suite that is joined to no submission.
IDLE_HOOKS: dict[str, Any] = {
    "__watch__": lambda owner, name: owner,
    "__imported__": lambda modules: modules,
    "__type__": lambda function, value: function(value),
    "__is__": lambda one, other: one is other,
}


def add_hooks(tree: ast.AST) -> None:
    """Have hooks see `builtins.input = fake`, `type(x)` and `name in sys.modules`."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name, ast.Store()):
                node.value = _call("__watch__", owner, ast.Constant(name))
            case ast.Call(ast.Name("type") as function, [argument], []) if type(argument) is not ast.Starred:
                node.func = ast.copy_location(ast.Name("__type__", ast.Load()), function)
                node.args = [function, argument]
            case ast.Compare(
                _, [ast.In() | ast.NotIn()], [ast.Attribute(ast.Name("sys"), "modules") as modules]
            ):
                node.comparators = [_call("__imported__", modules)]


def add_identity_hooks(tree: ast.AST) -> None:
    """Have a hook answer `a is b`. This follows pytest's rewriting, so that its messages stay as they are."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]) if not _is_singleton(right):
                node.left = _call("__is__", left, right)
                node.comparators = [ast.copy_location(ast.Constant(True), right)]


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and (node.value is None or type(node.value) is bool)


def _call(hook: str, *arguments: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(hook, ast.Load()), list(arguments), [])
    return ast.fix_missing_locations(ast.copy_location(call, arguments[0]))
