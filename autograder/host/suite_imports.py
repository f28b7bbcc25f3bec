"""Runs a student's .py file for a suite as Python does, so that its first error ends the import.

It leaves out only a statement that confinement stops, and any that lacks a name which that one binds.
"""

import linecache
import marshal
import os
import warnings
from importlib.machinery import PathFinder
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from autograder.host.tracebacks import describe_error, is_submitted
from autograder.protocol import Step, unpack_steps


def packed(fields: tuple[Any, ...]) -> bytes:
    """Return the fields as bytes. Crossing as text, the student's own words could name a secret file."""
    return marshal.dumps(tuple(fields))


class ImportRules(NamedTuple):
    """What the grader tells a host about the submission's files."""

    # The paths of the .py files. A notebook is loaded as it is without a suite.
    modules: tuple[str, ...]
    # Each path with the text as the student typed it, where intake has translated magics.
    typed: tuple[tuple[str, str], ...]


class ModuleText(NamedTuple):
    """A .py file, and the name that its code objects carry."""

    filename: str
    text: str
    # From `pack_steps`.
    steps: bytes


class SuiteImports:
    def __init__(self, sent: bytes) -> None:
        rules = ImportRules(*marshal.loads(sent))
        self._modules = frozenset(rules.modules)
        self._typed = dict(rules.typed)
        # The names that the statements which were left out would have bound.
        self._unbound: set[str] = set()
        # The numbers of three steps. `_stopped` is the first that was left out with effects beyond its names.
        self._running: int | None = None
        self._failed: int | None = None
        self._stopped: int | None = None
        self._error: BaseException | None = None
        self._notice_refused_commands()

    def fill(self, namespace: dict[str, Any], path: str, sent: bytes) -> None:
        """Run what the grader has sent: a `ModuleText`, or else statements, of which a text is an error."""
        code = marshal.loads(sent)
        if path not in self._modules:
            if error := next((statement for statement in code if type(statement) is str), None):
                raise SyntaxError(error)
            for statement in code:
                exec(marshal.loads(statement), namespace)
            return
        module = ModuleText(*code)
        whole = self._compiled(path, module.filename, module.text)
        if namespace["__name__"] == "__main__":
            # A program's effects are what is tested, so nothing of it is left out.
            exec(whole, namespace)
        else:
            self._import(namespace, unpack_steps(module.steps))

    def take_over(self, module: ModuleType, path: str, steps: list[Step]) -> bool:
        """Run a file that Python's `import` has found. Return False for one that is left to the loader."""
        if path not in self._modules or not steps or not steps[0].page:
            return False
        filename, lines = steps[0].page
        self._compiled(path, filename, "\n".join(lines))
        self._import(vars(module), steps)
        return True

    def take_failure(self) -> tuple[int | None, int | None]:
        """Return the step that has just ended an import, and one whose absence may have caused that."""
        failed, self._failed, self._error = self._failed, None, None
        return failed, self._stopped

    def _import(self, namespace: dict[str, Any], steps: list[Step]) -> None:
        outer = self._running
        try:
            for step in steps:
                self._running = step.number
                if step.code is None:
                    self._leave_out(step)
                elif not step.is_never_reached:
                    self._run(namespace, step, marshal.loads(step.code))
        finally:
            self._running = outer

    def _run(self, namespace: dict[str, Any], step: Step, code: CodeType) -> None:
        try:
            exec(code, namespace)
        except BaseException as error:
            if _is_from_confinement(error) or _lacked_name(error) in self._unbound:
                self._leave_out(step)
                return
            # On its way out, an error also passes the steps that imported this file.
            if error is not self._error:
                self._failed, self._error = step.number, error
            raise

    def _leave_out(self, step: Step) -> None:
        self._unbound.update(step.binds)
        if not step.only_binds:
            self._note_stopped()

    def _note_stopped(self) -> None:
        if self._stopped is None:
            self._stopped = self._running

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

    def _notice_refused_commands(self) -> None:
        """`os.system` raises nothing when it is refused."""
        real = os.system

        def system(command: Any) -> int:
            status = real(command)
            if status != 0:
                self._note_stopped()
            return status

        os.system = system


def compile_module(text: str, filename: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(text, filename, "exec", dont_inherit=True)


def _is_from_confinement(error: BaseException) -> bool:
    if isinstance(error, ModuleNotFoundError):
        return _is_installed(error.name)
    return isinstance(error, MemoryError) or describe_error(error, is_submitted).was_refused


def _is_installed(package: str | None) -> bool:
    return type(package) is str and package.isidentifier() and PathFinder.find_spec(package) is not None


def _lacked_name(error: BaseException) -> str | None:
    """Return the name that was looked for in a module's variables, and not found."""
    if isinstance(error, NameError):
        return error.name
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return error.name
    if isinstance(error, ImportError):
        # Before Python 3.12, only the message has the name.
        return str(error).removeprefix("cannot import name '").partition("'")[0]
    return None
