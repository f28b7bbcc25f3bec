"""Edits that change something that the student wrote: an operator, a number, a function, an axis.

Each function takes a site, and yields what could stand in its place.
"""

import ast
from collections.abc import Iterator
from itertools import combinations

from autograder.localize import confusions, idioms, slips, variables
from autograder.localize.sites import Scope, Site
from autograder.localize.trees import but, expression, statement, swapped

Nodes = Iterator[ast.AST]

_MAX_REORDERED = 6
_OTHER_OPERATORS: dict[type, tuple[type[ast.operator], ...]] = {
    ast.Add: (ast.Mult,),
    ast.Sub: (ast.Div, ast.Mult),
    ast.Mult: (ast.Add, ast.MatMult, ast.Pow),
    ast.Div: (ast.Sub, ast.FloorDiv),
    ast.FloorDiv: (ast.Mod,),
    ast.BitXor: (ast.Pow,),
}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def _mutations(site: Site) -> Nodes:
    """Yield the slips that make mutants of right code. Each may also be the way back from wrong code."""
    for new in slips.edits_of(site.node, site.parent):
        yield ast.fix_missing_locations(new)


def _operators(site: Site) -> Nodes:
    match node := site.node:
        case ast.BinOp(left, op, right):
            yield from (but(node, op=other()) for other in _OTHER_OPERATORS.get(type(op), ()))
            if not isinstance(op, ast.Add | ast.Mult) or not site.form.is_numeric:
                yield but(node, left=right, right=left)
            if isinstance(op, ast.Sub | ast.Div | ast.MatMult):
                yield right
            if isinstance(left, ast.BinOp):
                yield left.left
            if isinstance(op, ast.Mult) and site.scope.form_of(left).is_array:
                yield expression("A[:, None] * B", A=left, B=right)
        case ast.Compare(ops=[op]) if isinstance(op, (*_ORDERINGS, ast.Eq, ast.NotEq)):
            yield from (but(node, ops=[other()]) for other in _ORDERINGS if not isinstance(op, other))
        case ast.IfExp(_, body, orelse):
            yield but(node, body=orelse, orelse=body)
        case ast.If(test) | ast.While(test) if not isinstance(test, ast.Compare):
            yield but(node, test=expression("not A", A=test))


def _assignments(site: Site) -> Nodes:
    match node := site.node:
        case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target], value):
            if not isinstance(target, ast.Name) or site.scope.has_variable(target.id):
                yield statement("A += B", A=target, B=value)
                yield statement("A -= B", A=target, B=value)
                yield statement("pass")
            if isinstance(target, ast.Name) and site.scope.has_variable(target.id):
                yield statement("A[...] = B", A=but(target, ctx=ast.Load()), B=value)
        case ast.AugAssign(target, op, value):
            yield statement("A = B", A=target, B=value)
            computed = but(expression("A + B", A=but(target, ctx=ast.Load()), B=value), op=op)
            yield statement("A = B", A=target, B=computed)
            yield from (but(node, op=other()) for other in _OTHER_OPERATORS.get(type(op), ()))
        case ast.Expr(ast.Call(ast.Attribute(receiver), arguments) as call):
            # The call returns a new value, which was thrown away.
            for name in (receiver, *arguments[:1]):
                if isinstance(name, ast.Name) and site.scope.has_variable(name.id):
                    yield statement("A = B", A=but(name, ctx=ast.Store()), B=call)
        case ast.Break():
            yield ast.copy_location(ast.Continue(), node)
            yield statement("pass")
        case ast.Continue():
            yield ast.copy_location(ast.Break(), node)
            yield statement("pass")
    if isinstance(node, ast.Expr) and node is site.scope.function.node.body[-1]:
        yield statement("return A", A=node.value)


def _constants(site: Site) -> Nodes:
    match node := site.node:
        case ast.Constant(bool(flag)):
            yield but(node, value=not flag)
        case ast.Constant(int(number) | float(number)):
            others = [number - 1, 0, 1, -number]
            if _is_arithmetic(site.parent) or isinstance(number, float):
                others += [2, 0.5, 2 * number, number / 2]
            else:
                others += [-1]
            yield from (but(node, value=other) for other in dict.fromkeys(others) if other != number)
            if number == 0 and isinstance(site.parent, ast.Call | ast.Assign):
                yield from (expression("float('inf')"), expression("float('-inf')"))
        case ast.UnaryOp(ast.USub(), ast.Constant(1)):
            yield expression("0")
        case ast.Constant(str(word)):
            labels = (label for variable in site.scope.variables for label in variable.form.labels)
            related = (other for family in confusions.WORD_FAMILIES if word in family for other in family)
            yield from (
                but(node, value=other) for other in dict.fromkeys([*labels, *related]) if other != word
            )
        case ast.Name("int"):
            yield expression("float")


def _is_arithmetic(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp | ast.AugAssign)


def _functions(site: Site) -> Nodes:
    match node := site.node:
        case ast.Attribute(attr=name) if site.is_read:
            related = (other for family in confusions.FUNCTION_FAMILIES if name in family for other in family)
            yield from (but(node, attr=other) for other in dict.fromkeys(related) if other != name)
        case ast.Name(name) if site.is_read:
            yield from (but(node, id=other) for other in confusions.BUILTINS.get(name, ()))
        case ast.Call(function, arguments):
            # The call should not be there at all.
            yield from (first for first in arguments[:1] if not isinstance(first, ast.Starred))
            if isinstance(function, ast.Attribute) and site.scope.form_of(function.value).is_numeric:
                yield function.value
            if len(arguments) > 1:
                yield but(node, args=arguments[:-1])


def _options(site: Site) -> Nodes:
    """Yield the call with a keyword that it lacks, such as an axis."""
    if not isinstance(call := site.node, ast.Call):
        return
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    options = list(confusions.OPTIONS.get(name, ()))
    if name in confusions.REDUCTIONS | confusions.ALONG_AN_AXIS:
        options += ["axis=0", "axis=1", "axis=-1"]
    if name in confusions.REDUCTIONS:
        options += ["keepdims=True", "axis=-1, keepdims=True", "axis=0, keepdims=True"]
    if callee := site.scope.callees.get(name):
        options += _optional_arguments(callee, site.scope)
    given = {keyword.arg for keyword in call.keywords}
    for option in options:
        added = expression(f"f({option})").keywords
        if given.isdisjoint(keyword.arg for keyword in added):
            yield but(call, keywords=[*call.keywords, *added])


def _optional_arguments(callee: ast.FunctionDef, scope: Scope) -> Iterator[str]:
    """Yield the keywords that override a default: a flag's other value, or a variable of the same name."""
    for parameter, default in zip(reversed(callee.args.args), reversed(callee.args.defaults), strict=False):
        name = parameter.arg
        if isinstance(default, ast.Constant) and isinstance(default.value, bool):
            yield f"{name}={not default.value}"
        yield from (f"{name}={source}" for source in (name, f"self.{name}") if scope.has_variable(source))


def _orders(site: Site) -> Nodes:
    """Yield a call, a tuple, a list or a dict with two of its items swapped."""
    field = {ast.Call: "args", ast.Tuple: "elts", ast.List: "elts", ast.Dict: "values"}.get(type(site.node))
    if field and len(items := getattr(site.node, field)) <= _MAX_REORDERED:
        for first, second in combinations(range(len(items)), 2):
            yield but(site.node, **{field: swapped(items, first, second)})


def _indices(site: Site) -> Nodes:
    match node := site.node:
        case ast.Subscript(value, index):
            if site.is_read:
                yield value
            if site.scope.form_of(value).shape[1:] and not isinstance(index, ast.Tuple):
                yield but(node, slice=expression("A[:, I]", I=index).slice)
            if isinstance(index, ast.Tuple) and len(index.elts) == 2:
                yield from (but(node, slice=part) for part in index.elts if not isinstance(part, ast.Starred))
                rows = expression("range(len(A))", A=value)
                yield but(node, slice=but(index, elts=[rows, index.elts[1]]))
        case ast.Slice(lower, upper, step):
            yield but(node, lower=upper, upper=lower)
            if lower:
                yield but(node, lower=None)
                yield but(node, lower=None, upper=lower.operand if isinstance(lower, ast.UnaryOp) else upper)
            else:
                yield but(node, lower=expression("1"))
            if upper:
                yield but(node, upper=None)
                yield but(node, lower=expression("-A", A=upper), upper=None)
            if lower and upper:
                yield but(node, upper=expression("A + B", A=lower, B=upper))
                yield but(node, lower=expression("A - 1", A=lower), upper=expression("A - 1", A=upper))
            if step:
                yield but(node, step=None)
        case ast.Call(ast.Name("range") | ast.Attribute(attr="arange"), arguments) if 0 < len(arguments) < 3:
            stop = arguments[-1]
            for bounds in ("B", "1, B", "1, B + 1", "B + 1", "B - 1"):
                yield but(node, args=expression(f"f({bounds})", B=stop).args)
            for start in site.scope.counts:
                yield but(node, args=[start.node, stop])
                yield from (but(node, args=[start.node, size.node]) for size in site.scope.sizes)


def _brackets(site: Site) -> Nodes:
    """Yield the same operands, grouped in another way."""
    match node := site.node:
        case ast.BinOp(left, _, right):
            if isinstance(left, ast.BinOp):
                yield but(left, right=but(node, left=left.right))
                yield but(left, left=but(node, left=left.left))
            if isinstance(right, ast.BinOp):
                yield but(right, left=but(node, right=right.left))
            if isinstance(left, ast.UnaryOp):
                yield but(left, operand=but(node, left=left.operand))
            if inner := _operand_of(left, site):
                yield _with_operand(left, inner, but(node, left=inner))
            if inner := _operand_of(right, site):
                yield _with_operand(right, inner, but(node, right=inner))
        case ast.AugAssign(target, op, ast.BinOp() as inner):
            first = but(inner, left=but(target, ctx=ast.Load()), op=op, right=inner.left)
            yield statement("A = B", A=target, B=but(inner, left=first))
        case ast.UnaryOp(operand=ast.BinOp() as inner):
            yield but(inner, left=but(node, operand=inner.left))
        case ast.Call() if inner := _operand_of(node, site):
            if isinstance(inner, ast.BinOp):
                yield but(inner, left=_with_operand(node, inner, inner.left))
                yield but(inner, right=_with_operand(node, inner, inner.right))
            elif innermost := _operand_of(inner, site):
                yield _with_operand(inner, innermost, _with_operand(node, inner, innermost))


def _operand_of(node: ast.expr, site: Site) -> ast.expr | None:
    """Return what a call works on: `x`, in both `np.sum(x)` and `x.sum()`."""
    match node:
        case ast.Call(ast.Attribute(receiver)) if site.scope.form_of(receiver).is_numeric:
            return receiver
        case ast.Call(args=[first, *_]) if site.scope.form_of(first).is_numeric:
            return first
    return None


def _with_operand(call: ast.expr, old: ast.expr, new: ast.expr) -> ast.expr:
    assert isinstance(call, ast.Call)
    if old in call.args:
        return but(call, args=[new, *call.args[1:]])
    return but(call, func=but(call.func, value=new))


# The likeliest come first, since a slow function gets only the first few.
CHANGES = (
    _mutations,
    _operators,
    _assignments,
    _constants,
    _options,
    _indices,
    variables.forgotten_variables,
    variables.successors,
    variables.averages,
    idioms.axes,
    idioms.functions,
    idioms.updates,
    idioms.memories,
    idioms.training,
    _orders,
    _brackets,
    _functions,
    variables.other_variables,
    variables.numbers,
    variables.exchanges,
    variables.throughout,
    variables.arrays,
)
