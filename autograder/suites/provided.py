"""Keeps the suite's own import of a provided module from differing, in silence, from the host's.

What the suite changes in its import is sent to the host. What student code changes never comes back, since
tests may judge with that module. So a test that reads such a variable is refused.
"""

import ast
from collections.abc import Callable, Collection, Iterable
from types import ModuleType
from typing import Any, NamedTuple

from autograder.values.records import exactly
from autograder.values.shared.mirror import Copied
from autograder.values.shared.obstacles import CannotCross, Obstacle
from autograder.values.shared.variables import Summary, Variable, pickled, summary_of, variables_of

# Each function of a provided module starts by passing this built-in the names that it mentions.
ENTRY_HOOK = "__entered__"
# A variable with a larger pickle is not looked at before each call, but only after each test.
_LARGE_BYTES = 2**18


class _Sent(NamedTuple):
    """A variable as the host last had it."""

    value: Any
    summary: Summary
    is_large: bool


class ProvidedVariables:
    def __init__(self, provided: Collection[str], hosts_code: Callable[[], Iterable[ast.AST]]) -> None:
        self._provided = provided
        self._hosts_code = hosts_code
        # The suite's other files, by their modules' names.
        self._own_code: dict[str, ast.Module] = {}
        # The names of the variables that each side keeps for itself.
        self._registries: set[str] = set()
        self._modules: list[ModuleType] = []
        self._sent: dict[Variable, _Sent] = {}
        # The names by which the suite's other files could reach a variable.
        self._named: set[str] = set()
        # The names in the provided functions that have run here: since the last message, and in this test.
        self._touched: set[str] = set()
        self._touched_in_test: set[str] = set()
        self.note_entry = self._touched.update

    def prepare(self, module: str, tree: ast.Module) -> None:
        """Take note of one of the suite's files before it is compiled, and add hooks to a provided one."""
        if module not in self._provided:
            self._named |= _imported_names(tree)
            self._own_code[module] = tree
            if self._registries:
                self._registries -= _names_read_outside_decorators([tree])
            return
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
        for function in functions:
            _add_entry_hook(function)

    def note_import(self, module: ModuleType) -> None:
        if module.__name__ in self._provided:
            self._modules.append(module)
            for variable, value in variables_of(module):
                self._note_sent(variable, value, pickled(value))

    def outgoing(self) -> tuple[tuple[str, str, bytes, bool], ...]:
        """Return each variable that the suite has changed, its pickle, and whether it changed in place."""
        changes = []
        for module in self._modules:
            for variable, value in variables_of(module):
                sent = self._sent.get(variable)
                is_named = variable.name in self._named and not (sent and sent.is_large)
                is_in_use = is_named or variable.name in self._touched
                if not is_in_use or variable.name in self._registries:
                    continue
                content = pickled(value)
                if sent and summary_of(value, content) == sent.summary:
                    continue
                if content and self._is_an_unread_registry(variable, content):
                    self._registries.add(variable.name)
                    continue
                if content is None:
                    raise CannotCross(Obstacle.VARIABLE)
                changes.append((*variable, content, sent is not None and sent.value is value))
                self._note_sent(variable, value, content)
        self._touched_in_test |= self._touched
        self._touched.clear()
        return tuple(changes)

    def find_difference(self, ask: Callable[..., Any]) -> Variable | None:
        """Return a variable that the last test may have read, and that differs in the host."""
        if not self._modules:
            return None
        names = tuple((self._named | self._touched | self._touched_in_test) - self._registries)
        reported = ask("variables", Copied(names))
        self._touched_in_test.clear()
        for variable, sent in self._sent.items():
            is_unwatched = sent.is_large and variable.name in self._named
            if is_unwatched and summary_of(sent.value, pickled(sent.value)) != sent.summary:
                return variable
        for module, path, summary, has_changed in exactly(tuple, reported):
            variable = Variable(exactly(str, module), exactly(str, path))
            if variable not in self._sent:
                continue
            own = self._sent[variable].summary
            # An import of the student's may have changed it before the host took its baseline.
            differs_in_size = summary is not None and Summary(*summary).size != own.size
            if differs_in_size or (has_changed is True and summary != own):
                return variable
        return None

    def _is_an_unread_registry(self, variable: Variable, content: bytes) -> bool:
        """Return whether it has recorded the suite's own code, which no host has, and only ever decorates."""
        if not any(module.encode() in content for module in self._own_code):
            return False
        code = [*self._own_code.values(), *self._hosts_code()]
        return variable.name not in _names_read_outside_decorators(code)

    def _note_sent(self, variable: Variable, value: Any, content: bytes | None) -> None:
        self._sent[variable] = _Sent(value, summary_of(value, content), len(content or b"") > _LARGE_BYTES)


def _imported_names(tree: ast.AST) -> set[str]:
    """Return the words in a file that could name something in another module."""
    names, bare_names = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name):
                names.add(name)
            case ast.Constant(str(name)) if name.isidentifier():
                names.add(name)
            case ast.Name(name):
                bare_names.add(name)
    return names | bare_names if "*" in names else names


def _names_read_outside_decorators(code: Iterable[ast.AST]) -> set[str]:
    nodes = [node for tree in code for node in ast.walk(tree)]
    decorators = (decorator for node in nodes for decorator in getattr(node, "decorator_list", ()))
    in_decorators = {part for decorator in decorators for part in ast.walk(decorator)}
    names = set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Load()) | ast.Attribute(_, name, ast.Load()) if node not in in_decorators:
                names.add(name)
            case ast.alias(name, str()):
                # It may be read under its other name.
                names.add(name)
    return names


def _add_entry_hook(function: ast.FunctionDef | ast.Lambda) -> None:
    mentioned = {getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(function)}
    names: Any = tuple(mentioned - {"", ENTRY_HOOK})
    call = ast.Call(ast.Name(ENTRY_HOOK, ast.Load()), [ast.Constant(names)], [])
    if isinstance(function, ast.Lambda):
        function.body = ast.BoolOp(ast.Or(), [call, function.body])
    else:
        after_docstring = int(ast.get_docstring(function) is not None)
        function.body.insert(after_docstring, ast.Expr(call))
    ast.fix_missing_locations(function)
