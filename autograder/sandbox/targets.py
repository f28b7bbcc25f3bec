"""What a submission's text says of each task: is it started, and which bans does it break."""

import ast
from collections.abc import Callable
from functools import cache

from autograder.key.model import Key, Task
from autograder.loading.graph import NameGraph
from autograder.loading.program import Program
from autograder.sandbox.answers import Failure
from autograder.values.references import Target


class TargetCode:
    """The code of each task's target. The analysis is imported late, as right work rarely needs it."""

    def __init__(self, key: Key, program: Program, graph: Callable[[], NameGraph]) -> None:
        """`graph` gives the statements of the graded file that took effect."""
        self._key = key
        self._program = program
        self._graph = graph
        self._module = program.submission.import_name or key.module
        self._is_mentioned = cache(lambda ban: ban.rpartition(".")[2] in program.text)

    def is_here(self, target: Target) -> bool:
        """Return whether the target is in the graded file. Nothing is known of the others."""
        return target.module == self._module

    def ban_failure(self, task: Task) -> Failure | None:
        is_mentioned = any(map(self._is_mentioned, task.banned))
        if not is_mentioned or not self.is_here(task.target):
            return None
        from autograder.loading.bans import banned_use
        from autograder.loading.reach import reach_of

        reach = reach_of(self._program, self._graph(), [task.target.name])
        if use := banned_use(reach, task.banned, self._key.importable):
            ban, place = use
            return Failure("wrong", "banned", f"{ban} is not allowed in this task.", places=(place,))
        return None

    def missing_failure(self, target: Target) -> Failure:
        import difflib

        file = self._program.submission.main.name
        owner, _, name = target.name.rpartition(".")
        taken = {other.name.rpartition(".")[2] for other in (task.target for task in self._key.tasks)}
        spellings = {other.lower(): other for other in sorted(self._names_defined(owner) - taken)}
        near = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.8)
        advice = f" It has {spellings[near[0]]}: the name must match exactly." if near else ""
        if owner:
            return Failure("missing", None, f"{owner} in {file} has no method {name}.{advice}")
        return Failure("missing", None, f"{file} does not define {name} at its top level.{advice}")

    def is_stub(self, task: Task) -> bool:
        from autograder.loading.reach import definition_of, is_same_code
        from autograder.loading.syntax import is_stub

        node = definition_of(self._graph(), task.target.name) if self.is_here(task.target) else None
        if node is None:
            return False
        # A decorator may yet fill a stub in.
        is_plain_stub = is_stub(node) and not getattr(node, "decorator_list", None)
        return is_plain_stub or bool(task.starter and is_same_code(node, task.starter))

    def source_of(self, task: Task) -> str:
        from autograder.loading.reach import definition_of

        graph, top_level = self._graph(), task.target.top_level
        method = definition_of(graph, task.target.name) if top_level != task.target else None
        owner = graph.last_binder(top_level.name)
        if method is None or owner is None:
            return graph.source_of(top_level.name)
        return "\n".join(owner.page.lines[method.lineno - 1 : method.end_lineno])

    def _names_defined(self, owner: str) -> set[str]:
        if not owner:
            return {statement.defines for statement in self._program.statements if statement.defines}
        classes = (statement for statement in self._program.statements if statement.defines == owner)
        return {node.name for found in classes for node in found.walk() if isinstance(node, ast.FunctionDef)}
