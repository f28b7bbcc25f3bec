"""The arrays and NumPy scalars that travel as their raw bytes."""

from typing import Any

import numpy as np

NUMERIC_DTYPES = {dtype.str: np.dtype(dtype.str) for dtype in map(np.dtype, "?bhiqBHIQefdFD")}
DTYPE_CODES = {dtype: code for code, dtype in NUMERIC_DTYPES.items()}
_SCALAR_TYPES = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}


def is_numeric_array(value: Any) -> bool:
    """Return whether `value` is a plain array or NumPy scalar of a usual numeric type."""
    kind = type(value)
    return (kind is np.ndarray and value.dtype in DTYPE_CODES) or kind in _SCALAR_TYPES
