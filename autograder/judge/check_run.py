"""A check, the answers that it drew, and which of them are right."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from autograder.judge.compare import leaves
from autograder.judge.credits import Credit, credits_of, whole_of
from autograder.key.model import Case, Check, CheckKind, Key, Task, TaskKind
from autograder.sandbox.answers import Answer, Failure
from autograder.values import wire
from autograder.values.records import InColumn, Path


class Finding(NamedTuple):
    """A cause. `message` is safe to show for a hidden check; the other texts may give its inputs away."""

    slug: str | None
    message: str
    detail: str = ""
    # The expected and the actual form, such as two shapes. It is shown before the values.
    forms: str = ""


class CheckRun:
    def __init__(
        self,
        key: Key,
        task: Task,
        check: Check,
        answers: list[Answer],
        by_reference: "CheckRun | None" = None,
    ) -> None:
        self.key = key
        self.task = task
        self.check = check
        self.answers = answers
        self._by_reference = by_reference
        self.failure: Failure | None = answers[-1].failure
        self.credits = credits_of(task, check)
        self.pairs = [] if self.failure else list(zip(check.cases, answers, strict=True))
        # For each credit, by its path, the verdict on each case.
        self.verdicts = {
            credit.path: [self._verdict(answer, case, credit) for case, answer in self.pairs]
            for credit in self.credits
        }

    def _verdict(self, answer: Answer, case: Case, credit: Credit) -> bool | str:
        if answer.is_identical:
            return True
        if self.check.kind is CheckKind.FORM:
            from autograder.judge.answer_form import form_mismatch

            return form_mismatch(self.task, answer.value, case.expected) is None
        return credit.verdict(self.key, answer.value, case)

    @property
    def whole(self) -> Credit:
        """The whole result, whether or not it earns its points as one."""
        return whole_of(self.check)

    @property
    def by_reference(self) -> "CheckRun":
        """The same answers, judged by the reference's convention."""
        return self._by_reference or self

    def by_parts(self) -> "CheckRun":
        """Return the run with a verdict on each part that has a judge of its own."""
        check = self.check._replace(points=(0.0,) * len(self.check.judge.parts))
        by_reference = self._by_reference and self._by_reference.by_parts()
        return CheckRun(self.key, self.task, check, self.answers, by_reference)

    def before(self, index: int) -> "CheckRun":
        """Return the run of only the cases before this one."""
        check = self.check._replace(cases=self.check.cases[:index])
        return CheckRun(self.key, self.task, check, self.answers[:index])

    def wrong_cases(self, credit: Credit) -> list[int]:
        """Return the indices of the cases where the credit's values are wrong."""
        lists = [self.verdicts[credit.path]] if credit.path else self.verdicts.values()
        return sorted({index for said in lists for index, verdict in enumerate(said) if verdict is not True})

    @property
    def has_right_values(self) -> bool:
        return not self.failure and all(said is True for each in self.verdicts.values() for said in each)

    @property
    def changing_case(self) -> int | None:
        """The index of the first case on which the code changed an argument."""
        return next((index for index, answer in enumerate(self.answers) if answer.changed), None)

    @property
    def looping_case(self) -> int | None:
        """The index of the first case on which a line ran again for most of the added rows."""
        for index, (case, answer) in enumerate(self.pairs):
            # The first case is a warm-up and the second the baseline.
            if case.added_rows and answer.repeats - self.answers[1].repeats > case.added_rows / 2:
                return index
        return None

    @property
    def is_sound(self) -> bool:
        """Whether other tasks can build on this one, loops or no loops."""
        return self.has_right_values and self.changing_case is None

    def passed(self, credit: Credit) -> bool:
        is_clean = not self.failure and self.changing_case is None and self.looping_case is None
        return is_clean and not self.wrong_cases(credit)

    def named_arguments(self, case: Case) -> dict[str, Any]:
        """Return the arguments that the task has names for, with records for tensors and tables."""
        args, kwargs = _shared_arguments(case.arguments, case.keywords)
        given = dict(zip(self.task.parameters, args, strict=False))
        # Any other keyword may be a hidden input.
        given |= {name: value for name, value in kwargs.items() if name in self.task.parameters}
        return {**given, **{name: value for name, value in self.task.defaults.items() if name not in given}}

    @cached_property
    def shown_cases(self) -> list[Case]:
        """The cases whose keys, lengths and arguments a message may quote."""
        if not self.check.hidden:
            return list(self.check.cases)
        return [case for check in self.task.checks if not check.hidden for case in check.cases]

    @cached_property
    def axis_keyword(self) -> str:
        """What the task's library calls the argument that picks an axis."""
        return "dim" if b'["tensor",' in self.check.cases[0].trees else "axis"

    def is_form_public(self, path: Path, expected: Any) -> bool:
        """Return whether every public case has these keys, or this length, at this place in its result."""
        if not self.check.hidden:
            return True
        values = (value_at(case.expected, path) for case in self.shown_cases)
        if type(expected) is dict:
            return all(type(value) is dict and value.keys() == expected.keys() for value in values)
        return all(type(value) is tuple and len(value) == len(expected) for value in values)

    def describe(self, path: Path) -> str:
        """Return words for a piece of the result, such as "your gradient['W1']"."""
        # A key or a column of a hidden case's result, such as a word that was counted, may be its input.
        shown = [
            _step_text(step) if self._is_public(path[:depth]) else "..."
            for depth, step in enumerate(path, 1)
            if _step_text(step)
        ]
        name = "result" if self.task.kind is TaskKind.CALL else self.task.target.name
        if path and self.task.parts:
            name, shown = self.task.parts[path[0]], shown[1:]
        return f"your {name}" + "".join(f"[{step}]" for step in shown)

    def _is_public(self, path: Path) -> bool:
        def has_path(case: Case) -> bool:
            return any(found[: len(path)] == path for found, _ in leaves(case.expected))

        if not self.check.hidden:
            return True
        # The form of a variable has no real keys.
        if self.task.kind is not TaskKind.CALL and not isinstance(path[-1], InColumn):
            return False
        return all(map(has_path, self.shown_cases))


def inert_arguments(case: Case) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the case's arguments and keywords, without importing the library of a tensor or a table."""
    return wire.decode_inert(case.arguments), wire.decode_inert(case.keywords) if case.keywords else {}


# The diagnoses read the same few cases many times, and change nothing in them.
@lru_cache(maxsize=32)
def _shared_arguments(arguments: bytes, keywords: bytes) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return inert_arguments(Case(arguments, b"", keywords=keywords))


def _step_text(step: Any) -> str:
    return step.label if isinstance(step, InColumn) else repr(step)


def capitalized(words: str) -> str:
    return words[0].upper() + words[1:]


def value_at(value: Any, path: Path) -> Any:
    """Return what the keys and indices lead to, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
