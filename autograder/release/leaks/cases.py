"""Recognizes hidden cases, in the public key and in files."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.judge.compare import leaves
from autograder.key.model import Case, Check, CheckKind, Key, TaskKind
from autograder.release.leaks.files import SearchedFile, is_distinctive

# From this many columns on, a row's rises and falls identify it.
_MIN_WIDTH = 40
_MAX_SAMPLED_ROWS = 50


class _SecretCheck(NamedTuple):
    description: str
    check: Check
    # Its cases' arrays, but for those that public cases use too, such as a whole data set.
    arrays: list[NDArray[Any]]
    # For each wide table that is held out, the rises and falls of some of its rows.
    held_out: list[list[bytes]]


class HiddenCases:
    def __init__(self, key: Key) -> None:
        public = key.for_students()
        self._public_cases = [case for task in public.tasks for check in task.checks for case in check.cases]
        public_arrays = {array.tobytes() for case in self._public_cases for array in _arrays_in(case)}
        self._checks = []
        for task in (task for task in key.tasks if task.kind is TaskKind.CALL):
            for check in task.checks:
                if check.hidden or check.kind is CheckKind.LEADERBOARD:
                    arrays = (array for case in check.cases for array in _arrays_in(case))
                    secret = [a for a in arrays if is_distinctive(a) and a.tobytes() not in public_arrays]
                    description = f"a hidden case of {task.name}"
                    self._checks.append(_SecretCheck(description, check, secret, _held_out_rows(check)))

    def made_public(self) -> str | None:
        """Return words for a hidden check whose cases are all public too. A single case may be both."""
        public_calls = {(case.arguments, case.keywords) for case in self._public_cases}
        for secret in self._checks:
            cases = secret.check.cases
            are_public = all((case.arguments, case.keywords) in public_calls for case in cases)
            if are_public and any(is_distinctive(array) for case in cases for array in _arrays_in(case)):
                return secret.description
        return None

    def found_in(self, file: SearchedFile) -> str | None:
        """Return words for a hidden case of which the file has an array, or most of the held-out rows."""
        pattern = _rises_and_falls(file.numbers)
        for secret in self._checks:
            has_rows = any(sum(row in pattern for row in rows) > len(rows) / 2 for rows in secret.held_out)
            if has_rows or any(map(file.holds, secret.arrays)):
                return secret.description
        return None


def _arrays_in(case: Case) -> list[NDArray[Any]]:
    values = case.args, case.kwargs, case.expected, case.held_out
    return [leaf for _, leaf in leaves(values) if isinstance(leaf, np.ndarray)]


def _held_out_rows(check: Check) -> list[list[bytes]]:
    """Return the rises and falls of sampled rows, since rubrics shuffle and rescale the rows of a file."""
    held_out = (leaf for case in check.cases for _, leaf in leaves(case.held_out))
    tables = (leaf for leaf in held_out if is_distinctive(leaf) and leaf.ndim == 2)
    samples = (
        table[:: len(table) // _MAX_SAMPLED_ROWS + 1] for table in tables if table.shape[1] >= _MIN_WIDTH
    )
    # The first or the last column may be a bias that the file lacks.
    return [[_rises_and_falls(row[1:-1]) for row in sample] for sample in samples]


def _rises_and_falls(numbers: NDArray[Any]) -> bytes:
    """Return where the numbers rise and fall, which no rescaling changes."""
    rises, falls = numbers[1:] > numbers[:-1], numbers[1:] < numbers[:-1]
    return (rises.astype(np.int8) - falls).tobytes()
