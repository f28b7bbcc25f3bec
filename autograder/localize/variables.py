"""Edits that put another of the variables or sizes at hand in the place of what the student wrote.

Each function takes a site, and yields what could stand in its place.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from autograder.localize.observation import Form, Variable
from autograder.localize.sites import Site, sources_of
from autograder.localize.trees import but, expression, names_in, substituted

Nodes = Iterator[ast.AST]

_MAX_EXCHANGED = 8
_FORM_OF_NONE = Form("other", library="builtins")


def other_variables(site: Site) -> Nodes:
    """Yield each other variable of a like type and shape."""
    match site.node:
        case ast.Name(source) | ast.Attribute(ast.Name("self"), source) if site.is_read:
            # A name that is not defined, or is still None, may stand for anything.
            is_undefined = isinstance(site.node, ast.Name) and site.form in (Form(), _FORM_OF_NONE)
            for other in site.scope.variables:
                is_same = other.source in (source, f"self.{source}") and type(other.node) is type(site.node)
                fits = is_undefined or _is_alike(site.form, other.form)
                if fits and not is_same and other.source != _list_appended_to(site.parent, site.node):
                    yield other.node
        case ast.Subscript(slice=ast.Name()) if site.is_read:
            yield from (other.node for other in site.scope.items if other.form.shape == site.form.shape)
        case ast.Name(source) if site.scope.has_variable(source):
            form = next(variable.form for variable in site.scope.variables if variable.source == source)
            others = (other for other in site.scope.variables if other.source.isidentifier())
            alike = (other for other in others if other.form == form and other.source != source)
            yield from (but(site.node, id=other.source) for other in alike)


def _list_appended_to(call: ast.AST, argument: ast.AST) -> str | None:
    """Return the list that the argument is appended to. NumPy hangs on one that is appended to itself."""
    match call:
        case ast.Call(ast.Attribute(ast.Name(name), "append"), arguments) if argument in arguments:
            return name
    return None


def exchanges(site: Site) -> Nodes:
    """Yield the statement with two of its variables in each other's places."""
    if not isinstance(site.node, ast.Assign | ast.AugAssign | ast.Return):
        return
    names = [
        other for other in site.scope.sites if isinstance(other.node, ast.Name) and other.form.is_numeric
    ]
    for first, second in combinations(names[:_MAX_EXCHANGED], 2):
        is_apart = first.parent is not second.parent and first.node.id != second.node.id
        if is_apart and first.form.shape == second.form.shape:
            yield substituted(site.node, {first.node: second.node, second.node: first.node})


def throughout(site: Site) -> Nodes:
    """Yield a statement that reads a variable several times, with another in each of those places."""
    if not isinstance(site.node, ast.Assign | ast.AugAssign | ast.Return):
        return
    uses: dict[str, list[Site]] = defaultdict(list)
    for other in site.scope.sites:
        if isinstance(other.node, ast.Name) and other.form.is_numeric:
            uses[other.node.id].append(other)
    for first, *rest in uses.values():
        for twin in _twins(first) if rest else ():
            yield substituted(site.node, {use.node: twin.node for use in (first, *rest)})


def successors(site: Site) -> Nodes:
    """Yield a statement that uses the unread variables, each in the place of what it was made from."""
    if not isinstance(site.node, ast.Assign | ast.AugAssign | ast.Return) or len(site.scope.unread) < 2:
        return
    swaps: dict[ast.AST, ast.AST] = {}
    for variable in site.scope.unread:
        sources = sources_of(variable.source, site.scope.function.node)
        origins = set().union(*map(names_in, sources))
        for use in site.scope.sites:
            is_origin = isinstance(use.node, ast.Name) and use.node.id in origins
            if is_origin and use.form.is_array and len(use.form.shape) == len(variable.form.shape):
                swaps.setdefault(use.node, variable.node)
    if len(swaps) > 1:
        yield substituted(site.node, swaps)


def _twins(name: Site) -> Iterator[Variable]:
    """Yield the other variables of the same type and shape."""
    for other in name.scope.variables:
        is_alike = (other.form.category, other.form.shape) == (name.form.category, name.form.shape)
        if is_alike and other.source != name.node.id:
            yield other


def _is_alike(form: Form, other: Form) -> bool:
    if form.is_numeric and other.is_numeric:
        return bool(form.shape) == bool(other.shape)
    return form.category == other.category and form.library == other.library


def numbers(site: Site) -> Nodes:
    """Yield each size or parameter that could stand in the place of a number or a size."""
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


def arrays(site: Site) -> Nodes:
    """Yield each array, or count along its rows, that could stand where a single number is spread."""
    if not isinstance(site.node, ast.Constant | ast.UnaryOp) or not site.form.is_scalar:
        return
    match site.parent:
        case ast.BinOp() if (whole := site.scope.form_of(site.parent)).is_array:
            yield from (other.node for other in site.scope.arrays if other.form.shape == whole.shape)
        case ast.Assign([ast.Subscript()]):
            matrices = (other.node for other in site.scope.arrays if len(other.form.shape) == 2)
            yield from (expression("N * A.sum(1)", N=site.node, A=matrix) for matrix in matrices)


def forgotten_variables(site: Site) -> Nodes:
    """Yield a variable that is never read, in the place of an expression or among a call's arguments."""
    node = site.node
    for other in site.scope.unread:
        is_a_number_for_an_array = site.form.is_array and other.form.is_scalar
        if site.is_read and site.form.category != "function" and not is_a_number_for_an_array:
            yield other.node
        if isinstance(node, ast.Call):
            yield but(node, args=[*node.args, other.node])
            if other.source not in (keyword.arg for keyword in node.keywords):
                by_name = expression(f"f({other.source}={other.source})").keywords
                yield but(node, keywords=[*node.keywords, *by_name])
            if other.form.is_array and other.form.category in ("int", "bool") and len(node.args) > 1:
                # It picks the rows of both the examples and their labels.
                picked = (expression("A[I]", A=argument, I=other.node) for argument in node.args[:2])
                yield but(node, args=[*picked, *node.args[2:]])
        if isinstance(node, ast.Name) and site.form.category == "int" and other.form.shape:
            yield expression("A[I]", A=other.node, I=node)
        if isinstance(node, ast.Name) and site.form.is_array and other.form.category == "int":
            yield expression("A[I]", A=node, I=other.node)


def averages(site: Site) -> Nodes:
    """Yield a sum that is divided by one length, in the place of a mean over every entry."""
    match site.node:
        case ast.Call(ast.Attribute(attr="mean") as function) if site.form.is_scalar:
            total = but(site.node, func=but(function, attr="sum"))
            yield from (expression("A / N", A=total, N=count.node) for count in site.scope.counts)
