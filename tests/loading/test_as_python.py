"""Programs that depend on what Python does about errors, settings and its own source."""

import pytest

from autograder.loading.parsing import MAX_STATEMENTS
from tests.loading.test_loading import USES_TABLE

BOTH_FORMS = pytest.mark.parametrize("form", [str, lambda source: [source]], ids=["module", "notebook"])
FALLBACK = (
    "try:\n    from fast import power\nexcept ImportError:\n    def power(): return 2\nTABLE = [power()]"
)


def catching(error):
    return f"def spread(x):\n    try:\n        return np.exp(x * 0 + 1e3)\n    except {error}:\n        return x.var()"


@BOTH_FORMS
@pytest.mark.parametrize(
    "source",
    [
        "np.seterr(over='raise')\n" + catching("FloatingPointError"),
        "import warnings\nwarnings.filterwarnings('error')\n" + catching("RuntimeWarning"),
        "np.seterr(all='raise')\ndef spread(x): return x.var() + np.exp(-1e3)",
        "from numpy import square\ntry:\n    import numba\n    from math import exp as square\n"
        "except ImportError: pass\ndef spread(x): return square(x - x.mean()).mean()",
        "from matplotlib import pylab\ndef spread(x): return pylab.var(x)",
        "import inspect\ndef spread(x): return x.var() * inspect.getsource(spread).startswith('def spread')",
        "import getpass\ndef spread(x): return getpass.getuser() and x.var()",
        "if np.pi == 0: pass\n" + "elif np.pi == 0: pass\n" * 1100 + "else: TABLE = [2]" + USES_TABLE,
        "TABLE = [2" + "+0" * 1200 + "]" + USES_TABLE,
    ],
    ids=lambda source: source[:30],
)
def test_right_work_earns_full_marks(run, form, source):
    assert run(form(source)).score == 12


def test_a_module_can_open_itself(run):
    assert run("TABLE = [len(open('toy.py').read(2))]" + USES_TABLE).score == 12


@pytest.mark.parametrize(
    "helpers",
    [
        {"fast": "import numba\ndef power(): return numba.two"},
        {"fast": "from gpu import power", "gpu": "import numba\ndef power(): return numba.two"},
    ],
)
def test_a_helpers_error_reaches_the_students_try(run, helpers):
    assert run(FALLBACK + USES_TABLE, **helpers).score == 12


def test_a_helper_within_a_try_is_still_forgiven_a_needless_import(run):
    source = "try:\n    from fast import power\nexcept ImportError:\n    pass\nTABLE = [power()]"
    assert run(source + USES_TABLE, fast="import numba\ndef power(): return 2").score == 12


@pytest.mark.parametrize(
    "source",
    [
        "def spread(x, k=1): return k * x.var()\nspread.__defaults__ = (2,)",
        "class Box: pass\ndef bad(x): return x.std()\nbox = Box()\nbox.inner = Box()\nbox.inner.f = np.var\n"
        "def spread(x): return box.inner.f(x)\nbox.inner.f = bad\nprint(spread(np.ones(2)))",
    ],
)
def test_a_module_that_ends_with_a_wrong_function_gets_no_mercy(run, source):
    assert {result.task for result in run(source).results if not result.passed} == {"spread"}


def test_only_input_is_said_to_wait_for_input(run):
    def message(body):
        report = run(f"import pickle\ndef spread(x): return {body}")
        return next(result.message for result in report.results if not result.passed)

    assert "waits for input" in message("input()")
    assert "waits for input" not in message("pickle.loads(b'')")


def test_a_plot_as_a_result_is_no_recursion(run):
    report = run("import matplotlib.pyplot as plt\ndef spread(x): return plt.plot(x)")
    assert {result.outcome for result in report.results if result.task == "spread"} == {"wrong"}


def test_a_file_named_after_a_built_in_module_hides_nothing(run):
    assert run("import time", time="x = 1").notes == ()


def test_too_many_statements_are_refused_by_name(run):
    report = run(["1\n" * (MAX_STATEMENTS + 1)])
    assert report.score == 12
    assert f"{MAX_STATEMENTS:,} top-level statements" in "\n".join(report.notes)


def test_a_helpers_missing_package_is_told_once(run):
    (note,) = run("import gpu", gpu="import numba\nfast = numba.njit\nfaster = fast(len)").notes
    assert "import numba" in note
