"""Quiet stand-ins for packages that only show things: plots, progress bars, rich output and debuggers."""

import builtins
import sys
from types import ModuleType
from typing import Any

from autograder.host.quiet import exports, progress
from autograder.host.quiet.standin import StandIn, Widget

PACKAGES = frozenset(
    {
        *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "matplotlib_inline", "ipympl", "mplcursors"),
        *("altair", "bokeh", "graphviz", "livelossplot", "plotly", "plotnine"),
        *("prettytable", "tabulate", "torchinfo", "torchsummary", "torchviz"),
        *("IPython", "ipywidgets", "ipdb", "pudb", "tqdm"),
        # The checkers that handouts call between their cells: ours, and Otter's.
        *("check", "otter"),
    }
)
_KINDS: dict[str, type[StandIn]] = {"tqdm": progress.Package, "ipywidgets": Widget}
# Code that checks for a recent release goes on.
_VERSION = "999.0.0"


def fill(module: ModuleType) -> None:
    """Turn an empty module, of any dotted name under PACKAGES, into its stand-in."""
    package, *path = module.__name__.split(".")
    stand_in = _KINDS[package]() if package in _KINDS else _plot(package)
    for part in path:
        stand_in = getattr(stand_in, part)
    exported = exports.star_import(module.__name__, stand_in)

    def get_attribute(name: str) -> Any:
        if f"{module.__name__}.{name}" == "matplotlib.pylab":
            return __import__("matplotlib.pylab", fromlist=["dot"])  # It holds NumPy's functions too.
        return _get_ipython if name == "get_ipython" else getattr(stand_in, name)

    vars(module).update(exported, __all__=list(exported), __getattr__=get_attribute, __version__=_VERSION)


def _plot(package: str) -> StandIn:
    from autograder.host.quiet import plots

    return plots.Pyplot() if package == "pylab" else plots.Plot()


def patch_pandas_plotting(module: ModuleType) -> None:
    """Make `frame.plot()` quiet where matplotlib is, since pandas checks what matplotlib returns."""
    load_backend = module._load_backend

    def load_quiet_backend(name: str) -> Any:
        is_quiet = name in PACKAGES and __import__(name).__version__ == _VERSION
        return _plot(name) if is_quiet else load_backend(name)

    vars(module)["_load_backend"] = load_quiet_backend


class _Shell(StandIn):
    """What `get_ipython()` gives. A notebook's own cell magic uses it to run the cell's body."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self

    def run_cell(self, source: str, *args: Any, **kwargs: Any) -> StandIn:
        exec(source, sys._getframe(1).f_globals)
        return StandIn()

    ex = run_cell


def builtin_names(has_shell: bool) -> dict[str, Any]:
    """Return the names that a notebook can use without importing them."""
    return {"display": StandIn(), "get_ipython": _Shell()} if has_shell else {"display": StandIn()}


def _get_ipython() -> Any:
    """Return the shell, or None outside Jupyter, as IPython's function of this name does."""
    return builtins.get_ipython() if hasattr(builtins, "get_ipython") else None
