"""Tensors, tables and sparse matrices survive the wire, by their own libraries' tests of equality."""

import json
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.judge.compare import is_close, is_finite
from autograder.judge.examples import literal
from autograder.values import wire
from autograder.values.answers import encode_answer, encode_expected
from autograder.values.codecs import Level
from autograder.values.forms import blanked

TIMES = pd.to_datetime(["2024-03-30 12:00", None, "2024-10-27 12:00"])
COLUMNS = {
    "floats": pd.Series([1.5, np.nan, -2.0]),
    "float32": pd.Series([1.5, 0.25, 3], dtype="float32"),
    "uint8": pd.Series([1, 2, 3], dtype="uint8"),
    "flags": pd.Series([True, False, True]),
    "Int64": pd.Series([2**60 + 1, None, 3], dtype="Int64"),
    "Float32": pd.Series([0.5, None, 3], dtype="Float32"),
    "boolean": pd.Series([True, None, False], dtype="boolean"),
    "text": pd.Series(["a", None, "é"]),
    "string": pd.Series(["a", None, "c"], dtype="string"),
    "objects": pd.Series(["a", 1, (2, "b")], dtype=object),
    "ordered": pd.Series(pd.Categorical(["low", None, "high"], ["low", "middle", "high"], ordered=True)),
    "bins": pd.cut(pd.Series([1.0, 5.0, np.nan]), [0, 2, 9]),
    "times": pd.Series(TIMES),
    "seconds": pd.Series(TIMES.as_unit("s")),
    "zoned": pd.Series(TIMES.tz_localize("Europe/Paris")),
    "utc": pd.Series(TIMES.tz_localize("UTC")),
    "offset": pd.Series(pd.to_datetime(["2024-01-01 00:00+05:30"] * 3)),
    "durations": pd.Series(TIMES - TIMES[0]),
    "months": pd.Series(TIMES.to_period("M")),
    "intervals": pd.Series(pd.interval_range(0, 3)),
}
INDEXES = {
    **{name: pd.Index(column, name=name) for name, column in COLUMNS.items()},
    "range": pd.RangeIndex(10, 4, -2, name="id"),
    "days": pd.date_range("2024-01-01", periods=3, freq="2D", tz="Asia/Tokyo"),
    "multi": pd.MultiIndex.from_arrays([["b", "a", None], [2, 1, 1]], names=["letter", None]),
    "multi of dates": pd.MultiIndex.from_arrays([TIMES[[0, 0, 2]], [2, 1, 1]]),
}
FRAME = pd.DataFrame(COLUMNS)
TABLES = {
    **{f"{name} series": column.rename(name) for name, column in COLUMNS.items()},
    **{f"{name} index": COLUMNS["floats"].set_axis(index) for name, index in INDEXES.items()},
    "frame": FRAME.set_axis(INDEXES["multi"]),
    "repeated columns": pd.DataFrame([[1, "a"], [2, "b"]], columns=["x", "x"], index=[5, 5]),
    "numbered columns": pd.DataFrame(np.eye(2)),
    "pivot": FRAME.pivot_table(index="uint8", columns="flags", values=["float32"]),
}
EMPTY = {"no rows": FRAME.iloc[:0], "no columns": FRAME[[]], "nothing": pd.DataFrame()}


def arrived(value):
    message = wire.encode(value)
    copy = wire.decode(message, Level.FROM_GRADER)
    assert type(copy) is type(value)
    assert wire.encode(copy) == message == wire.encode(wire.decode_inert(message))
    return copy


def pasted(value, **names):
    source = literal(wire.decode_inert(wire.encode(value)))
    return eval(source, {"np": np, "pd": pd, "scipy": scipy, **names})


def assert_equal(mine, theirs):
    check = pd.testing.assert_series_equal if theirs.ndim == 1 else pd.testing.assert_frame_equal
    check(mine, theirs, check_exact=True)


@pytest.mark.parametrize("name", TABLES | EMPTY)
def test_a_table_arrives(name):
    table = (TABLES | EMPTY)[name]
    assert_equal(arrived(table), table)
    assert is_close(wire.decode(encode_answer(table)), wire.decode(encode_expected(table)))


@pytest.mark.parametrize("name", TABLES)
def test_a_table_can_be_pasted(name):
    assert is_close(
        wire.decode(encode_answer(pasted(TABLES[name]))), wire.decode(encode_answer(TABLES[name]))
    )


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_arrives(name):
    pd.testing.assert_index_equal(arrived(INDEXES[name]), INDEXES[name], exact=True)


@pytest.mark.parametrize(
    "scalar",
    [pd.NA, pd.NaT, TIMES[0], COLUMNS["zoned"][0], pd.Timedelta(5), pd.Period("2024Q1"), pd.Interval(0, 1)],
    ids=repr,
)
def test_a_scalar_arrives(scalar):
    assert repr(arrived(scalar)) == repr(pasted(scalar)) == repr(scalar)


def test_reading_a_table_is_no_change_and_writing_is():
    frame = arrived(FRAME)
    frame.describe(), frame.groupby("text").size(), frame.to_numpy(), frame.sort_values("floats")
    assert wire.encode(frame) == wire.encode(FRAME)
    frame.loc[0, "floats"] = 7
    assert wire.encode(frame) != wire.encode(FRAME)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("kind", ["matrix", "array"])
def test_a_sparse_matrix_arrives(layout, kind):
    dense = np.array([[0, 2, 0], [1.5, 0, 3]], np.float32)
    matrix = getattr(scipy.sparse, f"{layout}_{kind}")(dense)
    for copy in (arrived(matrix), pasted(matrix)):
        assert copy.dtype == dense.dtype and (copy.toarray() == dense).all()


def test_sorting_a_sparse_matrix_is_no_change():
    matrix = scipy.sparse.csr_array(([1.0, 2.0, 3.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    message = wire.encode(matrix)
    matrix.sum_duplicates()
    assert wire.encode(matrix) == message


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int64", "uint8", "bool"])
def test_a_tensor_arrives(dtype):
    torch = pytest.importorskip("torch")
    table = torch.tensor([[0.1, 2.7, 0], [4, 5, 6]], dtype=float).to(getattr(torch, dtype))
    for tensor in (table, table.T, table[0, 0], table[:0]):
        torch.testing.assert_close(arrived(tensor), tensor, rtol=0, atol=0)
        torch.testing.assert_close(pasted(tensor, torch=torch), tensor, rtol=0, atol=0)


def test_taking_a_gradient_is_no_change():
    torch = pytest.importorskip("torch")
    drawn = torch.nn.Parameter(torch.ones(2)), torch.ones(2, requires_grad=True), torch.ones(2)
    copies = arrived(drawn)
    assert [(type(t), t.requires_grad) for t in copies] == [(type(t), t.requires_grad) for t in drawn]
    sum(copy.requires_grad_().sum() for copy in copies).backward()
    assert wire.encode(copies) == wire.encode(drawn)
    copies[0].data += 1
    assert wire.encode(copies) != wire.encode(drawn)


def test_a_drawn_gradient_arrives():
    torch = pytest.importorskip("torch")
    weights = torch.nn.Parameter(torch.ones(2))
    weights.grad = torch.tensor([3.0, 4.0])
    assert arrived(weights).grad.tolist() == pasted(weights, torch=torch).grad.tolist() == [3, 4]


def test_an_odd_tensor_is_refused_as_an_argument_and_read_as_an_answer():
    torch = pytest.importorskip("torch")
    for tensor in (torch.eye(2).to_sparse(), torch.eye(2).as_subclass(type("Mine", (torch.Tensor,), {}))):
        with pytest.raises(wire.NotData):
            wire.encode(tensor)
        assert is_close(wire.decode(encode_answer(tensor)), np.eye(2))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (3, 0.25),
        (True, False),
        ("Adelie", "Gentoo"),
        ({"the": 3}, {"cat": 1.5}),
        ({1, 2}, {"a"}),
        (["a", None], [1, "b"]),
        (pd.Series([3, 1], ["a", "b"], name="x"), pd.Series(["u", None], [7, 2])),
        (pd.DataFrame({"a": [1], "b": ["x"]}, ["r"]), pd.DataFrame({"b": [2.5], "a": [None]}, ["s"])),
        (scipy.sparse.csr_array(np.eye(2)), scipy.sparse.csr_array(np.ones((2, 2)))),
    ],
)
def test_a_form_tells_nothing_of_the_values(first, second):
    assert encode_expected(blanked(first)) == encode_expected(blanked(second))


def forged(message, choose, replacement):
    """Return the message with one node of its tree replaced."""
    tree = wire.tree_of(message)
    blobs, node = message[12 + len(tree) :], json.loads(tree)
    root = node
    while isinstance(node[(at := choose(len(node)))], list):
        node = node[at]
    node[at] = replacement
    body = json.dumps(root).encode()
    return struct.pack("<IQ", zlib.crc32(body + blobs), len(body)) + body + blobs


ODD = [
    None,
    True,
    -1,
    0,
    2**62,
    1.5,
    "",
    "times",
    "objects",
    "<f8",
    "<i8",
    "|b1",
    ["tuple"],
    ["list", 1, 2, 3],
]
VICTIMS = [TABLES["frame"], TABLES["bins index"], scipy.sparse.csr_array(np.eye(3))]


@settings(max_examples=400)
@given(st.sampled_from([encode_answer(value) for value in VICTIMS]), st.sampled_from(ODD), st.data())
def test_a_forged_record_is_refused_or_can_be_judged(message, replacement, data):
    try:
        value = wire.decode(forged(message, lambda size: data.draw(st.integers(0, size - 1)), replacement))
    except wire.DamagedMessage:
        return
    assert is_finite(value) in (True, False)
    assert is_close(value, wire.decode(message)) in (True, False)
