"""Whatever a generator draws reaches student code as it was drawn, or is refused when the key is built."""

import collections
import datetime
import enum
import pickle
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.authoring.build import build_key
from autograder.errors import RubricError
from autograder.grading import grade
from autograder.submission import Submission
from tests import strategies
from tests.support import write_files

# The reference and the student both return this account of their argument.
DESCRIBE = """
import numpy as np

def describe(value):
    kind = type(value).__name__
    if isinstance(value, np.ma.MaskedArray):
        return [kind, describe(value.data), describe(np.ma.getmaskarray(value)), describe(value.fill_value)]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [kind, repr(value.shape), *map(describe, value.flat)]
    if isinstance(value, np.ndarray | np.generic):
        return [kind, value.dtype.str, repr(value.shape), value.tobytes().hex()]
    if hasattr(value, "requires_grad"):
        return [kind, str(value.dtype), value.requires_grad, value.tolist()]
    if hasattr(value, "toarray"):
        return [kind, describe(value.toarray())]
    if hasattr(value, "to_numpy"):
        return [kind, repr(value), repr(getattr(value, "dtypes", None))]
    if isinstance(value, dict):
        return [kind, repr(getattr(value, "default_factory", None)), *map(describe, value.items())]
    if isinstance(value, list | tuple):
        return [kind, repr(getattr(value, "_fields", None)), *map(describe, value)]
    return [kind, ascii(sorted(value) if isinstance(value, set) else value)]

def account(value):
    return repr(describe(value))
"""
RUBRIC = """
import pickle
import echo
from autograder.authoring import Assignment, exact

assignment = Assignment(echo, title="Echo", seed=1, packages=PACKAGES)

@assignment.task(points=4, cases=(1, 1), judge=exact)
def account(rng, size):
    return (pickle.loads(PICKLED),)
"""
Pair = collections.namedtuple("Pair", "low high")
Colour = enum.IntEnum("Colour", "RED")


class Row(list):
    pass


any_dtype = st.one_of(
    arrays.scalar_dtypes(),
    arrays.unicode_string_dtypes(max_len=3),
    arrays.byte_string_dtypes(max_len=3),
    arrays.array_dtypes(max_size=2),
).filter(lambda dtype: dtype.kind not in "fc" or dtype != np.float64)
# Not float64, whose entries a key's builder nudges.
any_array = arrays.arrays(any_dtype, strategies.shapes)
masked = arrays.arrays(st.sampled_from(["i8", "f4", "U2", "?"]), strategies.shapes).flatmap(
    lambda data: arrays.arrays(bool, data.shape).map(lambda mask: np.ma.array(data, mask=mask))
)
DATA = [
    np.array(["spam", "ham"]),
    np.ma.array([1, 2], mask=[0, 1], fill_value=7),
    np.array([None, "a", [1]], object),
    np.array(["2024-01-31"], "M8[D]"),
    np.arange(2, dtype=">i4"),
    np.str_("a"),
    np.datetime64("2024-01"),
    range(3),
    Pair(1, 2),
    collections.OrderedDict(b=1, a=2),
    collections.Counter("aab"),
    collections.defaultdict(list, a=[1]),
]
LIBRARY_DATA = [
    pd.Series([1, 2], index=["a", "b"], name="n"),
    pd.DataFrame({"x": [1, 2], "y": pd.Categorical(["b", None]), "z": pd.array([None, 1], "Int8")}),
    pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["u", "v"]),
    pd.Timestamp("2024-01-31 12:00", tz="Europe/Paris"),
    scipy.sparse.eye(2, format="csr", dtype=int),
]
NOT_DATA = [
    pd.Series([datetime.date(2024, 1, 31)]),
    pd.Series([1.0, 0.0], dtype="Sparse[float]"),
    pd.DataFrame({"x": [1]}).set_flags(allows_duplicate_labels=False),
    pd.DataFrame({"x": [1]}).groupby("x"),
    pd.date_range("2024-01-01", periods=2, freq=pd.offsets.CustomBusinessDay(holidays=["2024-01-02"])),
    np.zeros(2, [("x", "f8")]),
    Row([1]),
    Colour.RED,
    PurePath("a"),
    datetime.date(2024, 1, 31),
    np.random.default_rng(0),
]
leaves = (
    any_array | masked | st.sampled_from([*DATA, *NOT_DATA]) | st.none() | st.integers() | strategies.texts
)
anything = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(strategies.keys, inner, max_size=2)
    ),
    max_leaves=3,
)


def arrives(value, folder, sandbox):
    """Return False if the key is refused. Otherwise the value must reach a real host as it is."""
    pickled, oracle = pickle.dumps(value), {}
    packages = [name for name in ("pandas", "scipy", "torch") if name.encode() in pickled]
    rubric = RUBRIC.replace("PACKAGES", repr(packages)).replace("PICKLED", repr(pickled))
    write_files(folder, {"echo.py": DESCRIBE, "rubric.py": rubric})
    try:
        key = build_key(folder)
    except RubricError as error:
        assert "which is not data" in str(error)
        return False
    exec(DESCRIBE, oracle)
    assert key.tasks[0].checks[0].cases[0].expected == oracle["account"](pickle.loads(pickled))
    report = grade(key, Submission.of_text("echo.py", DESCRIBE), sandbox)
    assert report.score == 4, report.results[0].message
    return True


@settings(max_examples=150)
@given(anything)
def test_any_value_arrives_or_is_refused(tmp_path_factory, sandbox, value):
    was_refused = not arrives(value, tmp_path_factory.mktemp("echo"), sandbox)
    assert not (was_refused and type(value) is np.ndarray and value.dtype.kind in "biuSUMm")


@pytest.mark.parametrize("value", [*DATA, *LIBRARY_DATA], ids=lambda value: type(value).__name__)
def test_data_arrives(tmp_path, sandbox, value):
    assert arrives(value, tmp_path, sandbox)


def test_tensors_arrive(tmp_path, sandbox):
    torch = pytest.importorskip("torch")
    ones = torch.ones(2, 3)
    assert arrives([ones.bfloat16().T, torch.nn.Parameter(ones), torch.arange(3)], tmp_path, sandbox)


@pytest.mark.parametrize("value", NOT_DATA, ids=lambda value: type(value).__name__)
def test_what_would_be_changed_is_refused(tmp_path, sandbox, value):
    assert not arrives(value, tmp_path, sandbox)
