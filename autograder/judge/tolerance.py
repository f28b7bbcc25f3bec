"""How closely a value must match on one case, given the precision of that case's floats."""

from typing import Any, NamedTuple

import numpy as np

from autograder.key.model import Case, Judge
from autograder.values.records import Record


class Rules(NamedTuple):
    """A judge's options, settled for one case."""

    rtol: float = Judge().rtol
    # An array whose entries are all smaller than this is zero but for rounding.
    noise: float = 0.0
    check_index: bool = True
    check_row_order: bool = True
    check_column_order: bool = False
    check_type: bool = False
    # Set where an instructor's own function judges the values, and the labels of rows.
    shape_only: bool = False


class _Precision(NamedTuple):
    # What marks it in a message.
    dtypes: tuple[bytes, ...]
    epsilon: float
    default_rtol: float


# The coarsest first.
_LOW_PRECISIONS = (
    _Precision((b"bfloat16",), 2.0**-7, 5e-2),
    _Precision((b"<f2",), 2.0**-10, 1e-2),
    # A hundredth of this is still above what two right gradients of a layer differ by.
    _Precision((b"<f4", b"<c8"), 2.0**-23, 3e-4),
)
_DOUBLE = _Precision((), 2.0**-52, Judge().rtol)
# Beside the answer's largest entry, and at most.
_RELATIVE_NOISE = 1e-6
_MAX_NOISE = 1e-4


def rules_for(judge: Judge, case: Case) -> Rules:
    """Return the rules by which this judge, which is of one part or of the whole, compares on this case."""
    rules = Rules(
        rtol=judge.rtol,
        check_index=judge.check_index,
        check_row_order=judge.check_row_order,
        check_column_order=judge.check_column_order,
        check_type=judge.check_type,
        shape_only=judge.function is not None,
    )
    precision = _precision_of(case) if judge.follows_precision else _DOUBLE
    if precision is _DOUBLE:
        return rules
    # `verify` tightens a judge, but right answers cannot be asked to differ by less than one rounding.
    tightening = judge.rtol / _DOUBLE.default_rtol
    rtol = max(precision.default_rtol * tightening, precision.epsilon)
    return rules._replace(rtol=rtol, noise=min(_RELATIVE_NOISE * _largest(case.expected), _MAX_NOISE))


def rounding_of(case: Case) -> float:
    """Return the epsilon of the least precise float among the case's arguments and its answer."""
    return _precision_of(case).epsilon


def _precision_of(case: Case) -> _Precision:
    for precision in _LOW_PRECISIONS:
        for dtype in precision.dtypes:
            if b',"%s"' % dtype in case.trees:
                return precision
    return _DOUBLE


def _largest(value: Any) -> float:
    """Return the size of the largest finite entry in an answer's arrays of floats."""
    if isinstance(value, Record):
        value = [leaf for _, leaf in value.stored_leaves()]
    if type(value) in (dict, list, tuple):
        return max(map(_largest, value.values() if type(value) is dict else value), default=0.0)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return float(np.abs(value[np.isfinite(value)]).max(initial=0.0)) if value.ndim else 0.0
    return 0.0
