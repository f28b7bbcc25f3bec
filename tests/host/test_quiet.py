"""Code that shows things computes the same against the stand-ins as against the real packages."""

import re
import shutil
import subprocess
import sys
from textwrap import dedent
from types import ModuleType

import numpy as np
import pytest

from autograder.host import quiet
from autograder.host.quiet import exports
from tests.host.snippets import run_snippets
from tests.support import REFERENCE, ROOT

PREAMBLE = """
import numpy as np
import matplotlib as mpl
import matplotlib.pyplot as plt
plt.close("all")
x = np.array([0.5, 1.0, 1.0, 2.5, 4.0, 7.0])
result = "ran"
"""
SNIPPETS = {
    "one_axes": """
        fig, ax = plt.subplots(figsize=(3, 2))
        (line,) = ax.plot(x, x, "o-", label="a")
        line.set_ydata(x + 1)
        a, b = ax.plot(x, x, x, -x)
        first, *rest = ax.plot(x, x)
        *rest, last = ax.plot(x, x)
        handles, labels = ax.get_legend_handles_labels()
        ax.legend(handles + handles, labels + labels)
        ax.spines["top"].set_visible(False)
        for spine in ax.spines.values():
            spine.set_color("red")
        fig.colorbar(ax.imshow(np.eye(2)), ax=ax).set_label("z")
        result = len(np.atleast_1d(ax)), np.atleast_2d(ax).shape, isinstance(ax, plt.Axes), isinstance(x, plt.Axes)
        for each in np.array([ax, ax.twinx()]).ravel():
            each.grid()
    """,
    "names_with_two_meanings": """
        import matplotlib.axis
        from matplotlib import figure, gridspec
        from matplotlib.figure import Figure
        ax = Figure().subplots()
        ax.figure.colorbar(ax.imshow(np.eye(2)))
        ax.axis("off")
        result = isinstance(figure.Figure(), mpl.figure.Figure), isinstance(ax.xaxis, matplotlib.axis.XAxis)
        plt.subplot(gridspec.GridSpec(2, 2)[0, 1]).figure.canvas.draw()
    """,
    "libraries_that_draw": """
        from scipy.cluster import hierarchy
        from sklearn import inspection, metrics, tree
        X, y = np.c_[x, x**2], x > 1
        model = tree.DecisionTreeClassifier().fit(X, y)
        result = metrics.ConfusionMatrixDisplay.from_predictions(y, y).confusion_matrix.tolist()
        metrics.RocCurveDisplay.from_estimator(model, X, y)
        inspection.DecisionBoundaryDisplay.from_estimator(model, X)
        tree.plot_tree(model)
        result += hierarchy.dendrogram(hierarchy.linkage(X))["leaves"]
    """,
    "grids": """
        fig, (a, b) = plt.subplots(1, 2)
        fig, ((a, b), (c, d)) = plt.subplots(2, 2, sharex=True)
        fig, axes = plt.subplots(nrows=2, ncols=3)
        axes[1, 2].plot(x)
        axes[0][1].plot(x)
        result = [axes.shape, len(list(axes.flat)), len(axes.ravel()), [len(row) for row in axes], len(fig.axes)]
        result += [[n for _, n in zip(plt.subplots(3)[1], range(9))], plt.subplots(squeeze=False)[1].shape]
        result += [plt.figure().subplots(2, 1).shape, isinstance(axes, np.ndarray), axes[0, 0] is axes[0, 1]]
        result += [isinstance(fig, plt.Figure)]
    """,
    "other_layouts": """
        from mpl_toolkits.axes_grid1 import ImageGrid
        from mpl_toolkits.mplot3d import Axes3D
        fig = plt.figure()
        grid = fig.add_gridspec(2, 2)
        fig.add_subplot(grid[0, :], projection="3d").plot_surface(*np.meshgrid(x, x), np.outer(x, x))
        left, right = plt.figure().add_gridspec(1, 2).subplots()
        fig, named = plt.subplot_mosaic("AB")
        for name, ax in named.items():
            ax.set_title(name)
        result = [n for _, n in zip(ImageGrid(plt.figure(), 111, (2, 2)), range(4))]
        result += [n for _, n in zip(plt.figure().add_gridspec(1, 3).subplots(), range(3))]
    """,
    "histograms": """
        result = []
        for options in ({}, {"bins": 3}, {"bins": [0, 1, 5]}, {"density": True}, {"range": (0, 3)}, {"weights": x},
                        {"cumulative": True}, {"cumulative": True, "density": True}, {"bins": "auto"}):
            n, bins, patches = plt.hist(x, color="red", **options)
            result.append((n.round(9).tolist(), bins.round(9).tolist(), len(patches)))
        result.append(plt.gca().hist([1, 2, np.nan], 2)[0].tolist())
        n, bins, _ = plt.hist([x, x[:3]], label=["a", "b"])
        n, bins, _ = plt.hist(["a", "b", "a"])
        counts, xs, ys, image = plt.hist2d(x, x)
    """,
    "bars": """
        bars = plt.bar(["a", "b", "c"], x[:3])
        for i, bar in enumerate(bars):
            plt.text(bar.get_x() + bar.get_width() / 2, 1.01 * bar.get_height(), f"{bar.get_height():.2f} {x[i]}")
            plt.title("%.1f" % bar.get_height() + str(round(bar.get_y(), 2)) + "{:>8}".format(abs(-bar.get_x())))
            colour = "red" if bar.get_height() > 1 else "blue"
        for i, label in enumerate(plt.gca().get_xticklabels()):
            label.set_rotation(x[i])
        result = len(bars), [n for _, n in zip(bars, range(9))]
    """,
    "measured_bars": """
        fig, (ax, other) = plt.subplots(1, 2)
        def boxes(bars):
            return [[float(n) for n in (b.get_x(), b.get_y(), b.get_width(), b.get_height())] for b in bars]
        result = [boxes(ax.bar(["b", "a", "c"], x[:3])), boxes(ax.bar([1, 5], height=2, width=0.5, bottom=x[:2], align="edge"))]
        result += [boxes(plt.barh(range(2), [3, 4])), boxes(ax.patches), boxes(other.patches), list(map(len, ax.containers))]
        result += [np.round(boxes(plt.figure().gca().hist(x, 3)[2]), 9).tolist()]
    """,
    "measured_lines": """
        plt.plot(x, x + 1, "o", x**2)
        plt.plot(np.c_[x, -x])
        result = [(line.get_xdata().tolist(), line.get_ydata().tolist()) for line in plt.gca().lines]
        (line,) = plt.plot([], [])
        line.set_ydata(x)
        result += [line.get_ydata().tolist(), plt.scatter(x, -x).get_offsets().tolist()]
        result += [plt.imshow(np.eye(2)).get_array().tolist(), plt.text(0, 0, 3).get_text()]
        (line,) = plt.figure().add_subplot(projection="3d").plot(x, x, x)
    """,
    "updated_in_a_loop": """
        (line,) = plt.plot([], [])
        for step in range(3):
            line.set_data(np.append(line.get_xdata(), step), np.append(line.get_ydata(), x[step]))
        image = plt.imshow(np.eye(2))
        image.set_data(np.ones((2, 2)))
        result = line.get_xydata().tolist(), image.get_array().tolist()
    """,
    "ticks_and_colours_in_arithmetic": """
        import colorsys
        ax = plt.gca()
        ax.set_xticks(np.arange(ax.get_xticks()[0], ax.get_xticks()[-1], 1))
        colorsys.rgb_to_hls(*mpl.colors.to_rgb("red"))
        int(mpl.colors.to_hex("C0")[1:], 16)
    """,
    "captured_output": """
        from IPython.utils import io
        with io.capture_output() as captured:
            print(3)
        result = captured.stdout
    """,
    "labels": """
        plt.bar([0], [1], label="bars")
        plt.plot(np.c_[x, x], label=["up", "down"])
        plt.plot(x, label="_hidden")
        plt.scatter(x, x, label=3)
        plt.axhline(0, label="zero")
        plt.title("Loss")
        plt.xlim(2, 5)
        ax = plt.gca()
        ax.set(xlabel="step")
        handles, labels = ax.get_legend_handles_labels()
        result = [labels, [h.get_label() for h in handles], ax.get_title(), ax.get_xlabel(), [*map(float, ax.get_xlim())]]
        plt.figure()
        plt.plot(x, label="alone")
        result += plt.gca().get_legend_handles_labels()[1]
    """,
    "what_seaborn_drew_is_not_known": """
        import seaborn as sns
        ax = sns.lineplot(x=x, y=x, hue=list("aabbcc"))
        ax.axhline(0, label="zero")
        handles, labels = ax.get_legend_handles_labels()
        a, b, c, d = labels
        ax.legend([handles[2]], [labels[2].upper() + ", ".join(labels)])
        ax.lines[2].set_color("red")
    """,
    "limits": """
        ax = plt.figure().gca()
        lo, hi = ax.get_xlim()
        xx, yy = np.meshgrid(np.linspace(*ax.get_ylim(), 4), np.arange(lo, hi, 0.25))
        ax.contour(xx, yy, (np.c_[xx.ravel(), yy.ravel()] @ [1, 2]).reshape(xx.shape))
        left, right, bottom, top = plt.axis()
        width, height = plt.gcf().get_size_inches() * plt.gcf().dpi
        result = xx.shape, lo, hi
    """,
    "settings": """
        import warnings
        warnings.filterwarnings("ignore", category=mpl.MatplotlibDeprecationWarning)
        mpl.use("agg")
        plt.rcParams["figure.figsize"] = (3, 2)
        plt.rcParams.update({"font.size": 8})
        try:
            with plt.style.context("ggplot"), mpl.rc_context({"lines.linewidth": 2}):
                1 / 0
        except ZeroDivisionError:
            result = int(mpl.__version__.split(".")[0]) >= 3
        while plt.fignum_exists(99):
            plt.pause(0.1)
    """,
    "colours": """
        from itertools import cycle
        import matplotlib.cm as cm
        from matplotlib.colors import TABLEAU_COLORS, ListedColormap
        r, g, b, a = plt.cm.viridis(0.3)
        cmap = plt.get_cmap("tab10")
        cycler = plt.rcParams["axes.prop_cycle"].by_key()["color"]
        supplies = [cm.rainbow(np.linspace(0, 1, 5)), cmap.colors, cycler, cycle(cycler), TABLEAU_COLORS,
                    TABLEAU_COLORS.values(), mpl.colormaps["Set1"].colors, [cmap(i) for i in range(cmap.N)],
                    ListedColormap(list("rgbkc")).colors, cmap([0, 1, 2, 3, 4]), iter(cycler)]
        result = [[n for _, n in zip(supply, range(5))] for supply in supplies]
        result += [len(cm.jet(x)), [x[i].item() for i, _ in enumerate(cmap(np.arange(3)))]]
        plt.plot(x, color=cycler[7 % len(cycler)])
    """,
    "subclasses": """
        from matplotlib.colors import Normalize
        from matplotlib.patches import FancyArrowPatch
        class Centred(Normalize):
            def __init__(self, middle):
                self.middle = middle
                super().__init__(0, 1, clip=True)
            def double(self):
                return 2 * self.middle
        class Arrow(FancyArrowPatch):
            def __init__(self):
                FancyArrowPatch.__init__(self, (0, 0), (1, 1))
        Arrow().set_color("red")
        def draw(ax: plt.Axes | None = None) -> "plt.Figure":
            return (ax or plt.gca()).figure
        draw()
        result = Centred(2).double()
    """,
    "decorators": """
        @mpl.rc_context({"font.size": 8})
        def double(n):
            return 2 * n
        @plt.style.context("ggplot")
        def triple(n):
            return 3 * n
        result = double(2), triple(2), double.__name__
    """,
    "copies": """
        import copy, pickle
        fig, ax = plt.subplots()
        pickle.loads(pickle.dumps(fig)).gca().plot(x)
        copy.copy(plt.cm.gray).set_bad("red")
        copy.deepcopy({"figure": fig, ax: 1})
    """,
    "pyplot_star": """
        from matplotlib.pyplot import *
        figure(); plot(x); xlabel("x"); show()
        result = subplots(2, 2)[1].shape, hist(x, 2)[0].tolist()
    """,
    "pylab_star": """
        from pylab import *
        seed(3)
        plot(linspace(0, 1, 3)); title("t")
        result = rand(2).tolist(), float(norm(ones(4))), max(1, 2), round(2.5), fft([1, 1]).tolist(), float(sum(eye(2), 0)[0])
    """,
    "pylab_module": """
        import pylab as pl
        pl.plot(pl.arange(3))
        result = pl.dot(x, x).item(), pl.subplots(1, 3)[1].shape
    """,
    "rich_output": """
        import IPython
        from IPython import display as shown
        from IPython.core.display import HTML
        from IPython.display import Math, clear_output, display
        display(Math("x"), HTML("<b>"))
        clear_output(wait=True)
        shown.display(plt.gcf())
        IPython.display.Markdown("a")
        result = "google.colab" in str(IPython.get_ipython())
    """,
    "seaborn_plots": """
        import seaborn as sns
        sns.set_theme()
        sns.heatmap(np.eye(2), annot=True).set(title="t")
        result = [len(sns.color_palette("husl", 3)), [n for _, n in zip(sns.color_palette(), range(5))]]
    """,
    "facets_and_lines_are_counted": """
        import pandas as pd, seaborn as sns
        frame = pd.DataFrame({"x": x, "a": list("ppqqrr"), "b": pd.Categorical(list("ststst"))})
        result = [sns.FacetGrid(frame, row="b", col="a").axes.shape, sns.FacetGrid(frame, col="a", col_wrap=2).axes.shape]
        result += [len(sns.relplot(data=frame, x="x", y="x", col="a", col_order=["p", "q"]).figure.get_axes())]
        result += [sns.displot(x).axes.shape, len(plt.plot(x, np.c_[x, x, x], "o")), len(plt.plot(x))]
    """,
    "frames": """
        import pandas as pd
        frame = pd.DataFrame({"a": x, "b": x})
        frame.plot(x="a", y="b").set_title("t")
        frame["a"].plot.bar()
        frame.hist()
        frame["a"].hist(bins=3)
        frame.boxplot()
        pd.plotting.scatter_matrix(frame)
        result = str(frame)
    """,
    "bars_iterate": """
        import tqdm as package
        import tqdm.auto
        from tqdm import notebook, tqdm, trange
        from tqdm.autonotebook import tqdm as automatic
        from tqdm.contrib import itertools, tenumerate, tmap, tzip
        from tqdm.contrib.concurrent import thread_map
        result = [list(tqdm("ab", "text")), list(trange(1, 7, 2, leave=False)), list(package.auto.tqdm(iter([1, 2])))]
        result += [list(automatic(iterable={1: 2}.items())), list(notebook.tqdm([3], disable=True)), list(package.trange(2))]
        result += [list(tenumerate("ab", 1)), list(tzip("ab", "cde")), list(tmap(abs, [-1])), thread_map(abs, [-2], max_workers=2)]
        result += [list(itertools.product("ab", [1])), len(tqdm(x)), len(tqdm(total=4))]
        result += [list(tqdm(n for n in range(2))), np.array(list(tqdm(x))).tolist(), 2 in trange(3)]
        a, b = tqdm([1, 2])
        result += [a, b, bool(tqdm([])), bool(tqdm([1]))]
        tqdm.write("done")
    """,
    "bars_count": """
        from tqdm import tqdm
        with tqdm(total=10, initial=1) as bar:
            while bar.n < bar.total:
                bar.update(2)
                bar.set_postfix(loss=1.0)
                bar.set_description(f"{bar.format_dict['elapsed']:.1f} {bar.format_dict['n']}")
                bar.write("x")
        result = [bar.n]
        bar = tqdm(total=3)
        bar.n = 2
        bar.update()
        result.append(bar.n)
        bar.reset(total=5)
        result += [bar.n, bar.total]
        for stop in (3, 99):
            bar = tqdm(range(6))
            for i in bar:
                if i == stop:
                    break
            bar.close()
            result.append(bar.n)
        class Mine(tqdm):
            def twice(self):
                self.update(2)
                super().set_postfix(a=1)
                super().close()
                return self.n
        result.append(Mine(total=4).twice())
    """,
    "integers_in_labels": """
        from tqdm import tqdm
        for bar in plt.bar([0, 1], [2, 3]):
            plt.text(bar.get_x(), bar.get_height(), "%d" % bar.get_height() + str(int(bar.get_width())))
        plt.title("#%02x" % int(255 * plt.cm.jet(0.5)[0]))
        print(tqdm.format_interval(int(tqdm(x).format_dict["elapsed"])))
    """,
    "frames_of_an_animation": """
        canvas = plt.figure().canvas
        canvas.draw()
        width, height = canvas.get_width_height()
        frame = np.asarray(canvas.buffer_rgba())[..., :3]
        same = np.frombuffer(canvas.tostring_argb(), np.uint8).reshape(height, width, 4)
        result = frame.shape == (height, width, 3), frame.dtype == same.dtype
    """,
    "bars_of_coroutines": """
        import asyncio
        from tqdm.asyncio import tqdm
        async def both():
            gathered = await tqdm.gather(asyncio.sleep(0, 1), asyncio.sleep(0, 2), desc="a")
            return gathered, [await done for done in tqdm.as_completed([asyncio.sleep(0, 3)], total=1)]
        result = asyncio.run(both())
    """,
    "bars_in_pandas": """
        import pandas as pd
        from tqdm import tqdm
        tqdm.pandas(desc="rows")
        result = pd.Series(x).progress_apply(lambda v: 2 * v).tolist()
    """,
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    sources = {name: PREAMBLE + dedent(source) for name, source in SNIPPETS.items()}
    return {mode: run_snippets(tmp_path_factory.mktemp(mode), sources, mode) for mode in ("real", "quiet")}


@pytest.mark.parametrize("name", SNIPPETS)
def test_same_result_as_the_real_package(results, name):
    assert "Traceback" not in results["real"][name]
    assert results["quiet"][name] == results["real"][name]


def stand_in(name):
    module = ModuleType(name)
    quiet.fill(module)
    return module


@pytest.mark.parametrize(
    "name",
    sorted(
        name
        for name in exports.STAR_NAMES
        if name.startswith(("matplotlib", "pylab", "seaborn", "IPython", "tqdm"))
    ),
)
@pytest.mark.filterwarnings("ignore")
def test_star_import_replaces_no_name_that_the_real_one_leaves(name):
    real = {}
    exec(f"from {name} import *", real)
    assert set(stand_in(name).__all__) <= set(real)


def test_pylab_gives_the_real_objects_of_numpy():
    import pylab

    numerical = {
        name for module in (np, np.fft, np.random, np.linalg) for name in module.__all__ if name[0] != "_"
    }
    ours = vars(stand_in("pylab"))
    different = {name for name in numerical if ours[name] is not getattr(pylab, name)}
    assert different == set()


@pytest.mark.parametrize(
    "expression",
    [
        "v",
        "v + 1",
        "2 * v",
        "np.ones(2) * v",
        "np.sum(v)",
        "np.exp(v)",
        "v[0]",
        "float(v)",
        "np.array([v, v], float)",
        "round(v)",
    ],
)
def test_a_stand_in_is_never_a_finite_number(expression):
    value = eval(expression, {"np": np, "v": stand_in("matplotlib.pyplot").gca().get_position().width})
    assert np.isnan(np.asarray(value, dtype=float)).all()


@pytest.mark.parametrize("convert", [int, range, [1, 2].__getitem__])
def test_a_widget_gives_no_integer_but_its_own(convert):
    widgets = stand_in("ipywidgets")
    assert convert(widgets.IntSlider(1).value) == convert(widgets.IntSlider(value=1).value) == convert(1)
    with pytest.raises(TypeError):
        convert(widgets.IntSlider().value)


def busiest_line(source):
    """Return how often the most often run Python line runs, in any file."""
    counts = {}
    names = {"plt": stand_in("matplotlib.pyplot"), "tqdm": stand_in("tqdm").tqdm, "np": np}

    def count(frame, event, argument):
        place = frame.f_code, frame.f_lineno
        counts[place] = counts.get(place, 0) + (event == "line")
        return count

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        exec(source, names)
    finally:
        sys.settrace(previous)
    return max(counts.values())


@pytest.mark.parametrize(
    "source",
    ["sum(tqdm(range(N)))", "plt.subplots(N, 2)", "plt.hist(np.arange(N))", "list(plt.bar(range(N), 1))"],
)
def test_no_python_line_runs_for_each_item(source):
    busiest_line(source.replace("N", "2"))  # The first run imports things.
    # A collection of garbage may run a few lines of its own.
    assert busiest_line(source.replace("N", "500")) < 50


def test_real_matplotlib_works_beside_the_other_stand_ins(tmp_path):
    source = (
        "import IPython.display, seaborn"
        + PREAMBLE
        + "display(plt.plot(x))\nresult = plt.gca().lines[0].get_ydata().size"
    )
    assert run_snippets(tmp_path, {"listed": source}, "real_matplotlib") == {"listed": "6"}


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in REFERENCE.glob("*/lesson.md")), ids=lambda path: path.name
)
def test_every_experiment_of_a_lesson_runs(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    blocks = re.findall(
        r"^```python\n(.*?)^```", (folder / "lesson.md").read_text(encoding="utf-8"), re.S | re.M
    )
    solution = (folder / f"{folder.name.partition('_')[2]}.py").read_text(encoding="utf-8")
    source = "\n".join([solution, *blocks, "import sys; result = sys.modules['matplotlib'].__spec__.origin"])
    assert run_snippets(tmp_path, {"lesson": source}, "quiet") == {"lesson": "None"}


def test_importing_the_stand_ins_loads_nothing_beyond_numpy():
    source = "import sys, numpy, autograder; before = set(sys.modules)\n"
    source += "from autograder.host import pools, quiet; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", source], cwd=ROOT, text=True).split()
    assert "autograder.host.quiet" in loaded
    assert [name for name in loaded if not name.startswith("autograder.host")] == []
