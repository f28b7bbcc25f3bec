"""Plans for a task that fails as Python loads it, but may be right without a later experiment."""

import ast
import math
from collections.abc import Collection, Iterator, Sequence

from autograder.loading.names import ANY_NAME
from autograder.loading.plans import LoadRecord, Plan, PlanKind, Planner
from autograder.loading.relevance import Statements
from autograder.loading.statements import Statement

_MAX_PLANS = 12


def merciful_plans(
    planner: Planner, roots: Collection[str], record: LoadRecord, has_run_out: bool
) -> Iterator[Plan]:
    """Yield plans for `roots` that failed after the plain load in `record`, the likeliest first.

    `has_run_out` is whether they failed for lack of time or memory, which other statements may have used.
    """
    has_failed_definition = any(statement.defines for statement in record.failed)
    may_be_forgiven = record.depends_on_forgiveness or bool(record.lacking) or has_failed_definition
    if planner.relevance.is_usual_module and not may_be_forgiven:
        return
    seen: set[Statements] = set()
    for statements in _Mercy(planner, roots, record).candidates(may_be_forgiven, has_run_out):
        if statements not in seen and len(seen) < _MAX_PLANS:
            seen.add(statements)
            yield Plan(PlanKind.MERCIFUL, statements)


class _Mercy:
    def __init__(self, planner: Planner, roots: Collection[str], record: LoadRecord) -> None:
        self._roots = roots
        self._variables = set(roots).intersection(planner.variables)
        self._record = record
        self._relevance = planner.relevance
        self._graph = planner.program.graph
        self._numbers = planner.program.numbers
        self._is_notebook = planner.program.submission.main.is_notebook
        self._plain = frozenset[Statement]().union(*(planner.plain(root).statements for root in roots))
        self._affecting = self._relevance.affecting_any(roots)
        self._droppable = frozenset(filter(self._is_droppable, planner.program.statements))

    def candidates(self, may_be_forgiven: bool, has_run_out: bool) -> Iterator[Statements]:
        unneeded = self._droppable - self._relevance.needed_for(self._roots)
        base = self._plain - (unneeded & (self._relevance.experiments | self._relevance.handout))
        has_state = any(map(self._relevance.state_of, self._roots))
        if may_be_forgiven or (has_state and base != self._plain):
            yield base
        for spoilers in self._spoilers():
            statements = self._without(base, spoilers)
            if self._may_help(base - statements) and not self._leaves_a_stub(statements):
                yield statements
        if has_run_out and any(not statement.is_inert for statement in unneeded & self._plain):
            yield base - unneeded

    def _may_help(self, dropped: Statements) -> bool:
        """Return whether it is worth trying again without these statements."""
        # Each try for a variable repeats the whole analysis, so only a change to it is forgiven.
        if self._variables:
            return any(not self._variables.isdisjoint(statement.binds) for statement in dropped)
        return bool(dropped)

    def _is_droppable(self, statement: Statement) -> bool:
        """Return whether mercy may leave the statement out."""
        if self._repeats_an_import(statement):
            return False
        # Any cell of a notebook may have been run earlier. In a module, the last function counts.
        binds_a_function = statement.defines or statement.is_import or statement in self._record.rebinding
        return self._is_notebook or not (binds_a_function or self._assigns_a_function(statement))

    def _repeats_an_import(self, statement: Statement) -> bool:
        """Return whether it imports only what its names already hold. Many notebooks do so in each cell."""
        if not statement.is_import or ANY_NAME in statement.binds:
            return False
        for name, dotted, _ in statement.imports:
            binders = self._graph.binders[name]
            previous = binders[: binders.index(statement)][-1:]
            held = {found[:2] for binder in previous if binder.is_import for found in binder.imports}
            if (name, dotted) not in held:
                return False
        return True

    def _assigns_a_function(self, statement: Statement) -> bool:
        """Return whether it stores a function in an attribute or a table, which the host may not see."""
        match statement.node:
            case ast.Assign([ast.Attribute() | ast.Subscript()], ast.Name(name)):
                return any(binder.defines for binder in self._graph.binders.get(name, ()))
            case ast.Assign([ast.Attribute() | ast.Subscript()], ast.Lambda()):
                return True
        return False

    def _spoilers(self) -> Iterator[list[Statement]]:
        """Yield lists of statements that may have spoiled the roots."""
        suspects = sorted(self._affecting & self._droppable, key=self._numbers.__getitem__)
        finished = self._when_finished()
        later = [suspect for suspect in suspects if self._numbers[suspect] > finished]
        if not self._is_notebook:
            # A module's settings stand, unless they are a loop's or the task is tried after them.
            functions = set(self._roots) - self._variables
            tries = (s for s in self._relevance.calling(functions) if s.has_call)
            last_try = max(map(self._numbers.__getitem__, tries), default=-1)
            suspects = later = [s for s in later if s.is_loop or self._numbers[s] <= last_try]
        if not self._variables:
            # A variable's public check sees only its form, so it would pass without steps of the analysis.
            yield later
        starts = [at for at, suspect in enumerate(suspects) if self._may_spoil(suspect)]
        starts = [at for at in starts if self._may_help(frozenset([suspects[at]]))]
        starts = starts[::-1][:_MAX_PLANS]
        yield from (suspects[start:] for start in starts)
        yield from ([suspects[start]] for start in starts)

    def _when_finished(self) -> float:
        """Return the number of the statement after which the roots were as the student meant them."""
        binders = {s for root in self._roots for s in self._graph.binders.get(root, ())}
        if self._variables:
            return min(map(self._numbers.__getitem__, binders), default=math.inf)
        definitions = {binder for binder in binders if binder.defines or binder.is_import}
        bindings = definitions | (self._affecting & self._record.rebinding)
        return max(map(self._numbers.__getitem__, bindings), default=math.inf)

    def _may_spoil(self, statement: Statement) -> bool:
        """Return whether the statement does more than give names their first values."""
        rebinds = any(self._graph.binders[name][0] is not statement for name in statement.binds)
        return rebinds or not (statement.is_inert or statement.is_import)

    def _without(self, statements: Statements, spoilers: list[Statement]) -> Statements:
        """Return the statements less the spoilers, but for any without which a name would be unbound."""
        gone = set(spoilers)

        def remaining(name: str, binders: list[Statement]) -> Sequence[Statement]:
            return [binder for binder in binders if binder not in gone] or binders[:1]

        return (statements - gone) | (self._graph.needed_for(self._roots, remaining) & gone)

    def _leaves_a_stub(self, statements: Statements) -> bool:
        for root in self._roots:
            binders = self._graph.binders.get(root, [])
            kept = [binder for binder in binders if binder in statements]
            if kept and kept != binders and kept[-1].is_stub:
                return True
        return False
