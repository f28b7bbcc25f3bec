"""Edits that put the right idiom in the place of one that only looks like it.

Each function takes a site, and yields what could stand in its place.
"""

import ast
from collections.abc import Iterator

from autograder.localize.confusions import REDUCTIONS
from autograder.localize.sites import Site, sources_of
from autograder.localize.trees import but, expression, statement, swapped

Nodes = Iterator[ast.AST]


def axes(site: Site) -> Nodes:
    """Yield the changes of axis that take two edits at once, since either alone leaves the wrong shape."""
    match call := site.node:
        case ast.Call(ast.Attribute(attr=name), keywords=[ast.keyword("axis" | "dim")]) if name in REDUCTIONS:
            for axis in (0, -1):
                yield but(call, keywords=expression(f"f(axis={axis}, keepdims=True)").keywords)
        case ast.Call(ast.Attribute(array, "reshape" | "view"), [ast.Tuple(lengths)] | [*lengths]):
            yield from _moved_axes(array, lengths, len(site.scope.form_of(array).shape))


def _moved_axes(array: ast.expr, lengths: list[ast.expr], dimensions: int) -> Nodes:
    """Yield a reshape with two neighbouring axes exchanged before or after it, which it cannot do itself."""

    def reshaped(source: ast.expr, shape: list[ast.expr]) -> ast.expr:
        call: ast.expr = but(expression("A.reshape()", A=source), args=shape)
        return call

    for axis in range(dimensions - 1) if dimensions > 2 else ():
        yield reshaped(expression(f"A.swapaxes({axis}, {axis + 1})", A=array), lengths)
    for axis in range(len(lengths) - 1) if dimensions else ():
        exchanged = reshaped(array, swapped(lengths, axis, axis + 1))
        yield expression(f"A.swapaxes({axis}, {axis + 1})", A=exchanged)


def functions(site: Site) -> Nodes:
    """Yield what was meant by a reciprocal of a matrix, a sign, a variance or `A @ A.T`."""
    match site.node:
        case ast.BinOp(matrix, ast.Pow(), ast.UnaryOp()) | ast.BinOp(ast.Constant(1), ast.Div(), matrix):
            if (form := site.scope.form_of(matrix)).is_square:
                yield expression(f"{form.library_source}.linalg.inv(A)", A=matrix)
        case ast.Call(ast.Attribute(attr="sign"), [scores]):
            yield from (expression(f"2 * (A {test} 0) - 1", A=scores) for test in (">", ">="))
        case ast.Call(ast.Attribute(_, "var"), [errors]) | ast.Call(ast.Attribute(errors, "var"), []):
            yield expression("(A ** 2).mean()", A=errors)
        case (
            ast.BinOp(left, ast.MatMult(), right)
            | ast.Call(ast.Attribute(left, "dot"), [right])
            | ast.Call(ast.Attribute(attr="dot" | "matmul"), [left, right])
        ):
            for array, other in ((left, right), (right, left)):
                if isinstance(array, ast.Name) and ast.unparse(other) == f"{array.id}.T":
                    yield expression("A * A", A=array)


def updates(site: Site) -> Nodes:
    """Yield an update that counts each repeat of an index, or that keeps the best value so far."""
    match node := site.node:
        case ast.AugAssign(ast.Subscript(array, index), ast.Add() | ast.Sub() as op, amount):
            if site.scope.form_of(index).is_array or isinstance(index, ast.Tuple):
                function = "add" if isinstance(op, ast.Add) else "subtract"
                numpy = "__import__('numpy')"
                key = but(expression(f"{numpy}.s_[0]"), slice=index)
                yield statement(f"{numpy}.{function}.at(A, I, B)", A=array, I=key, B=amount)
        case ast.If(ast.Compare(first, [_], [second])):
            for best, value in ((first, second), (second, first)):
                if isinstance(best, ast.Name) and site.scope.has_variable(best.id):
                    kept = statement("A = B", A=but(best, ctx=ast.Store()), B=value)
                    yield but(node, body=[*node.body, kept])


def memories(site: Site) -> Nodes:
    """Yield an assignment that also stores its value in the entry of a dict that the variable came from."""
    match node := site.node:
        case ast.Assign([ast.Name(name)], ast.BinOp()):
            for source in sources_of(name, site.scope.function.node):
                for entry in _entries_in(source):
                    yield but(node, targets=[*node.targets, but(entry, ctx=ast.Store())])


def _entries_in(tree: ast.AST) -> Iterator[ast.Subscript]:
    """Yield `state["v"]` for each place that reads it, in whichever way."""
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(table, ast.Constant(str()) as key) | ast.Call(
                ast.Attribute(table, "get" | "setdefault"), [ast.Constant(str()) as key, *_]
            ):
                yield expression("A[K]", A=table, K=key)


def training(site: Site) -> Nodes:
    """Yield a backward pass with what a training loop needs beside it: cleared gradients, or the step."""
    match site.node:
        case ast.Expr(ast.Call(ast.Attribute(attr="backward")) as backward):
            for source, form in site.scope.variables:
                if form.library == "torch" and form.category == "other":
                    yield statement(f"{source}.zero_grad(), A", A=backward)
                    yield statement(f"A, {source}.step()", A=backward)
