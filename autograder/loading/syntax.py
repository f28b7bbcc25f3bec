"""What the shape of a statement says: its parts, and whether it is a stub or does nothing but bind."""

import ast
import copy
import sys
from itertools import dropwhile

from autograder.loading.parsing import Broken

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def is_stub(node: ast.stmt) -> bool:
    """Return whether this is a definition with no code yet, or a variable's `name = ...`."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return isinstance(node.value, ast.Constant) and node.value.value is ...
    return isinstance(node, DEFINITIONS) and is_empty(node)


def is_always_there(module: str) -> bool:
    """Return whether every assignment lets students import this module."""
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package == "numpy"


def parts_of(node: ast.stmt | Broken, is_script: bool) -> list[ast.stmt | Broken]:
    """Split imports, and blocks whose branch is certain, so that a part that fails takes no other with it."""
    match node:
        case ast.If(ast.Constant(True), body):
            pass
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            body = node.body if is_script else node.orelse
        case ast.Import(aliases) | ast.ImportFrom(names=aliases) if len(aliases) > 1:
            return [_import_of(node, alias) for alias in aliases]
        case _:
            return [node]
    return [part for inner in body for part in parts_of(inner, is_script)]


def spare_imports(block: ast.Try) -> list[ast.stmt]:
    imports = [node for node in block.body if isinstance(node, ast.Import | ast.ImportFrom)]
    later = filter(_is_sure_import, dropwhile(_is_sure_import, imports))
    return [_import_of(node, alias) for node in later for alias in node.names]


def _import_of(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.stmt:
    part = copy.copy(node)
    part.names = [alias]
    return part


def _is_sure_import(node: ast.Import | ast.ImportFrom) -> bool:
    if isinstance(node, ast.ImportFrom):
        return not node.level and is_always_there(node.module or "")
    return all(is_always_there(alias.name) for alias in node.names)


def is_inert(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(args=args, decorator_list=[]):
            return all(_is_literal(default) for default in (*args.defaults, *args.kw_defaults) if default)
        case ast.ClassDef(bases=[] | [ast.Name("object")], keywords=[], decorator_list=[]):
            return all(map(is_inert, node.body))
        case ast.Import() | ast.ImportFrom():
            return _is_sure_import(node)
        case ast.Assign(targets, value):
            return all(isinstance(target, ast.Name) for target in targets) and _is_literal(value)
        case ast.AnnAssign(target=ast.Name(), value=value) | ast.Expr(value):
            return value is None or _is_literal(value)
    return isinstance(node, ast.Pass)


def _is_literal(node: ast.expr) -> bool:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return all(map(_is_literal, items))
        case ast.Dict(keys, values):
            return all(item is not None and _is_literal(item) for item in (*keys, *values))
        case ast.UnaryOp(operand=operand):
            return isinstance(operand, ast.Constant)
        case ast.Lambda(args):
            return not args.defaults and not args.kw_defaults
    return isinstance(node, ast.Constant | ast.Name)


def is_empty(node: ast.AST) -> bool:
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body, bases=[]):
            return all(map(is_empty, body))
        case ast.Raise(exc=ast.Name(name) | ast.Call(func=ast.Name(name))):
            return name == "NotImplementedError"
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
    return False
