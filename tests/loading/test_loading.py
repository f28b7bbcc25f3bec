"""What a submission means. Each source must leave `spread` right, unless the test says otherwise."""

import random
import sys
import textwrap

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.loading.program import Program
from autograder.loading.statements import attempted
from autograder.sandbox import load_limits
from autograder.submission import Submission
from tests.toy import SOLUTION, write_toy

HANG = "sum(iter(int, 1))"
USES_TABLE = "\ndef spread(x): return np.mean((x - x.mean()) ** TABLE[0])"


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    for name in ("NEEDED_SECONDS", "OTHER_SECONDS", "LEAST_SECONDS"):
        monkeypatch.setattr(load_limits, name, 0.2)


@pytest.mark.parametrize(
    "source",
    [
        "TABLE = []\nTABLE.append(2)",
        "TABLE = {}\nfor i in range(2): TABLE[i] = 2",
        "TABLE = [1]\nTABLE[0] += 1",
        "one = 1\none += 1\nTABLE = [one]",
        "TABLE = [0]\nalias = TABLE\nalias[0] = 2",
        "TABLE = np.zeros(1)\nnp.copyto(TABLE, 2)",
        "TABLE = np.ones(1)\nnp.add(TABLE, 1, out=TABLE)",
        "def fill(table): table.append(2)\nTABLE = []\nfill(TABLE)",
        "def inner():\n    global TABLE\n    TABLE = [2]\ndef setup(): inner()\nsetup()",
        "TABLE = []\ndef register(f): TABLE.append(f()); return f\n@register\ndef two(): return 2",
        "try:\n    import torch\n    TABLE = [0]\nexcept ImportError:\n    TABLE = [2]",
        "if True:\n    TABLE = [k for k in (2,)]",
        "import pandas, math\nTABLE = [math.sqrt(4)]",
        "try:\n    import seaborn\n    import math\nexcept ImportError:\n    pass\nTABLE = [math.sqrt(4)]",
        "TABLE = [two + 0]\ntwo = one + one\none = 1",
        "def get(power=TWO): return power\nTABLE = [get()]\nTWO = 2",
        "@same\ndef two(): return 2\nTABLE = [two()]\ndef same(f): return f",
        f"if True:\n    TABLE = [2]\n    {HANG}",
        "from math import *\nTABLE = [sqrt(4)]",
        "from __future__ import annotations\nTABLE: Undefined = [2]",
        "def two(): return 2\nTABLE = [two()]\ndef two(): return 3",
        "def two(): return 2\nTABLE = [globals()['t' + 'wo']()]",
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    power: int = 2\nTABLE = [C().power]",
        "TABLE = [2]\nif __name__ == '__main__':\n    TABLE = [3]",
        "TABLE = [2]\nnotes = '''\ndef spread(x): (\n'''\ndef broken(:\n    pass",
    ],
)
def test_what_a_function_needs_is_run(run, source):
    assert run(source + USES_TABLE).score == 12


@pytest.mark.parametrize(
    "experiment",
    [
        f"x = {HANG}",
        f"X = factor = {HANG}",
        f"spread = spread(np.ones({HANG}))",
        f"for scale in range({HANG}): pass",
        f"np.random.seed({HANG})",
        f"def draw(ax, p): ax.plot(p)\ndraw({HANG}, np.log(2))",
        f"def draw(ax, f): ax.plot(f(0))\nax = {HANG}\ndraw(ax, spread)",
        f"for row in np.eye({HANG}): row[0] = 1",
        f"tau = np.pi\ntau *= {HANG}",
        f"np.random.shuffle(np.arange({HANG}))",
        "try:\n    import numpy as np\n    import scipy\nexcept ImportError:\n    pass",
        "def evaluate(f): return 0.5\nspread = evaluate(total)",
        "result = 1j\nspread = result.real",
        "if np.pi:\n    from math import pi\n    spread = pi",
        "try:\n    from scipy.stats import tvar as spread\nexcept ImportError:\n    pass",
        f"TABLE = [2]{USES_TABLE}\nfor TABLE in [[3]]: print(TABLE)",
        f"TABLE = {HANG}\nTABLE = [2]{USES_TABLE}",
        "best = 0.5\nspread = best",
        "spread = lambda x: x.var()\nspread = spread(np.ones(2))",
        "from numpy import var\ndef spread(x): return var(x)\nvar = np.var([1, 2])",
        "from scipy.stats import tvar as spread",
        f"def unused(a={HANG}): pass",
        f"TABLE = [2]{USES_TABLE}\nprint(TABLE, {HANG})",
        f"def total(X): return [sum(row) for row in X]\nsum = {HANG}",
        f"CALLS = []\ndef total(X): CALLS.append(1); return X.sum(1)\ntotal({HANG})",
    ],
)
@pytest.mark.parametrize("as_notebook", [False, True])
def test_an_experiment_costs_nothing(run, experiment, as_notebook):
    assert run([experiment] if as_notebook else experiment).score == 12


@pytest.mark.parametrize(
    "cells",
    [
        ["TABLE = [2]", USES_TABLE, "TABLE = [3]\nprint(spread(np.ones(2)))"],
        ["TABLE = [2]" + USES_TABLE, f"for TABLE[0] in range({HANG}): spread(np.ones(2))"],
        ["TABLE = [2]", USES_TABLE, "def demo(): spread(np.ones(2))", "TABLE[0] = 3\ndemo()"],
        ["TABLE = [2]", USES_TABLE, "TABLE = np.random.rand(5)"],
        ["TABLE = [3]", USES_TABLE, "TABLE = [2]"],
        ["TABLE = [3]", USES_TABLE + "\nTABLE = [2]\nspread(np.ones(2))"],
        ["TABLE = {}", USES_TABLE, "TABLE[0] = 2\nspread(np.ones(2))"],
        [USES_TABLE, "TABLE = [2]\nspread(np.ones(2))"],
        [
            "F = {0: 0}\ndef spread(x): return F[1](x)",
            "def f(x): return x.var()\nF[1] = f\nspread(np.ones(2))",
        ],
        ["def two(): return math.sqrt(4)\nTABLE = [two()]", USES_TABLE, "import math"],
        [USES_TABLE, f"if __name__ == '__main__':\n    TABLE = [2]\n    {HANG}"],
    ],
)
def test_a_notebook_keeps_its_settings_and_drops_its_experiments(run, cells):
    assert run(cells).score == 12


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (["TABLE = [2]", USES_TABLE, "TABLE = [3]\nspread(np.ones(2))"], "cell 4, line 1: TABLE = [3]"),
        (["spread = spread(np.ones(2))"], "cell 2, line 1: spread = spread(np.ones(2))"),
        (["def spread(x): return x.std()"], "cell 2, line 1: def spread(x): return x.std()"),
        (["def spread(x) return x.var()"], "cell 2, line 1: def spread(x) return x.var()"),
        (["def v(x): return x.var()\ndef spread(x): return v(x)", "def v(x): return 0"], "cell 3, line 1: def v"),
        ("spread = spread(np.ones(2))", "line 14: spread = spread(np.ones(2))"),
        (f"TABLE = [2]{USES_TABLE}\nTABLE[0] = 3\nprint(spread(np.ones(2)))", "line 16: TABLE[0] = 3"),
        ("TABLE = [two]\ntwo = 2" + USES_TABLE, "line 14: TABLE = [two]"),
        ("spread = lambda x: np.empty(15 * 10**6).size * 0 + x.var()\nbig = np.empty(15 * 10**6)", "line 15: big"),
    ],
)  # fmt: skip
def test_mercy_comes_with_a_note(run, source, line):
    report = run(source)
    assert report.score == 12
    assert any(note.startswith("Graded spread with") and line in note for note in report.notes)


@pytest.mark.parametrize(
    "source",
    [
        "def spread(x): return 0",
        "spread = (lambda: np.std)()",
        "globals()['spread'] = np.std",
        "def install():\n    right = spread\n    globals()['spread'] = lambda x: 2 * right(x)\ninstall()",
        "class V:\n    f = staticmethod(np.var)\ndef spread(x): return V.f(x)\ndef patch(): V.f = np.std\npatch()",
        "F = {'v': np.var}\ndef spread(x): return F['v'](x)\nF.update(v=np.std)",
        "def v(x): return x.var()\ndef spread(x): return v(x)\nv = np.std",
    ],
)  # fmt: skip
def test_a_module_is_graded_on_its_last_function(run, source):
    assert run(f"{source}\nprint(spread(np.ones(2)))\nspread = spread(np.ones(2))").score == 8


def test_a_setting_that_no_experiment_follows_stands_in_a_module(run):
    assert run(f"TABLE = [2]{USES_TABLE}\nTABLE = [3]").score == 8


def test_a_skipped_statement_cannot_cost_hidden_points(run):
    recursive = (
        "def depth(n): return n and 1 + depth(n - 1)\ndef spread(x): return x.var() + 0 * depth(50 * len(x))"
    )
    assert run([recursive, "import sys\nsys.setrecursionlimit(10**4)"]).score == 12


def test_no_line_is_listed_as_not_run_when_a_task_fails(run):
    report = run(["def total(X): return 1", "print(np.pi)"], first=SOLUTION.replace("total", "other"))
    assert report.score == 8
    assert not any("not run" in note for note in report.notes)


def test_feedback_is_about_the_last_definition_and_not_its_result(run):
    cells = ["def spread(x): return 0", "def spread(x): return x.var(ddof=1)", "spread = spread(np.ones(2))"]
    for source in (cells, "\n".join(cells)):
        report = run(source, first=SOLUTION.replace("spread", "other"))
        assert {result.diagnosis for result in report.results if not result.passed} == {"bessel"}


def test_a_task_that_overwrites_another_costs_it_nothing(run):
    assert run("def total(X):\n    global spread\n    spread = X.sum(1)\n    return spread").score == 12


def test_many_hangs_leave_later_set_up_running(run):
    assert run("TABLE = []\n" + f"{HANG}\n" * 14 + "TABLE.append(2)" + USES_TABLE).score == 12


def test_long_chains_of_cells_out_of_order_are_run(run):
    links = "".join(f"a{i} = a{i + 1}\n" for i in range(1000))
    assert run([f"TABLE = [a0]\n{links}a1000 = 2", USES_TABLE]).score == 12


def test_an_annotation_that_names_an_absent_package_costs_nothing(run):
    assert run("import pandas as pd\ndef spread(x: pd.Series): return x.var()").score == 12


def test_a_helper_with_a_standard_modules_name_is_used_and_named(run):
    report = run("from statistics import my_var as spread", statistics="def my_var(x): return x.var()")
    assert report.score == 12
    assert "statistics.py has the name of Python's own" in report.notes[0]


def test_a_syntax_error_names_the_version(run):
    message = run("def spread(x): return t'{x}' $").results[2].message
    assert "Python {}.{}".format(*sys.version_info) in message


def test_pasted_data_past_the_limit_costs_only_its_users(run):
    report = run(f"TABLE = [{'2,' * 10**6}]{USES_TABLE}")
    assert report.score == 8
    assert "too large to load" in report.results[2].message


@pytest.mark.parametrize(("fit", "names"), [("raise NotImplementedError", set()), ("self.X = X", {"PCA"})])
def test_a_given_constructor_does_not_fill_in_a_class(fit, names):
    text = f"class PCA:\n    def __init__(self): self.k = 1\n    def fit(self, X): {fit}"
    assert attempted(Submission.of_text("toy.py", text).main) & {"PCA"} == names


@pytest.mark.parametrize(
    "redefinition",
    ["def spread(x)\n    return 0", "def spread(x, x): pass", "@undefined\ndef spread(x): return x.var()"],
)
def test_a_broken_last_definition_never_falls_back(run, redefinition):
    results = [result for result in run(redefinition).results if not result.passed]
    assert {(result.task, result.outcome) for result in results} == {("spread", "error")}
    assert "toy.py, line 14" in results[0].message


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("def spread(x):\n    'Doc.'\n    pass", "unattempted"),
        ("def spread(x):\n    n = len(x)\n    raise NotImplementedError", "unattempted"),
        ("def spread(x):\n    # TODO\n    pass\n    return x.var()\n    raise NotImplementedError", "passed"),
        ("def spread(x): pass\nspread = np.var", "passed"),
        ("def spread(x): return 0\nif np.pi:\n    spread = np.var", "passed"),
        ("def twice(f): return lambda x: 2 * f(x)\nspread = twice(spread)", "wrong"),
        ("import functools\nspread = functools.partial(np.var, ddof=0)", "passed"),
        ("def spread(x):\n    from scipy import stats\ndef spread(x): return x.var()", "passed"),
    ],
)
def test_outcomes_of_stubs_and_rebindings(run, source, outcome):
    assert {result.outcome for result in run(source).results if result.task == "spread"} == {outcome}


def test_a_misspelt_name_is_pointed_out(run, sandbox, tmp_path):
    submission = Submission.of_text("toy.py", SOLUTION.replace("spread", "Spred"))
    result = grade(build_key(write_toy(tmp_path)), submission, sandbox, ["spread"]).results[0]
    assert result.outcome == "missing"
    assert "It has Spred" in result.message


@pytest.mark.parametrize(
    "source",
    [
        "from utils import variance\ndef spread(x): return variance(x)",
        "from utils import *\ndef spread(x): return variance(x)",
        "def spread(x):\n    import utils\n    return utils.variance(x)",
        "from lib.stats import variance as spread",
        "from everything import *",
    ],
)
def test_helper_modules_load_by_the_same_rule(run, source):
    utils = f"from lib.stats import variance\n{HANG}\ndef plot(): import scipy\ndef broken(:"
    others = {"numpy": "1 / 0", "everything": "def spread(x): return x.var()"}
    source = "def spread(x): pass\n" + source
    stats = "from .powers import TWO\ndef variance(x): return ((x - x.mean()) ** TWO).mean()"
    assert run(source, utils=utils, lib__stats=stats, lib__powers="TWO = 2", **others).score == 12


@pytest.mark.parametrize("indent", ["", "    "])
def test_a_fallback_for_a_banned_package_that_is_absent_is_not_banned(run, indent):
    guarded = (
        "try: from scipy.ndimage import variance\nexcept ImportError: from numpy import var as variance\n"
    )
    if indent:
        source = f"def spread(x):\n{textwrap.indent(guarded, indent)}    return variance(x)"
    else:
        source = f"{guarded}def spread(x): return variance(x)"
    assert run(source).score == 12


def test_errors_and_bans_in_a_helper_cite_the_helper(run):
    for body, words in (("return x[99]", "IndexError"), ("import scipy", "scipy is not allowed")):
        message = run("from utils import f as spread", utils=f"def f(x):\n    {body}").results[2].message
        assert words in message
        assert f"utils, line 2: {body}" in message


@pytest.mark.parametrize(
    "text",
    [
        "x = " + "(" * 5000,
        "x = " + "1 + " * 100_000 + "1",
        "x = " + "-" * 100_000 + "1",
        "x = (\n" * 5000,
        "\0",
    ],
    ids=["brackets", "sum", "signs", "unclosed", "nul"],
)
def test_source_that_strains_the_parser_costs_nothing(run, text):
    assert run(text).score == 12


def test_any_damage_to_one_function_leaves_the_others_planned():
    rng = random.Random(0)
    start, end = SOLUTION.index("    return np.mean"), SOLUTION.index("\n\n\ndef scale")
    for _ in range(300):
        at = rng.randrange(start + 4, end)
        damage = rng.choice(["(", ")", "'", '"""', "\\", "\n", "\n\t", ":", "\n  ", "def ", "@", "\u201c"])
        submission = Submission.of_text("toy.py", SOLUTION[:at] + damage + SOLUTION[at:])
        assert attempted(submission.main) >= {"total", "scale"}
        assert Program(submission).graph.source_of("scale") == "def scale(X, factor):\n    return X * factor"


def test_many_skipped_statements_are_listed_by_number(run):
    assert run(["print(1)"] * 9).notes[0].endswith("in cells 2, 3, 4, 5, 6, 7, 8, 9, 10.")


def test_imports_that_every_cell_repeats_use_up_no_mercy(run):
    report = run(["def spread(x):\n    return np.std(x)", *["import numpy as np"] * 20])
    assert report.score == report.max_score
