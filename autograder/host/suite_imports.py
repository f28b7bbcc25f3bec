"""Runs a student's .py file for a suite as Python does, so that its first error ends the import.

It carries on only past an error that confinement has caused, which a plain run would not have met.
"""

import __future__

import ast
import linecache
import marshal
import os
import warnings
from collections.abc import Iterator
from importlib.machinery import PathFinder
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from autograder.host.tracebacks import describe_error, is_submitted
from autograder.protocol import Step

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def packed(fields: tuple[Any, ...]) -> bytes:
    """Return the fields as bytes. Crossing as text, the student's own words could name a secret file."""
    return marshal.dumps(tuple(fields))


class ImportRules(NamedTuple):
    """What the grader tells a host about the submission's files."""

    # The paths of the .py files. A notebook is loaded as it is without a suite.
    modules: tuple[str, ...]
    # Each path with the text as the student typed it, where intake has translated magics.
    typed: tuple[tuple[str, str], ...]
    # The statements that have exceeded a limit, each by its code's file name and its first line.
    left_out: tuple[tuple[str, int], ...]
    # Whether no error but a syntax error ends an import.
    carries_on: bool


class ModuleText(NamedTuple):
    """A .py file, and the name that its code objects carry."""

    filename: str
    text: str
    # The first lines of the statements that have exceeded a limit.
    left_out: tuple[int, ...] = ()


class SuiteImports:
    def __init__(self, sent: bytes) -> None:
        rules = ImportRules(*marshal.loads(sent))
        self._modules = frozenset(rules.modules)
        self._typed = dict(rules.typed)
        self._left_out = rules.left_out
        # Once a statement has not had its effect, any later error may follow from that.
        self._carries_on = rules.carries_on
        # The names of imports that failed only because the suite does not list an installed package.
        self._unbound: set[str] = set()
        self._notice_refused_commands()

    def fill(self, namespace: dict[str, Any], path: str, sent: bytes) -> None:
        """Run what the grader has sent: a `ModuleText`, or else statements, of which a text is an error."""
        code = marshal.loads(sent)
        if path not in self._modules:
            if error := next((statement for statement in code if type(statement) is str), None):
                raise SyntaxError(error)
            for statement in code:
                exec(marshal.loads(statement), namespace)
        elif namespace["__name__"] == "__main__":
            # A program's effects are what is tested, so it carries on past nothing.
            exec(self._compiled(path, *code[:2]), namespace)
        else:
            self._import(namespace, path, *code)

    def take_over(self, module: ModuleType, path: str, steps: list[Step]) -> bool:
        """Run a file that Python's `import` has found. Return False for one that is left to the loader."""
        if path not in self._modules or not steps or not steps[0].page:
            return False
        filename, lines = steps[0].page
        left_out = tuple(line for page, line in self._left_out if page == filename)
        self._import(vars(module), path, filename, "\n".join(lines), left_out)
        return True

    def _import(
        self, namespace: dict[str, Any], path: str, filename: str, text: str, left_out: tuple[int, ...]
    ) -> None:
        flags = self._compiled(path, filename, text).co_flags & _LAZY_ANNOTATIONS
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = [
                (statement, _compiled_alone(statement, filename, text, flags))
                for statement in _statements_of(ast.parse(text))
            ]
        for statement, code in statements:
            if any(_first_line(statement) <= line <= (statement.end_lineno or 0) for line in left_out):
                self._carries_on = True
                continue
            try:
                exec(code, namespace)
            except BaseException as error:
                if not self._excuses(error, statement):
                    raise

    def _compiled(self, path: str, filename: str, text: str) -> CodeType:
        """Return the whole file's code, or raise its syntax error."""
        linecache.cache[filename] = (0, None, text.splitlines(keepends=True), filename)
        try:
            if path in self._typed:
                compile_module(self._typed[path], filename)
            return compile_module(text, filename)
        except SyntaxError as error:
            failure = error
        failure.filename = path
        # Raised from a frame at its line, it is reported as any other error of the student's is.
        above = "\n" * ((failure.lineno or 1) - 1)
        exec(compile(f"{above}raise failure", filename, "exec"), {"failure": failure})
        raise failure

    def _excuses(self, error: BaseException, statement: ast.stmt) -> bool:
        """Return whether a plain run may have got past the statement."""
        if isinstance(error, ModuleNotFoundError) and _is_installed(error.name):
            self._unbound.update(_names_bound_by(statement))
            self._carries_on |= not isinstance(statement, ast.Import | ast.ImportFrom)
            return True
        described = describe_error(error, is_submitted)
        lacks_an_import = isinstance(error, NameError | ImportError | AttributeError) and any(
            name == "*" or f"'{name}'" in described.message for name in self._unbound
        )
        self._carries_on |= described.was_refused or described.kind == "MemoryError" or lacks_an_import
        return self._carries_on

    def _notice_refused_commands(self) -> None:
        """`os.system` raises nothing when it is refused."""
        real = os.system

        def system(command: Any) -> int:
            status = real(command)
            self._carries_on |= status != 0
            return status

        os.system = system


def compile_module(text: str, filename: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(text, filename, "exec", dont_inherit=True)


def is_python(text: str) -> bool:
    try:
        compile_module(text, "<module>")
    except _UNREADABLE:
        return False
    return True


def _statements_of(tree: ast.Module) -> Iterator[ast.stmt]:
    for position, statement in enumerate(tree.body):
        match statement:
            case ast.Import(aliases):
                # One package that is not listed must take no other with it.
                yield from (ast.copy_location(ast.Import([alias]), statement) for alias in aliases)
            case ast.Expr(ast.Constant()) if position:
                pass  # Alone, a text would be taken for the docstring.
            case _:
                yield statement


def _compiled_alone(statement: ast.stmt, filename: str, text: str, flags: int) -> CodeType:
    try:
        code: CodeType = compile(ast.Module([statement], []), filename, "exec", flags, dont_inherit=True)
    except RecursionError:
        # Python allows deeper nesting in text than in a tree.
        first = _first_line(statement)
        lines = [""] * (first - 1) + text.split("\n")[first - 1 : statement.end_lineno]
        code = compile("\n".join(lines), filename, "exec", flags, dont_inherit=True)
    return code


def _first_line(statement: ast.stmt) -> int:
    return min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))


def _names_bound_by(statement: ast.stmt) -> list[str]:
    aliases = statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else []
    return [alias.asname or alias.name.partition(".")[0] for alias in aliases]


def _is_installed(package: str | None) -> bool:
    return type(package) is str and package.isidentifier() and PathFinder.find_spec(package) is not None
