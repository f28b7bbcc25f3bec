"""The global names that a statement binds and reads, as Python's own compiler sees them."""

import ast
import symtable
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from autograder.loading.parsing import UNREADABLE

# What `from module import *` binds.
ANY_NAME = "*"
_COMPREHENSIONS = ("listcomp", "setcomp", "dictcomp", "genexpr")
_MAX_CACHED_TEXT = 2000


class Names(NamedTuple):
    binds: frozenset[str] = frozenset()
    reads_now: frozenset[str] = frozenset()
    # Read, or assigned through `global`, only when a function made here is called.
    reads_later: frozenset[str] = frozenset()
    binds_later: frozenset[str] = frozenset()

    @property
    def reads(self) -> frozenset[str]:
        return self.reads_now | self.reads_later


def names_in(text: str) -> Names:
    # Every notebook of a class repeats the handout's statements.
    return _cached_names_in(text) if len(text) < _MAX_CACHED_TEXT else _names_in(text)


def changed_in_place(node: ast.AST) -> Iterator[str]:
    """Yield `a` for each `a[i] = ...`, `a.b = ...`, `a += ...` or `del a[i]` that runs at the top level."""
    # A long chain of `elif` nests too deeply for recursion.
    statements = [node]
    for statement in statements:
        if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _changed_by(statement)
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                statements += getattr(statement, block, ())


def _changed_by(node: ast.AST) -> Iterator[str]:
    targets = [*getattr(node, "targets", ()), getattr(node, "target", None)]
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            targets += target.elts
        root = target
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        if isinstance(root, ast.Name) and (root is not target or isinstance(node, ast.AugAssign)):
            yield root.id


def _names_in(text: str) -> Names:
    found: dict[str, set[str]] = {field: set() for field in Names._fields}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _gather(symtable.symtable(text, "", "exec"), found, later=False)
    except UNREADABLE:
        pass  # It will not compile either, and is reported then.
    return Names(*map(frozenset, found.values()))


_cached_names_in = lru_cache(maxsize=2048)(_names_in)


def _gather(table: symtable.SymbolTable, found: dict[str, set[str]], later: bool) -> None:
    is_top = table.get_type() == "module"
    if isinstance(table, symtable.Function):
        symbols = [table.lookup(name) for name in table.get_globals()]
        later = later or table.get_name() not in _COMPREHENSIONS
    else:
        symbols = table.get_symbols()
    for symbol in symbols:
        if symbol.is_referenced():
            found["reads_later" if later else "reads_now"].add(symbol.get_name())
        is_bound = symbol.is_assigned() or symbol.is_imported()
        if is_bound and (is_top or symbol.is_declared_global()):
            found["binds_later" if later else "binds"].add(symbol.get_name())
    for child in table.get_children():
        _gather(child, found, later)
