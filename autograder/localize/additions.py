"""Edits that add something that the student left out: a sign, a factor, a term, a function, a transpose.

Each function takes a site, and yields templates in which `{E}` stands for the expression there.
"""

import ast
from collections.abc import Callable, Iterator, Sequence

from autograder.localize.observation import Form
from autograder.localize.sites import Edit, Scope, Site, in_turns
from autograder.localize.trees import but, expression, names_in, statement

Templates = Iterator[str]
_PRODUCTS = (ast.Mult, ast.Div, ast.MatMult)


def _takes_a_factor(site: Site) -> bool:
    """Return whether a factor here differs from one on the expression around it."""
    is_passed_through = isinstance(site.parent, ast.UnaryOp | ast.Attribute | ast.Subscript)
    return _is_quantity(site) and not _is_in_product(site) and not is_passed_through


def _takes_a_term(site: Site) -> bool:
    """Return whether a term here differs from one on the expression around it."""
    match site.parent:
        case ast.BinOp(op=ast.Add() | ast.Sub()) | ast.Attribute() | ast.Subscript():
            return False
    return _is_quantity(site)


def _is_quantity(site: Site) -> bool:
    """Return whether arithmetic here makes sense, as it does not on an index."""
    is_result = isinstance(site.parent, ast.stmt) and site.form.is_numeric
    return site.form.category in ("float", "table") or is_result


def _signs(site: Site) -> Templates:
    if _takes_a_factor(site):
        yield "-{E}"


def _off_by_one(site: Site) -> Templates:
    is_in_a_sum = isinstance(site.parent, ast.BinOp) and isinstance(site.parent.op, ast.Add | ast.Sub)
    if (site.form.category == "int" and not is_in_a_sum) or _takes_a_term(site):
        yield from ("{E} + 1", "{E} - 1")


def _shapes(site: Site) -> Templates:
    dimensions = len(site.form.shape) if site.form.is_numeric else 0
    if dimensions == 1:
        yield from ("{E}[:, None]", "{E}[::-1]")
    elif dimensions > 1:
        yield "{E}.T" if dimensions == 2 else "{E}.swapaxes(-1, -2)"
        if 1 in site.form.shape:
            yield "{E}.squeeze()"
        if isinstance(site.parent, ast.Call):
            yield "{E}.ravel()"
    if dimensions > 2:
        yield "{E}.swapaxes(1, 2)"
    if dimensions and not isinstance(site.node, ast.Name):
        yield from ("{E}.sum()", "{E}.mean()")
    if dimensions > 1 and not isinstance(site.node, ast.Name):
        yield from ("{E}.sum(0)", "{E}.sum(-1)", "{E}.mean(0)")


def _flips(site: Site) -> Templates:
    is_whole = isinstance(site.node, ast.Name) and not isinstance(site.parent, ast.Attribute | ast.Subscript)
    if is_whole and site.form.is_array and len(site.form.shape) > 1:
        yield "{E}[..., ::-1, ::-1]"


def _factors(site: Site) -> Templates:
    if _takes_a_factor(site) or (site.form.is_count and isinstance(site.parent, ast.BinOp)):
        yield from ("{E} * 2", "{E} / 2")
    if _takes_a_factor(site):
        for scalar in site.scope.scalars:
            yield from (f"{{E}} / {scalar.source}", f"{{E}} * {scalar.source}")


def _functions(site: Site) -> Templates:
    library = site.form.library_source
    if site.form.category in ("float", "table") or (site.form.is_count and _is_in_product(site)):
        yield from ("{E} ** 2", "{E} ** 0.5")
    if site.form.category in ("float", "table"):
        yield from ("abs({E})", "1 - {E}", f"{library}.log({{E}})", f"{library}.exp({{E}})")
    if site.form.category == "float" and site.form.shape:
        for name, callee in site.scope.callees.items():
            if len(callee.args.args) == 1 and callee is not site.scope.function.node:
                yield f"{name}({{E}})"
    if _takes_a_term(site):
        yield from ("{E} * ({E} > 0)", f"{library}.tanh({{E}})", f"1 / (1 + {library}.exp(-{{E}}))")
    if site.form.category == "float" and site.form.shape and not _is_in_product(site):
        yield f"{{E}} - {library}.amax({{E}}, axis=-1, keepdims=True)"
        yield "{E} - {E}.mean(0)"


def _is_in_product(site: Site) -> bool:
    return isinstance(site.parent, ast.BinOp) and isinstance(site.parent.op, _PRODUCTS)


def _conversions(site: Site) -> Templates:
    match site.form:
        case Form("text"):
            yield from ("{E}.lower()", "{E}.strip()", "{E}.split()")
        case Form("sequence") if not isinstance(site.node, ast.Tuple):
            yield from ("{E}[::-1]", "sorted({E})", "list({E})", "{E}[0]")
        case Form("dict") if isinstance(site.parent, ast.Call | ast.For):
            yield "sorted({E})"
        case Form("table"):
            yield from ("{E}.dropna()", "{E}.reset_index(drop=True)", "{E}.fillna(0)", "{E}.sort_index()")
        case Form("bool" | "int", shape, "numpy") if shape:
            yield from ("{E}.astype(float)", "{E} != 0", "2 * {E} - 1")
    if site.form.category == "bool":
        yield "~{E}" if site.form.shape else "not {E}"
    if site.form.is_array and isinstance(site.parent, ast.Assign) and isinstance(site.node, ast.Name):
        yield "{E} + 0"  # A copy, in any library.


def _terms(site: Site) -> Templates:
    if not _takes_a_term(site) and not _takes_a_factor(site):
        return
    scalars = [other for other in site.scope.scalars if not other.form.is_count]
    for other in scalars if _takes_a_term(site) else ():
        yield from (f"{{E}} + {other.source}", f"{{E}} - {other.source}")
    if _takes_a_factor(site):
        yield from (f"{{E}} * (1 - {other.source})" for other in scalars)
    if isinstance(site.parent, ast.stmt | ast.Dict | ast.Tuple | ast.Call):
        for other in site.scope.arrays:
            if other.form.spreads_over(site.form):
                yield from (f"{{E}} {operator} {other.source}" for operator in "+-*/")


def _forgotten_variables(site: Site) -> Templates:
    if _is_quantity(site):
        for other in site.scope.unread:
            if other.form.is_numeric:
                yield from (f"{{E}} {operator} {other.source}" for operator in "+-*/")
            if other.form.is_array and _takes_a_term(site):
                yield f"{{E}} + {other.form.library_source}.log({other.source})"


def _matrices(site: Site) -> Templates:
    if site.form.is_square:
        yield f"{site.form.library_source}.linalg.inv({{E}})"
    if site.form.is_scalar and (whole := site.scope.form_of(site.parent)).is_square:
        sides = (count.source for count in site.scope.counts if count.form.value == whole.shape[0])
        yield from (f"{{E}} * {whole.library_source}.eye({side})" for side in sides)


def _other_functions(site: Site) -> Templates:
    """Yield other functions of an array that the call works on."""
    if isinstance(site.node, ast.Call) and site.form.category == "float":
        inside = names_in(site.node)
        for source, form in (*site.scope.arrays, *site.scope.items):
            if source.partition("[")[0] in inside:
                names = ("sign", "tanh", "exp") if form.shape == site.form.shape else ("linalg.norm",)
                yield from (f"{form.library_source}.{name}({source})" for name in names)


def _items(site: Site) -> Templates:
    if _takes_a_factor(site):
        yield from (
            f"{{E}} * {item.source}" for item in site.scope.items if item.form.spreads_over(site.form)
        )
    if isinstance(site.node, ast.Name) and site.form.is_array:
        indices = (other for other in site.scope.variables if other.form.category in ("int", "bool"))
        yield from (f"{{E}}[{index.source}]" for index in indices)
    if site.form.category == "int" and isinstance(site.parent, ast.stmt | ast.Call):
        # It is a position, where what stands at that position was meant.
        tables = (other for other in site.scope.variables if len(other.form.shape) == 1)
        yield from (f"{table.source}[{{E}}]" for table in tables)


def _penalties_and_slopes(site: Site) -> Templates:
    """Yield the terms that a loss or a gradient often lacks: a penalty's, or an activation's derivative."""
    if not isinstance(site.parent, ast.stmt | ast.Dict | ast.Tuple) or site.form.category != "float":
        return
    parameters = {argument.arg for argument in site.scope.function.node.args.args}
    rates = [other.source for other in site.scope.scalars if not other.form.is_count]
    rates = [rate for rate in rates if rate in parameters or not rate.isidentifier()]
    if site.scope.adds_up_in_a_loop:
        rates = []  # A penalty is added once, though adding it for each example may come to the same.
    for source, form in site.scope.arrays:
        if form.category == "float" and not site.form.shape:
            for factor in ("", "0.5 * "):
                yield from (f"{{E}} + {factor}{rate} * ({source} ** 2).sum()" for rate in rates)
        elif form.category == "float" and form.shape == site.form.shape:
            yield from (f"{{E}} + {factor}{rate} * {source}" for rate in rates for factor in ("2 * ", ""))
            yield f"{{E}} * ({source} > 0)"
            yield f"{{E}} * (1 - {source} ** 2)"
            yield f"{{E}} * {source} * (1 - {source})"


def small_additions(scopes: Sequence[Scope]) -> Iterator[Edit]:
    """Yield the edits that add one sign, number, name or function."""
    kinds = _signs, _flips, _forgotten_variables, _factors, _off_by_one, _shapes, _functions, _conversions
    return _additions(scopes, kinds)


def large_additions(scopes: Sequence[Scope]) -> Iterator[Edit]:
    """Yield the edits that add a whole term."""
    return _additions(scopes, (_penalties_and_slopes, _items, _matrices, _other_functions, _terms))


def _additions(scopes: Sequence[Scope], kinds: Sequence[Callable[[Site], Templates]]) -> Iterator[Edit]:
    by_statement = [list(_sites_in(scope)) for scope in scopes]

    def edits_by(addition: Callable[[Site], Templates], sites: Sequence[Site]) -> Iterator[Edit]:
        for site in sites:
            for template in addition(site):
                yield site.edit(expression(template.replace("{E}", "__E__"), __E__=site.node))

    return in_turns(edits_by(kind, sites) for kind in kinds for sites in by_statement)


def _sites_in(scope: Scope) -> Iterator[Site]:
    for site in scope.sites:
        if site.is_read and not isinstance(site.node, ast.Constant) and not _only_hands_back(site):
            yield site
    # In `x /= n`, what is missing may belong around `x` or around the result.
    match scope.statement:
        case ast.AugAssign(target, op, value) if scope.block is scope.function.node.body:
            forms = (other.form for other in scope.variables if other.source == ast.unparse(target))
            if form := next(forms, None):
                old = but(target, ctx=ast.Load())
                result = but(expression("A + B", A=old, B=value), op=op)
                assignment = statement("A = B", A=target, B=result)
                yield Site(scope, (assignment, result), result, form)
                yield Site(scope, (assignment, result, old), old, form)


def _only_hands_back(site: Site) -> bool:
    """Return whether this is a name that is returned or packed just as an assignment left it.

    Whatever could be added here could be added there, and that is the line that computes the value.
    """
    name = site.node.args[0] if _is_float_call(site.node) else site.node
    wrappers = site.path[1:-1]
    if not isinstance(name, ast.Name) or not all(map(_only_packs, wrappers)):
        return False
    match site.scope.statement:
        case ast.Assign([ast.Subscript(slice=ast.Constant(str()))]):
            pass
        case ast.Return() | ast.Assign(value=ast.Tuple() | ast.Dict()):
            pass
        case _:
            return False
    block = site.scope.block
    for earlier in reversed(block[: block.index(site.scope.statement)]):
        match earlier:
            case ast.Assign([ast.Name(assigned)]) | ast.AugAssign(ast.Name(assigned)) if assigned == name.id:
                return True
        if name.id in names_in(earlier) and not isinstance(earlier, ast.Assign | ast.AugAssign):
            return False
    return False


def _only_packs(node: ast.AST) -> bool:
    return isinstance(node, ast.Tuple | ast.Dict) or _is_float_call(node)


def _is_float_call(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("float"), [_]):
            return True
    return False
