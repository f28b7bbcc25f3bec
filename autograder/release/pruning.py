"""Cuts a suite's modules down to some of its tests and what those need."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.key.suite import SuiteTest
from autograder.release.names import Name, Scope, scope_of

# These often prepare the inputs of several tests, so each of their statements is judged by itself.
_SETS_UP = re.compile(r"setUp(Class|Module)?|setup_(method|class|function|module)")
# The frameworks use these by their names. pytest's hooks for reporting are not among them.
_USED_UNASKED = re.compile(
    r"\*|__\w+__|tear_?[dD]own\w*|load_tests|pytestmark|pytest_(plugins|configure|generate_tests|addoption)"
)


class _Definition(NamedTuple):
    file: str
    # The name of its class, if it has one.
    owner: str
    function: str


class _Part(NamedTuple):
    """A statement that is kept or dropped."""

    node: ast.stmt
    # The class or the set-up function that it stands in.
    parent: ast.stmt | None
    binds: set[Name]
    reads: set[Name]
    is_always_needed: bool


def pruned(
    sources: Mapping[str, bytes], kept: Collection[SuiteTest], others: Collection[SuiteTest]
) -> dict[str, ast.Module]:
    """Return each module with only the `kept` tests, and the statements that they use at any remove."""
    trees = {file: ast.parse(source, file) for file, source in sources.items()}
    reader = _Reader(kept, others, trees.values())
    parts = [part for file, tree in trees.items() for part in reader.parts_of(file, tree)]
    needed: set[ast.stmt | None] = {None}
    names: set[Name] = set()
    while added := [part for part in parts if _is_now_needed(part, needed, names)]:
        needed.update(part.node for part in added)
        names.update(*(part.reads for part in added))
    for tree in trees.values():
        tree.body = [node for node in tree.body if node in needed]
    for parent in {part.parent for part in parts}:
        if isinstance(parent, ast.ClassDef | ast.FunctionDef):
            parent.body = [node for node in parent.body if node in needed] or [ast.Pass()]
    return trees


def _is_now_needed(part: _Part, needed: Collection[ast.stmt | None], names: set[Name]) -> bool:
    is_asked_for = part.is_always_needed or not names.isdisjoint(part.binds)
    return is_asked_for and part.parent in needed and part.node not in needed


class _Reader:
    def __init__(
        self, kept: Iterable[SuiteTest], others: Iterable[SuiteTest], trees: Iterable[ast.Module]
    ) -> None:
        self._kept = set(map(_definition_of, kept))
        self._others = set(map(_definition_of, others))
        classes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        # Each class's name, with that of one of its bases.
        self._bases = {
            (node.name, ast.unparse(base).rpartition(".")[2]) for node in classes for base in node.bases
        }

    def parts_of(self, file: str, tree: ast.Module) -> Iterator[_Part]:
        path = PurePosixPath(file)
        name = path.parent.name if path.stem == "__init__" else path.stem
        tree.body = [one for statement in tree.body for one in _one_name_each(statement)]
        return self._parts_in(tree.body, None, file, scope_of(name, tree))

    def _parts_in(
        self, body: list[ast.stmt], parent: ast.stmt | None, file: str, scope: Scope
    ) -> Iterator[_Part]:
        for node in body:
            if isinstance(node, ast.ClassDef) and self._has_tests(node):
                header = (*node.bases, *node.keywords, *node.decorator_list)
                reads = {name for part in header for name in scope.reads(part)}
                inner_names = {inner.name for inner in ast.walk(node) if isinstance(inner, ast.ClassDef)}
                is_kept = any(test.file == file and test.owner in inner_names for test in self._kept)
                yield _Part(node, parent, {Name(scope.own, node.name)}, reads, is_kept)
                yield from self._parts_in(
                    node.body, node, file, scope.inside(node.name, self._family(node.name))
                )
            elif isinstance(node, ast.FunctionDef) and _SETS_UP.fullmatch(node.name):
                yield _Part(
                    node,
                    parent,
                    set(),
                    {name for part in node.decorator_list for name in scope.reads(part)},
                    True,
                )
                yield from self._parts_in(
                    node.body, node, file, scope.of_methods().inside(f"{scope.own}.{node.name}", scope.family)
                )
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                yield self._function(node, parent, file, scope)
            else:
                binds = {Name(scope.own, node.name)} if isinstance(node, ast.ClassDef) else scope.binds(node)
                is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
                is_needed = is_future or not binds or any(_USED_UNASKED.fullmatch(name) for _, name in binds)
                # A docstring may tell of the tests that are dropped.
                is_prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                yield _Part(node, parent, binds, scope.reads(node), is_needed and not is_prose)

    def _function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, parent: ast.stmt | None, file: str, scope: Scope
    ) -> _Part:
        # A test may be inherited, or be made from this function under a numbered name.
        made = re.compile(rf"{node.name}(_\d.*)?")
        heirs = self._related(scope.own, is_upwards=False) if scope.family else [""]
        tests = {t for t in self._kept | self._others if t.owner in heirs and made.fullmatch(t.function)}
        own = {t for t in tests if t == (file, scope.own if scope.family else "", node.name)}
        # Namesakes in other files are other tests, but those in subclasses share this code.
        tests = own | {t for t in tests if t.owner not in ("", scope.own)} if own else tests
        reads = scope.of_methods().reads(node).union(*map(scope.reads, (node.args, *node.decorator_list)))
        if tests or node.decorator_list:
            reads.update(*(scope.fixture(argument.arg) for argument in node.args.args))
        if tests:
            return _Part(node, parent, set(), reads, tests.isdisjoint(self._others))
        options = [
            inner
            for part in node.decorator_list
            for inner in ast.walk(part)
            if isinstance(inner, ast.keyword)
        ]
        aliases = [
            str(o.value.value) for o in options if o.arg == "name" and isinstance(o.value, ast.Constant)
        ]
        is_needed = any(option.arg == "autouse" for option in options) or _USED_UNASKED.fullmatch(node.name)
        return _Part(
            node, parent, {Name(scope.own, name) for name in (node.name, *aliases)}, reads, bool(is_needed)
        )

    def _has_tests(self, node: ast.ClassDef) -> bool:
        names = {inner.name for inner in ast.walk(node) if isinstance(inner, ast.ClassDef)}
        names.update(self._related(node.name, is_upwards=False))
        return any(test.owner in names for test in self._kept | self._others)

    def _family(self, name: str) -> tuple[str, ...]:
        return (*self._related(name, is_upwards=True), *self._related(name, is_upwards=False))

    def _related(self, name: str, is_upwards: bool) -> list[str]:
        """Return the class, and then its bases or its subclasses at any remove."""
        links = self._bases if is_upwards else {(base, heir) for heir, base in self._bases}
        found = [name]
        for known in found:
            found += sorted({far for near, far in links if near == known}.difference(found))
        return found


def _definition_of(test: SuiteTest) -> _Definition:
    *classes, function = re.sub(r"\[\d+\]$|-\d+$", "", test.id.partition("::")[2]).split(".")
    return _Definition(test.file, classes[-1] if classes else "", function)


def _one_name_each(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    return [statement]
