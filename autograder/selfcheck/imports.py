"""Warns of imports that work on a student's machine and will not on Gradescope."""

import sys
from collections.abc import Collection, Iterable

from autograder.host import quiet
from autograder.key.model import Key
from autograder.loading.program import Program
from autograder.loading.reach import reach_of
from autograder.loading.statements import Place, Statement


def import_warnings(
    program: Program, key: Key, tasks: Collection[str], unused_too: bool = False
) -> list[str]:
    """Return warnings for the code that the tasks reach and, with `unused_too`, for the rest of the file."""
    reach = reach_of(program, program.graph, tasks)
    reached = (statement for file in reach.statements.values() for statement in file)
    needed = _lacking(reached, program, key)
    unused = _lacking(program.statements if unused_too else (), program, key)
    warnings = [
        f"Warning: Gradescope will not have {package}, and graded code imports it.\n{place}"
        for package, place in needed.items()
    ]
    warnings += [
        f"Warning: Gradescope will not have {package}. That is fine while no graded code uses it.\n{place}"
        for package, place in unused.items()
        if package not in needed
    ]
    return warnings


def _lacking(statements: Iterable[Statement], program: Program, key: Key) -> dict[str, Place]:
    """Return where each package that Gradescope lacks is first imported."""
    present = {"numpy", key.module, *program.own_words, *key.importable, *sys.stdlib_module_names}
    # Code that only shows things runs against stand-ins.
    present |= quiet.PACKAGES
    lacking: dict[str, Place] = {}
    for statement in statements:
        for found in statement.imports:
            if found.package not in present:
                lacking.setdefault(found.package, statement.page.place(found.line))
    return lacking
