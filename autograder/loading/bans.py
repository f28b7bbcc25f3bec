"""Finds banned imports and calls in the statements that a task reaches."""

import ast
from collections.abc import Collection, Iterator

from autograder.loading.names import ANY_NAME
from autograder.loading.reach import Reach
from autograder.loading.statements import Import, Place, Statement
from autograder.loading.syntax import is_always_there


def banned_use(reach: Reach, bans: Collection[str], importable: Collection[str]) -> tuple[str, Place] | None:
    """Return the first ban that the reached code breaks, and where.

    A ban is a package (`scipy`), a dotted name (`numpy.polyfit`), a builtin, or a method (`.sort`).
    """
    bans = ["numpy" + ban[2:] if ban.startswith("np.") else ban for ban in bans]
    for statements in reach.statements.values():
        imports = [found for statement in statements for found in _possible_imports(statement, importable)]
        own = {name for statement in statements for name in statement.names.binds}
        for statement in statements:
            for used, line in _uses(statement, imports, own):
                for ban in bans:
                    if used == ban or (used.startswith(ban + ".") and not used.endswith(ANY_NAME)):
                        return ban, statement.page.place(line)
    return None


def _possible_imports(statement: Statement, importable: Collection[str]) -> Iterator[Import]:
    """Yield its imports, but for any that a `try` makes of an absent package. The fallback runs instead."""
    for found in statement.imports:
        is_absent = found.package and not is_always_there(found.package) and found.package not in importable
        if not (is_absent and found.package in statement.tried_imports):
            yield found


def _uses(statement: Statement, imports: list[Import], own: set[str]) -> Iterator[tuple[str, int]]:
    """Yield each dotted name, builtin and method that the statement uses, with its line."""
    # A `try` block may import many things, of which the task needs one. Those count where they are used.
    if statement.defines or statement.is_import:
        yield from ((found.dotted, found.line) for found in statement.imports if found in imports)
    for node in statement.walk():
        if isinstance(node, ast.Attribute):
            yield "." + node.attr, node.lineno
        if not isinstance(node, ast.Attribute | ast.Name):
            continue
        base, tail = node, ""
        while isinstance(base, ast.Attribute):
            base, tail = base.value, f".{base.attr}{tail}"  # type: ignore[assignment]
        if not isinstance(base, ast.Name):
            continue
        is_unbound = base.id in statement.names.reads and base.id not in own
        if is_unbound and not tail:
            yield base.id, node.lineno
        for bound, dotted, _ in imports:
            if bound == base.id:
                # `import a.b` binds `a`, where `import a.b as c` binds `a.b`.
                yield (bound if dotted.startswith(bound + ".") else dotted) + tail, node.lineno
            elif bound == ANY_NAME and is_unbound and dotted.startswith("numpy"):
                yield dotted.removesuffix(ANY_NAME) + base.id + tail, node.lineno
