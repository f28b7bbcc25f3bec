"""The few results of plotting whose size or value decides what the code around them does."""

import contextlib
import io
import os
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from autograder.host.quiet.standin import StandIn

# Matplotlib's own, for axes with nothing on them.
_LIMITS = (np.float64(0), np.float64(1))
_FACETS = ("row", "col")
# One white pixel.
_BLANK_PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000"
    "000b49444154789c63f80f040009fb03fdfb5e6b2b0000000049454e44ae426082"
)
_BLANK_SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>'


class Plot(StandIn):
    """A plotting module, an axes or anything drawn. They share the names of their functions."""

    def _derive(self) -> Any:
        return Plot()

    def _attribute(self, name: str) -> Any:
        if name in _FUNCTIONS:
            return Function(_FUNCTIONS[name])
        return Supply() if name in _SUPPLIES else self._derive()


class Function(Plot):
    """A stand-in with a known result. Its name may also be a module's or an attribute's, as `figure` is."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)


class Supply(Plot):
    """Colours or axes of unknown number. There are plenty, so that `zip` does not cut the data short."""

    N = 256  # As in a colour map.
    _length = N

    def _derive(self) -> Any:
        return Supply()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        maps_numbers = bool(args) and isinstance(args[0], np.ndarray | range)
        return _as_long_as(args[0], Supply()) if maps_numbers else super().__call__(*args, **kwargs)


class Figure(Plot):
    """Its `subplots` returns the axes alone, where pyplot's returns the figure too."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.axes: Any = Supply()

    def get_axes(self) -> Any:
        return self.axes

    def subplots(self, nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **kwargs: Any) -> Any:
        self.axes = list(map(object.__new__, repeat(Plot, nrows * ncols)))
        grid = np.fromiter(self.axes, dtype=object).reshape(nrows, ncols)
        return grid.squeeze()[()] if squeeze else grid


class GridSpec(Plot):
    def __init__(self, nrows: int = 1, ncols: int = 1, *args: Any, **kwargs: Any) -> None:
        self.nrows = nrows
        self.ncols = ncols

    def subplots(self, **options: Any) -> Any:
        return Figure().subplots(self.nrows, self.ncols, **options)


def _as_long_as(items: Any, stand_in: Plot) -> Plot:
    """Return the stand-in, with the length of `items` if that has one."""
    with contextlib.suppress(TypeError):
        stand_in._length = len(items)
    return stand_in


def _subplots(*args: Any, **kwargs: Any) -> tuple[Figure, Any]:
    figure = Figure()
    return figure, figure.subplots(*args, **kwargs)


def _bars(x: Any = None, *args: Any, **kwargs: Any) -> Plot:
    return _as_long_as(x, Plot())


def _lines(*args: Any, **kwargs: Any) -> Plot:
    """Return a line for each column of a matrix."""
    columns = [arg.shape[1] for arg in args if isinstance(arg, np.ndarray) and arg.ndim == 2]
    return _as_long_as(range(max(columns, default=1)), Plot())


def _facets(data: Any = None, *args: Any, **options: Any) -> Plot:
    """Return seaborn's grid, with an axes for each level of the variables that `row` and `col` name."""
    grid, figure = Plot(), Figure()
    try:
        rows, columns = (_count_levels(data, options.get(by), options.get(f"{by}_order")) for by in _FACETS)
    except (TypeError, LookupError, AttributeError):
        return grid
    axes = figure.subplots(rows, columns, squeeze=False)
    vars(grid).update(axes=axes.ravel() if options.get("col_wrap") else axes, figure=figure, fig=figure)
    return grid


def _count_levels(data: Any, variable: Any, order: Any) -> int:
    if variable is None:
        return 1
    values = data[variable] if isinstance(variable, str) else variable
    if order is None:
        order = values.cat.categories if values.dtype == "category" else values.dropna().unique()
    return len(order)


def _hist(
    x: Any = None,
    bins: Any = None,
    range: Any = None,
    density: bool = False,
    weights: Any = None,
    cumulative: bool | int = False,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Return the true counts and edges of one set of numbers. Other histograms get a stand-in."""
    try:
        values = np.atleast_1d(np.squeeze(x))
        if values.ndim > 1 or cumulative < 0:
            return Plot()
        values = values.astype(float) if values.dtype.kind in "bO" else values
        limits = (np.nanmin(values), np.nanmax(values)) if range is None else range
        counts, edges = np.histogram(values, 10 if bins is None else bins, limits, density, weights)
    except (TypeError, ValueError):
        return Plot()
    if cumulative:
        counts = np.cumsum(counts * np.diff(edges) if density else counts)
    return counts.astype(float), edges.astype(float), _bars(counts)


def _palette(palette: Any = None, n_colors: int | None = None, *args: Any, **kwargs: Any) -> Plot:
    return Supply() if n_colors is None else _as_long_as(range(n_colors), Supply())


def _save(fname: Any = None, *args: Any, format: str | None = None, **kwargs: Any) -> None:
    """Write a blank picture, since later code may move, open or delete the file."""
    if hasattr(fname, "write"):
        fname.write(_BLANK_SVG if isinstance(fname, io.TextIOBase) else _BLANK_PNG)
    elif isinstance(fname, str | os.PathLike):
        path = os.fspath(fname)
        has_format = format or os.path.splitext(path)[1]
        # A folder that only the student's machine has must cost nothing.
        with contextlib.suppress(OSError), open(path if has_format else f"{path}.png", "wb") as file:
            file.write(_BLANK_PNG)


def _returning(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "figure": Figure,
    "gcf": Figure,
    "Figure": Figure,
    "GridSpec": GridSpec,
    "add_gridspec": GridSpec,
    "subplots": _subplots,
    **dict.fromkeys(("FacetGrid", "catplot", "displot", "lmplot", "relplot"), _facets),
    **dict.fromkeys(("plot", "semilogx", "semilogy", "loglog"), _lines),
    "bar": _bars,
    "barh": _bars,
    "hist": _hist,
    "savefig": _save,
    "imsave": _save,
    "color_palette": _palette,
    # A decision boundary is drawn by predicting on a grid between these, so they must be numbers.
    **dict.fromkeys(("xlim", "ylim", "get_xlim", "get_ylim", "get_zlim"), _returning(_LIMITS)),
    "axis": _returning(_LIMITS + _LIMITS),
    # A frame of an animation is read from the canvas, which is one white pixel.
    "get_width_height": _returning((1, 1)),
    "buffer_rgba": lambda: np.full((1, 1, 4), 255, np.uint8).data,
    "tostring_argb": _returning(b"\xff" * 4),
    "tostring_rgb": _returning(b"\xff" * 3),
    # No window is ever open, so a loop that waits for one to close ends.
    "fignum_exists": _returning(False),
    "get_fignums": _returning(()),
}
_SUPPLIES = frozenset(
    {
        *("cm", "colormaps", "get_cmap", "colors", "color_sequences", "palettes", "rcParams", "cycler"),
        *("markers", "flat", "flatten", "ravel", "ImageGrid", "AxesGrid", "subfigures", "subplot_mosaic"),
    }
)
