import json
import struct
import zlib
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.codecs import CODECS, Level
from autograder.values.references import Opaque
from tests.strategies import values


def same(a, b):
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray | np.generic):
        return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
    if isinstance(a, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b if isinstance(a, int | set) else repr(a) == repr(b)


def forged(tree, blobs=b""):
    """A message with a true checksum, as hostile code would make."""
    text = tree if isinstance(tree, bytes) else json.dumps(tree).encode()
    return struct.pack("<IQ", zlib.crc32(text + blobs), len(text)) + text + blobs


@given(values)
def test_any_supported_value_survives(value):
    assert same(wire.decode(wire.encode(value)), value)


@given(values, st.data())
def test_any_damage_is_refused(value, data):
    message = wire.encode(value)
    at = data.draw(st.integers(0, len(message) - 1))
    flipped = message[:at] + bytes([message[at] ^ data.draw(st.integers(1, 255))]) + message[at + 1 :]
    for damaged in (flipped, message[:at], message + b"\0", message[:at] + message[at + 1 :]):
        with pytest.raises(wire.DamagedMessage):
            wire.decode(damaged)


TAGS = [
    "array",
    "scalar",
    "bytes",
    "integer",
    "complex",
    "opaque",
    "list",
    "tuple",
    "set",
    "dict",
    "<f8",
    "|O",
    "<U1",
    *(codec.tag for codec in CODECS),
]
trees = st.recursive(
    st.none() | st.integers() | st.integers(-1, 3) | st.floats() | st.sampled_from(TAGS),
    lambda inner: st.builds(
        lambda tag, rest: [tag, *rest], st.sampled_from(TAGS), st.lists(inner, max_size=4)
    ),
)


@given(trees, st.sampled_from([b"", bytes(8), bytes(16)]))
def test_a_forged_message_is_refused_or_is_plain_data(tree, blobs):
    try:
        value = wire.decode(forged(tree, blobs))
    except wire.DamagedMessage:
        return
    assert same(wire.decode(wire.encode(value)), value)


@given(trees, st.sampled_from([b"", bytes(8), bytes(16)]))
def test_a_forged_message_for_a_suite_is_refused_or_can_be_sent_on(tree, blobs):
    try:
        value = wire.decode(forged(tree, blobs), Level.FROM_HOST)
    except wire.DamagedMessage:
        return
    assert repr(wire.decode(wire.encode(value), Level.FROM_HOST)) == repr(value)


@pytest.mark.parametrize(
    "tree",
    [
        ["array", "|O", 1],
        ["array", "<f8", 10**12],
        ["array", "<f8", -1],
        ["bytes", -1],
        ["pickle", "x"],
        {"a": 1},
        ["dict", ["list"], 1],
        pytest.param(b'["list",' * 100_000 + b"0" + b"]" * 100_000, id="deep"),
        pytest.param(["set", *(i * (2**61 - 1) for i in range(5000))], id="collisions"),
    ],
)
def test_hostile_trees_are_refused(tree):
    with pytest.raises(wire.DamagedMessage):
        wire.decode(forged(tree, bytes(8)))


def test_look_alikes_arrive_as_plain_values():
    sent = [
        range(2),
        Fraction(1, 4),
        OrderedDict(a=1),
        namedtuple("Pair", "a b")(1, 2),
        np.array(["a"]),
        print,
    ]
    plain = [[0, 1], 0.25, {"a": 1}, (1, 2), ["a"], Opaque("builtin_function_or_method")]
    assert same(wire.decode(encode_answer(sent)), plain)
    assert same(wire.decode(encode_answer(np.eye(2, dtype=">f8").view(np.matrix).T)), np.eye(2))


@pytest.mark.parametrize(
    "value", [range(10**12), np.broadcast_to(0.0, (10**6, 10**6)), [[0] * 10**4] * 10**4], ids=type
)
def test_huge_values_are_refused_without_being_built(value):
    with pytest.raises(wire.TooLarge):
        encode_answer(value, limit=10**6)


@pytest.mark.parametrize(
    "value",
    [
        Counter("aab"),
        OrderedDict(b=1, a=[2]),
        defaultdict(list, a=[1]),
        deque([1], 3),
        np.array([["a", "bc"]]),
        np.array([None, [1]], object),
        range(1, 9, 2),
        slice(None, 2),
        Fraction(-1, 3),
        Decimal("1.10"),
        KeyError,
    ],
    ids=repr,
)
def test_library_values_reach_a_suite_but_no_judge(value):
    assert repr(wire.decode(wire.encode(value), Level.FROM_HOST)) == repr(value)
    with pytest.raises(wire.DamagedMessage):
        wire.decode(wire.encode(value))


@pytest.mark.parametrize(
    "tree",
    [
        ["type", "KeyboardInterrupt"],
        ["type", "eval"],
        ["pickled", ["bytes", 0], None],
        ["target", "os", "system"],
        ["namedtuple", "Pair", ["tuple", "a"], 1],
        ["Decimal", "1e999999999"],
        ["Fraction", "1e999999999", 1],
        ["defaultdict", ["type", "SystemExit"]],
        ["ndarray", "<U99999", ["tuple", 99999], ["bytes", 0]],
        ["ndarray", "|O", ["tuple", 0], ["bytes", 0]],
        ["bytes_", 10**10],
    ],
    ids=lambda tree: tree[0],
)
def test_a_host_cannot_ask_for_more_than_data(tree):
    with pytest.raises(wire.DamagedMessage):
        wire.decode(forged(tree), Level.FROM_HOST)
