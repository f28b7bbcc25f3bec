"""The nouns of a key. Values stay encoded until they are needed: most never are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from autograder.key.public import load_public
from autograder.key.questions import Question
from autograder.key.suite import Suite
from autograder.protocol import Mutation
from autograder.submission import Definition, Expected, Submission, module_of
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.references import Target

DEFAULT_MEGABYTES = 512
# A dense array of up to a million entries may stand for a sparse matrix.
_DENSE_FOR_SPARSE_BYTES = 8 * 10**6


class CheckKind(Enum):
    """Each value is also the name of the check of that kind that a task gets without asking."""

    VALUES = "values"
    LOOP_FREE = "loop-free"
    LEADERBOARD = "leaderboard"
    # The type and shape of a variable or a file, whose values only a hidden check may look at.
    FORM = "answer's form"


class TaskKind(Enum):
    CALL = "call"
    VARIABLE = "variable"
    FILE = "file"


@dataclass(frozen=True, repr=False, eq=False)
class Case:
    """One call. Custom judges read `args`, `kwargs`, `expected` and `held_out`."""

    arguments: bytes
    answer: bytes
    facts: bytes = b""
    # What each mistake returns. A mistake that is right here is left out; one that raises is empty.
    mistakes: Mapping[str, bytes] = field(default_factory=dict)
    # In a loop-free check, how many more examples this case has than the first.
    added_rows: int = 0
    keywords: bytes = b""
    # The answer under each other convention that earns full marks, where it differs.
    accepted: Mapping[str, bytes] = field(default_factory=dict)
    # The calls that right solutions make of other tasks, as `judge.recorded_calls` stores them.
    recorded: bytes | memoryview = b""

    @cached_property
    def args(self) -> Any:
        return wire.decode(self.arguments, Level.FROM_GRADER)

    @cached_property
    def kwargs(self) -> Any:
        return wire.decode(self.keywords, Level.FROM_GRADER) if self.keywords else {}

    @cached_property
    def expected(self) -> Any:
        return wire.decode(self.answer)

    @cached_property
    def held_out(self) -> Any:
        return wire.decode(self.facts, Level.FROM_GRADER) if self.facts else None

    @cached_property
    def max_answer_bytes(self) -> int:
        """The size of a right answer in its bulkiest form, nested lists of NumPy scalars."""
        is_sparse = b'["sparse",' in wire.tree_of(self.answer)
        return 2**20 + 32 * len(self.answer) + (_DENSE_FOR_SPARSE_BYTES if is_sparse else 0)

    @cached_property
    def trees(self) -> bytes:
        """The JSON of its arguments and its answer, which names each type and dtype among them."""
        return b"".join(map(wire.tree_of, filter(None, (self.arguments, self.keywords, self.answer))))

    @cached_property
    def as_mistaken(self) -> dict[str, "Case"]:
        """This case, were each mistake the reference."""
        return {name: self.with_answer(answer) for name, answer in self.mistakes.items()}

    def with_answer(self, answer: bytes) -> "Case":
        """Return the same call with another right answer. It shares no decoded value with this one."""
        return Case(self.arguments, answer, self.facts, keywords=self.keywords)


class Judge(NamedTuple):
    """How a value is compared. `function` names a judge or a score in the assignment's public.py."""

    rtol: float = 1e-6
    function: str | None = None
    threshold: float | None = None
    # One for each part of a tuple. The fields above then sum them up: the least `rtol`, and any `function`.
    parts: tuple["Judge", ...] = ()
    # `rtol` is the default one, which widens on float32 cases.
    follows_precision: bool = False
    check_index: bool = True
    check_row_order: bool = True
    check_column_order: bool = False
    check_type: bool = False
    # The score must be at most `threshold`, as lower is better.
    is_ceiling: bool = False

    def of(self, part: int | None) -> "Judge":
        return self.parts[part] if self.parts and part is not None else self

    def tightened(self) -> "Judge":
        """Return the judge with a hundredth of its tolerance, the margin that right solutions should have."""
        return self._replace(rtol=self.rtol / 100, parts=tuple(part.tightened() for part in self.parts))


class Check(NamedTuple):
    """Cases that pass or fail together, smallest first. Several `points` credit each part separately."""

    name: str
    hidden: bool
    points: tuple[float, ...]
    cases: tuple[Case, ...]
    judge: Judge
    hint: str = ""
    kind: CheckKind = CheckKind.VALUES


class Slope(NamedTuple):
    """Two calls on either side of one public case, to measure the slope of a student's own loss."""

    case: int
    argument: int
    below: Case
    above: Case


@dataclass(frozen=True, repr=False, eq=False)
class Task:
    """One graded function, method, variable or file. Its first check is the public one on plain cases."""

    name: str
    target: Target
    parameters: tuple[str, ...]
    defaults: Mapping[str, Any]
    parts: tuple[str, ...]
    checks: tuple[Check, ...]
    hints: Mapping[str, str]
    driver: str | None
    banned: tuple[str, ...]
    seconds: float
    megabytes: int
    extra_credit: bool
    leaderboard: str | None
    slope: Slope | None
    kind: TaskKind = TaskKind.CALL
    # What its driver gets after the target.
    uses: tuple[Target, ...] = ()
    mutation: Mutation | None = None
    # The target's definition in the course's starter code, which counts as not started.
    starter: str = ""
    # The position and name of each argument that a call is free to change.
    may_change: tuple[tuple[int, str], ...] = ()

    @property
    def points(self) -> float:
        return round(sum(sum(check.points) for check in self.checks), 6)

    @property
    def hidden_points(self) -> float:
        """The hidden points that count toward the maximum, which extra credit does not."""
        hidden = (check for check in self.checks if check.hidden and not self.extra_credit)
        return round(sum(sum(check.points) for check in hidden), 6)


@dataclass(frozen=True, repr=False, eq=False)
class Key:
    """All that grading an assignment needs."""

    name: str
    title: str
    module: str
    tasks: tuple[Task, ...]
    public_source: str = ""
    # Requirements beyond NumPy, and the import names that they provide.
    packages: tuple[str, ...] = ()
    importable: tuple[str, ...] = ()
    # Files that student code finds in its working folder, by relative path.
    data: Mapping[str, bytes] = field(default_factory=dict)
    # The fields of each Gradescope policy, by the name of its class.
    policies: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    suite: Suite | None = None
    # The cells of the handout's notebook that are not the student's to write.
    handout_code: tuple[str, ...] = ()
    # For an assignment of several files: the paths of those that students write, and the code that is given.
    student_files: tuple[str, ...] = ()
    given: Mapping[str, bytes] = field(default_factory=dict)
    # Modules that are imported once, before hosts are forked.
    preloaded: tuple[str, ...] = ()
    # A task that is right, given right answers from the tasks that it calls, earns its points.
    follow_through: bool = False
    # Feedback points to the line at fault, where a search can find it.
    find_lines: bool = True
    questions: tuple[Question, ...] = ()
    # The Markdown cells of the handout's notebook, if it has questions. They are nobody's answer.
    handout_prose: tuple[str, ...] = ()
    # The files that students write, as they are handed out, by path. One with an unmarked task is left out.
    skeletons: Mapping[str, str] = field(default_factory=dict)
    # Only in a class's key: today's name of each task or question that was renamed, by its former name.
    former_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def points(self) -> float:
        extra = {task.name for task in self.tasks if task.extra_credit}
        return round(sum(points for name, points in self.task_points.items() if name not in extra), 6)

    @property
    def manual_points(self) -> float:
        """The part of `points` that staff give by hand."""
        return round(sum(question.points for question in self.questions), 6)

    @property
    def task_points(self) -> dict[str, float]:
        """What each task is worth, in the order of a Report.

        Each class of a suite's tests is one task, and so is each question.
        """
        points = {task.name: task.points for task in self.tasks}
        for test in self.suite.tests if self.suite else ():
            if not test.leaderboard:
                points[test.task] = round(points.get(test.task, 0.0) + test.points, 6)
        return points | {question.name: question.points for question in self.questions}

    @property
    def has_only_questions(self) -> bool:
        return not self.tasks and not self.suite

    @property
    def host_modules(self) -> tuple[str, ...]:
        """What to import before hosts are forked. Once confined, they cannot read the engine's files."""
        return (*self.preloaded, "autograder.host.sharing") if self.suite else self.preloaded

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the rubric's tasks, or else those that the suite takes from the student's module."""
        return tuple(task.name for task in self.tasks) or (self.suite.names if self.suite else ())

    @cached_property
    def target_names(self) -> tuple[str, ...]:
        """What a submission's code should define, such as "svm_loss" and "KNN.predict"."""
        if not self.tasks:
            return self.names
        return tuple(dict.fromkeys(task.target.name for task in self.tasks if task.kind is not TaskKind.FILE))

    @cached_property
    def expected(self) -> Expected:
        answer_files = tuple(task.target.name for task in self.tasks if task.kind is TaskKind.FILE)
        paths = {module_of(path): path for path in (f"{self.module}.py", *self.given, *self.student_files)}
        definitions = tuple(
            Definition(paths[task.target.module], task.target.name, task.starter)
            for task in self.tasks
            if task.kind is not TaskKind.FILE
        )
        return Expected(
            self.student_files, tuple(self.given), answer_files, definitions, bool(self.questions)
        )

    @property
    def other_modules(self) -> tuple[str, ...]:
        """The stems of a suite's further student modules. An upload with any of them can be graded."""
        return tuple(name.rpartition(".")[2].lower() for name in self.suite.modules[1:]) if self.suite else ()

    @cached_property
    def public(self) -> dict[str, Any]:
        """The drivers and judges of public.py, which is the instructor's own code."""
        return load_public(self.public_source, self.data)

    def changed_given_files(self, submission: Submission) -> list[str]:
        """Return the given files of which the submission has a copy that differs in more than spacing."""

        def differs(path: str) -> bool:
            theirs = "\n".join(cell.text for cell in submission.modules[path].cells)
            return theirs.split() != self.given[path].decode("utf-8-sig").split()

        return sorted(filter(differs, self.given.keys() & submission.modules.keys()))

    def without_model_answers(self) -> "Key":
        return replace(self, questions=tuple(q._replace(model_answer=()) for q in self.questions))

    def for_students(self) -> "Key":
        """Return the key without hidden cases, the leaderboard's rows, model answers or a suite."""
        tasks = tuple(
            replace(
                task,
                leaderboard=None,
                # No public check compares a variable's value, and a hint could give it away.
                hints=task.hints if task.kind is TaskKind.CALL else {},
                checks=tuple(
                    check._replace(cases=()) if check.hidden else check
                    for check in task.checks
                    if check.kind is not CheckKind.LEADERBOARD
                ),
            )
            for task in self.tasks
        )
        return replace(self.without_model_answers(), tasks=tasks, suite=None)
