"""Which installed packages a host can import. It sees no checkout, since one could hold the solution."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec

from autograder.errors import AutograderError
from autograder.loading.program import Program
from autograder.loading.statements import Statement
from autograder.sandbox.launch import package_folders

REMEDY = "Install it in this environment's site-packages, without --target or --editable"


def can_hosts_import(package: str) -> bool:
    return package in sys.stdlib_module_names or bool(PathFinder.find_spec(package, package_folders()))


def is_never_reached(statement: Statement, program: Program) -> bool:
    """Return whether it is a spare import, from a `try` that a plain run here would leave early."""
    imports = statement.spare_of.imports if statement.spare_of else ()
    return not all(map(can_hosts_import, {found.package for found in imports} - program.own_words))


@cache
def require_within_reach(modules: tuple[str, ...]) -> None:
    """Raise for a module that is installed out of the hosts' reach, which would fail every student."""
    for package in sorted({module.partition(".")[0] for module in modules}):
        if not can_hosts_import(package) and find_spec(package):
            raise AutograderError(f"Student code cannot import {package}. {REMEDY}.")
