"""Traces the values in a suite's code back to the modules that they come from, without running it."""

import ast
import builtins
import posixpath
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping

from autograder.authoring.suite.folder import SuiteFolder
from autograder.suites.sources import Script

# What a name stands for: the code that computes it, or the dotted name that it is imported from.
_Definition = ast.AST | str
# The innermost function comes first, then its class, its file, and last the whole suite.
_Scope = ChainMap[str, list[_Definition]]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Origins:
    def __init__(self, folder: SuiteFolder, scripts: Iterable[Script], traced: Mapping[str, str]) -> None:
        """`traced` has the file of each module to look for, by its import name."""
        self._folder = folder
        self._traced = traced
        self._scopes: dict[ast.AST, _Scope] = {}
        # Fixtures, inherited attributes and what one test file imports from another are found here.
        self._everywhere: dict[str, list[_Definition]] = {}
        for script in scripts:
            scope: _Scope = ChainMap({}, self._everywhere)
            scope.update(self._starred(script))
            self._index(script, script.tree, scope, scope)
            self._share(scope.maps[0])

    def of(self, code: ast.AST) -> set[str]:
        """Return the traced files that the code uses, directly or through the suite's own names."""
        files: set[str] = set()
        pending: list[_Definition] = [code]
        seen = set(pending)
        while pending:
            definition = pending.pop()
            if isinstance(definition, str) and (file := self._file_behind(definition)):
                files.add(file)
                continue
            if isinstance(definition, ast.Constant) and isinstance(definition.value, str):
                files.update(self._files_named_in(definition.value))
            further = set(self._used_by(definition)) - seen
            seen |= further
            pending += further
        return files

    def _used_by(self, definition: _Definition) -> Iterator[_Definition]:
        if isinstance(definition, str):
            for name in definition.split(".")[1:]:
                yield from self._everywhere.get(name, ())
        elif dotted := _dotted_name(definition):
            name, attributes = _split_variable(dotted)
            for found in self._scopes[definition].get(name, ()):
                yield ".".join([found, *attributes]) if isinstance(found, str) else found
        else:
            yield from ast.iter_child_nodes(definition)

    def _file_behind(self, dotted: str) -> str | None:
        """Return the file of the innermost traced module that a name such as `net.layers.relu` is in."""
        modules = [module for module in self._traced if f"{dotted}.".startswith(f"{module}.")]
        return self._traced[max(modules, key=len)] if modules else None

    def _files_named_in(self, text: str) -> Iterator[str]:
        """Yield the files that the text could import, patch or run as a program."""
        for module, file in self._traced.items():
            if f"{text}.".startswith(f"{module}.") or posixpath.basename(file) in text:
                yield file

    def _starred(self, script: Script) -> Iterator[tuple[str, list[_Definition]]]:
        """Yield each name that the script may take by `import *`, with where it may come from."""
        modules = [module for module, names in script.imports() if names == ("*",)]
        files = {module: file for module in modules if (file := self._folder.file_of(module))}
        for name in set(script.free).difference(vars(builtins)):
            known = [module for module, file in files.items() if name in self._folder.script(file).bound]
            unknown = [module for module in modules if module not in files]
            yield name, [f"{module}.{name}" for module in known or unknown]

    def _index(self, script: Script, node: ast.AST, scope: _Scope, class_scope: _Scope) -> None:
        """Record the scope of the node and of all inside it, and the names that they define."""
        self._scopes[node] = scope
        for name, definition in self._definitions(script, node):
            is_attribute = name.startswith("self.")
            (class_scope if is_attribute else scope).maps[0].setdefault(name, []).append(definition)
            if scope is class_scope and not is_attribute:
                scope.maps[0].setdefault(f"self.{name}", []).append(definition)
        if isinstance(node, ast.ClassDef):
            scope = class_scope = scope.new_child()
        elif isinstance(node, _FUNCTIONS):
            scope = scope.new_child(_parametrized(node))
        for child in ast.iter_child_nodes(node):
            self._index(script, child, scope, class_scope)
        if isinstance(node, ast.ClassDef):
            self._share({name: found for name, found in scope.maps[0].items() if name.startswith("self.")})

    def _share(self, names: Mapping[str, list[_Definition]]) -> None:
        for name, definitions in names.items():
            self._everywhere.setdefault(name, []).extend(definitions)

    def _definitions(self, script: Script, node: ast.AST) -> Iterator[tuple[str, _Definition]]:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    package = alias.name.partition(".")[0]
                    yield (alias.asname, alias.name) if alias.asname else (package, package)
            case ast.ImportFrom(module, aliases, level):
                above = script.file.split("/")[:-level] if level else []
                for alias in aliases:
                    yield alias.asname or alias.name, ".".join(filter(None, [*above, module, alias.name]))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, node
            case ast.Assign(targets, value):
                yield from ((name, value) for target in targets for name in _variables_in(target))
            case ast.With(items):
                # What the block does may end up in the variable, as printed output does.
                targets = [item.optional_vars for item in items if item.optional_vars]
                yield from ((name, node) for target in targets for name in _variables_in(target))
            case (
                ast.AnnAssign(target, _, ast.expr() as value)
                | ast.AugAssign(target, _, value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
            ):
                yield from ((name, value) for name in _variables_in(target))


def _parametrized(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, list[_Definition]]:
    """Return the decorators that may fill each parameter. One that none names may be a fixture."""
    found: dict[str, list[_Definition]] = {}
    for decorator in function.decorator_list:
        text = ast.unparse(decorator)
        for parameter in function.args.args:
            if "parametrize" in text and parameter.arg in text:
                found.setdefault(parameter.arg, []).append(decorator)
    return found


def _variables_in(target: ast.expr) -> Iterator[str]:
    """Yield the variables that an assignment sets or changes."""
    if dotted := _dotted_name(target):
        yield _split_variable(dotted)[0]
    elif isinstance(target, ast.Tuple | ast.List):
        yield from (name for part in target.elts for name in _variables_in(part))
    elif isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        yield from _variables_in(target.value)


def _dotted_name(node: ast.AST) -> list[str]:
    """Return the parts of a name such as `self.model.fit`, or none for any other code."""
    if isinstance(node, ast.Name):
        return [node.id]
    if isinstance(node, ast.Attribute) and (owner := _dotted_name(node.value)):
        return [*owner, node.attr]
    return []


def _split_variable(dotted: list[str]) -> tuple[str, list[str]]:
    """Return the variable that a dotted name starts with, such as `self.model`, and what follows it."""
    if dotted[0] in ("self", "cls") and len(dotted) > 1:
        return f"self.{dotted[1]}", dotted[2:]
    return dotted[0], dotted[1:]
