"""The plans under which one submission has been loaded. Only one has a host at a time."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from autograder.judge.scoring import Scorer
from autograder.key.model import Key
from autograder.loading.plans import Plan, PlanKind, Planner
from autograder.sandbox.clock import Clock
from autograder.sandbox.runner import SandboxRunner
from autograder.sandbox.sandboxes import Sandbox
from autograder.sandbox.session import Session
from autograder.sandbox.targets import TargetCode


class Attempt(NamedTuple):
    session: Session
    scorer: Scorer
    code: TargetCode

    @property
    def plan(self) -> Plan:
        return self.session.plan


class Attempts:
    def __init__(self, sandbox: Sandbox, key: Key, planner: Planner, clock: Clock) -> None:
        self.key = key
        self.planner = planner
        self.clock = clock
        self.made: dict[Plan, Attempt] = {}
        # What must end with the grading, however that ends.
        self.cleanup = ExitStack()
        self._sandbox = sandbox
        self._current: Attempt | None = None

    def __enter__(self) -> "Attempts":
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def switch_to(self, plan: Plan) -> Attempt:
        """Return the attempt for this plan, having ended any other's host."""
        if plan not in self.made:
            self.made[plan] = self._new_attempt(plan)
        if self._current and self._current is not self.made[plan]:
            self._current.session.retire()
        self._current = self.made[plan]
        return self._current

    def is_current(self, plan: Plan) -> bool:
        return self._current is not None and self._current.plan == plan

    def plain_plan(self, root: str) -> Plan:
        """Return a top-level name's plain plan, or a lean one that turned out to do just the same."""
        plain = self.planner.plain(root)
        lean = self.made.get(Plan(PlanKind.LEAN, plain.statements))
        if lean and not lean.session.record.depends_on_forgiveness:
            return lean.plan
        return plain

    def merciful_plans(self, roots: Collection[str], plain: Plan, has_run_out: bool) -> Iterator[Plan]:
        # Right submissions never get this far.
        from autograder.loading.mercy import merciful_plans

        return merciful_plans(self.planner, roots, self.made[plain].session.record, has_run_out)

    def _new_attempt(self, plan: Plan) -> Attempt:
        session = Session(self._sandbox, self.key, self.planner, plan, self.clock)
        self.cleanup.enter_context(session)
        if plan.kind is PlanKind.MERCIFUL:
            # What hung once is not waited for again.
            for earlier in self.made.values():
                session.limits.barred.update(earlier.session.limits.barred)
        runner = SandboxRunner(session)
        return Attempt(session, Scorer(self.key, runner), runner.code)
