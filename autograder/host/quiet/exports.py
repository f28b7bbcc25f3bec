"""What `from module import *` gives. Each name is one that the real module gives too."""

import builtins
from typing import Any

import numpy as np

from autograder.host.quiet.standin import StandIn

_PYPLOT = """
    Annotation Arrow Artist Axes Button Circle Colormap Figure FixedFormatter FixedLocator FormatStrFormatter
    FuncFormatter GridSpec Line2D LogLocator MaxNLocator MultipleLocator Normalize NullFormatter NullLocator
    Polygon Rectangle ScalarFormatter Slider Text acorr annotate arrow autoscale autumn axes axhline axhspan
    axis axline axvline axvspan bar bar_label barh bone box boxplot cla clabel clf clim close cm colorbar
    colormaps connect contour contourf cool copper cycler delaxes draw ecdf errorbar eventplot figaspect
    figlegend fignum_exists figtext figure fill fill_between fill_betweenx gca gcf gci get_backend get_cmap
    get_current_fig_manager get_fignums getp ginput gray grid hexbin hist hist2d hlines hot hsv imread imsave
    imshow inferno interactive ioff ion isinteractive jet legend locator_params loglog magma margins
    matplotlib matshow minorticks_off minorticks_on pause pcolor pcolormesh pie plasma plot polar psd quiver
    rc rcParams rcParamsDefault rc_context rcdefaults savefig sca scatter semilogx semilogy set_cmap setp show
    specgram spring spy stackplot stairs stem step streamplot style subplot subplot2grid subplot_mosaic
    subplots subplots_adjust summer suptitle switch_backend table text tick_params ticklabel_format
    tight_layout title tricontour tricontourf tripcolor triplot twinx twiny violinplot viridis vlines
    waitforbuttonpress winter xcorr xkcd xlabel xlim xscale xticks ylabel ylim yscale yticks
"""
_DISPLAY = """
    Audio Code FileLink HTML IFrame Image JSON Javascript Latex Markdown Math Pretty SVG Video YouTubeVideo
    clear_output display display_html display_latex display_markdown display_png display_svg update_display
"""
STAR_NAMES = {
    "matplotlib.pyplot": _PYPLOT,
    "pylab": _PYPLOT + "mpl plt",
    "matplotlib.pylab": _PYPLOT + "mpl plt",
    "matplotlib": "colormaps rc rcParams rc_context use",
    "matplotlib.animation": "ArtistAnimation FFMpegWriter FuncAnimation PillowWriter",
    "matplotlib.colors": "BoundaryNorm LinearSegmentedColormap ListedColormap LogNorm Normalize to_rgba",
    "matplotlib.patches": "Arc Arrow Circle Ellipse FancyArrowPatch Patch Polygon Rectangle Wedge",
    "matplotlib.ticker": "FormatStrFormatter FuncFormatter MaxNLocator MultipleLocator PercentFormatter",
    "mpl_toolkits.mplot3d": "Axes3D",
    "seaborn": """
        FacetGrid barplot boxplot catplot clustermap color_palette countplot despine displot distplot heatmap
        histplot jointplot kdeplot lineplot lmplot pairplot regplot relplot residplot rugplot scatterplot
        set_context set_palette set_style set_theme stripplot swarmplot violinplot
    """,
    "IPython.display": _DISPLAY,
    "ipywidgets": """
        Button Checkbox Dropdown FloatLogSlider FloatSlider HBox IntProgress IntSlider Label Layout Output
        VBox fixed interact interact_manual interactive interactive_output widgets
    """,
    "tqdm": "tnrange tqdm tqdm_notebook trange",
    "tqdm.auto": "tqdm trange",
    "tqdm.autonotebook": "tqdm trange",
    "tqdm.notebook": "tnrange tqdm tqdm_notebook trange",
    "tqdm.contrib": "tenumerate tmap tzip",
    "tabulate": "tabulate",
    "prettytable": "PrettyTable",
    "ipdb": "set_trace",
    "check": "check",
}
# NumPy has functions of these names, and pylab puts Python's back.
_BUILTINS_OF_PYLAB = ("abs", "bool", "bytes", "max", "min", "pow", "round")


def star_import(module: str, stand_in: StandIn) -> dict[str, Any]:
    """Return the names and values that the module exports, taking from `stand_in` those that only show."""
    names = {name: getattr(stand_in, name) for name in STAR_NAMES.get(module, "").split()}
    if module == "matplotlib.pyplot":
        names["np"] = np
    if module in ("pylab", "matplotlib.pylab"):
        names.update(_numerical_half_of_pylab())
    return names


def _numerical_half_of_pylab() -> dict[str, Any]:
    import datetime
    import time

    names: dict[str, Any] = {"np": np, "ma": np.ma, "datetime": datetime, "time": time}
    # Later ones win: pylab's `power` and `random` are numpy.random's.
    for module in ("numpy", "numpy.fft", "numpy.random", "numpy.linalg"):
        exec(f"from {module} import *", {}, names)
    names.update({name: getattr(builtins, name) for name in _BUILTINS_OF_PYLAB})
    return {name: value for name, value in names.items() if not name.startswith("_")}
