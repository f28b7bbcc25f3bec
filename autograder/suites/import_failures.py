"""Sees to it that a suite's import of a .py file fails just when it would in plain Python.

A host loads the main file ahead of the tests, and carries on past errors. If it met none, that is what
Python does. Otherwise the tests start again with a host that runs each file when they import it.
"""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from autograder.host import quiet
from autograder.host.suite_imports import ImportRules, compile_module
from autograder.key.suite import Suite
from autograder.loading.parsing import UNREADABLE, Broken
from autograder.loading.statements import Statement
from autograder.sandbox.answers import Failure
from autograder.sandbox.packages import can_hosts_import, is_never_reached
from autograder.sandbox.session import Session
from autograder.suites.exchange import Exchange
from autograder.suites.sources import module_files

_GRADESCOPES_FOLDER = "/autograder/source"
# Unlike a limit of ours, these would end a plain run too.
_ENDS_PYTHON = ("exit", "crash", "damaged-reply")


class FailedImport(NamedTuple):
    """What a host says of an error that has ended an import."""

    error: BaseException
    failure: Failure | None
    # The top-level statement that raised it, and an earlier one that confinement stopped.
    statement: Statement | None
    stopped: Statement | None
    # The names in the host's `sys.modules`.
    imported: list[str]


class ImportFailures:
    """What one run of a suite has learnt of a submission's imports. It outlasts each host."""

    def __init__(self, suite: Suite, loaded: Session) -> None:
        self._suite = suite
        self._program = loaded.program
        self.loaded = loaded
        self.unloaded = loaded.unloaded()
        # Whether loading ahead of the tests has turned out to differ from Python's import.
        self.waits_for_tests = False
        # A file of the suite's that the student's import has asked for, and may not have.
        self.withheld_file: str | None = None
        # What a failed import has left open, so that a failed test may have passed plainly.
        self.doubt: str | None = None
        self._is_load_checked = False

    @property
    def session(self) -> Session:
        """The session with which the tests start."""
        return self.unloaded if self.waits_for_tests else self.loaded

    @property
    def rules(self) -> ImportRules:
        modules = {path: source for path, source in self._program.sources.items() if not source.is_notebook}
        typed = ((path, cell.typed) for path, source in modules.items() for cell in source.cells)
        return ImportRules(tuple(modules), tuple((path, text) for path, text in typed if text))

    def rejects_load(self, session: Session) -> bool:
        """Return whether the load that has just ended may differ from Python's, and so cannot be used."""
        if session is not self.loaded or self._program.submission.main.is_notebook:
            return False
        failures = self.loaded.failures.items()
        barred = self.loaded.limits.barred
        has_error = any(
            not is_in_a_notebook(s) and (s not in barred or ends_python(failure)) for s, failure in failures
        )
        if has_error or not (self._is_load_checked or self._are_read_files_python()):
            self._wait_for_tests()
        self._is_load_checked = True
        return self.waits_for_tests

    def has_failed_in_load(self, path: str) -> bool:
        """Return whether a notebook's load has carried on past an error in this .py file."""
        errors = self.loaded.failures.keys() - self.loaded.limits.barred.keys()
        statements = () if self.waits_for_tests or not errors else self._program.statements_in(path)
        return any(s in errors and not is_in_a_notebook(s) for s in statements)

    def calls_for_retry(self, failed: FailedImport, session: Session, exchange: Exchange | None) -> bool:
        """Return whether an import may have failed only because it ran in a host, and the next one will tell.

        Without an `exchange`, the file is a script, of which nothing may be left out.
        """
        if isinstance(failed.error, SyntaxError):
            return False
        if self._blames_stand_ins(failed):
            return True
        if exchange and self._blames_secrecy(failed, session, exchange):
            return True
        if failed.statement and failed.stopped:
            self._note_doubt(failed.statement, f"that confinement stops {failed.stopped.place.where}")
        return False

    def needs_withheld_file(self, failure: Failure) -> bool:
        """Return whether a test has failed for lack of a name, which reading that file may have bound."""
        is_unbound = failure.outcome == "missing" or failure in self.loaded.failures.values()
        return self.withheld_file is not None and (is_unbound or bool(failure.missing_name))

    def _note_doubt(self, statement: Statement, cause: str) -> None:
        where = statement.place.where
        self.doubt = self.doubt or f"imports code that raises ({where}), and the cause may be {cause}"

    def _blames_stand_ins(self, failed: FailedImport) -> bool:
        """If the import may have needed the real package behind a stand-in, give the next host each such."""
        key = self.unloaded.key
        stood_in = quiet.PACKAGES.intersection(failed.imported).difference(key.importable)
        lacked = sorted(filter(can_hosts_import, stood_in))
        if not lacked:
            return False
        if self._program.submission.main.is_notebook:
            # Its host must load as it does for a rubric's tasks.
            if failed.statement:
                self._note_doubt(failed.statement, f"that requirements.txt does not list {lacked[0]}")
            return False
        installed = sorted(filter(can_hosts_import, quiet.PACKAGES))
        self.unloaded.key = replace(key, importable=(*key.importable, *installed))
        self._wait_for_tests()
        return True

    def _blames_secrecy(self, failed: FailedImport, session: Session, exchange: Exchange) -> bool:
        """If a statement wanted what student code is kept from, have the next host leave it out."""
        error, statement = failed.error, failed.statement
        if statement is None or failed.failure is None or statement in session.limits.barred:
            return False
        withheld, is_secret = None, False
        if isinstance(error, ModuleNotFoundError):
            withheld = module_files(self._suite.files).get(str(error.name))
        elif isinstance(error, FileNotFoundError):
            name = file_named_by(error).replace(_GRADESCOPES_FOLDER, exchange.root)
            path = exchange.path_of(name)
            withheld = path if os.path.exists(name) else None
            is_secret = path is None and _is_out_of_view(name)
        elif isinstance(error, KeyError):
            is_secret = any(map(_is_set, error.args))
        if withheld is None and not is_secret:
            return False
        # Staff cannot give out a file of tests, and no work may need one.
        if withheld and withheld not in self._suite.test_files:
            self.withheld_file = withheld
        session.limits.barred[statement] = failed.failure
        return True

    def _wait_for_tests(self) -> None:
        self.waits_for_tests = True
        # What was too slow once is not waited for again.
        barred = self.loaded.limits.barred.items()
        self.unloaded.limits.barred.update(
            (s, failure) for s, failure in barred if is_in_a_notebook(s) or not ends_python(failure)
        )

    def _are_read_files_python(self) -> bool:
        """Return whether loading has forgiven nothing that leaves no error.

        That is a magic, a broken method, a misplaced `__future__` import, or one that a `try` never reaches.
        """
        statements = self._program.numbered
        if any(isinstance(s.node, Broken) and s.node.is_past_limit for s in statements):
            return True  # Such work is left for staff to decide.
        in_modules = [statement for statement in statements if not is_in_a_notebook(statement)]
        if any(is_never_reached(statement, self._program) for statement in in_modules):
            return False
        pages = {s.page.filename: s.page for s in in_modules}
        return all(_is_python("\n".join(page.typed)) for page in pages.values())


def file_named_by(error: OSError) -> str:
    """NumPy names the file only in its message."""
    return error.filename if type(error.filename) is str else str(error).removesuffix(" not found.")


def is_in_a_notebook(statement: Statement) -> bool:
    return statement.page.cell is not None


def ends_python(failure: Failure) -> bool:
    return failure.slug in _ENDS_PYTHON


def _is_python(text: str) -> bool:
    try:
        compile_module(text, "<module>")
    except UNREADABLE:
        return False
    return True


def _is_set(variable: Any) -> bool:
    return type(variable) is str and variable.isidentifier() and variable in os.environ


def _is_out_of_view(name: str) -> bool:
    """Return whether a plain run could read or write this path, in a folder that a host may not even see."""
    folder = os.path.dirname(name)
    return os.path.isabs(name) and (os.path.exists(name) or (folder != os.sep and os.path.isdir(folder)))
