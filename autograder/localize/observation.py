"""What one failing call showed of the student's values. It tells which edits could make sense."""

import ast
from collections.abc import Collection
from typing import Any, NamedTuple

from autograder.localize.trees import expression

_STEPS_TO_TRY_AN_EDIT = 1000
_NUMBERS = ("bool", "int", "float")


class Form(NamedTuple):
    """A value's type and shape. The default is that of an expression that never gave a value."""

    # One of `_NUMBERS`, "table", "sequence", "dict", "text", "function" and "other".
    category: str = "unknown"
    shape: tuple[int, ...] = ()
    library: str = ""
    # The value of a whole number.
    value: int | None = None
    # A dict's keys, or a table's columns.
    labels: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.category in _NUMBERS or self.category == "table"

    @property
    def is_scalar(self) -> bool:
        return self.category in ("int", "float") and not self.shape

    @property
    def is_count(self) -> bool:
        return self.value is not None

    @property
    def is_array(self) -> bool:
        return self.is_numeric and bool(self.shape)

    @property
    def is_square(self) -> bool:
        return self.is_array and len(self.shape) == 2 and self.shape[0] == self.shape[1]

    @property
    def library_source(self) -> str:
        """An expression for the value's library, which the student may know by any name."""
        return "__import__('torch')" if self.library == "torch" else "__import__('numpy')"

    def spreads_over(self, other: "Form") -> bool:
        """Return whether this value broadcasts to the other's shape."""
        pairs = zip(reversed(self.shape), reversed(other.shape), strict=False)
        return len(self.shape) <= len(other.shape) and all(mine in (1, theirs) for mine, theirs in pairs)


class Variable(NamedTuple):
    """A name, or an attribute or entry of one, such as `self.W` or `config["rate"]`."""

    source: str
    form: Form

    @property
    def node(self) -> ast.expr:
        node: ast.expr = expression(self.source)
        return node


class Observation(NamedTuple):
    expressions: dict[ast.AST, Form]
    # For each statement that ran, the variables that it could have read.
    variables: dict[ast.AST, list[Variable]]
    # The turns of the student's loops, and the calls and returns in any code.
    repeats: int
    steps: int

    @property
    def cost(self) -> int:
        """The steps that it takes to make, run and judge one edit."""
        return _STEPS_TO_TRY_AN_EDIT + self.steps


def merged(observations: Collection[Observation]) -> Observation:
    """Return all that ran in any of the calls, as the first one that ran it saw it."""
    last_first = list(observations)[::-1]
    return last_first[-1]._replace(
        expressions={node: form for seen in last_first for node, form in seen.expressions.items()},
        variables={node: found for seen in last_first for node, found in seen.variables.items()},
    )


def read_observation(message: Any, nodes: list[ast.AST]) -> Observation:
    """Return what the host saw of `nodes`, which it knows by number. Raises one of `wire.MALFORMED`."""
    expressions, statements, repeats, steps = message
    return Observation(
        {nodes[number]: _form(*fields) for number, fields in expressions},
        {
            nodes[number]: [Variable(source, _form(*fields)) for source, fields in found if _is_plain(source)]
            for number, found in statements
        },
        int(repeats),
        max(0, int(steps)),
    )


def _form(category: Any, shape: Any, library: Any, value: Any, labels: Any) -> Form:
    whole = None if value is None else int(value)
    return Form(str(category), tuple(map(int, shape[:8])), str(library), whole, tuple(map(str, labels[:20])))


def _is_plain(source: Any) -> bool:
    name, _, label = str.__str__(source).removeprefix("self.").partition("['")
    return name.isidentifier() and (not label or label.removesuffix("']").isidentifier())
