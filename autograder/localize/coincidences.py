"""Edits of code that is right only by coincidence: on a square, with a stride of 1, or with no overlap.

A case that passes clears no such statement. It tells what was meant instead: a size that is equal there.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from autograder.localize.observation import Observation
from autograder.localize.sides import pairs_in, varying_names
from autograder.localize.sites import Edit, Scope, Site
from autograder.localize.trees import but, expression, names_in, statement, substituted


class _Size(NamedTuple):
    """A whole number that a statement could read."""

    source: str
    # On the failing case, then on each that passes. It is None where the statement did not run.
    values: tuple[int | None, ...]

    def halved(self) -> "_Size":
        return _Size(f"{self.source} // 2", tuple(value and value // 2 for value in self.values))


class Coincidences:
    def __init__(self, scopes: Sequence[Scope], passing: Sequence[Observation]) -> None:
        """The `scopes` are as a failing case saw them."""
        self._scopes = scopes
        self._passing = passing
        self._sizes = {scope: self._sizes_in(scope) for scope in scopes}
        self._uses = {scope: [site for site in scope.sites if _is_a_size(site)] for scope in scopes}
        self._sites = {site.node: site for uses in self._uses.values() for site in uses}
        self._groups = list(_groups(list(self._sites.values())))

    def likely_edits(self) -> Iterator[Edit]:
        """Yield the few edits that the names, or the values on the passing cases, speak for."""
        for edits_of in (_accumulations, self._crops, self._mirrors, self._strides):
            for scope in self._scopes:
                yield from edits_of(scope)
        for group in self._groups:
            yield from self._other_sides(group)
        for group in filter(self._is_narrowed, self._groups):
            yield from self._other_sizes(group)

    def unlikely_edits(self) -> Iterator[Edit]:
        """Yield any size for one that is written several times, if no passing case narrows the choice."""
        for group in self._groups:
            if len(group) > 1 and not self._is_narrowed(group):
                yield from self._other_sizes(group)

    def has_weighed(self, edit: Edit) -> bool:
        """Return whether the edit puts one size for another, so that it is a likely edit or no use."""
        site = self._sites.get(edit.old)
        if site is None or not self._passing or not isinstance(edit.new, ast.Name):
            return False
        return edit.new.id in self._sizes[site.scope]

    def _is_narrowed(self, group: Sequence[Site]) -> bool:
        """Return whether few sizes could stand in these places, or they repeat one number in a statement."""
        first, last = group[0], group[-1]
        is_repeated = first is not last and first.scope is last.scope
        return bool(self._passing) or (is_repeated and isinstance(first.node, ast.Constant))

    def _sizes_in(self, scope: Scope) -> dict[str, _Size]:
        varying = varying_names(scope.function.node)
        cases = [
            dict(seen.variables.get(scope.statement, ())) for seen in (scope.observation, *self._passing)
        ]
        sizes = {}
        for source, form in cases[0].items():
            forms = [case.get(source) for case in cases]
            if form.is_count and source not in varying:
                sizes[source] = _Size(source, tuple(each and each.value for each in forms))
        return sizes

    def _could_be_meant(self, size: _Size, site: Site) -> bool:
        """Return whether the size equals what is written there on each case that passes."""
        forms = (seen.expressions.get(site.node) for seen in self._passing)
        pairs = zip(forms, size.values[1:], strict=True)
        return all(form is None or form.value == value for form, value in pairs)

    def _pairs(self, scope: Scope) -> list[tuple[_Size, _Size]]:
        sizes = self._sizes[scope]
        names = (pair for pair in pairs_in(scope.function.node) if sizes.keys() >= set(pair))
        return [(sizes[first], sizes[second]) for first, second in names]

    def _other_sides(self, group: Sequence[Site]) -> Iterator[Edit]:
        """Yield the edits that put a width for a height, or a height for a width, in all of these places."""
        for first, second in self._pairs(group[0].scope):
            others = {first.source: second, second.source: first}
            written = [getattr(site.node, "id", "") for site in group]
            if others.keys() >= set(written):
                yield from self._putting(group, [others[name] for name in written])

    def _other_sizes(self, group: Sequence[Site]) -> Iterator[Edit]:
        """Yield the edits that put one size in all of these places, or a pair's two sides in turn."""
        scope = group[0].scope
        for size in self._sizes[scope].values():
            yield from self._putting(group, [size] * len(group))
        terms = [ast.unparse(_arithmetic_around(site)) for site in group]
        distinct = list(dict.fromkeys(terms))
        if len(distinct) % 2:
            return
        pairs = self._pairs(scope)
        if isinstance(group[0].node, ast.Constant):
            pairs += [(first.halved(), second.halved()) for first, second in pairs]
        for pair in pairs:
            for sides in (pair, pair[::-1]):
                yield from self._putting(group, [sides[distinct.index(term) % 2] for term in terms])

    def _putting(self, group: Sequence[Site], sizes: Sequence[_Size]) -> Iterator[Edit]:
        """Yield the edit that puts each size in its place, unless the values show that it cannot help."""
        pairs = list(zip(sizes, group, strict=True))
        changes_a_value = any(size.values[0] != site.form.value for size, site in pairs)
        if changes_a_value and all(self._could_be_meant(size, site) for size, site in pairs):
            changes = [(site, size.source) for size, site in pairs if size.source != ast.unparse(site.node)]
            yield _edit_of([(site, expression(source)) for site, source in changes])

    def _mirrors(self, scope: Scope) -> Iterator[Edit]:
        """Yield a statement that was copied from the other side, with every size of that side changed."""
        forward = {first.source: second.source for first, second in self._pairs(scope)}
        backward = {second: first for first, second in forward.items()}
        names = [site for site in self._uses[scope] if isinstance(site.node, ast.Name)]
        made: list[Mapping[str, str]] = []
        for others in (forward, backward, forward | backward):
            sites = [site for site in names if site.node.id in others]
            changes = {site.node.id: others[site.node.id] for site in sites}
            if len(changes) > 1 and changes not in made:
                made.append(changes)
                yield _edit_of([(site, expression(changes[site.node.id])) for site in sites])

    def _strides(self, scope: Scope) -> Iterator[Edit]:
        """Yield a window whose counters are multiplied by a size that is 1 on each case that passes."""
        varying = varying_names(scope.function.node)
        windows: dict[ast.AST, list[Site]] = defaultdict(list)
        for site in scope.sites:
            is_a_counter = isinstance(site.node, ast.Name) and site.node.id in varying and site.form.is_count
            if is_a_counter and any(isinstance(node, ast.Slice) for node in site.path):
                subscripts = [node for node in site.path if isinstance(node, ast.Subscript)]
                windows[subscripts[-1]].append(site)
        for source, (failing, *passing) in self._sizes[scope].values():
            if failing != 1 and set(passing) <= {1, None}:
                for sites in windows.values():
                    yield _edit_of([(site, expression(f"{site.node.id} * {source}")) for site in sites])

    def _crops(self, scope: Scope) -> Iterator[Edit]:
        """Yield slices such as `pad:-pad` with an end that holds for 0, and `1:-1` with each size."""
        crops = [site for site in scope.sites if _margin_of(site.node)]
        if not crops:
            return
        yield _edit_of(
            [(site, _cropped(site.node, site.node.lower, _margin_of(site.node))) for site in crops]
        )
        if all(isinstance(site.node.lower, ast.Constant) for site in crops):
            for size in map(expression, self._sizes[scope]):
                yield _edit_of([(site, _cropped(site.node, size, size)) for site in crops])


def _accumulations(scope: Scope) -> Iterator[Edit]:
    """Yield an assignment that adds to an entry, which matters only where a loop comes back to it."""
    match scope.statement:
        case ast.Assign([ast.Subscript() as target], value):
            if not names_in(target.slice).isdisjoint(varying_names(scope.function.node)):
                yield scope.sites[0].edit(statement("A += B", A=target, B=value))


def _margin_of(node: ast.AST) -> Any:
    """Return what a slice leaves off the end, or None."""
    match node:
        case ast.Slice(upper=ast.UnaryOp(ast.USub(), margin)):
            return margin
    return None


def _cropped(node: ast.Slice, start: ast.expr | None, margin: ast.expr) -> ast.Slice:
    return but(node, lower=start, upper=expression("-A or None", A=margin))


def _is_a_size(site: Site) -> bool:
    """Return whether this is a whole number that no loop changes, and that does not pick an axis."""
    match site.parent:
        case ast.Subscript(ast.Attribute(attr="shape")) | ast.keyword("axis" | "dim") | ast.UnaryOp():
            return False
    if not site.is_read or not site.form.is_count:
        return False
    return names_in(site.node).isdisjoint(varying_names(site.scope.function.node))


def _arithmetic_around(site: Site) -> ast.AST:
    """Return the whole sum or product that the site is in."""
    depth = len(site.path) - 1
    while isinstance(site.path[depth - 1], ast.BinOp):
        depth -= 1
    return site.path[depth]


def _groups(sites: Sequence[Site]) -> Iterator[list[Site]]:
    """Yield the sets of places that may share a slip: one alone, then like ones in one statement or two."""
    alike: dict[Hashable, dict[Scope, list[Site]]] = defaultdict(lambda: defaultdict(list))
    for site in sites:
        function = site.scope.function.node
        outline = _outline(site.node, function)
        role = type(getattr(site.parent, "op", site.parent)).__name__
        for key in (ast.unparse(site.node), outline, (outline, role)):
            alike[function, key][site.scope].append(site)
    groups = [[site] for site in sites]
    for by_scope in alike.values():
        groups += by_scope.values()
    for by_scope in alike.values():
        groups += (first + second for first, second in pairwise(by_scope.values()))
    yield from {tuple(site.node for site in group): group for group in groups}.values()


def _outline(node: ast.AST, function: ast.FunctionDef) -> Hashable:
    """Return what an expression has in common with the same one for the other side."""
    firsts = {second: first for first, second in pairs_in(function)}

    def label(part: ast.AST) -> Hashable:
        match part:
            case ast.Name(name):
                return firsts.get(name, name)
            case ast.Constant(value) if part is node:
                return value
        return type(part).__name__

    return tuple(map(label, ast.walk(node)))


def _edit_of(changes: Sequence[tuple[Site, ast.AST]]) -> Edit:
    """Return the edit that makes all of these changes, in one statement or in two."""
    news = {site.node: new for site, new in changes}
    first, last = changes[0][0], changes[-1][0]
    edit = first.edit(news[first.node])
    if len(changes) == 1:
        return edit
    statements = [first.scope.statement]
    if last.scope.statement not in ast.walk(first.scope.statement):
        statements.append(last.scope.statement)
    replacements: Any = {each: [substituted(each, news)] for each in statements}
    twin = None if last.scope is first.scope else last.edit(news[last.node])
    return edit._replace(replacements=replacements, old=None, new=None, twin=twin)
