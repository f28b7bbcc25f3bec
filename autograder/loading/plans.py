"""Ways to load the graded file. The plain one is what Python does; the others save time or show mercy."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from autograder.loading.program import Program
from autograder.loading.relevance import Relevance, Statements
from autograder.loading.statements import Statement


class PlanKind(Enum):
    """Which statements a plan runs. All kinds but the plain one are forgiving.

    Under a forgiving plan, a function keeps its name when a result would take it, and a statement that
    lacks a name is run again once that name is bound. Warnings stay warnings, and no error ends the import of
    a helper.
    """

    # Every statement, in order.
    PLAIN = auto()
    # A notebook's definitions, and what they need.
    LEAN = auto()
    # Without later statements that may have spoiled a task.
    MERCIFUL = auto()


class Plan(NamedTuple):
    kind: PlanKind
    statements: Statements
    # Whether all that the student wrote gets as much time as what graded code is known to need.
    is_patient: bool = False


class LoadRecord(NamedTuple):
    """What happened when a plan was run."""

    failed: Statements = frozenset()
    # Those of `failed` that lacked a name.
    lacking: Statements = frozenset()
    # The rest are as in `protocol.Loaded`.
    rebinding: Statements = frozenset()
    shadowing: Statements = frozenset()
    postponed: Statements = frozenset()
    is_strict: bool = False
    # Whether a module that the student imports within a `try` had an error.
    has_failed_option: bool = False

    @property
    def depends_on_forgiveness(self) -> bool:
        """Whether the same statements would load otherwise, were the plan forgiving or not."""
        return bool(self.shadowing or self.postponed or self.is_strict or self.has_failed_option)


class Planner:
    def __init__(
        self,
        program: Program,
        roots: Collection[str],
        handout_code: tuple[str, ...] = (),
        variables: Collection[str] = (),
    ) -> None:
        """`variables` are those of the `roots` whose values are answers."""
        self.program = program
        self.relevance = Relevance(program, roots, handout_code)
        self._roots = roots
        self.variables = variables
        self._everything = frozenset(program.statements)

    @cached_property
    def first(self) -> Plan:
        """The plan to try first. Only a notebook is likely to hold slow experiments."""
        if self.variables and self.relevance.handout:
            # No public check could tell that a variable came out otherwise for lack of a statement.
            return Plan(PlanKind.PLAIN, self._without_handout | self.relevance.needed_for(self.variables))
        if self.variables or not self.program.submission.main.is_notebook:
            return Plan(PlanKind.PLAIN, self._without_handout)
        harmless = (
            s for s in self._without_handout if s.is_inert and not self.relevance.imports_own_module(s)
        )
        return Plan(PlanKind.LEAN, frozenset({*harmless, *self.lean_core}))

    def plain(self, root: str | None = None) -> Plan:
        """Return what Python does. The handout's experiments cannot matter to a `root` with no state."""
        if root in self.variables:
            return self.first
        if root is not None and self.relevance.handout and not self.relevance.state_of(root):
            return self.first if self.variables else Plan(PlanKind.PLAIN, self._without_handout)
        return Plan(PlanKind.PLAIN, self._everything)

    @cached_property
    def lean_core(self) -> set[Statement]:
        """What the roots need, if no experiment and no loop is meant to set them up."""

        def settings(name: str, binders: list[Statement]) -> Sequence[Statement]:
            own = [binder for binder in binders if binder not in self.relevance.handout] or binders
            return [s for s in own if s not in self.relevance.experiments and not s.is_loop] or own

        return self.program.graph.in_force(self._roots, settings)

    @cached_property
    def _without_handout(self) -> Statements:
        """All that the student wrote, and as much of the handout's experiments as that reads."""
        if not self.relevance.handout:
            return self._everything
        own = self._everything - self.relevance.handout
        read = {name for statement in own for name in statement.names.reads}
        return own | self.program.graph.needed_for(read)
