"""The code that one function, class or method reaches, in all of a submission's files."""

import ast
import copy
from collections.abc import Collection, Iterator
from typing import NamedTuple

from autograder.loading.graph import NameGraph
from autograder.loading.program import Program
from autograder.loading.statements import Statement
from autograder.loading.syntax import DEFINITIONS


class Reach(NamedTuple):
    # By the file's path, in order.
    statements: dict[str, list[Statement]]
    # Every name and attribute that they mention.
    words: set[str]

    def names_in(self, path: str) -> set[str]:
        """Return the top-level names reached in one file, and the methods, as in "KNN.predict"."""
        names: set[str] = set()
        for statement in self.statements.get(path, ()):
            names |= statement.names.binds
            if isinstance(statement.node, ast.ClassDef):
                used = (method.name for method in _methods(statement.node) if _is_used(method, self.words))
                names.update(f"{statement.node.name}.{method}" for method in used)
        return names


def reach_of(program: Program, graph: NameGraph, names: Collection[str]) -> Reach:
    """Return the code that these `names` reach. `graph` is that of the graded file."""
    words = {part for name in names for part in name.split(".")}
    classes = {name.partition(".")[0] for name in names if "." in name} - set(names)
    if classes:
        graph = NameGraph([_narrowed(s, words) if s.defines in classes else s for s in graph.in_effect])
    reached = {program.submission.path: graph.in_force(name.partition(".")[0] for name in names)}
    graphs: dict[str, NameGraph] = {}
    fresh = set(reached[program.submission.path])
    while fresh:
        words.update(word for statement in fresh for word in _words(statement))
        for module, path in program.import_names.items():
            if path not in graphs and module.rpartition(".")[2] in words:
                graphs[path] = NameGraph(program.statements_in(path))
        fresh = set()
        for path, other in graphs.items():
            found = other.in_force(words & other.binders.keys())
            fresh |= found - reached.get(path, set())
            reached[path] = found
    in_order = {path: sorted(found, key=_position) for path, found in reached.items()}
    return Reach(in_order, words)


def definition_of(graph: NameGraph, name: str) -> ast.stmt | None:
    """Return the code that last gave `name` its value, if the text alone tells. It may name a method."""
    top_level, _, method = name.partition(".")
    last = graph.last_binder(top_level)
    if last is None or not isinstance(last.node, ast.stmt):
        return None
    if not method:
        return last.node
    methods = _methods(last.node) if isinstance(last.node, ast.ClassDef) else []
    return next((found for found in reversed(methods) if found.name == method), None)


def is_same_code(node: ast.stmt, text: str) -> bool:
    """Return whether two definitions differ in nothing but comments, docstrings and layout."""
    # The text may be a method's, with its indent.
    others = ast.parse(f"if True:\n{text}" if text[:1].isspace() else text).body
    other = others[-1].body[-1] if isinstance(others[-1], ast.If) else others[-1]
    return _bare(node) == _bare(other)


def _bare(node: ast.stmt) -> str:
    node = copy.deepcopy(node)
    for inner in ast.walk(node):
        if isinstance(inner, DEFINITIONS):
            inner.body = [part for part in inner.body if not _says_nothing(part)]
    return ast.dump(node)


def _says_nothing(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _position(statement: Statement) -> tuple[int, int]:
    return statement.page.cell or 0, statement.first


def _methods(node: ast.ClassDef) -> list[ast.FunctionDef]:
    return [member for member in node.body if isinstance(member, ast.FunctionDef)]


def _is_used(method: ast.FunctionDef, words: Collection[str]) -> bool:
    return method.name in words or method.name.startswith("__")


def _narrowed(statement: Statement, words: set[str]) -> Statement:
    """Return a class without the methods that those named in `words` never lead to."""
    if not isinstance(statement.node, ast.ClassDef):
        return statement
    mentioned, unused = set(words), _methods(statement.node)
    while used := [method for method in unused if _is_used(method, mentioned)]:
        unused = [method for method in unused if method not in used]
        mentioned.update(
            node.attr for method in used for node in ast.walk(method) if isinstance(node, ast.Attribute)
        )
    node = copy.copy(statement.node)
    node.body = [member for member in node.body if member not in unused] or [ast.Pass()]
    narrowed = Statement(statement.page, node)
    narrowed.text = ast.unparse(node)
    return narrowed


def _words(statement: Statement) -> Iterator[str]:
    """Yield each name by which the statement could refer to another module, or to something in one."""
    yield from statement.names.reads
    yield from (word for found in statement.imports for word in found.dotted.split("."))
    yield from (node.attr for node in statement.walk() if isinstance(node, ast.Attribute))
