"""One plan of one submission in a sandbox: loads it into a host, and into another after each accident."""

import marshal
from functools import cache, cached_property
from typing import Any

from autograder.errors import AutograderError
from autograder.key.model import DEFAULT_MEGABYTES, Key, TaskKind
from autograder.loading.graph import NameGraph
from autograder.loading.names import ANY_NAME
from autograder.loading.parsing import Broken
from autograder.loading.plans import LoadRecord, Plan, PlanKind, Planner
from autograder.loading.statements import Statement
from autograder.protocol import (
    READ_MODULE,
    SENT_ON_DEMAND,
    Loaded,
    Reply,
    Request,
    Setup,
    Status,
    Step,
    decode_reply,
    encode_request,
    pack_steps,
)
from autograder.sandbox.answers import Failure, read_error
from autograder.sandbox.clock import Clock
from autograder.sandbox.load_limits import NEEDED_SECONDS, LoadLimits
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.sandboxes import Sandbox
from autograder.values import wire

_MAX_LOAD_REPLY = 2**23
_MAX_KILLS = 5
_SUBSTITUTED = (
    *("/tmp", "/dev/std", "link", "system"),
    *("nice", "priority", "affinity", "rlimit", "disk_usage", "statvfs"),
)


class Session:
    def __init__(self, sandbox: Sandbox, key: Key, planner: Planner, plan: Plan, clock: Clock) -> None:
        self.key = key
        self.program = planner.program
        self.plan = plan
        self.clock = clock
        variables = (task for task in key.tasks if task.kind is TaskKind.VARIABLE)
        self.limits = LoadLimits(
            planner, max((task.seconds for task in variables), default=0), plan.is_patient
        )
        # These three describe the latest load.
        self.record = LoadRecord()
        self.names: set[str] = set()
        self._errors: dict[Statement, Failure] = {}
        self._sandbox = sandbox
        self._planner = planner
        self._statements = [
            statement for statement in self.program.statements if statement in plan.statements
        ]
        self._codes: dict[Statement, bytes | None] = {}
        self._syntax_errors: dict[Statement, Failure] = {}
        self._process: Process | None = None
        self._megabytes = 0
        self._modules_sent: set[tuple[str, bool]] = set()
        self._has_optional_module = False
        self._kills = 0
        # The accident after which loading was given up.
        self._hopeless: Accident | None = None
        # What the host is loading, and its limit.
        self._running: tuple[Statement | None, float] = None, NEEDED_SECONDS

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.retire()

    def unloaded(self, sibling: int | None = None) -> "Session":
        """Return a session whose hosts start with no statement run, in this sandbox or a sibling."""
        sandbox = self._sandbox if sibling is None else self._sandbox.sibling(sibling)
        return Session(sandbox, self.key, self._planner, Plan(PlanKind.PLAIN, frozenset()), self.clock)

    def retire(self) -> None:
        """End the present host. The next request gets a fresh one."""
        if self._process:
            process, self._process = self._process, None
            process.close()

    def host(self, megabytes: int = DEFAULT_MEGABYTES) -> Process:
        """Return a host with the submission loaded. Raises `Accident` only if loading is beyond saving."""
        if megabytes != self._megabytes:
            self.retire()
        while self._process is None:
            if self._hopeless:
                raise self._hopeless
            steps = [self._step(statement) for statement in self._statements]
            self._process = self._sandbox.start(megabytes, self.program.scratch_files(self.key.data))
            self._megabytes = megabytes
            try:
                self._load(self._process, steps)
            except Accident as accident:
                self.retire()
                self._learn_from(accident, *self._running)
        return self._process

    def receive(self, process: Process, size: int, limit: Limit) -> Reply:
        """Return the next reply. On the way, send the host any of the student's modules that it asks for."""
        while True:
            try:
                reply = decode_reply(process.receive(size, limit))
                if reply.status is not Status.CALLBACK or reply.callback != READ_MODULE.number:
                    return reply
                steps = self._module_steps(*wire.decode(reply.value)[0])
            except wire.MALFORMED:
                raise process.abandon(Cause.DAMAGED) from None
            answer = wire.encode((False, pack_steps(steps)))
            process.send(encode_request(Request.ANSWER, answer, None), limit)

    def is_worth_retrying(self, accident: Accident, seconds: float) -> bool:
        """Return whether a call with this limit ended through no fault of the function that was called."""
        if accident.cause is Cause.KILLED:
            self._count_kill()
            return True
        # A module that is imported within a function is loaded by the same rule as any other.
        was_importing = self.limits.statement_running(accident) is not None
        if not was_importing or accident.cause is Cause.DEADLINE or self._hopeless:
            return False
        self._learn_from(accident, None, seconds)
        return True

    def steps_of(self, path: str, as_script: bool) -> list[Step]:
        """Return the steps that run one of the student's files."""
        statements = self.program.statements_in(path, as_script)
        return [self._suites_step(s) if self.key.suite else self._step(s) for s in statements]

    @property
    def failures(self) -> dict[Statement, Failure]:
        """Why statements did not take effect, in any file."""
        barred = {s: failure for s, failure in self.limits.barred.items() if s in self._codes}
        return {**self._errors, **barred, **self._syntax_errors}

    @cached_property
    def graph(self) -> NameGraph:
        """The graph of the statements that took effect. Ask for it only after loading."""
        undone = () if self.plan.kind is PlanKind.PLAIN else self.record.shadowing
        failed = (statement for statement in self.failures if not statement.defines)
        return NameGraph(self._statements, {*undone, *failed})

    def why_unbound(self, name: str) -> Failure | None:
        """Return what went wrong with the last statement that should have bound this name, if any."""
        failures = self.failures
        binders = [statement for statement in failures if name in statement.names.binds]
        if not binders:
            # Code that could not be read at all may have bound any name.
            binders = [s for s in failures if isinstance(s.node, Broken) and ANY_NAME in s.binds]
        return failures[max(binders, key=self.program.numbers.__getitem__)] if binders else None

    def _load(self, process: Process, steps: list[Step]) -> None:
        self._modules_sent.clear()
        self.limits.restart()
        deadline = self.clock.deadline_for_loading()
        self._running = None, NEEDED_SECONDS
        process.send(
            encode_request(Request.LOAD, self._setup(), pack_steps(steps)), Limit(NEEDED_SECONDS, deadline)
        )
        try:
            for statement, step in zip(self._statements, steps, strict=True):
                if step.is_timed:
                    seconds = self.limits.seconds_for(statement)
                    self._running = statement, seconds
                    reply = self.receive(process, _MAX_LOAD_REPLY, Limit(seconds, deadline))
                    self.limits.charge(statement, max(0.0, float(wire.decode(reply.value))))
                elif statement in self.limits.barred:
                    self.limits.charge(statement)
            self._running = None, NEEDED_SECONDS
            reply = self.receive(process, _MAX_LOAD_REPLY, Limit(NEEDED_SECONDS, deadline))
            self._read_record(Loaded(*wire.decode(reply.value)))
        except wire.MALFORMED:
            raise process.abandon(Cause.DAMAGED) from None

    def _learn_from(self, accident: Accident, running: Statement | None, seconds: float) -> None:
        if accident.cause is Cause.KILLED:
            self._count_kill()
            return
        try:
            self.limits.learn_from(accident, running, seconds)
        except Accident:
            self._hopeless = accident

    def _count_kill(self) -> None:
        self._kills += 1
        if self._kills > _MAX_KILLS:
            raise AutograderError(
                "Something on this machine keeps killing the process for student code. Is it out of memory?"
            )

    def _setup(self) -> Setup:
        key, submission = self.key, self.program.submission
        # pylab's star import brings NumPy's random functions.
        mentions_random = any(word in self.program.text for word in ("random", "pylab"))
        targets = (target for task in key.tasks for target in (task.target, *task.uses))
        return Setup(
            module=submission.import_name or key.module,
            is_as_handout=bool(submission.import_name),
            methods=tuple(target.name for target in targets if "." in target.name),
            path=submission.path,
            is_notebook=submission.main.is_notebook,
            own_files=tuple(self.program.sources),
            importable=key.importable,
            public_code=_compiled(key.public_source),
            uses_randomness=mentions_random or "random" in key.public_source or bool(key.packages),
            watched=self._planner.relevance.watched,
            called=tuple(
                name for name in self._planner.relevance.called if name not in self._planner.variables
            ),
            is_forgiving=self.plan.kind is not PlanKind.PLAIN,
            inputs=self.program.inputs,
            named_files=self.program.named_files,
            needs_substitutes=any(word in self.program.text for word in _SUBSTITUTED),
        )

    def _module_steps(self, path: str, as_script: bool) -> list[Step]:
        # Each message restarts a call's time limit, so a host may not ask without end.
        if type(as_script) is not bool or (path, as_script) in self._modules_sent:
            raise ValueError("not a new request")
        self._modules_sent.add((path, as_script))
        if path in SENT_ON_DEMAND:
            return [Step(0, _engine_code(path), None, is_timed=False)]
        steps = self.steps_of(path, as_script)
        is_optional = self.program.is_optional(path)
        self._has_optional_module |= is_optional
        is_fatal = is_optional and self.plan.kind is PlanKind.PLAIN
        return [step._replace(is_fatal=is_fatal) for step in steps]

    def _step(self, statement: Statement) -> Step:
        output = self.program.outputs.get(statement)
        if statement not in self._codes:
            # An annotation may name a package that the student has and the grader lacks.
            code = statement.compiled(self.plan.kind is PlanKind.MERCIFUL, as_value=output is not None)
            if isinstance(code, Broken):
                place = statement.page.place(code.error_line)
                self._syntax_errors[statement] = Failure("error", "syntax-error", code.error, places=(place,))
            self._codes[statement] = None if isinstance(code, Broken) else code
        marshalled = None if statement in self.limits.barred else self._codes[statement]
        is_timed = marshalled is not None and not statement.is_inert
        number, page = self.program.numbers[statement], (statement.page.filename, statement.page.lines)
        count = self.program.cell_counts.get(statement) if self.program.inputs else None
        return Step(number, marshalled, statement.defines, is_timed, False, page, output, count)

    def _suites_step(self, statement: Statement) -> Step:
        from autograder.sandbox.packages import is_never_reached

        binds = statement.names.binds
        return self._step(statement)._replace(
            binds=tuple(binds),
            only_binds=statement.is_import and ANY_NAME not in binds,
            is_never_reached=is_never_reached(statement, self.program),
        )

    def _read_record(self, loaded: Loaded) -> None:
        def statements(numbers: Any) -> frozenset[Statement]:
            return frozenset(self.program.numbered[number] for number in numbers)

        self._errors = {
            self.program.numbered[number]: read_error(error, self.program.place, self.key.importable)
            for number, error in loaded.errors.items()
        }
        self.names = set(loaded.names)
        self.record = LoadRecord(
            failed=frozenset(self._errors),
            lacking=frozenset(statement for statement, error in self._errors.items() if error.missing_name),
            rebinding=statements(loaded.rebinding),
            shadowing=statements(loaded.shadowing),
            postponed=statements(loaded.postponed),
            is_strict=bool(loaded.is_strict),
            has_failed_option=self._has_optional_module and not self.plan.statements.issuperset(self._errors),
        )


@cache
def _engine_code(module: str) -> bytes:
    from importlib.util import find_spec

    spec: Any = find_spec(module)
    return marshal.dumps(spec.loader.get_code(module))


@cache
def _compiled(public_source: str) -> bytes:
    return marshal.dumps(compile(public_source, "public.py", "exec"))
