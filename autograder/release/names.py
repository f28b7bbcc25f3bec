"""The names that a statement of a suite binds and reads, each with the module or class that has it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

_SELF_NAMES = ("self", "cls")
_ASKS_FOR_FIXTURES = ("usefixtures", "getfixturevalue")


class Name(NamedTuple):
    # The bare name of a module or a class, or a class's and its function's.
    owner: str
    name: str


class Scope(NamedTuple):
    """Where a statement stands."""

    # Where its plain names are bound, and where else they are looked for.
    own: str
    outer: tuple[str, ...]
    # Its class, and that one's bases and subclasses. `self` may be of any.
    family: tuple[str, ...]
    # The bare name of each module that its file imports, by the name that the file gives it.
    modules: dict[str, str]

    def inside(self, name: str, family: tuple[str, ...]) -> "Scope":
        return self._replace(own=name, outer=(self.own, *self.outer), family=family)

    def of_methods(self) -> "Scope":
        """Return what a function's body sees, which leaves out the names of the class around it."""
        is_class = self.family[:1] == (self.own,)
        return self._replace(own=self.outer[0], outer=self.outer[1:]) if is_class else self

    def binds(self, node: ast.stmt) -> set[Name]:
        """Return what a statement sets or changes, as `CASES.append(...)` and `self.X[0] = 1` do."""
        found = set()
        for inner in ast.walk(node):
            match inner:
                case ast.alias(name, alias):
                    found.add(Name(self.own, alias or name.partition(".")[0]))
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    found.add(Name(self.own, name))
                case ast.Name(name, ast.Store()):
                    found.add(Name(self.own, name))
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    found.update(self._holders_of(inner))
                case ast.Expr(ast.Call(ast.Attribute(receiver))):
                    found.update(self._holders_of(receiver))
                case ast.Global(names):
                    found.update(Name(owner, name) for name in names for owner in self.outer)
        return found

    def reads(self, *nodes: ast.AST) -> set[Name]:
        """Return every definition that the code may refer to."""
        return {name for node in nodes for name in self._reads(node)}

    def _reads(self, node: ast.AST) -> set[Name]:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        stores = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        declared = (name for n in ast.walk(node) if isinstance(n, ast.Global) for name in n.names)
        parameters = (n.arg for n in ast.walk(node) if isinstance(n, ast.arg))
        local = {*stores, *parameters}.difference(declared) if is_function else set()
        found: set[Name] = set()
        for inner in ast.walk(node):
            match inner:
                case ast.Name(name, ast.Load()) if name not in local:
                    found.update(self._anywhere(name))
                case ast.Attribute(ast.Name(owner) | ast.Attribute(_, owner), name):
                    owners = self.family if owner in _SELF_NAMES else [self.modules.get(owner, owner)]
                    found.update(Name(owner, name) for owner in owners)
                case ast.Attribute(ast.Call(ast.Name("super" | "type")), name):
                    found.update(Name(owner, name) for owner in self.family)
                case ast.ImportFrom(str(module), aliases):
                    found.update(Name(module.rpartition(".")[2], alias.name) for alias in aliases)
                case ast.Call(ast.Attribute(_, method), arguments) if method in _ASKS_FOR_FIXTURES:
                    texts = (str(text.value) for text in arguments if isinstance(text, ast.Constant))
                    found.update(name for text in texts for name in self.fixture(text))
        return found

    def fixture(self, name: str) -> set[Name]:
        """Return each place where pytest may find the fixture."""
        return {*self._anywhere(name), *(Name(owner, name) for owner in ("conftest", *self.family))}

    def _anywhere(self, name: str) -> Iterator[Name]:
        return (Name(owner, name) for owner in (self.own, *self.outer))

    def _holders_of(self, node: ast.AST) -> Iterator[Name]:
        """Yield the variable that changes when this attribute or item does."""
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in _SELF_NAMES:
                yield from (Name(owner, name) for owner in self.family[:1])
            case ast.Attribute(inner) | ast.Subscript(inner):
                yield from self._holders_of(inner)
            # A call on a module, such as `np.random.seed(0)`, changes nothing of the suite's.
            case ast.Name(name) if name not in _SELF_NAMES and name not in self.modules:
                yield from self._anywhere(name)


def scope_of(name: str, tree: ast.Module) -> Scope:
    """Return the scope of a module's top level."""
    modules: dict[str, str] = {}
    starred = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {a.asname or a.name.partition(".")[0]: a.name.rpartition(".")[2] for a in node.names}
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            starred.append((node.module or "").rpartition(".")[2])
    return Scope(name, tuple(starred), (), modules)
