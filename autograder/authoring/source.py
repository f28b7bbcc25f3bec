"""Reads the instructor's Python source: its text, its statements, and the names that they bind."""

import ast
import symtable
import tokenize
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from autograder.errors import RubricError
from autograder.loading.statements import Statement, statements_of
from autograder.loading.syntax import DEFINITIONS
from autograder.submission import Cell, Source


class LogicalLine(NamedTuple):
    """A simple statement, or the header of a compound one."""

    node: ast.stmt
    # The names of the classes and functions around it, outermost first.
    scope: tuple[str, ...]
    # As Python prints it, whatever its layout was.
    code: str

    @property
    def numbers(self) -> range:
        """The numbers of the lines that it takes up."""
        first = self.node.lineno
        body = getattr(self.node, "body", None)
        last = max(body[0].lineno - 1, first) if body else self.node.end_lineno or first
        return range(first, last + 1)


def read_source(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (SyntaxError, UnicodeDecodeError):
        raise RubricError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None


@lru_cache(maxsize=64)
def statements_in(source: str) -> tuple[Statement, ...]:
    return tuple(statements_of(Source("", (Cell(source),))))


def logical_lines(node: ast.AST, scope: tuple[str, ...] = ()) -> Iterator[LogicalLine]:
    """Yield the node's own line, if it is a statement, and each line inside it."""
    if isinstance(node, ast.stmt):
        yield LogicalLine(node, scope, first_line_of(node))
    if isinstance(node, DEFINITIONS):
        scope = (*scope, node.name)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from logical_lines(child, scope)


def first_line_of(node: ast.AST) -> str:
    if isinstance(node, ast.stmt) and hasattr(node, "body"):
        # Printing a body only to drop it would take most of the time.
        node = type(node)(**{**vars(node), "body": []})
    return ast.unparse(node).partition("\n")[0]


def does_nothing(statement: ast.stmt) -> bool:
    """Return whether this is `pass`, `...` or a docstring."""
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)


def definitions_of(name: str, source: str) -> list[ast.stmt]:
    """Return each `def` or `class` of a name such as "softmax" or "KNN.predict"."""
    top_level, _, method = name.partition(".")
    nodes = (statement.node for statement in statements_in(source) if statement.defines == top_level)
    definitions = [node for node in nodes if isinstance(node, DEFINITIONS)]
    if not method:
        return list(definitions)
    members = (member for definition in definitions for member in definition.body)
    return [member for member in members if isinstance(member, DEFINITIONS) and member.name == method]


def names_defined_in(source: str, path: str) -> set[str]:
    """Return the top-level names that the code binds other than by importing."""
    symbols = symtable.symtable(source, path, "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


def bound_by(statement: ast.stmt) -> set[str]:
    """Return the names that a definition or an assignment binds."""
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return names_defined_in(ast.unparse(statement), "")
    return set()
