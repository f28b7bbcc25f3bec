"""Which statements of the graded file may matter to a task, going by names.

This only decides what is tried first, for how long, and what mercy leaves out. A task that fails is always
tried with everything that the student wrote.
"""

import ast
import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache

from autograder.loading.program import Program
from autograder.loading.statements import Statement, statements_of
from autograder.submission import Cell, Source

Statements = frozenset[Statement]
_CALL = re.compile(r"\b(\w+) *\(")


class Relevance:
    def __init__(self, program: Program, roots: Collection[str], handout_code: tuple[str, ...]) -> None:
        """`roots` are the names that will be asked for. `handout_code` is `Key.handout_code`."""
        self._program = program
        self._roots = roots
        self._handout_code = handout_code
        # Nothing but definitions and constants. Such a module is spared all analysis.
        self.is_usual_module = not program.submission.main.is_notebook and not self._acting
        self.affecting = cache(self._affecting)

    @cached_property
    def handout(self) -> Statements:
        """The statements that are the handout's own experiments, unchanged."""
        # Few modules hold any, and a search of the handout is much quicker than parsing it.
        text = "\n".join(self._handout_code)
        is_notebook = self._program.submission.main.is_notebook
        if not is_notebook and not any(statement.text in text for statement in self._acting):
            return frozenset()
        known = _statement_texts(self._handout_code)
        return frozenset(statement for statement in self._program.statements if statement.text in known)

    @cached_property
    def experiments(self) -> Statements:
        return self.calling(self._roots)

    @cached_property
    def needed(self) -> Statements:
        return self.needed_for(self._roots)

    @cached_property
    def watched(self) -> tuple[str, ...]:
        """The names whose functions the host is to keep an eye on."""
        if not self.is_usual_module:
            return tuple(sorted(self._names_reached(self._roots)))
        return tuple(sorted({*self._roots, *self._assigned}))

    @cached_property
    def called(self) -> tuple[str, ...]:
        """The roots, and those of the `watched` names that are assigned to although a function calls them."""
        suspects = self._assigned.intersection(self.watched)
        if suspects:
            suspects.intersection_update(_CALL.findall(self._program.text))
        # The text is quicker to search, but only the syntax tree can tell a call from a comment.
        statements = self._program.graph.needed_for(self._roots) if suspects else ()
        nodes = (node for statement in statements if statement.names.reads_later for node in statement.walk())
        callees = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
        return tuple(sorted({*self._roots, *(suspects & callees)}))

    def calling(self, roots: Collection[str]) -> Statements:
        """Return the statements that may call one of the roots while the file loads."""
        callers = self._program.graph.users_of(roots)
        return frozenset(
            s for s in self._acting if not s.defines and not callers.isdisjoint(s.names.reads_now)
        )

    def affecting_any(self, roots: Iterable[str]) -> Statements:
        return frozenset[Statement]().union(*map(self.affecting, roots))

    def needed_for(self, roots: Iterable[str]) -> Statements:
        """Return the statements that affect the roots, and all that those read."""
        affecting = self.affecting_any(roots)
        read = {name for statement in affecting for name in statement.names.reads}
        return affecting | self._program.graph.needed_for(read)

    def state_of(self, root: str) -> set[str]:
        """Return the names that `root` reaches whose values another statement could change in place."""
        state: set[str] = set()
        # An alias such as `Params = dict[str, Matrix]` holds nothing that the code uses.
        for statement in self._program.graph.needed_for([root], with_annotations=False):
            if self.imports_own_module(statement):
                state |= self._names_from_own_modules
            elif not statement.is_import and (statement in self.handout or not statement.is_constant):
                state |= statement.binds | statement.names.binds_later
        return state

    def imports_own_module(self, statement: Statement) -> bool:
        return any(found.package in self._program.own_words for found in statement.imports)

    @cached_property
    def _assigned(self) -> set[str]:
        """The names that are bound other than by a definition or an import."""
        assignments = (s for s in self._program.statements if not s.defines and not s.is_import)
        return {name for assignment in assignments for name in assignment.binds}

    @cached_property
    def _acting(self) -> list[Statement]:
        return [statement for statement in self._program.statements if not statement.is_inert]

    @cached_property
    def _names_from_own_modules(self) -> set[str]:
        """The names imported from the student's other modules, any of which may hold shared state."""
        importers = filter(self.imports_own_module, self._program.statements)
        return {name for importer in importers for name in importer.binds}

    def _names_reached(self, roots: Collection[str]) -> set[str]:
        reached = self._program.graph.needed_for(roots)
        return set(roots).union(*(statement.names.reads for statement in reached))

    def _affecting(self, root: str) -> Statements:
        """Return the statements that bind a name that `root` reaches, or that use its state."""
        graph = self._program.graph
        reached = self._names_reached([root])
        setters = (s for s in self._program.statements if not reached.isdisjoint(s.names.binds_later))
        state = self.state_of(root).union(*(setter.binds for setter in setters))
        # Calling a task is an experiment, and not a way to set it up.
        tasks = {name for name in self._roots if any(s.defines for s in graph.binders.get(name, ()))}
        users = graph.users_of(state, not_through=self._roots) - tasks
        using = (statement for statement in self._acting if not users.isdisjoint(statement.names.reads_now))
        return frozenset({*graph.needed_for([root]), *using})


@lru_cache(maxsize=8)
def _statement_texts(cells: tuple[str, ...]) -> frozenset[str]:
    source = Source("", tuple(Cell(text) for text in cells), is_notebook=True)
    return frozenset(statement.text for statement in statements_of(source))
