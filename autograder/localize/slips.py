"""The small edits that make mutants: each is a slip that a student could make."""

import ast
from collections.abc import Iterator
from typing import Any

from autograder.localize.trees import but


def _both_ways(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return {**dict(pairs), **{second: first for first, second in pairs}}


_OPERATORS = {
    **_both_ways((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.BitAnd, ast.BitOr), (ast.And, ast.Or)),
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
}
_COMPARISONS = (
    _both_ways((ast.Lt, ast.Gt), (ast.LtE, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn)),
    _both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Is, ast.IsNot)),
)
_FUNCTIONS = {
    **_both_ways(("max", "min"), ("argmax", "argmin"), ("maximum", "minimum"), ("any", "all")),
    **_both_ways(("sum", "mean"), ("var", "std"), ("floor", "ceil"), ("hstack", "vstack")),
    **_both_ways(("zeros", "ones"), ("zeros_like", "ones_like"), ("triu_indices", "tril_indices")),
    **_both_ways(("idxmax", "idxmin"), ("amax", "amin"), ("nlargest", "nsmallest"), ("head", "tail")),
    **_both_ways(("isna", "notna"), ("isnull", "notnull"), ("ffill", "bfill"), ("tril", "triu")),
    **_both_ways(("softmax", "log_softmax"), ("sin", "cos")),
    "nunique": "count",
    "log": "log2",
    "log1p": "log",
    "median": "mean",
}
_BUILTINS = {"max", "min", "any", "all"}
# Calls that are easily forgotten, since the result keeps its shape without them.
_FORGETTABLE = {"abs", "exp", "log", "sign", "sqrt", "square", "tanh", "sort", "sorted", "transpose"}
# These count only after a dot. Bare, they are the assignment's own functions.
_FORGETTABLE_IN_TORCH = {"clamp", "relu", "sigmoid", "softmax"}
_FORGETTABLE_METHODS = {"astype", "copy", "lower", "strip", "transpose"}
_FORGETTABLE_METHODS |= {"clamp", "clone", "detach", "masked_fill", "softmax"}
_FORGETTABLE_METHODS |= {"drop_duplicates", "dropna", "fillna", "reset_index", "sort_index", "sort_values"}
# A call on one of these names is a function's, and any other a method's.
_LIBRARIES = {"np", "numpy", "math", "special", "pd", "pandas", "torch", "F", "functional"}
_AXES = ("axis", "dim")
# These choose how a result is computed, not what it is.
_NEUTRAL_KEYWORDS = {None, "full_matrices", "kind", "optimize", "rcond", "stable", "strict"}
_NEUTRAL_KEYWORDS |= {"device", "n_jobs", "max_iter", "observed", "verbose"}


def edits_of(node: ast.AST, parent: ast.AST) -> Iterator[ast.AST]:
    """Yield what could stand in the node's place."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in _OPERATORS:
        yield but(node, op=_OPERATORS[type(node.op)]())
    match node:
        case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitAnd() | ast.BitOr()):
            yield from (node.left, node.right)
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.Pow()):
            yield node.left
        case ast.BoolOp():
            yield from node.values
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield node.operand
        case ast.Compare():
            for swaps in _COMPARISONS:
                for at, operator in enumerate(node.ops):
                    if type(operator) in swaps:
                        yield but(node, ops=[*node.ops[:at], swaps[type(operator)](), *node.ops[at + 1 :]])
        case ast.Attribute(attr="T" | "mT"):
            yield node.value
        case ast.Call():
            yield from _call_edits(node)
        case ast.keyword(arg=name, value=ast.Constant() | ast.UnaryOp()) if name in _AXES:
            is_first = ast.unparse(node.value) in ("0", "'index'")
            yield but(node, value=ast.Constant(int(is_first)))
        case ast.Constant(value=bool(flag)) if not isinstance(parent, ast.keyword):
            yield ast.Constant(not flag)
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            yield ast.Constant(number + 1)
            if number == 1:
                yield ast.Constant(number - 1)
        case ast.AugAssign() | ast.Assign(targets=[ast.Subscript()]) | ast.Expr(value=ast.Call()):
            yield ast.Pass()


def is_opaque(node: ast.AST, parent: ast.AST) -> bool:
    """Return whether edits inside the node would be noise."""
    match parent, node:
        case ast.keyword(arg=name), ast.Constant() | ast.UnaryOp() if name in _AXES:
            return True
        case ast.Call(func=ast.Attribute(attr="reshape" | "view" | "expand")), ast.UnaryOp():
            return True  # Any negative length means "the rest".
        case _, ast.keyword(arg=str(name)):
            return name in _NEUTRAL_KEYWORDS
    annotations = getattr(parent, "annotation", None), getattr(parent, "returns", None)
    return node in annotations or isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr)


def _call_edits(call: ast.Call) -> Iterator[ast.AST]:
    name = ""
    match call.func:
        case ast.Name(id=name) if name in _BUILTINS:
            yield but(call, func=but(call.func, id=_FUNCTIONS[name]))
        case ast.Attribute(attr=name) if name in _FUNCTIONS:
            yield but(call, func=but(call.func, attr=_FUNCTIONS[name]))
    receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
    forgettable = _FORGETTABLE | _FORGETTABLE_IN_TORCH if receiver else _FORGETTABLE
    is_like_a_method = name in _FORGETTABLE_METHODS or (name in forgettable - {"sort"} and not call.args)
    if receiver and is_like_a_method and not _is_library(receiver):
        yield receiver
    elif name in forgettable | {"copy"} and call.args:
        yield call.args[0]
    for dropped in call.keywords:
        if dropped.arg not in _NEUTRAL_KEYWORDS:
            yield but(call, keywords=[keyword for keyword in call.keywords if keyword is not dropped])


def _is_library(node: ast.AST) -> bool:
    return ast.unparse(node).rpartition(".")[2] in _LIBRARIES
