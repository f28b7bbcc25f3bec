"""Edits that change something that the student wrote: an operator, a number, a name, a function, an axis.

Each function takes a site, and yields what could stand in its place.
"""

import ast
from collections.abc import Iterator
from itertools import combinations

from autograder.localize import slips
from autograder.localize.observation import Form
from autograder.localize.sites import Site
from autograder.localize.trees import but, expression, statement, substituted, swapped

Nodes = Iterator[ast.AST]

_MAX_EXCHANGED = 8
_OTHER_OPERATORS: dict[type, tuple[type[ast.operator], ...]] = {
    ast.Add: (ast.Mult,),
    ast.Sub: (ast.Div, ast.Mult),
    ast.Mult: (ast.Add, ast.MatMult, ast.Pow),
    ast.Div: (ast.Sub, ast.FloorDiv),
    ast.FloorDiv: (ast.Mod,),
    ast.BitXor: (ast.Pow,),
}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# Functions that are taken for one another.
_FAMILIES = [
    family.split()
    for family in (
        "sum mean max min prod median std var",
        "log log2 log10 log1p exp",
        "sqrt square abs sign",
        "argmax argmin max min",
        "argsort sort",
        "maximum max",
        "minimum min",
        "dot multiply outer",
        "matmul multiply",
        "zeros ones eye",
        "empty zeros",
        "empty_like zeros_like",
        "floor ceil round",
        "hstack vstack column_stack",
        "stack concatenate",
        "stack cat",
        "repeat tile",
        "cumsum sum",
        "split array_split",
        "append extend",
        "tanh sigmoid relu",
        "rand randn",
        "count size nunique sum",
        "loc iloc",
        "agg transform",
        "inv pinv",
        "reshape transpose",
        "view permute",
    )
]
_BUILTINS = {"int": ("round", "float"), "round": ("int",), "sum": ("len", "max"), "len": ("sum",)}
_WORDS = [
    family.split()
    for family in (
        "mean sum median std var min max count size",
        "left right inner outer",
        "index columns",
        "first last",
    )
]
_REDUCTIONS = {"sum", "mean", "max", "min", "amax", "amin", "std", "var", "prod", "median", "norm", "reduce"}
_REDUCTIONS |= {"argmax", "argmin", "any", "all", "logsumexp", "average", "count_nonzero"}
_ALONG_AN_AXIS = {"argsort", "sort", "cumsum", "concatenate", "stack", "cat", "append", "delete", "diff"}
_OPTIONS = {
    "std": ("ddof=0", "ddof=1", "unbiased=False"),
    "var": ("ddof=0", "ddof=1", "unbiased=False"),
    "cov": ("rowvar=False", "bias=True"),
    "norm": ("ord=1",),
    "sorted": ("reverse=True",),
    "sort": ("reverse=True", "descending=True"),
    "argsort": ("kind='stable'", "descending=True"),
    "sort_values": ("ascending=False",),
    "value_counts": ("normalize=True",),
    "merge": ("how='left'",),
    "topk": ("largest=False",),
    "triu_indices": ("k=1",),
    "zeros_like": ("dtype=float",),
    "empty_like": ("dtype=float",),
    "array": ("dtype=float",),
}


def _mutations(site: Site) -> Nodes:
    """A slip that makes a mutant of right code is, as often, the way back from wrong code."""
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
            if not isinstance(target, ast.Name) or _is_bound(target.id, site):
                yield statement("A += B", A=target, B=value)
                yield statement("A -= B", A=target, B=value)
                yield statement("pass")
            if isinstance(target, ast.Name) and _is_bound(target.id, site):
                yield statement("A[...] = B", A=but(target, ctx=ast.Load()), B=value)
        case ast.AugAssign(target, op, value):
            yield statement("A = B", A=target, B=value)
            computed = but(expression("A + B", A=but(target, ctx=ast.Load()), B=value), op=op)
            yield statement("A = B", A=target, B=computed)
            yield from (but(node, op=other()) for other in _OTHER_OPERATORS.get(type(op), ()))
        case ast.Expr(ast.Call(ast.Attribute(receiver), arguments) as call):
            # The call returns a new value, which was thrown away.
            for name in (receiver, *arguments[:1]):
                if isinstance(name, ast.Name) and _is_bound(name.id, site):
                    yield statement("A = B", A=but(name, ctx=ast.Store()), B=call)
        case ast.Break():
            yield ast.copy_location(ast.Continue(), node)
            yield statement("pass")
        case ast.Continue():
            yield ast.copy_location(ast.Break(), node)
            yield statement("pass")
    if isinstance(node, ast.Expr) and node is site.scope.function.node.body[-1]:
        yield statement("return A", A=node.value)


def _is_bound(name: str, site: Site) -> bool:
    return any(variable.source == name for variable in site.scope.variables)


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
            related = (other for family in _WORDS if word in family for other in family)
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
            related = (other for family in _FAMILIES if name in family for other in family)
            yield from (but(node, attr=other) for other in dict.fromkeys(related) if other != name)
        case ast.Name(name) if site.is_read:
            yield from (but(node, id=other) for other in _BUILTINS.get(name, ()))
        case ast.Call(function, arguments):
            # The call should not be there at all.
            yield from (first for first in arguments[:1] if not isinstance(first, ast.Starred))
            if isinstance(function, ast.Attribute) and site.scope.form_of(function.value).is_numeric:
                yield function.value
            if len(arguments) > 1:
                yield but(node, args=arguments[:-1])


def _options(site: Site) -> Nodes:
    if not isinstance(call := site.node, ast.Call):
        return
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    options = list(_OPTIONS.get(name, ()))
    if name in _REDUCTIONS | _ALONG_AN_AXIS:
        options += ["axis=0", "axis=1", "axis=-1"]
    if name in _REDUCTIONS:
        options += ["keepdims=True", "axis=-1, keepdims=True", "axis=0, keepdims=True"]
    given = {keyword.arg for keyword in call.keywords}
    for option in options:
        added = expression(f"f({option})").keywords
        if given.isdisjoint(keyword.arg for keyword in added):
            yield but(call, keywords=[*call.keywords, *added])


def _orders(site: Site) -> Nodes:
    field = {ast.Call: "args", ast.Tuple: "elts", ast.List: "elts", ast.Dict: "values"}.get(type(site.node))
    if field and len(items := getattr(site.node, field)) <= 6:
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
            yield from (but(node, args=[start.node, stop]) for start in site.scope.counts)


def _brackets(site: Site) -> Nodes:
    """The right parts, grouped wrongly."""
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


def _variables(site: Site) -> Nodes:
    """Another variable was meant."""
    match site.node:
        case ast.Name(source) | ast.Attribute(ast.Name("self"), source) if site.is_read:
            # A name that is not defined has no form, and may stand for anything.
            is_undefined = isinstance(site.node, ast.Name) and site.form.category == "unknown"
            for other in site.scope.variables:
                is_same = other.source in (source, f"self.{source}") and type(other.node) is type(site.node)
                if (
                    not is_same
                    and other.source != _receiver_of(site.parent, site.node)
                    and (is_undefined or _is_alike(site.form, other.form))
                ):
                    yield other.node
        case ast.Subscript(slice=ast.Name()) if site.is_read:
            yield from (other.node for other in site.scope.items if other.form.shape == site.form.shape)
        case ast.Name(source) if _is_bound(source, site):
            form = next(variable.form for variable in site.scope.variables if variable.source == source)
            others = (other for other in site.scope.variables if other.source.isidentifier())
            alike = (other for other in others if other.form == form and other.source != source)
            yield from (but(site.node, id=other.source) for other in alike)


def _receiver_of(call: ast.AST, argument: ast.AST) -> str | None:
    """In `rows.append(rows)`, a list would come to hold itself, which NumPy takes forever to convert."""
    match call:
        case ast.Call(ast.Attribute(ast.Name(name), "append"), arguments) if argument in arguments:
            return name
    return None


def _exchanges(site: Site) -> Nodes:
    """Two variables of one statement are in each other's places."""
    if not isinstance(site.node, ast.Assign | ast.AugAssign | ast.Return):
        return
    names = [
        other for other in site.scope.sites if isinstance(other.node, ast.Name) and other.form.is_numeric
    ]
    for first, second in combinations(names[:_MAX_EXCHANGED], 2):
        is_apart = first.parent is not second.parent and first.node.id != second.node.id
        if is_apart and first.form.shape == second.form.shape:
            yield substituted(site.node, {first.node: second.node, second.node: first.node})


def _is_alike(form: Form, other: Form) -> bool:
    if form.is_numeric and other.is_numeric:
        return bool(form.shape) == bool(other.shape)
    return form.category == other.category and form.library == other.library


def _numbers(site: Site) -> Nodes:
    """A number, or a size, stands where another size or a parameter was meant."""
    match site.node:
        case ast.Constant(int() | float()) if isinstance(site.parent, ast.Subscript):
            if not isinstance(site.parent.value, ast.Attribute) or site.parent.value.attr != "shape":
                yield from (other.node for other in site.scope.counts)
        case ast.Constant(int() | float()) if not isinstance(site.parent, ast.keyword):
            yield from (other.node for other in site.scope.scalars)
        case ast.Call() | ast.Subscript() | ast.Attribute() if site.form.is_count:
            yield from (other.node for other in site.scope.counts if other.form.value != site.form.value)
        case ast.Name() if site.form.is_count:
            yield from (other.node for other in site.scope.sizes)
            yield expression("2")


def _forgotten_variables(site: Site) -> Nodes:
    """A variable that is never read belongs in the place of an expression, or among a call's arguments."""
    node = site.node
    for other in site.scope.unread:
        if site.is_read and site.form.category != "function":
            yield other.node
        if isinstance(node, ast.Call):
            yield but(node, args=[*node.args, other.node])
            if other.source not in (keyword.arg for keyword in node.keywords):
                yield but(
                    node, keywords=[*node.keywords, *expression(f"f({other.source}={other.source})").keywords]
                )
        if isinstance(node, ast.Name) and site.form.category == "int" and other.form.shape:
            yield expression("A[I]", A=other.node, I=node)
        if isinstance(node, ast.Name) and site.form.is_array and other.form.category == "int":
            yield expression("A[I]", A=node, I=other.node)


def _averages(site: Site) -> Nodes:
    """A mean over every entry stands for a sum that is divided by one length."""
    match site.node:
        case ast.Call(ast.Attribute(attr="mean") as function) if site.form.is_scalar:
            total = but(site.node, func=but(function, attr="sum"))
            yield from (expression("A / N", A=total, N=count.node) for count in site.scope.counts)


# The likeliest come first, since a slow function gets only the first few.
CHANGES = (
    _mutations,
    _operators,
    _assignments,
    _constants,
    _options,
    _indices,
    _forgotten_variables,
    _averages,
    _orders,
    _brackets,
    _functions,
    _variables,
    _numbers,
    _exchanges,
)
