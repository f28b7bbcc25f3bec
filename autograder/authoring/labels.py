"""The held-out labels that a file of predictions is scored by."""

import csv
import io
import math
import numbers
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import RubricError


class Labels(NamedTuple):
    # One for each row: numbers, or text.
    values: Any
    # None where rows are matched by their order.
    ids: list[int] | list[str] | None
    id_column: str | None
    column: str | None
    # The share of the rows that the leaderboard scores, and the grade does not.
    leaderboard_share: float

    def classes(self) -> tuple[str, ...] | None:
        """Return the classes that students are told of: () for numbers, and otherwise each distinct text.

        If a text is on one row alone, it is that row's answer more than a class, so this returns None.
        """
        if self.values.dtype.kind != "U":
            return ()
        names, counts = np.unique(self.values, return_counts=True)
        return tuple(names.tolist()) if counts.min() > 1 else None

    def as_csv(self) -> str:
        """Return a file that predicts every label rightly."""
        columns = {self.column or "prediction": self.values.tolist()}
        if self.ids is not None:
            columns = {self.id_column or "id": self.ids, **columns}
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
        return text.getvalue()


def labels_of(truth: Any, id_column: str | None, column: str | None, leaderboard_share: float) -> Labels:
    """Return the labels in `truth`: a sequence in the order of the rows, or a mapping or Series by id."""
    if not 0 < leaderboard_share < 1:
        raise RubricError("leaderboard_share must be above 0 and below 1")
    ids = None
    is_by_id = hasattr(truth, "items") and np.ndim(truth) < 2
    if is_by_id:
        pairs = list(truth.items())
        _require_ids([row_id for row_id, _ in pairs])
        # Students get the ids, and the order that they came in might follow the labels.
        pairs.sort(key=lambda pair: pair[0])
        ids = np.array([row_id for row_id, _ in pairs]).tolist()
        truth = [label for _, label in pairs]
    elif id_column is not None:
        raise RubricError(f'with id_column=, give truth by id, as in table.set_index("{id_column}")["label"]')
    return Labels(_label_array(truth), ids, id_column, column, leaderboard_share)


def _require_ids(ids: list[Any]) -> None:
    are_whole = all(isinstance(row_id, numbers.Integral) for row_id in ids)
    are_text = all(isinstance(row_id, str) for row_id in ids)
    if not (are_whole or are_text) or len(set(ids)) < len(ids):
        raise RubricError(
            "the ids of truth= must be distinct, and all whole numbers or all text. "
            "To match rows by their order, give a list"
        )


def _label_array(truth: Any) -> Any:
    labels = np.asarray(truth, dtype=object)
    if labels.ndim != 1 or len(labels) < 2:
        raise RubricError("truth= must hold one label for each of two or more rows: give a single column")
    are_text = all(isinstance(label, str) for label in labels)
    are_numbers = all(isinstance(label, numbers.Real | np.bool_) and math.isfinite(label) for label in labels)
    if not (are_text or are_numbers):
        raise RubricError(
            "the labels of truth= must be all numbers or all text: drop the rows that have none"
        )
    return np.array(labels.tolist())
