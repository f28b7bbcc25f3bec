"""Finds banned imports and calls in the statements that a task reaches."""

import ast
from collections.abc import Collection, Iterator

from autograder.loading.graph import NameGraph
from autograder.loading.names import ANY_NAME
from autograder.loading.program import Program
from autograder.loading.statements import Import, Place, Statement


def banned_use(
    program: Program, graph: NameGraph, task: str, bans: Collection[str]
) -> tuple[str, Place] | None:
    """Return the first ban that the task breaks, and where.

    A ban is a package (`scipy`), a dotted name (`numpy.polyfit`), a builtin, or a method (`.sort`).
    """
    bans = ["numpy" + ban[2:] if ban.startswith("np.") else ban for ban in bans]
    for statements in reached_by_file(program, graph, [task]):
        imports = [found for statement in statements for found in statement.imports]
        own = {name for statement in statements for name in statement.names.binds}
        for statement in statements:
            for used, line in _uses(statement, imports, own):
                for ban in bans:
                    if used == ban or (used.startswith(ban + ".") and not used.endswith(ANY_NAME)):
                        return ban, statement.page.place(line)
    return None


def reached_by_file(program: Program, graph: NameGraph, roots: Collection[str]) -> list[list[Statement]]:
    """Return the statements that the roots reach, in the graded file and in each module that those import."""
    reached = {program.submission.path: graph.in_force(roots)}
    graphs: dict[str, NameGraph] = {}
    words = set(roots)
    fresh = reached[program.submission.path] if program.import_names else set()
    while fresh:
        words.update(word for statement in fresh for word in _words(statement))
        for name, path in program.import_names.items():
            if path not in graphs and name.rpartition(".")[2] in words:
                graphs[path] = NameGraph(program.statements_in(path))
        fresh = set()
        for path, other in graphs.items():
            found = other.in_force(words & other.binders.keys())
            fresh |= found - reached.get(path, set())
            reached[path] = found
    return [sorted(statements, key=program.numbers.__getitem__) for statements in reached.values()]


def _words(statement: Statement) -> Iterator[str]:
    """Yield each name by which the statement could refer to another module, or to something in one."""
    yield from statement.names.reads
    yield from (word for found in statement.imports for word in found.dotted.split("."))
    yield from (node.attr for node in statement.walk() if isinstance(node, ast.Attribute))


def _uses(statement: Statement, imports: list[Import], own: set[str]) -> Iterator[tuple[str, int]]:
    """Yield each dotted name, builtin and method that the statement uses, with its line."""
    # A `try` block may import many things, of which the task needs one. Those count where they are used.
    if statement.defines or statement.is_import:
        yield from ((found.dotted, found.line) for found in statement.imports)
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
