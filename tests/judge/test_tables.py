"""Verdicts and feedback for tables and sparse matrices."""

import subprocess
import sys
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.judge.compare import is_close
from autograder.judge.tolerance import Rules
from autograder.key.store import dump_key
from autograder.submission import Submission
from autograder.values import wire
from autograder.values.answers import encode_answer
from tests.judge.libraries import attempts_at
from tests.support import write_files

SOLUTION = """
import numpy as np
import pandas as pd
import scipy.sparse

def ranked(df):
    return df.assign(total=df.price * df.n).sort_values("total")

def means(df):
    return df.groupby("city")[["price"]].mean()

def dates(df):
    return pd.to_datetime(df.day)

def wide(df):
    return df.set_index("city")[["price"]].T

def cheapest(df):
    return df.nsmallest(2, "price")

def doubled(matrix):
    return 2 * matrix
"""
PUBLIC = """
def are_cheap(result, case):
    return bool(result["price"].sum() <= case.args[0]["price"].nsmallest(2).sum() + 1e-9)
"""
RUBRIC = """
import numpy as np
import pandas as pd
import scipy.sparse
import kit, public
from autograder.authoring import Assignment

assignment = Assignment(kit, title="Kit", seed=3, packages=["pandas", "scipy"])

def sales(rng, size):
    prefix = "SECRET" if size.hidden else "c"
    n = size.n + 2
    df = pd.DataFrame({
        "city": [f"{prefix}{at % 3}" for at in range(n)],
        "price": rng.uniform(1, 9, n),
        "n": rng.integers(1, 9, n),
        "day": [f"2024-01-{day:02}" for day in rng.integers(1, 29, n)],
    }, index=[f"{prefix}-row{at}" for at in range(n)])
    df.iloc[1, 1] = np.nan
    size.require((df.price * df.n).round(6).is_unique and df.price.is_unique)
    return df

for name, judge in {"ranked": None, "means": None, "dates": None, "wide": None, "cheapest": public.are_cheap}.items():
    def draw(rng, size):
        return sales(rng, size)
    draw.__name__ = name
    task = assignment.task(points=4, cases=(3, 3), judge=judge)(draw)
    if name == "means":
        @task.mistake("Those are sums.")
        def summed(df):
            return df.groupby("city")[["price"]].sum()

@assignment.task(points=4, cases=(3, 3))
def doubled(rng, size):
    return scipy.sparse.csr_array(np.triu(rng.normal(size=(size.n, size.d))))
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {"kit.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC}
    return build_key(write_files(tmp_path_factory.mktemp("kit"), files))


@pytest.fixture(scope="module")
def attempt(key, sandbox):
    return attempts_at(key, SOLUTION, sandbox)


@pytest.mark.parametrize(
    ("task", "expression"),
    [
        ("ranked", "right[right.columns[::-1]].astype({'n': float, 'city': 'category'})"),
        ("ranked", "right.convert_dtypes().rename_axis('row')"),
        ("dates", "right.astype('datetime64[s]').rename('when')"),
        ("cheapest", "right.iloc[::-1].reset_index(drop=True)"),
        ("doubled", "right.toarray()"),
        ("doubled", "scipy.sparse.lil_matrix(right)"),
    ],
)
def test_values_count_and_types_do_not(attempt, task, expression):
    assert [result.outcome for result in attempt(task, expression)] == ["passed"] * 2


@pytest.mark.parametrize(
    ("task", "expression", "slug", "words"),
    [
        ("ranked", "right.drop(columns='total')", "missing-column", "lacks the column 'total'"),
        ("ranked", "right.assign(**{x.city.iloc[0]: 1})", "extra-column", "extra column 'c0'"),
        ("ranked", "right.reset_index(drop=True)", "index-reset", "has the right values, but"),
        ("ranked", "right.iloc[::-1]", "row-order", "another order"),
        ("ranked", "right.dropna()", "wrong-rows", "too few rows"),
        ("ranked", "right.fillna(0)", "missing-values", "result['price']"),
        ("ranked", "right.assign(total=-right.total)", "sign-flipped", "result['total']"),
        ("ranked", "right.assign(city=right.city.str.swapcase())", None, "result['city']"),
        ("ranked", "right.to_numpy()", "wrong-type", "should be a DataFrame"),
        ("ranked", "x.insert(0, 'new', 1) or right", "changed-arguments", "`inplace=True`"),
        ("means", "right.price", "wrong-type", "a DataFrame, not a Series"),
        ("means", "right.reset_index()", "index-reset", "in a column"),
        ("means", "right.T", "transposed", "wrong way round"),
        ("means", "x.groupby('city')[['price']].sum()", "summed", "Those are sums."),
        ("means", "x.groupby('city')", "wrong-type", "should be a DataFrame"),
        ("dates", "x.day", "wrong-dtype", "text where dates"),
        ("wide", "right.iloc[:, 1:]", "missing-column", "lacks the column 'c0'"),
        ("wide", "right ** 3", None, "result['c0']"),
        ("cheapest", "x.nlargest(2, 'price')", None, "standard"),
        ("doubled", "-right", "sign-flipped", "wrong sign"),
        ("doubled", "scipy.sparse.coo_array((10**8, 10**8))", "wrong-shape", "wrong shape"),
    ],
)
def test_the_cause_is_named_and_no_hidden_label_is(attempt, task, expression, slug, words):
    public, hidden = attempt(task, expression)
    assert not public.passed and not hidden.passed
    assert public.diagnosis == hidden.diagnosis == slug
    assert words in public.message
    assert "secret" not in hidden.message.lower()


def test_the_example_can_be_pasted(key, attempt):
    public, _ = attempt("ranked", "right.assign(total=right.total ** 3)")
    call, *_, difference = public.example.splitlines()
    pasted = eval(call, {"pd": pd, "ranked": lambda df: df})
    pd.testing.assert_frame_equal(pasted, key.tasks[0].checks[0].cases[0].args[0])
    assert difference.startswith("result['total']: first difference, in row 'c-row")


def test_one_wrong_table_made_two_ways_has_one_fingerprint(attempt):
    ways = "x.city.str.upper()", "x.city.map(str.upper)", "x.city.str.lower()"
    first, second, third = (
        attempt("ranked", f"right.assign(city={way} + '!')")[0].fingerprint for way in ways
    )
    assert first == second != third


def test_the_grader_imports_no_library_to_judge_or_to_diagnose(key, tmp_path):
    (tmp_path / "key").write_bytes(dump_key(key))
    (tmp_path / "kit.py").write_text(SOLUTION.replace("df.n)", "df.n * 2)").replace("2 * matrix", "matrix"))
    program = """
        import pathlib, sys
        from autograder.grading import grade
        from autograder.key.store import load_key
        from autograder.sandbox.sandboxes import open_sandbox
        from autograder.submission import Submission

        folder = pathlib.Path(sys.argv[1])
        work = Submission.of_text("kit.py", (folder / "kit.py").read_text())
        with open_sandbox() as sandbox:
            report = grade(load_key((folder / "key").read_bytes()), work, sandbox, ["ranked", "doubled"])
        print(*{result.diagnosis for result in report.results}, *{"pandas", "scipy"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", dedent(program), tmp_path]).split() == [
        b"constant-factor"
    ]


FRAME = pd.DataFrame({"a": [3, 1, 1], "b": [0.5, np.nan, 0.1 + 0.2], "c": ["x", "y", "z"]})
SERIES = pd.Series([1.0, 2.0], ["u", "v"])
LARGE = scipy.sparse.eye(10**5, format="csr")


@pytest.mark.parametrize(
    ("actual", "expected", "options", "passes"),
    [
        (FRAME.iloc[::-1].round(9), FRAME, {"check_row_order": False}, True),
        (FRAME.assign(a=[1, 3, 1]), FRAME, {"check_row_order": False}, False),
        (SERIES.iloc[::-1], SERIES, {"check_row_order": False}, True),
        (SERIES.set_axis(["v", "u"]), SERIES, {"check_row_order": False}, False),
        (SERIES.set_axis(["v", "u"]), SERIES, {"check_index": False}, True),
        (FRAME[["c", "b", "a"]], FRAME, {"check_column_order": True}, False),
        (FRAME.astype({"a": float}), FRAME, {"check_type": True}, False),
        (FRAME.astype({"c": object}), FRAME, {"check_type": True}, True),
        (FRAME.fillna(0), FRAME, {}, False),
        (SERIES.to_dict(), SERIES, {}, True),
        (SERIES, SERIES.to_dict(), {}, True),
        (SERIES.to_numpy(), SERIES, {}, False),
        ([3, 1, 1], FRAME.a, {}, True),
        (FRAME.c, ["x", "y", "z"], {}, True),
        (FRAME.columns, ["a", "b", "c"], {}, True),
        (FRAME[["a"]], np.array([[3], [1], [1]]), {}, True),
        (np.eye(2), scipy.sparse.eye(2), {"check_type": True}, False),
        (scipy.sparse.eye(2), np.eye(2), {}, True),
        (LARGE.tocoo() * (1 + 1e-9), LARGE, {}, True),
        (scipy.sparse.eye(10**5, k=1), LARGE, {}, False),
        (pd.Timestamp("2024-01-31"), np.datetime64("2024-01-31"), {}, True),
        (pd.Timestamp("2024-01-31", tz="UTC"), pd.Timestamp("2024-01-31"), {}, False),
        ([2**63 + 3, 5], np.array([2**63 + 3, 5], np.uint64), {}, True),
        ([2**63 + 2, 5], np.array([2**63 + 3, 5], np.uint64), {}, False),
    ],
)
def test_what_may_stand_for_what(actual, expected, options, passes):
    actual, expected = (wire.decode(encode_answer(value)) for value in (actual, expected))
    assert is_close(actual, expected, Rules(**options)) is passes


def test_a_dense_array_of_a_million_entries_stands_for_a_sparse_matrix(sandbox, tmp_path):
    rubric = """
        from autograder.authoring import Assignment
        import kit

        assignment = Assignment(kit, title="Kit", seed=1, packages=["scipy"])

        @assignment.task(points=1, cases=(1, 1))
        def identity(rng, size):
            return (int(rng.integers(990, 1000)),)
    """
    solution = "import scipy.sparse\n\ndef identity(n):\n    return scipy.sparse.identity(n)\n"
    key = build_key(write_files(tmp_path / "hw", {"rubric.py": dedent(rubric), "kit.py": solution}))
    dense = Submission.of_text("kit.py", "from numpy import eye as identity\n")
    assert grade(key, dense, sandbox).score == 1
