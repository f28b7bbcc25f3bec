"""Cuts a suite's modules down to some of its tests and what those need."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.key.suite import SuiteTest
from autograder.release.names import Name, Scope, scope_of

# These often prepare the inputs of several tests, so each of their statements is judged by itself.
_SET_UP = re.compile(r"setUp(Class|Module)?|setup_(method|class|function|module)")
# The frameworks find these by their names. pytest's hooks for reporting are not among them.
_IMPLICITLY_USED = re.compile(
    r"\*|__\w+__|tear_?[dD]own\w*|load_tests|pytestmark|pytest_(plugins|configure|generate_tests|addoption)"
)

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Part(NamedTuple):
    """A statement that is kept or dropped."""

    file: str
    node: ast.stmt
    # The class or the set-up function that it stands in.
    parent: ast.stmt | None
    binds: set[Name]
    reads: set[Name]
    # Whether it is needed even if nothing reads what it binds.
    is_root: bool
    is_test: bool = False
    # Whether each statement of its body is a Part too.
    is_split: bool = False


class _TestName(NamedTuple):
    file: str
    # Empty for a test that is in no class.
    class_name: str
    function: str


def needed_parts(
    trees: Mapping[str, ast.Module], kept: Collection[SuiteTest], dropped: Collection[SuiteTest]
) -> list[Part]:
    """Return the `kept` tests, and the statements that they use directly or indirectly."""
    splitter = _Splitter(kept, dropped, trees.values())
    parts = [part for file, tree in trees.items() for part in splitter.parts_of(file, tree)]
    needed: set[ast.stmt] = set()
    names: set[Name] = set()
    while added := [part for part in parts if _is_now_needed(part, needed, names)]:
        needed.update(part.node for part in added)
        names.update(*(part.reads for part in added))
    return [part for part in parts if part.node in needed]


def prune(
    trees: Mapping[str, ast.Module], kept: Collection[SuiteTest], dropped: Collection[SuiteTest]
) -> None:
    """Remove from the modules every statement that the `kept` tests do not need."""
    parts = needed_parts(trees, kept, dropped)
    needed = {part.node for part in parts}
    for tree in trees.values():
        tree.body = [node for node in tree.body if node in needed]
    for part in parts:
        if part.is_split and isinstance(part.node, ast.ClassDef | ast.FunctionDef):
            part.node.body = [node for node in part.node.body if node in needed] or [ast.Pass()]


def _is_now_needed(part: Part, needed: Collection[ast.stmt], names: set[Name]) -> bool:
    is_wanted = part.is_root or not names.isdisjoint(part.binds)
    has_a_place = part.parent is None or part.parent in needed
    return is_wanted and has_a_place and part.node not in needed


class _Splitter:
    """Splits modules into Parts."""

    def __init__(
        self, kept: Iterable[SuiteTest], dropped: Iterable[SuiteTest], trees: Iterable[ast.Module]
    ) -> None:
        self._kept = set(map(_name_of, kept))
        self._dropped = set(map(_name_of, dropped))
        classes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        # Each class's name, with that of one of its bases.
        self._bases = {
            (node.name, ast.unparse(base).rpartition(".")[2]) for node in classes for base in node.bases
        }

    def parts_of(self, file: str, tree: ast.Module) -> Iterator[Part]:
        path = PurePosixPath(file)
        module = path.parent.name if path.stem == "__init__" else path.stem
        tree.body = [single for statement in tree.body for single in _one_import_each(statement)]
        return self._parts_in(tree.body, None, file, scope_of(module, tree))

    def _parts_in(
        self, body: list[ast.stmt], parent: ast.stmt | None, file: str, scope: Scope
    ) -> Iterator[Part]:
        for node in body:
            if isinstance(node, ast.ClassDef) and self._has_tests(node):
                reads = scope.reads(*node.bases, *node.keywords, *node.decorator_list)
                names = _classes_in(node)
                has_kept_test = any(test.file == file and test.class_name in names for test in self._kept)
                binds = {Name(scope.own, node.name)}
                yield Part(file, node, parent, binds, reads, is_root=has_kept_test, is_split=True)
                family = (*self._superclasses(node.name), *self._subclasses(node.name))
                yield from self._parts_in(node.body, node, file, scope.inside(node.name, family))
            elif isinstance(node, ast.FunctionDef) and _SET_UP.fullmatch(node.name):
                reads = scope.reads(*node.decorator_list)
                yield Part(file, node, parent, set(), reads, is_root=True, is_split=True)
                inner_scope = scope.of_methods().inside(f"{scope.own}.{node.name}", scope.family)
                yield from self._parts_in(node.body, node, file, inner_scope)
            elif isinstance(node, _Function):
                yield self._function_part(node, parent, file, scope)
            else:
                binds = {Name(scope.own, node.name)} if isinstance(node, ast.ClassDef) else scope.binds(node)
                yield Part(file, node, parent, binds, scope.reads(node), _is_root_statement(node, binds))

    def _function_part(self, node: _Function, parent: ast.stmt | None, file: str, scope: Scope) -> Part:
        tests = self._tests_made_from(node, file, scope)
        reads = scope.of_methods().reads(node) | scope.reads(node.args, *node.decorator_list)
        if tests or node.decorator_list:
            reads.update(*(scope.fixture(parameter.arg) for parameter in node.args.args))
        if tests:
            return Part(file, node, parent, set(), reads, tests.isdisjoint(self._dropped), is_test=True)
        options = _decorator_options(node)
        names = [node.name]
        if isinstance(alias := options.get("name"), ast.Constant):
            names.append(str(alias.value))
        is_root = "autouse" in options or bool(_IMPLICITLY_USED.fullmatch(node.name))
        return Part(file, node, parent, {Name(scope.own, name) for name in names}, reads, is_root)

    def _tests_made_from(self, node: _Function, file: str, scope: Scope) -> set[_TestName]:
        """Return the tests that run this function: itself, inherited, or copied under a numbered name."""
        class_name = scope.own if scope.family else ""
        heirs = self._subclasses(class_name)
        pattern = re.compile(rf"{node.name}(_\d.*)?")
        known = self._kept | self._dropped
        tests = {test for test in known if test.class_name in heirs and pattern.fullmatch(test.function)}
        itself = _TestName(file, class_name, node.name)
        if itself not in tests:
            return tests
        # Namesakes in other files are other tests, but those in subclasses share this code.
        return {test for test in tests if test == itself or test.class_name != class_name}

    def _has_tests(self, node: ast.ClassDef) -> bool:
        names = {*_classes_in(node), *self._subclasses(node.name)}
        return any(test.class_name in names for test in self._kept | self._dropped)

    def _superclasses(self, name: str) -> list[str]:
        return _reachable(name, self._bases)

    def _subclasses(self, name: str) -> list[str]:
        return _reachable(name, {(base, subclass) for subclass, base in self._bases})


def _reachable(start: str, links: Collection[tuple[str, str]]) -> list[str]:
    """Return `start`, and then all that the links lead to from it."""
    found = [start]
    for name in found:
        found += sorted({target for source, target in links if source == name}.difference(found))
    return found


def _is_root_statement(node: ast.stmt, binds: Collection[Name]) -> bool:
    # A docstring may tell of the tests that are dropped.
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return False
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return is_future or not binds or any(_IMPLICITLY_USED.fullmatch(bound.name) for bound in binds)


def _classes_in(node: ast.ClassDef) -> set[str]:
    """Return the class's name, and those of the classes inside it."""
    return {inner.name for inner in ast.walk(node) if isinstance(inner, ast.ClassDef)}


def _decorator_options(function: _Function) -> dict[str | None, ast.expr]:
    nodes = (node for decorator in function.decorator_list for node in ast.walk(decorator))
    return {node.arg: node.value for node in nodes if isinstance(node, ast.keyword)}


def _name_of(test: SuiteTest) -> _TestName:
    # An id may end with the number of a case, or of a namesake.
    *classes, function = re.sub(r"\[\d+\]$|-\d+$", "", test.id.partition("::")[2]).split(".")
    return _TestName(test.file, classes[-1] if classes else "", function)


def _one_import_each(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    return [statement]
