"""The few results of plotting whose size or value decides what the code around them does."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from autograder.host.quiet import artists
from autograder.host.quiet.captured import Captured
from autograder.host.quiet.standin import StandIn, names_to_unpack

# Matplotlib's own, for axes with nothing on them.
_LIMITS = (np.float64(0), np.float64(1))
# An axes lists no more things of one kind than this, so that a long loop of plots takes little memory.
_MAX_LISTED = 100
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
        if name in ("pyplot", "pylab"):
            return Pyplot()
        if name in _METHODS:
            return Function(partial(_METHODS[name], self))
        return Supply() if name in _SUPPLIES else self._derive()

    def _as_axes(self) -> "Plot":
        """Return the axes that its methods draw on."""
        return self

    def _properties(self) -> dict[str, Any]:
        """Return what it was told of itself, by the names that follow `get_`."""
        properties: dict[str, Any] = vars(self).setdefault("_known", {})
        return properties


class Pyplot(Plot):
    """The module whose functions draw on the current axes."""

    current = Plot()

    def _attribute(self, name: str) -> Any:
        if name in ("title", "xlabel", "ylabel"):
            return Function(partial(_set, name, self))
        return super()._attribute(name)

    def _as_axes(self) -> Plot:
        return Pyplot.current


class Group(Plot):
    """Things that were drawn. There may be more, since what seaborn or pandas draws is not known."""

    def __init__(self, items: list[Plot]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._items[key]
        except (IndexError, TypeError):
            return Plot()

    def __iter__(self) -> Iterator[Any]:
        return _enough(self._items, names_to_unpack(sys._getframe(1)), Plot())


class Labels(list[str]):
    """A legend's labels. As in a `Group`, there may be more."""

    UNKNOWN = "1"

    def __getitem__(self, key: Any) -> Any:
        try:
            return super().__getitem__(key)
        except IndexError:
            return self.UNKNOWN

    def __iter__(self) -> Iterator[str]:
        return _enough(self.copy(), names_to_unpack(sys._getframe(1)), self.UNKNOWN)


class Ticks(Plot):
    """Places on an axis that nobody has set. One that is picked out is a number, as a range needs."""

    def __getitem__(self, key: Any) -> Any:
        return np.float64(abs(key)) if isinstance(key, int) else self


def _enough(items: list[Any], names: int | None, filler: Any) -> Iterator[Any]:
    """Return the items, or as many as the names that they are unpacked into."""
    return iter(items if names is None else [*items, *repeat(filler, names)][:names])


class Function(Plot):
    """A stand-in with a known result. Its name may also be a module's or an attribute's, as `figure` is."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._function(*args, **kwargs)
        except Exception:
            # The real one takes arguments in more forms than ours.
            return Plot()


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
        Pyplot.current = self.axes[-1]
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


def _new_figure(*args: Any, **kwargs: Any) -> Figure:
    _new_axes()
    return Figure()


def _new_axes(*args: Any, **kwargs: Any) -> Plot:
    Pyplot.current = Plot()
    return Pyplot.current


def _choose_axes(ax: Plot) -> None:
    Pyplot.current = ax if isinstance(ax, Plot) else Plot()


def _get(name: str, owner: Plot, *args: Any, **kwargs: Any) -> Any:
    return owner._as_axes()._properties().get(name, Ticks() if name.endswith("ticks") else Plot())


def _get_data(owner: Plot, *args: Any, **kwargs: Any) -> Any:
    properties = owner._properties()
    return properties["xdata"], properties["ydata"]


def _set_data(owner: Plot, *data: Any) -> None:
    """Set an image's array, or a line's points."""
    names = ["array"] if "array" in owner._properties() else ["xdata", "ydata"]
    # Should the new ones not be understood, the old must not be given for them.
    for name in names:
        owner._properties().pop(name, None)
    for name, values in zip(names, data if len(data) >= len(names) else data[0], strict=False):
        _set(name, owner, values)


def _set(name: str, owner: Plot, value: Any, *args: Any, **kwargs: Any) -> Plot:
    owner._as_axes()._properties()[name] = str(value) if name in _TEXTS else np.asarray(value)[()]
    return Plot()


def _set_several(owner: Plot, **values: Any) -> Plot:
    for name in values.keys() & _SETTABLE:
        _set(name, owner, values[name])
    return Plot()


def _limits(name: str, owner: Plot, *given: Any, **options: Any) -> tuple[Any, ...]:
    """Set the limits if both are given, and return them."""
    properties = owner._as_axes()._properties()
    with contextlib.suppress(TypeError, ValueError):
        low, high = np.ravel(given).astype(float)
        if np.isfinite(high - low):
            properties[name] = low, high
    return tuple(properties.get(name, _LIMITS))


def _draw(
    measure: Callable[..., artists.Properties], kind: str, owner: Plot, /, *args: Any, **options: Any
) -> list[Plot]:
    """Return the things that a call draws, and add them to the axes' list of this `kind`."""
    found = measure(*args, **options)
    items = list(map(object.__new__, repeat(Plot, len(found))))
    list(map(setattr, items, repeat("_known"), found))
    _add(owner, kind, items)
    return items


def _add(owner: Plot, kind: str, items: list[Plot]) -> None:
    lists = vars(owner._as_axes())
    if not isinstance(lists.get(kind), Group):
        lists[kind] = Group([])
    if len(lists[kind]) < _MAX_LISTED:
        lists[kind]._items.extend(items)


def _name(owner: Plot, items: list[Plot], label: Any, kind: str = "_named") -> None:
    """Give the things their label, or one each, and so a place in the legend."""
    if label is None:
        return
    is_one_each = isinstance(label, list | tuple | np.ndarray) and len(label) == len(items)
    for item, text in zip(items, label if is_one_each else repeat(label), strict=False):
        _set("label", item, text)
        _add(owner, kind, [item])


def _legend_entries(owner: Plot, *args: Any) -> tuple[Plot, Labels]:
    lists = vars(owner._as_axes())
    named = [*lists.get("_named", ()), *lists.get("_named_bars", ())]
    shown = [item for item in named if not _get("label", item).startswith("_")]
    if not shown:
        return Plot(), Labels([Labels.UNKNOWN])
    return Group(shown), Labels(map(partial(_get, "label"), shown))


def _one(
    measure: Callable[..., artists.Properties], kind: str, owner: Plot, /, *args: Any, **options: Any
) -> Plot:
    try:
        (item,) = _draw(measure, kind, owner, *args, **options)
    except Exception:
        item = Plot()
    _name(owner, [item], options.get("label"))
    return item


def _bars(measure: Callable[..., artists.Properties], owner: Plot, /, *args: Any, **options: Any) -> Plot:
    bars: Plot
    try:
        bars = Group(_draw(measure, "patches", owner, *args, **options))
        vars(bars)["patches"] = bars[:]
    except Exception:
        bars = _as_long_as(args[0] if args else options.get("x"), Plot())
    _add(owner, "containers", [bars])
    _name(owner, [bars], options.get("label"), "_named_bars")
    return bars


def _lines(owner: Plot, /, *args: Any, **options: Any) -> Plot:
    """Return a line for each column of a matrix."""
    try:
        lines = _draw(artists.lines, "lines", owner, *args, **options)
    except Exception:
        columns = [arg.shape[1] for arg in args if isinstance(arg, np.ndarray) and arg.ndim == 2]
        lines = [Plot()] * max(columns, default=1)
    _name(owner, lines, options.get("label"))
    return Group(lines)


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
    owner: Plot,
    /,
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
    bars = _bars(artists.bars, owner, edges[:-1], counts, np.diff(edges), align="edge")
    _name(owner, bars[:1], kwargs.get("label"))
    return counts.astype(float), edges.astype(float), bars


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
    "figure": _new_figure,
    "gcf": Figure,
    "Figure": Figure,
    "GridSpec": GridSpec,
    "add_gridspec": GridSpec,
    "subplots": _subplots,
    **dict.fromkeys(("FacetGrid", "catplot", "displot", "lmplot", "relplot"), _facets),
    **dict.fromkeys(("subplot", "add_subplot", "add_axes", "close", "clf"), _new_axes),
    "gca": lambda **options: Pyplot.current,
    "sca": _choose_axes,
    "savefig": _save,
    "imsave": _save,
    "color_palette": _palette,
    "to_rgb": _returning((0.5, 0.5, 0.5)),
    **dict.fromkeys(("to_hex", "rgb2hex"), _returning("#808080")),
    "capture_output": Captured,
    # A decision boundary is drawn by predicting on a grid between these, so they must be numbers.
    "get_zlim": _returning(_LIMITS),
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
_TEXTS = ("label", "text", "title", "xlabel", "ylabel")
# Matplotlib gives these back as it got them.
_SETTABLE = (*_TEXTS, "xdata", "ydata", "x", "y", "width", "height", "xticks", "yticks", "offsets", "array")
# Each takes first the axes, the module or the drawn thing that it belongs to.
_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("plot", "semilogx", "semilogy", "loglog", "step"), _lines),
    "bar": partial(_bars, artists.bars),
    "barh": partial(_bars, artists.level_bars),
    "hist": _hist,
    "scatter": partial(_one, artists.points, "collections"),
    "imshow": partial(_one, artists.image, "images"),
    "text": partial(_one, artists.text, "texts"),
    **dict.fromkeys(("axhline", "axvline"), partial(_one, artists.unmeasured, "lines")),
    "fill_between": partial(_one, artists.unmeasured, "collections"),
    "get_legend_handles_labels": _legend_entries,
    "set": _set_several,
    **dict.fromkeys(("set_data", "set_data_3d"), _set_data),
    "get_data": _get_data,
    "get_xydata": lambda line: np.column_stack(_get_data(line)).astype(float),
    **{f"set_{name}": partial(_set, name) for name in _SETTABLE},
    **{f"get_{name}": partial(_get, name) for name in _SETTABLE},
    **{verb + name: partial(_limits, name) for verb in ("", "get_", "set_") for name in ("xlim", "ylim")},
}
_SUPPLIES = frozenset(
    {
        *("cm", "colormaps", "get_cmap", "colors", "color_sequences", "palettes", "rcParams", "cycler"),
        *("markers", "flat", "flatten", "ravel", "ImageGrid", "AxesGrid", "subfigures", "subplot_mosaic"),
    }
)
