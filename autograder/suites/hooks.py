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
    """Have hooks see `builtins.input = fake`, `type(x)` and what is done with `sys.modules`."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name, ast.Store()):
                node.value = _call("__watch__", owner, ast.Constant(name))
            case ast.Call(ast.Name("type") as function, [argument], []) if type(argument) is not ast.Starred:
                node.func = ast.copy_location(ast.Name("__type__", ast.Load()), function)
                node.args = [function, argument]
    _ModulesHook().visit(tree)


class _ModulesHook(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name("sys"), "modules", ast.Load()):
                return _call("__imported__", node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        # `patch.dict` empties and refills what it is given, which must be the real dict.
        match node:
            case ast.Call(ast.Attribute(_, "dict"), [ast.Attribute(ast.Name("sys"), "modules"), *_]):
                return node
        return self.generic_visit(node)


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
