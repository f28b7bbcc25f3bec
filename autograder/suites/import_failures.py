"""Sees to it that a suite's import of a .py file fails just when it would in plain Python.

A host loads the main file ahead of the tests, and carries on past errors. If it met none, that is what
Python does. Otherwise the tests start again with a host that runs each file when they import it.
"""

import os
from dataclasses import replace
from typing import Any

from autograder.host import quiet
from autograder.host.suite_imports import ImportRules, is_python
from autograder.key.suite import Suite
from autograder.loading.parsing import Broken
from autograder.loading.statements import Statement
from autograder.sandbox.answers import Failure
from autograder.sandbox.packages import can_hosts_import
from autograder.sandbox.session import Session
from autograder.suites.exchange import Exchange
from autograder.suites.sources import module_files

_GRADESCOPES_FOLDER = "/autograder/source"
# Unlike a limit of ours, these would end a plain run too.
_ENDS_PYTHON = ("exit", "crash", "damaged-reply")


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
        self._carries_on = False
        self._is_load_checked = False

    @property
    def session(self) -> Session:
        """The session with which the tests start."""
        return self.unloaded if self.waits_for_tests else self.loaded

    def rules_for(self, session: Session) -> ImportRules:
        modules = {path: source for path, source in self._program.sources.items() if not source.is_notebook}
        typed = ((path, cell.typed) for path, source in modules.items() for cell in source.cells)
        return ImportRules(
            modules=tuple(modules),
            typed=tuple((path, text) for path, text in typed if text),
            left_out=tuple((s.page.filename, s.first) for s in session.limits.barred),
            carries_on=self._carries_on,
        )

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

    def blames_stand_ins(self, imported: list[str]) -> bool:
        """Return whether a failed import may have needed the real package behind a stand-in.

        If so, the next host has each such package, so that running the file decides.
        """
        key = self.unloaded.key
        stood_in = quiet.PACKAGES.intersection(imported).difference(key.importable)
        if self._carries_on or not any(map(can_hosts_import, stood_in)):
            return False
        if self._program.submission.main.is_notebook:
            self._carries_on = True
        else:
            installed = sorted(filter(can_hosts_import, quiet.PACKAGES))
            self.unloaded.key = replace(key, importable=(*key.importable, *installed))
            self._wait_for_tests()
        return True

    def blames_secrecy(self, error: BaseException, exchange: Exchange) -> bool:
        """Return whether an import failed for want of what student code is kept from.

        If so, the next host carries on past it.
        """
        if self._carries_on:
            return False
        if isinstance(error, ModuleNotFoundError):
            self.withheld_file = module_files(self._suite.files).get(str(error.name))
        elif isinstance(error, FileNotFoundError):
            name = file_named_by(error).replace(_GRADESCOPES_FOLDER, exchange.root)
            path = exchange.path_of(name)
            self.withheld_file = path if os.path.exists(name) else None
            self._carries_on = path is None and _is_out_of_view(name)
        elif isinstance(error, KeyError):
            self._carries_on = any(map(_is_set, error.args))
        self._carries_on |= self.withheld_file is not None
        if self.withheld_file in self._suite.test_files:
            self.withheld_file = None  # Staff cannot give it out, and no work may need it.
        return self._carries_on

    def needs_withheld_file(self, failure: Failure) -> bool:
        """Return whether a test has failed for lack of a name, which reading that file may have bound."""
        is_unbound = failure.outcome == "missing" or failure in self.loaded.failures.values()
        return self.withheld_file is not None and (is_unbound or bool(failure.missing_name))

    def _wait_for_tests(self) -> None:
        self.waits_for_tests = True
        # What was too slow once is not waited for again.
        barred = self.loaded.limits.barred.items()
        self.unloaded.limits.barred.update(
            (s, failure) for s, failure in barred if is_in_a_notebook(s) or not ends_python(failure)
        )

    def _are_read_files_python(self) -> bool:
        """Loading forgives magics, a broken method and a misplaced `__future__` import without an error."""
        statements = self._program.numbered
        if any(isinstance(s.node, Broken) and s.node.is_past_limit for s in statements):
            return True  # Such work is left for staff to decide.
        pages = {s.page.filename: s.page for s in statements if not is_in_a_notebook(s)}
        return all(is_python("\n".join(page.typed)) for page in pages.values())


def file_named_by(error: OSError) -> str:
    """NumPy names the file only in its message."""
    return error.filename if type(error.filename) is str else str(error).removesuffix(" not found.")


def is_in_a_notebook(statement: Statement) -> bool:
    return statement.page.cell is not None


def ends_python(failure: Failure) -> bool:
    return failure.slug in _ENDS_PYTHON


def _is_set(variable: Any) -> bool:
    return type(variable) is str and variable.isidentifier() and variable in os.environ


def _is_out_of_view(name: str) -> bool:
    """Return whether a plain run could read or write this path, in a folder that a host may not even see."""
    folder = os.path.dirname(name)
    return os.path.isabs(name) and (os.path.exists(name) or (folder != os.sep and os.path.isdir(folder)))
