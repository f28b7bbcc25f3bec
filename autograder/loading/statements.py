"""A file's top-level statements, and what can be said of each without running it."""

import __future__

import ast
import builtins
import marshal
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from autograder.loading.names import ANY_NAME, Names, changed_in_place, names_in
from autograder.loading.parsing import (
    MAX_STATEMENTS,
    UNREADABLE,
    Broken,
    TokenBudget,
    describe,
    parse,
    too_much_code,
)
from autograder.loading.syntax import DEFINITIONS, is_empty, is_inert, is_stub, parts_of, spare_imports
from autograder.submission import Cell, Source

_BROKEN_BINDING = r"(?i)^\s*(?:async\s+)?(?:def|class)\s+(\w+)|^(\w+)\s*="
# What `%run` is translated to.
_RUN_MAGIC = "__run__"
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
_MAX_CACHED_CHARACTERS = 1600


class Place(NamedTuple):
    """One of the student's own lines."""

    where: str
    text: str
    # As in `Result`.
    file: str | None = None
    cell: int | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.text}"


class Page(NamedTuple):
    """A cell's lines. Its code objects carry `filename`, which no real file has."""

    filename: str
    label: str
    cell: int | None
    lines: list[str]
    typed: list[str]
    file: str

    def place(self, line: int) -> Place:
        text = self.typed[line - 1].strip() if 0 < line <= len(self.typed) else ""
        return Place(f"{self.label}, line {line}", text[:200], self.file, self.cell, line)


class Import(NamedTuple):
    # `import a.b as c` binds "c" to "a.b", and `from .a import b` binds "b" to ".a.b".
    bound: str
    dotted: str
    line: int

    @property
    def package(self) -> str:
        """The top-level package, which is empty for a relative import."""
        return self.dotted.partition(".")[0]


class Statement:
    def __init__(self, page: Page, node: ast.stmt | Broken, flags: int = 0) -> None:
        """`flags` are the compiler's."""
        self.page = page
        self.node = node
        self._flags = flags
        self._compiled: dict[tuple[bool, bool], bytes | Broken] = {}
        self.first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        self.last = node.end_lineno or self.first
        self.is_import = isinstance(node, ast.Import | ast.ImportFrom)
        # For an import that is put ahead of its `try` out of mercy, that block.
        self.spare_of: Statement | None = None
        # The name of the function or class that this statement defines, or tried to.
        self.defines: str | None = node.name if isinstance(node, DEFINITIONS) else None
        if isinstance(node, Broken) and not node.covers_all:
            self.defines = self._broken_binding(1)

    @cached_property
    def text(self) -> str:
        lines = self.page.lines[self.first - 1 : self.last]
        if isinstance(self.node, Broken):
            return "\n".join(lines)
        if self.node.col_offset:
            # It is indented, or follows another on its line.
            with suppress(RecursionError, ValueError):
                return ast.unparse(self.node)
        lines[-1] = lines[-1].encode()[: self.node.end_col_offset].decode()
        return "\n".join(lines)

    @property
    def place(self) -> Place:
        return self.page.place(self.first)

    @property
    def is_stub(self) -> bool:
        return not isinstance(self.node, Broken) and is_stub(self.node)

    @property
    def is_loop(self) -> bool:
        return isinstance(self.node, ast.For | ast.While)

    @cached_property
    def is_inert(self) -> bool:
        """Whether it is instant and does nothing but bind its names, as a plain `def` or `K = 3` does."""
        return isinstance(self.node, Broken) or is_inert(self.node)

    @property
    def is_constant(self) -> bool:
        """Whether it binds something that no later statement changes in place: a function, or a literal."""
        match self.node:
            case ast.FunctionDef() | ast.ClassDef():
                return self.is_inert and not self.names.binds_later
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return self.is_inert and isinstance(value, ast.Constant | ast.UnaryOp | ast.Lambda)
        return False

    @cached_property
    def binds(self) -> frozenset[str]:
        """The names that it binds, or assigns into."""
        if self.defines:
            return frozenset([self.defines])
        return self.names.binds | self._changed_in_place

    @cached_property
    def names(self) -> Names:
        if isinstance(self.node, Broken):
            bound = ANY_NAME if self.node.covers_all else self.defines or self._broken_binding(2)
            return Names(frozenset(filter(None, [bound])))
        if self.is_import:
            return Names(frozenset(found.bound for found in self.imports))
        names = names_in(self.text)
        if self.defines:
            # Its name counts even if it does not compile.
            return names._replace(binds=names.binds | {self.defines})
        binds_any = _RUN_MAGIC in names.reads_now or any(found.bound == ANY_NAME for found in self.imports)
        return names._replace(
            binds=names.binds | {ANY_NAME} if binds_any else names.binds,
            reads_now=names.reads_now | self._changed_in_place,
        )

    @cached_property
    def reads_outside_annotations(self) -> frozenset[str]:
        if not self.defines or isinstance(self.node, Broken):
            return self.names.reads
        return names_in(f"from __future__ import annotations\n{self.text}").reads

    @cached_property
    def imports(self) -> list[Import]:
        """Its imports, at any depth."""
        found = []
        for node in self.walk() if self.is_import or "import" in self.text else ():
            if isinstance(node, ast.Import):
                found += [
                    Import(a.asname or a.name.partition(".")[0], a.name, node.lineno) for a in node.names
                ]
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                found += [Import(a.asname or a.name, f"{module}.{a.name}", node.lineno) for a in node.names]
        return found

    @cached_property
    def tried_imports(self) -> frozenset[str]:
        """Each part of each name that it imports in the body of a `try` with an `except`."""
        blocks = (node for node in self.walk() if isinstance(node, ast.Try) and node.handlers)
        spans = [(block.lineno, block.handlers[0].lineno) for block in (blocks if self.imports else ())]
        tried = (found for found in self.imports if any(start <= found.line < end for start, end in spans))
        return frozenset(part for found in tried for part in found.dotted.split("."))

    @property
    def has_call(self) -> bool:
        return any(isinstance(node, ast.Call) for node in self.walk())

    @property
    def is_magic(self) -> bool:
        """Whether it stands for a magic or a shell command, and not for Python that one of them runs."""
        is_bare_list = isinstance(self.node, ast.Expr) and isinstance(self.node.value, ast.List)
        return is_bare_list and not self.place.text.startswith("[")

    def compiled(self, skips_annotations: bool = False, as_value: bool = False) -> bytes | Broken:
        """Return the marshalled code, or why there is none. Only an expression can be run `as_value`."""
        manner = skips_annotations, as_value
        if manner not in self._compiled:
            self._compiled[manner] = self._compile(_LAZY_ANNOTATIONS if skips_annotations else 0, as_value)
        return self._compiled[manner]

    def _compile(self, flags: int, as_value: bool) -> bytes | Broken:
        if isinstance(self.node, Broken):
            return self.node
        # Alone in a module, any string would become its docstring.
        is_later_expression = isinstance(self.node, ast.Expr) and not self._is_first_in_cell
        padding = [ast.copy_location(ast.Pass(), self.node)] if is_later_expression else []
        tree: ast.Module | ast.Expression = ast.Module([*padding, self.node], [])
        if as_value and isinstance(self.node, ast.Expr):
            tree = ast.Expression(self.node.value)
        options = self.page.filename, "eval" if as_value else "exec", self._flags | flags, True, 0
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    code = compile(tree, *options)
                except RecursionError:
                    # Python allows deeper nesting in text than in a tree.
                    code = compile("\n" * (self.first - 1) + self.text, *options)
                return marshal.dumps(code)
        except UNREADABLE as error:
            return Broken(self.first, self.last, getattr(error, "lineno", 0) or self.first, describe(error))

    def walk(self) -> Iterator[ast.AST]:
        return iter(()) if isinstance(self.node, Broken) else ast.walk(self.node)

    @property
    def _is_first_in_cell(self) -> bool:
        above = (self.page.lines[index] for index in reversed(range(self.first - 1)))
        return all(line.lstrip()[:1] in ("", "#") for line in above)

    @cached_property
    def _changed_in_place(self) -> frozenset[str]:
        return frozenset(() if isinstance(self.node, Broken) else changed_in_place(self.node))

    def _broken_binding(self, group: int) -> str | None:
        lines = self.page.lines[self.first - 1 : self.last]
        header = next((line for line in lines if line[:1] not in "@#"), "")
        match = re.match(_BROKEN_BINDING, header)
        return match[group] if match else None


def statements_of(
    source: Source, prefix: str = "", as_script: bool = False, budget: TokenBudget | None = None
) -> list[Statement]:
    """Return the statements that run when a file is imported or, like any notebook, run `as_script`.

    `prefix` keeps the names of its code objects apart from those of other files.
    """
    budget = budget or TokenBudget()
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if source.is_notebook else 0
    is_script = as_script or source.is_notebook
    statements: list[Statement] = []
    for index, cell in enumerate(source.cells):
        details = cell, source.name, f"<student {prefix}{index}>", is_script, flags
        is_short = source.is_notebook and len(cell.text) <= _MAX_CACHED_CHARACTERS
        if is_short and budget.spend(cell.text):
            found, flags = _read_short_cell(*details)
        else:
            found, flags = _read_cell(*details, budget)
        budget.statements_left -= max(len(found), 1)
        if budget.statements_left < 0:
            return [*statements, Statement(_page_of(*details[:3]), too_much_code(cell.text))]
        statements += found
    return _with_spare_imports(statements)


def _page_of(cell: Cell, file: str, filename: str) -> Page:
    label = file if cell.number is None else f"{file}, cell {cell.number}"
    lines = cell.text.split("\n")
    return Page(filename, label, cell.number, lines, cell.typed.split("\n") if cell.typed else lines, file)


def _read_cell(
    cell: Cell, file: str, filename: str, is_script: bool, flags: int, budget: TokenBudget
) -> tuple[list[Statement], int]:
    """Return the cell's statements, and the compiler's flags for the cells after it."""
    page = _page_of(cell, file, filename)
    statements: list[Statement] = []
    for node in parse(cell.text, budget):
        if len(statements) > MAX_STATEMENTS:
            break
        if not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
            statements += [Statement(page, part, flags) for part in parts_of(node, is_script)]
        elif any(alias.name == "annotations" for alias in node.names):
            flags |= _LAZY_ANNOTATIONS
    return statements, flags


# Every notebook of a class repeats the handout's cells.
@lru_cache(maxsize=128)
def _read_short_cell(
    cell: Cell, file: str, filename: str, is_script: bool, flags: int
) -> tuple[list[Statement], int]:
    return _read_cell(cell, file, filename, is_script, flags, TokenBudget())


def attempted(source: Source) -> set[str]:
    """Return the names whose last definition is more than a stub, with methods named as in "KNN.predict".

    A class itself needs all of its public methods.
    """
    filled: dict[str, bool] = {}
    statements = statements_of(source)
    functions = {statement.defines for statement in statements}
    for statement in statements:
        match statement.node:
            case ast.ClassDef(name, body=body):
                methods = {node.name: not is_empty(node) for node in body if isinstance(node, DEFINITIONS)}
                filled |= {f"{name}.{method}": is_filled for method, is_filled in methods.items()}
                public = (is_filled for method, is_filled in methods.items() if not method.startswith("_"))
                filled[name] = not statement.is_stub and all(public)
            case _ if statement.defines:
                filled[statement.defines] = not statement.is_stub
            case ast.Assign(targets=[ast.Attribute(ast.Name(name), method)]):
                filled[f"{name}.{method}"] = True
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                # A result that takes a function's name says nothing of that function.
                if name not in functions or isinstance(value, ast.Lambda | ast.Name):
                    filled[name] = not statement.is_stub
            case ast.Assign(targets=[ast.Tuple()]):
                filled |= dict.fromkeys(statement.binds, True)
    return {name for name in filled if filled[name]}


def _with_spare_imports(statements: list[Statement]) -> list[Statement]:
    """Put before each `try` the imports that a missing package may keep it from, if their names are free.

    The student had that package, and so had those names.
    """
    spares = {s: spare_imports(s.node) for s in statements if isinstance(s.node, ast.Try)}
    if not any(spares.values()):
        return statements
    bound = set(vars(builtins))
    result = []
    for statement in statements:
        for node in spares.get(statement, ()):
            spare = Statement(statement.page, node)
            spare.spare_of = statement
            may_be_bound = isinstance(node, ast.ImportFrom) and ANY_NAME in bound | spare.binds
            if bound.isdisjoint(spare.binds) and not may_be_bound:
                result.append(spare)
        result.append(statement)
        bound |= statement.binds
    return result
