"""Rewrites a module as someone who copied it might, without changing what it computes."""

import ast
import itertools

REDUCTIONS = {"sum", "mean", "max", "min", "argmax", "argmin", "argsort", "dot", "reshape"}


def disguised(source, rng, share=0.6):
    """Comments go and all variables are renamed. Each other change is made in about `share` of its places."""
    tree = ast.parse(source)
    names = (f"v{rng.randrange(10**6)}_{number}" for number in itertools.count())
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for function in functions:
        _Respell(rng, share).visit(function)
        function.body = list(_restructured(function.body, rng, share, names))
        _rename(function, names)
    return ast.unparse(ast.fix_missing_locations(tree))


def _expression(text, **parts):
    return (
        ast.parse(text.format(**{name: f"({ast.unparse(part)})" for name, part in parts.items()}))
        .body[0]
        .value
    )


class _Respell(ast.NodeTransformer):
    def __init__(self, rng, share):
        self.rng, self.share = rng, share

    def visit(self, node):
        node = self.generic_visit(node)
        return self.respelled(node) if self.rng.random() < self.share else node

    def respelled(self, node):
        match node:
            case ast.Call(func=ast.Attribute(attr="dot", value=ast.Name(id="np")), args=[a, b]):
                return _expression("{a} @ {b}", a=a, b=b)
            case ast.Call(func=ast.Attribute(value=ast.Name(id="np"), attr=name), args=[a, *rest]):
                if name in REDUCTIONS:
                    return ast.Call(ast.Attribute(a, name, ast.Load()), rest, node.keywords)
            case ast.Call(func=ast.Attribute(value=a, attr=name)) if name in REDUCTIONS - {"reshape"}:
                return ast.Call(_expression(f"np.{name}"), [a, *node.args], node.keywords)
            case ast.BinOp(op=ast.MatMult(), left=a, right=b):
                return _expression("np.dot({a}, {b})", a=a, b=b)
            case ast.BinOp(op=ast.Pow(), left=a, right=ast.Constant(value=2)):
                return _expression("np.square({a})", a=a)
            case ast.BinOp(op=ast.Add() | ast.Mult()):
                return ast.BinOp(node.right, node.op, node.left)
            case ast.BinOp(op=ast.Div(), left=a, right=b) if self.rng.random() < 0.3:
                return _expression("{a} * (1 / {b})", a=a, b=b)
            case ast.Compare(ops=[ast.Gt()], left=a, comparators=[b]):
                return _expression("{b} < {a}", a=a, b=b)
            case ast.Subscript(value=ast.Attribute(attr="shape", value=a), slice=ast.Constant(value=0)):
                return _expression("len({a})", a=a)
            case ast.AugAssign(target=ast.Name(id=name)):
                return ast.Assign([node.target], ast.BinOp(_expression(name), node.op, node.value), lineno=0)
        return node


def _restructured(body, rng, share, names):
    """Yield the statements with new temporary variables, idle statements, and neighbours exchanged."""
    body = list(body)
    for at in range(len(body) - 1):
        if _are_independent(body[at], body[at + 1]) and rng.random() < share:
            body[at], body[at + 1] = body[at + 1], body[at]
    for statement in body:
        value = getattr(statement, "value", None)
        if isinstance(value, ast.BinOp) and rng.random() < share:
            name = next(names)
            yield ast.Assign([ast.Name(name, ast.Store())], value.left, lineno=0)
            value.left = ast.Name(name, ast.Load())
        if rng.random() < share / 5:
            yield ast.parse(f"{next(names)} = np.ones({rng.randrange(99)}).sum() + {rng.randrange(99)}").body[
                0
            ]
        yield statement


def _are_independent(first, second):
    def names(node):
        return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}

    if not (isinstance(first, ast.Assign) and isinstance(second, ast.Assign)):
        return False
    return not (names(first.targets[0]) & names(second) or names(second.targets[0]) & names(first))


def _rename(function, names):
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    variables = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    stored = sorted({node.id for node in variables if isinstance(node.ctx, ast.Store)} - parameters)
    renamed = dict(zip(stored, names, strict=False))
    for node in variables:
        node.id = renamed.get(node.id, node.id)
