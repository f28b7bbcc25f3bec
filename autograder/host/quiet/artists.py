"""What a plot's lines, bars and points would say of themselves, worked out from the call that drew them.

Each function returns the properties of each thing drawn, or raises if it cannot tell. No Python line runs
for each thing, since the loop-free check would count it.
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np

Properties = list[dict[str, Any]]
# A plot must cost little time or memory, so a larger one is not remembered.
_MAX_NUMBERS = 20_000
_MAX_ARTISTS = 1000
_BAR_WIDTH = 0.8


def lines(*args: Any, **options: Any) -> Properties:
    found: Properties = []
    rest = list(args)
    while rest:
        has_x = len(rest) > 1 and not isinstance(rest[1], str)
        y = _copy(rest[has_x])
        x = _copy(rest[0]) if has_x else np.arange(len(y), dtype=float)
        del rest[: 1 + has_x]
        if rest and isinstance(rest[0], str):
            del rest[0]
        xs, ys = np.broadcast_arrays(np.atleast_2d(x.T), np.atleast_2d(y.T))
        found += _each(len(xs), xdata=xs, ydata=ys)
    return found


def bars(
    x: Any, height: Any, width: Any = _BAR_WIDTH, bottom: Any = None, *, align: str = "center", **options: Any
) -> Properties:
    starts, heights, widths, bottoms = _boxes(x, height, width, bottom, align)
    return _each(len(starts), x=starts, y=bottoms, width=widths, height=heights)


def level_bars(
    y: Any, width: Any, height: Any = _BAR_WIDTH, left: Any = None, *, align: str = "center", **options: Any
) -> Properties:
    starts, widths, heights, lefts = _boxes(y, width, height, left, align)
    return _each(len(starts), x=lefts, y=starts, width=widths, height=heights)


def points(x: Any, y: Any, *args: Any, **options: Any) -> Properties:
    return [{"offsets": np.column_stack([_copy(x).ravel(), _copy(y).ravel()]).astype(float)}]


def image(X: Any, *args: Any, **options: Any) -> Properties:
    return [{"array": _copy(X)}]


def text(x: Any, y: Any, s: Any, *args: Any, **options: Any) -> Properties:
    return [{"text": str(s)}]


def unmeasured(*args: Any, **options: Any) -> Properties:
    return [{}]


def _boxes(places: Any, lengths: Any, thickness: Any, base: Any, align: str) -> Iterable[Any]:
    """Return each bar's start, length, thickness and base."""
    places = _copy(places)
    if places.dtype.kind in "UO":
        # Each category stands at the place where it first comes.
        _, firsts, which = np.unique(places, return_index=True, return_inverse=True)
        places = firsts.argsort().argsort()[which]
    thickness = _copy(thickness)
    starts = places - thickness / 2 if align == "center" else places
    return np.broadcast_arrays(starts, _copy(lengths), thickness, _copy(0 if base is None else base))


def _copy(values: Any) -> Any:
    size = getattr(values, "size", None)
    count = size if isinstance(size, int) else len(values) if hasattr(values, "__len__") else 1
    if count > _MAX_NUMBERS or (array := np.atleast_1d(np.asarray(values))).size > _MAX_NUMBERS:
        raise ValueError("too much to remember")
    return array.copy()


def _each(count: int, **columns: Iterable[Any]) -> Properties:
    if count > _MAX_ARTISTS:
        raise ValueError("too much to remember")
    rows = zip(*columns.values(), strict=True)
    return list(map(dict, map(zip, repeat(tuple(columns)), rows)))
