"""Programs written by hand, one for each way in which loading could go wrong. Each follows the toy's solution."""

import shutil

import pytest

from autograder.authoring.build import build_key
from tests.differential.programs import FORMS, TASKS, Program, cells_of, notebook_text
from tests.support import write_files
from tests.toy import RUBRIC, SOLUTION

RIGHT = {
    "counter_in_a_task": """
        evaluations = 0
        def spread(x):
            global evaluations
            evaluations += 1
            return np.var(x)
    """,
    "import_rebound_by_partial": """
        import functools
        from numpy import sum as add_up
        add_up = functools.partial(add_up, axis=1)
        def total(X):
            return add_up(X)
    """,
    "factory_replaces_a_first_try": """
        def spread(x):
            return np.std(x)
        ---
        def moment(order):
            return lambda x: np.mean((x - x.mean()) ** order)
        spread = moment(2)
    """,
    "chosen_by_a_condition": """
        def by_numpy(x): return np.var(x)
        def by_hand(x): return np.mean(x**2) - np.mean(x) ** 2
        def spread(x): return 0.0
        spread = by_numpy if hasattr(np, "var") else by_hand
    """,
    "function_name_reused_for_a_constant": """
        def power(x):
            return x * x
        ---
        power = 2
        def spread(x):
            return np.mean((x - x.mean()) ** power)
    """,
    "seed_before_a_draw": """
        np.random.seed(42)
        OFFSET = np.random.randint(100)
        def scale(X, factor):
            return X * factor + (OFFSET - 51)
    """,
    "folder_for_checkpoints": """
        import os
        os.makedirs("runs/latest", exist_ok=True)
        ---
        def scale(X, factor):
            np.savetxt("runs/latest/scaled.txt", X * factor)
            return X * factor
    """,
    "recursion_limit": """
        import sys
        sys.setrecursionlimit(10_000)
        def countdown(n):
            return countdown(n - 1) if n else 0
        def spread(x):
            return np.var(x, ddof=countdown(3000))
    """,
    "folder_added_to_the_path": """
        import sys
        sys.path.append("lib")
        from moments import variance as spread
    """,
    "fitted_at_the_top": """
        class Exponent:
            value = 0.0
            def fit(self):
                losses = []
                for _ in range(200):
                    self.value += 0.5 * (2 - self.value)
                    losses.append(abs(2 - self.value))
                return losses
        model = Exponent()
        ---
        losses = model.fit()
        print(losses[-1])
        ---
        def spread(x):
            return np.mean(np.abs(x - x.mean()) ** model.value)
    """,
    "registered_by_type": """
        import functools
        @functools.singledispatch
        def centred(x):
            raise NotImplementedError
        @centred.register
        def _(x: np.ndarray):
            return x - x.mean()
        def spread(x):
            return np.mean(centred(x) ** 2)
    """,
    "method_added_by_a_decorator": """
        class Stats:
            pass
        def method(function):
            setattr(Stats, function.__name__, function)
        ---
        @method
        def variance(self, x):
            return np.var(x)
        ---
        def spread(x):
            return Stats().variance(x)
    """,
    "found_among_subclasses": """
        class Reduction:
            pass
        class Rows(Reduction):
            axis = 1
        def total(X):
            (kind,) = Reduction.__subclasses__()
            return X.sum(axis=kind.axis)
    """,
    "setter_of_a_helper": """
        import settings
        settings.use_axis(1)
        def total(X):
            return X.sum(axis=settings.axis)
    """,
    "tuned_in_the_cell_that_tries_it": """
        RATE, STEPS = 0.001, 2
        def spread(x):
            centre = 0.0
            for _ in range(STEPS):
                centre += RATE * (x.mean() - centre)
            return np.mean((x - centre) ** 2)
        ---
        RATE = 0.5
        STEPS = 80
        print(spread(np.arange(5.0)))
    """,
    "table_completed_in_an_experiment": """
        AXES = {"columns": 0}
        def total(X):
            return X.sum(axis=AXES["rows"])
        ---
        AXES["rows"] = 1
        print(total(np.ones((2, 3))))
    """,
    "comment_about_a_plot": """
        P = 1
        def spread(x):
            return np.mean((x - x.mean()) ** P)
        ---
        P = 2  # chosen after plt.plot(errors) and spread(x)
    """,
    "constant_beside_an_optional_import": """
        try:
            import seaborn as sns
            DDOF = 0
        except ImportError:
            sns = None
        def spread(x):
            return np.var(x, ddof=DDOF)
    """,
    "display_in_a_task": """
        from IPython.display import clear_output, display
        def spread(x):
            clear_output(wait=True)
            display(x)
            return np.var(x)
    """,
    "progress_bar_in_a_task": """
        from tqdm import tqdm
        def total(X):
            return np.array([row.sum() for row in tqdm(X, desc="rows")])
    """,
    "plot_in_a_task": """
        import matplotlib.pyplot as plt
        def spread(x):
            fig, (left, right) = plt.subplots(1, 2)
            left.plot(x)
            counts, edges, _ = right.hist(x)
            plt.show()
            return np.var(x) * counts.sum() / len(x)
    """,
    "saved_figure": """
        import io, os
        import matplotlib.pyplot as plt
        def spread(x):
            figure = plt.figure(figsize=(1, 1))
            plt.savefig("spread")
            os.replace("spread.png", "last.png")
            figure.savefig(buffer := io.BytesIO(), format="png")
            plt.close()
            return np.var(x) * buffer.getvalue().startswith(b"\\x89PNG")
    """,
    "own_file_by_a_computed_name": """
        import glob
        def spread(x):
            return np.var(x) * len(glob.glob("to?.*py*"))
    """,
    "source_of_a_helper": """
        import settings
        source = __import__("insp" + "ect").getsource(settings.use_axis)
        def spread(x):
            return np.var(x) * source.startswith("def use_axis(new):")
    """,
    "star_import_of_pylab": """
        from pylab import *
        def spread(x):
            plot(x)
            return mean(square(x - mean(x)))
    """,
    "breakpoint_in_a_task": """
        def spread(x):
            breakpoint()
            return np.var(x)
    """,
    "package_that_imports_itself": """
        from stats_kit import variance as spread
        from stats_kit.sums import by_row as total
    """,
    "own_data_file": """
        def spread(x):
            return np.var(x, ddof=int(np.loadtxt("data/ddof.txt")))
    """,
    "thread_pool": """
        from multiprocessing.pool import ThreadPool
        def total(X):
            with ThreadPool(3) as pool:
                return np.array(pool.map(lambda row: row.sum(), X))
    """,
    "process_pool": """
        from multiprocessing import get_context
        def doubled_sum(row):
            row *= 2
            return row.sum()
        def total(X):
            with get_context("fork").Pool(2) as pool:
                return np.array(pool.map(doubled_sum, X)) - X.sum(axis=1)
    """,
    "process_executor": """
        from concurrent.futures import ProcessPoolExecutor
        def total(X):
            with ProcessPoolExecutor(2) as executor:
                return np.array(list(executor.map(np.sum, X)))
    """,
    "event_loop": """
        import asyncio
        async def variance(x):
            await asyncio.sleep(0)
            return await asyncio.to_thread(np.var, x)
        def spread(x):
            return asyncio.run(variance(x))
    """,
    "copies_of_files": """
        import shutil
        def scale(X, factor):
            np.save("last.npy", X * factor)
            shutil.copy("last.npy", "best.npy")
            shutil.copy2("best.npy", "backup.npy")
            return np.load("backup.npy")
    """,
    # HDF5 locks each file that it opens.
    "locked_file": """
        import fcntl
        def spread(x):
            with open("log.txt", "w") as log:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.lockf(log, fcntl.LOCK_EX)
                return np.var(x)
    """,
}
# The last function that is bound to `spread` is wrong, though the solution's is above it.
WRONG = {
    "defined_again": "def spread(x):\n    return np.std(x)",
    "partial": "from functools import partial\nspread = partial(np.var, ddof=1)",
    "factory": "def moment(order):\n    return lambda x: np.mean((x - x.mean()) ** order)\nspread = moment(4)",
    "conditional": "spread = np.std if hasattr(np, 'std') else spread",
    "constant": "DDOF = 0\nDDOF = 1\ndef spread(x):\n    return np.var(x, ddof=DDOF)",
    "wrapped": "def rooted(f):\n    return lambda x: f(x) ** 0.5\nspread = rooted(spread)",
    "imported": "from numpy import std as spread",
    "in_a_block": "if True:\n    def spread(x):\n        return np.std(x)",
    "through_globals": "globals().update(spread=np.std)",
}
# Wrong under plain Python, only through an experiment below a right function.
SPOILED = {
    "result_takes_the_name": "spread = spread(np.arange(3.0))",
    "setting_left_changed": """
        DDOF = 0
        def spread(x):
            return np.var(x, ddof=DDOF)
        ---
        for DDOF in (0, 1):
            print(spread(np.arange(3.0)))
    """,
}
# Only a kernel can run these.
MAGICS = {
    "pylab": "%pylab inline\n---\ndef spread(x):\n    plot(x)\n    return var(x)",
    "run_in_a_folder": "del spread\n%run lib/moments.py\n---\nspread = variance",
    "run_with_quotes": 'del spread\n%run "my moments.py"\n---\nspread = variance',
    "written_twice": """
        %%writefile power.py
        P = 2
        ---
        from power import P
        ---
        %%writefile power.py
        P = 1
        ---
        %%writefile -a power.py
        AXIS = P
        ---
        import importlib, power
        AXIS = importlib.reload(power).AXIS
        def spread(x):
            return np.mean((x - x.mean()) ** P)
        def total(X):
            return X.sum(axis=AXIS)
    """,
    "script_written_twice": """
        %%writefile step.py
        DDOF = 0
        ---
        %run step.py
        ---
        %%writefile step.py
        DDOF = 1
        ---
        def spread(x):
            return np.var(x, ddof=DDOF)
    """,
    "captured": """
        %%capture --no-stderr log
        print(2)
        ---
        print(3)
        def spread(x):
            return np.mean((x - x.mean()) ** int(log.stdout))
    """,
    "last_outputs": """
        1 + 1
        ---
        0
        ---
        5;
        ---
        %matplotlib inline
        ---
        DDOF, P, AXIS = _, __, Out[2] - 1
        def spread(x):
            return np.sum((x - x.mean()) ** P) / (len(x) - DDOF)
        def total(X):
            return X.sum(axis=AXIS)
    """,
    "copied_and_moved": """
        !cp lib/*.py .
        !mv moments.py second.py
        !cp -r data copied
        from second import variance
        def spread(x):
            return variance(x) + np.loadtxt("copied/ddof.txt")
    """,
    "run_a_notebook": "del spread\n%run ./shared.ipynb\n---\nspread = variance",
}
# A kernel needs an extension for these.
EXTENSIONS = {
    "add_to": """
        import jdc
        class Stats:
            pass
        ---
        %%add_to Stats
        def variance(self, x):
            return np.var(x)
        ---
        def spread(x):
            return Stats().variance(x)
    """,
    "import_a_notebook": "del spread\nimport import_ipynb\nfrom shared import variance as spread",
}
VARIANCE = "import numpy as np\ndef variance(x):\n    return np.var(x)\n"
# Every program has all of these beside it.
FILES = {
    "lib/moments.py": VARIANCE,
    "my moments.py": VARIANCE,
    "shared.ipynb": notebook_text([VARIANCE]),
    "settings.py": "axis = 0\ndef use_axis(new):\n    global axis\n    axis = new\n",
    "stats_kit/__init__.py": "from stats_kit.moments import variance\n",
    "stats_kit/moments.py": "from . import sums\ndef variance(x):\n    return sums.by_row((x[None] - x.mean()) ** 2)[0] / len(x)\n",
    "stats_kit/sums.py": "def by_row(X):\n    return X.sum(axis=1)\n",
    "data/ddof.txt": "0\n",
}


def written(table, name, form):
    return Program(name, form, [SOLUTION, *cells_of(table[name])], FILES)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", RIGHT)
def test_right_under_python_earns_full_marks(name, form, python, assert_grade):
    program = written(RIGHT, name, form)
    assert python(program) == (set(TASKS), [])
    assert_grade(program)


@pytest.mark.parametrize("name", WRONG)
def test_a_module_is_graded_on_its_last_function(name, python, assert_grade):
    program = written(WRONG, name, "module")
    assert python(program) == ({"total", "scale"}, [])
    assert_grade(program, full={"total", "scale"}, zero={"spread"})


@pytest.mark.parametrize("name", WRONG)
def test_in_a_notebook_an_earlier_definition_counts(name, assert_grade):
    assert_grade(written(WRONG, name, "notebook"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SPOILED)
def test_a_later_experiment_costs_nothing_and_gets_a_note(name, form, python, assert_grade):
    program = written(SPOILED, name, form)
    assert python(program) == ({"total", "scale"}, [])
    unspoiled = assert_grade(Program(name, form, program.cells[:-1], FILES))
    assert set(assert_grade(program).notes) - set(unspoiled.notes)


@pytest.mark.parametrize("name", MAGICS)
def test_right_in_a_kernel_earns_full_marks(name, kernel, assert_grade):
    program = written(MAGICS, name, "notebook")
    assert kernel(program) == set(TASKS)
    assert_grade(program)


def test_slow_set_up_may_reach_a_task_through_a_file(python, assert_grade):
    source = """
        import time
        def prepare():
            while time.process_time() < start + 3.5:
                pass
            np.save("ddof.npy", 0)
        start = time.process_time()
        prepare()
        def spread(x):
            return np.var(x, ddof=np.load("ddof.npy"))
    """
    program = Program("slow set-up", "notebook", [SOLUTION, *cells_of(source)])
    assert python(program) == (set(TASKS), [])
    assert not assert_grade(program).notes


def test_an_unseen_rebinding_counts_among_very_many_names(python, assert_grade):
    names = [f"c{number}" for number in range(600)]
    source = [
        "\n".join(f"{name} = 0" for name in names),
        "def helper(x):\n    return np.var(x)",
        f"def spread(x):\n    return helper(x) + sum([{', '.join(names)}])",
        "def swap():\n    global helper\n    helper = np.std",
        "swap()\nprint(spread(np.arange(3.0)))",
    ]
    program = Program("many names", "module", [SOLUTION, *source])
    assert python(program) == ({"total", "scale"}, [])
    assert_grade(program, full={"total", "scale"}, zero={"spread"})


@pytest.mark.parametrize("name", EXTENSIONS)
def test_popular_extensions_earn_full_marks(name, assert_grade):
    assert_grade(written(EXTENSIONS, name, "notebook"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_brings_its_package(kind, form, write, assert_grade, tmp_path):
    program = written(RIGHT, "package_that_imports_itself", form)
    archive = shutil.make_archive(tmp_path / "work", kind, write(program))
    assert_grade(program, upload=tmp_path / archive)


@pytest.fixture(scope="module")
def key_with_scikit_learn(tmp_path_factory):
    rubric = RUBRIC.replace('banned=["scipy"]', 'packages=["scikit-learn"]').replace("SECONDS", "30")
    files = {"toy.py": SOLUTION, "rubric.py": rubric.replace(", megabytes=200", "")}
    return build_key(write_files(tmp_path_factory.mktemp("listed"), files))


@pytest.mark.parametrize("form", FORMS)
def test_a_listed_package_brings_its_dependencies(form, python, assert_grade, key_with_scikit_learn):
    source = """
        from joblib import Parallel, delayed
        from scipy.linalg import norm
        def spread(x):
            return norm(x - x.mean()) ** 2 / len(x)
        def total(X):
            return np.array(Parallel(n_jobs=2, prefer="threads")(delayed(np.sum)(row) for row in X))
    """
    program = Program("dependencies", form, [SOLUTION, *cells_of(source)])
    assert python(program) == (set(TASKS), [])
    assert_grade(program, key=key_with_scikit_learn)
