"""Sets up the search for one wrong task, and turns what it finds into places in the student's files."""

import ast
import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from types import MappingProxyType
from typing import NamedTuple

from autograder.judge.check_run import CheckRun
from autograder.judge.credits import Credit
from autograder.key.model import Task
from autograder.loading.graph import NameGraph
from autograder.loading.plans import Plan, Planner
from autograder.loading.reach import reach_of
from autograder.loading.statements import Place, Statement
from autograder.localize.functions import Function, edited, functions_in
from autograder.localize.goals import Pieces, goals_of
from autograder.localize.memory import MEMORY
from autograder.localize.screening import wrong_in
from autograder.localize.search import Findings, Search
from autograder.localize.sites import Edit, line_of
from autograder.localize.trees import but, statement
from autograder.localize.trials import GaveUp, Trials
from autograder.sandbox.answers import Failure
from autograder.sandbox.clock import Clock
from autograder.sandbox.sandboxes import Sandbox
from autograder.sandbox.session import Session
from autograder.values import wire
from autograder.values.records import Path

# CPU time for one task, in the grader and the host together. The count of edits keeps most far below it.
MAX_SECONDS = 1.6
# Loading gets a quarter of this.
_LOADING_SECONDS = 8.0
# The nodes in the code that may be edited, which is some 200 lines, and in all that the task may run.
_MAX_EDITABLE_NODES, _MAX_NODES = 3000, 50_000


class Load(NamedTuple):
    """How the student's code was loaded for the public checks."""

    plan: Plan
    # Of the statements that took effect.
    graph: NameGraph
    # The statements that hung or crashed, which are not run again.
    barred: Mapping[Statement, Failure]


class Graded(NamedTuple):
    """A task's public checks of values, as they ran in the grading."""

    task: Task
    runs: list[CheckRun]
    load: Load

    @property
    def is_right(self) -> bool:
        return all(run.has_right_values for run in self.runs)


# The trees of repaired functions, by their file and name. They never leave the search.
Repaired = Mapping[tuple[str, str], ast.FunctionDef]


class Fault(NamedTuple):
    place: Place
    # The wrong pieces of the result that come from there.
    pieces: Pieces
    # Whether an edit there gets them right on every public case.
    is_repaired: bool


class Faults(NamedTuple):
    found: tuple[Fault, ...] = ()
    wrong: Pieces = frozenset()
    repaired: Repaired = MappingProxyType({})
    # The statements with an edit that gets past an exception.
    avoiding: tuple[Place, ...] = ()

    def places_for(self, credit: Credit) -> list[Place]:
        """Return the places of the faults in the credit's part of the result."""
        wrong = self._wrong_in(credit)
        places = {fault.place for fault in self.found if fault.pieces & wrong}
        return sorted(places, key=lambda at: (at.file, at.cell, at.line))

    def are_all_of(self, credit: Credit) -> bool:
        """Return whether edits at those places mend all that is wrong in that part."""
        return not self._wrong_in(credit).difference(*(f.pieces for f in self.found if f.is_repaired))

    def _wrong_in(self, credit: Credit) -> set[Path]:
        return {piece for piece in self.wrong if not credit.path or piece[:1] in ((), credit.path)}


class _Spot(NamedTuple):
    """A place in terms that hold for all code that differs only in layout and comments."""

    function: int
    # The position of a node in a walk of the function.
    node: int


class _Outcome(NamedTuple):
    # The fields of each `Fault`, with a spot for its place.
    found: tuple[tuple[_Spot, Pieces, bool], ...] = ()
    wrong: Pieces = frozenset()
    repaired: Repaired = MappingProxyType({})
    avoiding: tuple[_Spot, ...] = ()

    def encoded(self) -> bytes:
        found = [(tuple(spot), list(pieces), is_repaired) for spot, pieces, is_repaired in self.found]
        sources = [(place, ast.unparse(tree)) for place, tree in self.repaired.items()]
        return wire.encode((found, list(self.wrong), sources, list(map(tuple, self.avoiding))))

    @classmethod
    def decoded(cls, message: bytes) -> "_Outcome":
        found, wrong, sources, avoiding = wire.decode(message)
        return cls(
            tuple((_Spot(*spot), frozenset(pieces), is_repaired) for spot, pieces, is_repaired in found),
            frozenset(wrong),
            {place: statement(source) for place, source in sources},
            tuple(_Spot(*spot) for spot in avoiding),
        )


class Locator:
    """Each method runs the student's code in a host of its own. No other host may be running.

    Whatever goes wrong in a search, in the student's code or in ours, costs only the line.
    """

    def __init__(
        self, sandbox: Sandbox, planner: Planner, graded: Graded, passed: Sequence[Graded], deadline: float
    ) -> None:
        """`passed` are the tasks that no repair may break. `deadline` is on `time.monotonic`."""
        self._sandbox = sandbox
        self._planner = planner
        self._graded = graded
        self._passed = passed
        self._deadline = deadline
        self._key = graded.runs[0].key
        self._stop_at = time.thread_time() + MAX_SECONDS

    def lacks_a_definition(self) -> bool:
        """Return whether the task needs a name whose statement did not load. That statement is the fault."""
        missing = (run.failure.missing_name for run in self._graded.runs if run.failure)
        return any(name in self._planner.program.graph.binders for name in missing)

    def changed_argument(self) -> Place | None:
        """Return the line at which the first call that changed an argument did so."""
        run = next((run for run in self._graded.runs if run.changing_case is not None), None)
        if run is None:
            return None
        index = run.changing_case or 0
        for plan in self._plans():
            with suppress(Exception), self._trials(plan) as trials:
                frames = trials.find_change(run.task, run.check.cases[index], run.answers[index].changed)
                places = (self._planner.program.place(*frame) for frame in reversed(frames))
                if own := next((p for p in places if p and p.file not in self._given_files), None):
                    return own
        return None

    def faults(self, repaired: Repaired) -> Faults:
        """Return the task's own faults, with the `repaired` functions of other tasks in place of theirs."""
        with suppress(Exception):
            functions = [self._with_repair(function, repaired) for function in self._functions]
            outcome = self._recall_or_search(functions) if self._is_searchable else _Outcome()
            found = tuple(
                Fault(self._place_of(spot), pieces, is_repaired)
                for spot, pieces, is_repaired in outcome.found
            )
            avoiding = tuple(map(self._place_of, outcome.avoiding))
            return Faults(found, outcome.wrong, outcome.repaired, avoiding)
        return Faults()

    def innermost_own(self, places: Sequence[Place]) -> Place | None:
        """Return the last of a traceback's places that is in this task's code, and not in another's."""
        for place in reversed(places):
            for node, _, page in self._editable:
                is_on_page = (page.file, page.cell) == (place.file, place.cell)
                if is_on_page and node.lineno <= (place.line or 0) <= (node.end_lineno or 0):
                    return place
        return None

    def may_only_show_at(self, raised: Place, faults: Faults) -> bool:
        """Return whether the cause of an exception may lie elsewhere than on the line that raised it."""
        statements = (
            (function.page, node)
            for function in self._editable
            for node in ast.walk(function.node)
            if isinstance(node, ast.stmt) and node.lineno <= (raised.line or 0) <= (node.end_lineno or 0)
        )
        around = [node for page, node in statements if (page.file, page.cell) == (raised.file, raised.cell)]
        if not around:
            return False
        innermost = around[-1]
        own_start = raised.file, raised.cell, innermost.lineno
        is_avoidable = any((at.file, at.cell, at.line) != own_start for at in faults.avoiding)
        return is_avoidable or isinstance(innermost, ast.Assert)

    def may_call(self, other: Task) -> bool:
        return any(other.target.name in (f.name, f.name.partition(".")[0]) for f in self._functions)

    def _with_repair(self, function: Function, repaired: Repaired) -> Function:
        tree = repaired.get((function.page.file, function.name))
        if tree is None or function in self._editable:
            return function
        # The tree may be another student's, and the host knows a function by its first line.
        return function._replace(node=but(function.node, body=tree.body))

    def _recall_or_search(self, functions: list[Function]) -> _Outcome:
        lean, *others = self._plans()
        outcome = None

        def search() -> bytes | None:
            nonlocal outcome
            outcome = self._search(lean, functions)
            was_cut_short = time.monotonic() > self._deadline
            return None if outcome is None or was_cut_short else outcome.encoded()

        if found := MEMORY.recall(self._digest(functions), search):
            return _Outcome.decoded(found)
        if outcome is None and others:
            # This depends on more than the digest's code, so it says nothing of another student's.
            outcome = self._search(others[0], functions)
        return outcome or _Outcome()

    def _search(self, plan: Plan, functions: list[Function]) -> _Outcome | None:
        """Return None if the code does not fail under this plan as it did in the grading."""
        goals = goals_of(self._graded.runs)
        try:
            with self._trials(plan) as trials:
                messages = {goal: trials.run_unedited(goal) for goal in goals}
                if not all(goal.is_as_graded(message) for goal, message in messages.items()):
                    return None
                if functions != self._functions:
                    trials.install(functions, [])
                    messages = {goal: trials.run_unedited(goal) for goal in goals}
                if not (wrong := wrong_in(messages)):
                    return _Outcome()
                search = Search(trials, messages, functions, self._editable, partial(self._spoils, trials))
                findings = search.blame()
        except Exception:
            return _Outcome()
        return self._outcome_of(findings, wrong)

    def _outcome_of(self, findings: Findings, wrong: Pieces) -> _Outcome:
        found = [
            (self._spot_of(part.function, part.anchor), repair.mended, not repair.is_partial)
            for repair in findings.repairs
            for part in repair.edit.parts
        ]
        # Any line that hands on another task's wrong values would look like their source.
        for scope, piece in () if self._may_inherit else findings.sole_suspects:
            found.append((self._spot_of(scope.function, scope.statement), frozenset({piece}), False))
        edits = [repair.edit for repair in findings.repairs if not repair.is_partial]
        changes = {old: new for edit in edits for old, new in edit.replacements.items()}
        changed = (edit.function for edit in edits)
        repaired = {(function.page.file, function.name): edited(function, changes) for function in changed}
        avoiding = (self._spot_of(scope.function, scope.statement) for scope in findings.avoiding)
        return _Outcome(tuple(found), wrong, repaired, tuple(avoiding))

    def _spoils(self, trials: Trials, edit: Edit, number: int) -> bool:
        """Return whether an edit of a helper breaks a task that passes."""
        if edit.function.name == self._graded.task.target.name:
            return False
        for other in self._neighbours:
            for goal in goals_of(other.runs):
                (message,) = trials.run(goal, [number])
                if goal.right_in(message) != goal.pieces:
                    return True
        return False

    def _plans(self) -> Iterable[Plan]:
        """Return a plan without the student's experiments, and then the one that was graded."""
        graded = self._graded.load.plan
        tasks = (self._graded, *self._neighbours)
        needed = {reached for other in tasks for reached in self._reach(other.task)}
        return dict.fromkeys([graded._replace(statements=graded.statements & needed), graded])

    @contextmanager
    def _trials(self, plan: Plan) -> Iterator[Trials]:
        seconds_left = self._deadline - time.monotonic()
        if seconds_left <= 0:
            raise GaveUp
        clock = Clock(min(_LOADING_SECONDS, seconds_left))
        with Session(self._sandbox, self._key, self._planner, plan, clock) as session:
            session.limits.barred.update(self._graded.load.barred)
            yield Trials(session, self._graded.task, self._stop_at, self._deadline)

    def _reach(self, task: Task) -> list[Statement]:
        """Return the statements, in any file, that the task may run."""
        program = self._planner.program
        module = program.submission.import_name or self._key.module
        names = [target.top_level.name for target in (task.target, *task.uses) if target.module == module]
        reach = reach_of(program, self._graded.load.graph, names)
        return [reached for statements in reach.statements.values() for reached in statements]

    @cached_property
    def _functions(self) -> list[Function]:
        return list(functions_in(self._reach(self._graded.task)))

    @cached_property
    def _given_files(self) -> set[str]:
        """The instructor's files. One that the student has changed may hold the fault, so it is theirs."""
        return self._key.given.keys() - set(self._key.changed_given_files(self._planner.program.submission))

    @cached_property
    def _editable(self) -> list[Function]:
        """Those that are the student's to write, and that no other task answers for."""
        own = self._graded.task.target
        others = {task.target.name for task in self._key.tasks} - {own.name, own.top_level.name}

        def is_editable(function: Function) -> bool:
            top_level = function.name.partition(".")[0]
            is_own = own.name in (function.name, top_level)
            is_anothers = function.name in others or top_level in others
            return function.page.file not in self._given_files and (is_own or not is_anothers)

        return [function for function in self._functions if is_editable(function)]

    @cached_property
    def _may_inherit(self) -> bool:
        """Whether the task may call another that is not known to be right."""
        known = {graded.task.name for graded in (self._graded, *self._passed)}
        return any(self.may_call(task) for task in self._key.tasks if task.name not in known)

    @property
    def _is_searchable(self) -> bool:
        def size(functions: list[Function]) -> int:
            return sum(1 for function in functions for _ in ast.walk(function.node))

        return 0 < size(self._editable) <= _MAX_EDITABLE_NODES and size(self._functions) <= _MAX_NODES

    @cached_property
    def _neighbours(self) -> list[Graded]:
        """The passing tasks that share a helper with this one."""
        own = self._graded.task.target.name
        helpers = {function.node for function in self._editable if function.name != own}

        def shares_a_helper(other: Graded) -> bool:
            return any(function.node in helpers for function in functions_in(self._reach(other.task)))

        return [other for other in self._passed if helpers and shares_a_helper(other)]

    def _digest(self, functions: list[Function]) -> str:
        """Return a digest of what the outcome depends on: the cases, the code, and the verdicts on it."""
        digest = hashlib.sha256(self._key.public_source.encode())
        for graded in (self._graded, *self._neighbours):
            trees = [reached.node for reached in self._reach(graded.task)]
            code = [ast.dump(tree) if isinstance(tree, ast.AST) else "" for tree in trees]
            digest.update(repr((graded.task.target, graded.task.driver, code)).encode(errors="replace"))
            for run in graded.runs:
                digest.update(repr((run.check.judge, run.verdicts, len(run.answers))).encode())
                for case in run.check.cases:
                    digest.update(case.arguments + case.keywords + case.answer)
        digest.update(repr(([function.name for function in self._editable], self._may_inherit)).encode())
        repaired = [ast.dump(function.node) for function in functions if function not in self._functions]
        digest.update(repr(repaired).encode(errors="replace"))
        return digest.hexdigest()

    def _spot_of(self, function: Function, node: ast.AST) -> _Spot:
        return _Spot(self._functions.index(function), list(ast.walk(function.node)).index(node))

    def _place_of(self, spot: _Spot) -> Place:
        function = self._functions[spot.function]
        return function.page.place(line_of(list(ast.walk(function.node))[spot.node]))
