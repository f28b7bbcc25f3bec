"""The places in a function where an edit can be made, and what is known at each."""

import ast
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from autograder.localize.functions import Function
from autograder.localize.observation import Form, Observation, Variable
from autograder.localize.trees import blocks_of, names_in, replaced

_EDITS_IN_A_TURN = 4
_UNKNOWN = Form()
_NOT_CODE = (ast.stmt, ast.excepthandler, ast.arguments, ast.JoinedStr, ast.expr_context)
_OPERATORS = (ast.operator, ast.cmpop, ast.boolop, ast.unaryop)


class Edit(NamedTuple):
    function: Function
    # The statement that the edit blames, and the node in it whose line is shown.
    statement: ast.stmt
    anchor: ast.AST
    # What takes the place of each statement that changes.
    replacements: Mapping[ast.stmt, Sequence[ast.stmt]]
    # The node that it replaces and what it puts there, unless it moves a statement.
    old: ast.AST | None = None
    new: ast.AST | None = None
    # The same change in a second place, which `replacements` include.
    twin: "Edit | None" = None

    @property
    def parts(self) -> list["Edit"]:
        return [self, self.twin] if self.twin else [self]


@dataclass(eq=False)
class Scope:
    """One statement that ran, with the values around it."""

    function: Function
    statement: ast.stmt
    # The statements beside it, itself among them.
    block: list[ast.stmt]
    observation: Observation
    # The student's functions and methods that the task may call, by their own names.
    callees: Mapping[str, ast.FunctionDef]

    def form_of(self, node: ast.AST) -> Form:
        return self.observation.expressions.get(node, _UNKNOWN)

    def has_variable(self, name: str) -> bool:
        return any(variable.source == name for variable in self.variables)

    @cached_property
    def adds_up_in_a_loop(self) -> bool:
        loops = (node for node in ast.walk(self.function.node) if isinstance(node, ast.For))
        return isinstance(self.statement, ast.AugAssign) and any(
            self.statement in ast.walk(loop) for loop in loops
        )

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that the statement could read, with the variables of its own comprehensions."""
        known = {variable.source: variable for variable in self.observation.variables[self.statement]}
        for site in self.sites:
            if isinstance(site.node, ast.Name) and site.form.is_numeric:
                known.setdefault(site.node.id, Variable(site.node.id, site.form))
        return list(known.values())

    @cached_property
    def unread(self) -> list[Variable]:
        """The variables that the function never reads. Each was probably meant for somewhere."""
        read = _names_read(self.function.node)
        names = (variable for variable in self.variables if variable.source.isidentifier())
        return [variable for variable in names if variable.source not in {*read, "self", "_"}]

    @cached_property
    def items(self) -> list[Variable]:
        """The indexed values that the function reads anywhere, such as `y[i]`, if they can be read here."""
        known = {variable.source for variable in self.variables}
        items = {
            source: Variable(source, self.form_of(node))
            for node, source, names in _items_read(self.function.node)
            if self.form_of(node).is_numeric and names <= known and source not in known
        }
        return list(items.values())

    @cached_property
    def sizes(self) -> list[Variable]:
        """An expression for each length of an array, unless a variable already holds that number."""
        taken = {0, 1, *(variable.form.value for variable in self.variables)}
        sizes = []
        for source, form in self.variables:
            lengths = {f"{source}.shape[{axis}]": length for axis, length in enumerate(form.shape)}
            if form.category == "sequence":
                lengths = {f"len({source})": form.shape[0]}
            for size, length in lengths.items():
                if length not in taken:
                    taken.add(length)
                    sizes.append(Variable(size, Form("int", value=length)))
        return sizes

    @cached_property
    def scalars(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.form.is_scalar] + self.sizes

    @cached_property
    def counts(self) -> list[Variable]:
        return [variable for variable in self.scalars if variable.form.is_count]

    @cached_property
    def arrays(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.form.is_array]

    @cached_property
    def sites(self) -> list["Site"]:
        """The statement itself, and each expression in it that is not in an inner statement."""
        return list(self._sites_from((self.statement,)))

    def _sites_from(self, path: tuple[ast.AST, ...]) -> Iterator["Site"]:
        yield Site(self, path, path[-1], self.form_of(path[-1]))
        for child in ast.iter_child_nodes(path[-1]):
            is_annotation = child is getattr(path[-1], "annotation", None)
            if not is_annotation and not isinstance(child, _NOT_CODE + _OPERATORS):
                yield from self._sites_from((*path, child))


class Site(NamedTuple):
    scope: Scope
    # From the statement down to the node.
    path: tuple[ast.AST, ...]
    node: Any
    form: Form

    @property
    def parent(self) -> ast.AST:
        return self.path[-2] if len(self.path) > 1 else self.scope.function.node

    @property
    def is_read(self) -> bool:
        """Whether any other expression could stand here."""
        is_stored = isinstance(getattr(self.node, "ctx", None), ast.Store | ast.Del)
        is_special = isinstance(self.node, ast.Starred | ast.Slice)
        return isinstance(self.node, ast.expr) and not is_stored and not is_special

    def edit(self, new: ast.AST) -> Edit:
        """Return the edit that puts `new` in the node's place."""
        statement = self.scope.statement
        replacements = {statement: [replaced(self.path, new)]}
        return Edit(self.scope.function, statement, self._anchor, replacements, self.node, new)

    @property
    def _anchor(self) -> ast.AST:
        """A chain of methods, or a sum, may start lines before the part that this node adds to it."""
        if self.path[0] is not self.scope.statement:
            return self.scope.statement  # The node is part of a rewritten copy.
        match self.node:
            case ast.Call(func=part) | ast.BinOp(right=part):
                return part
        return self.path[-1]


def line_of(anchor: Any) -> int:
    is_chained = isinstance(anchor, ast.Attribute)
    return int(anchor.end_lineno if is_chained else anchor.lineno)


def scopes_in(function: Function, observation: Observation, others: Sequence[Function]) -> list[Scope]:
    """Return the function's statements that ran, in order. It may call the `others`."""
    callees = {other.node.name: other.node for other in others}

    def inside(node: ast.stmt) -> Iterator[Scope]:
        for block in blocks_of(node):
            for inner in block:
                if inner in observation.variables:
                    if not isinstance(inner, ast.FunctionDef):
                        yield Scope(function, inner, block, observation, callees)
                    yield from inside(inner)

    return list(inside(function.node))


def reads_in(*nodes: ast.AST) -> Counter[str]:
    """Return how often each name is read."""
    names = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return Counter(name.id for name in names if isinstance(name.ctx, ast.Load))


def reads_after(edit: Edit) -> Counter[str]:
    """Return how often each name is read in the statements that the edit puts in."""
    return reads_in(*(node for nodes in edit.replacements.values() for node in nodes))


def in_turns(supplies: Iterable[Iterator[Edit]]) -> Iterator[Edit]:
    """Yield a few edits of each supply in turn, so that one with many cannot use up the budget."""
    waiting = deque(supplies)
    while waiting:
        supply = waiting.popleft()
        if edits := list(islice(supply, _EDITS_IN_A_TURN)):
            yield from edits
            waiting.append(supply)


def sources_of(name: str, function: ast.FunctionDef) -> list[ast.expr]:
    """Return each expression that the function assigns to the name."""
    return [value for target, value in _assignments(function) if target == name]


@lru_cache(maxsize=16)
def _assignments(function: ast.FunctionDef) -> list[tuple[str, ast.expr]]:
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs += zip(targets, values, strict=False)
            case ast.Assign([target], value):
                pairs.append((target, value))
    return [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]


@lru_cache(maxsize=16)
def _names_read(function: ast.FunctionDef) -> set[str]:
    return set(reads_in(function))


@lru_cache(maxsize=16)
def _items_read(function: ast.FunctionDef) -> list[tuple[ast.AST, str, set[str]]]:
    """Return each expression such as `y[i]`, with its source and its names."""
    subscripts = (node for node in ast.walk(function) if isinstance(node, ast.Subscript))
    items = (node for node in subscripts if isinstance(node.slice, ast.Name))
    return [(node, ast.unparse(node), names_in(node)) for node in items]
