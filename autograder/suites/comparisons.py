"""Compares a student's object with a test's values, without taking the object's word.

`result == expected` shows student code the expected value, and lets it answer. So the host first says what
plain value the object holds, and the answer counts only if that value would have given it too. An object thus
earns no more than the plain value would have. The same goes for `in`, and for whatever a test works out from
`result - expected`.
"""

import copy
import math
import operator
import weakref
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from autograder.suites.decoys import NEUTRAL, Ask, Decoys, is_numeric
from autograder.values.shared.classes import COMPARISONS

# A test class or its module sets this where the student's operators are what it tests.
TRUST_SETTING = "AUTOGRADER_TRUSTS_OPERATORS"
UNPROVEN = (
    "passes only on the word of a student's object, whose operator saw the test's value. "
    f"If the test is of that operator, set {TRUST_SETTING} = True in its class or module"
)
# The attributes by which a test measures a difference. Any other shows that it expects a student's object.
_MEASURES = frozenset(
    {
        *("abs", "all", "any", "max", "min", "mean", "sum", "norm", "pow", "square", "dot", "round", "item"),
        *("flatten", "ravel", "reshape", "squeeze", "astype", "tolist", "values", "T", "nnz", "toarray"),
        *(
            "std",
            "var",
            "prod",
            "sqrt",
            "amax",
            "real",
            "flat",
            "nonzero",
            "to_numpy",
            "cpu",
            "double",
            "float",
        ),
    }
)
_DIFFERENCES = frozenset({*NEUTRAL, "isub", "itruediv"})
_SET_OPERATORS = frozenset({"sub", "rsub", "and", "rand", "xor", "rxor"})
_BUILT_INS: dict[str, Any] = {kind.__name__: kind for kind in (bool, int, float, len, iter, next, round)}
_COLLECTIONS = (list, tuple, set, frozenset)
# Such as `pytest.approx` and `mock.ANY`, which do the comparing themselves.
_MATCHERS = ("_pytest", "unittest", "dirty_equals")
# In one test, the host is asked for the contents of objects until it has sent this many items.
_MAX_ITEMS = 10**6
# In place of a plain value: there is none, or its iterator has ended.
_UNKNOWN, _ENDED = object(), object()


class _ByProxy:
    """A value for each of some proxies. It neither hashes them nor keeps them alive."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[Any], Any]] = {}
        self.clear = self._entries.clear

    def __contains__(self, proxy: Any) -> bool:
        entry = self._entries.get(id(proxy))
        return entry is not None and entry[0]() is proxy

    def __getitem__(self, proxy: Any) -> Any:
        return self._entries[id(proxy)][1]

    def get(self, proxy: Any, default: Any) -> Any:
        return self._entries[id(proxy)][1] if proxy in self else default

    def __setitem__(self, proxy: Any, value: Any) -> None:
        self._entries[id(proxy)] = weakref.ref(proxy), value


class Comparisons:
    def __init__(self, secret: int, ask_host: Callable[..., Any], reject: Callable[[str], None]) -> None:
        """`reject` fails the test, with this reason."""
        self._decoys = Decoys(secret)
        self._ask_host = ask_host
        self._reject = reject
        self.trusts_operators = False
        self._has_unproven_answer = False
        # Such an answer to a fixture or an import may decide any later test.
        self._has_unproven_fixture = False
        # What the host has said that objects hold, and have as members, since student code last ran.
        self._held, self._members = _ByProxy(), _ByProxy()
        # For each result of an operator that has seen a test's value: what the plain value would have given.
        self._results = _ByProxy()
        # Where a test subtracts a tensor or a table, each attribute of that counts as well.
        self._measures = _MEASURES
        self._items_sent = 0
        self._probed_classes: set[int] = set()
        self._is_comparing = False

    def begin(self) -> None:
        """Start a test or a fixture. Only a fixture can have left an unproven answer behind."""
        self._has_unproven_fixture |= self._has_unproven_answer

    def end_test(self) -> bool:
        """Return whether the test has had an answer that rests on an object's word alone."""
        has_unproven_answer, self._has_unproven_answer = self._has_unproven_answer, False
        self._measures = _MEASURES
        self._items_sent = 0
        self._probed_classes.clear()
        self._results.clear()
        return has_unproven_answer or self._has_unproven_fixture

    def forget_contents(self) -> None:
        """Take note that student code is about to run, and may change its objects."""
        if not self._is_comparing:
            self._held.clear()
            self._members.clear()

    def answer(self, proxy: Any, name: str, operands: tuple[Any, ...], ask: Callable[..., Any]) -> Any:
        """Return the result of the special method of this name, which `ask` calls in the host."""
        if len(operands) != 1 or not _may_judge(name, operands[0]):
            return self._follow(proxy, name, operands, ask)
        was_comparing, self._is_comparing = self._is_comparing, True
        try:
            if _is_proxy(operands[0]):
                return self._compare_objects(proxy, name, operands[0], ask)
            return self._judge(proxy, name, operands[0], ask)
        finally:
            self._is_comparing = was_comparing

    def check_attribute(self, proxy: Any, name: str, attribute: Any) -> Any:
        """Return the attribute, which the host has read from the object."""
        if name in self._measures and proxy in self._results:
            self._check(attribute, _tried(getattr, self._results[proxy], name))
        return attribute

    def _compare_objects(self, proxy: Any, name: str, other: Any, ask: Ask) -> Any:
        """Only the student's class can compare two of its objects, but it may not equal just anything."""
        answer = self._follow(proxy, name, (other,), ask)
        says_equal = _says_equal if name == "eq" else _denies_unequal
        if name in ("eq", "ne") and says_equal(answer) and id(type(proxy)) not in self._probed_classes:
            self._probed_classes.add(id(type(proxy)))
            if self._decoys.equals_anything(ask, says_equal):
                self._reject_equality()
        return answer

    def _judge(self, proxy: Any, name: str, value: Any, ask: Ask) -> Any:
        def ask_about_copy(operand: Any) -> Any:
            # Student code could change the test's own value to suit itself.
            return ask(_copy_of(operand))

        if name == "contains":
            return self._contains(proxy, value, ask)
        if hasattr(type(value), "__array__") and not is_numeric(value):
            self._measures = self._measures.union(dir(type(value)))
        if name not in COMPARISONS:
            return self._difference(proxy, name, value, ask_about_copy)
        if type(value).__module__.startswith(_MATCHERS):
            return NotImplemented
        has_seen_values = proxy in self._held or proxy in self._results
        if not has_seen_values and (data := self._ask_host("as_data", proxy, name)):
            return getattr(operator, name)(data[0], value)
        if name in ("eq", "ne"):
            return self._equality(proxy, name, value, ask_about_copy)
        return self._order(proxy, name, value, ask_about_copy)

    def _equality(self, proxy: Any, name: str, value: Any, ask: Ask) -> Any:
        says_equal = _says_equal if name == "eq" else _denies_unequal
        held = _UNKNOWN if value is None else self._plain_value(proxy)
        is_rounding = type(held) is float and type(value) is float and math.isclose(held, value)
        expected = _tried(_operate, value if is_rounding else held, name, value)
        if says_equal(expected):
            answer = ask(value)
            return self._check(answer, expected) if _is_proxy(answer) else answer
        answer, is_lying = self._decoys.ask_among_decoys(ask, value, says_equal)
        if is_lying:
            self._reject_equality()
        # Any object at all could be unequal.
        says_unequal = type(answer) in (bool, np.bool_) and not says_equal(answer)
        return answer if says_unequal else self._check(answer, expected)

    def _order(self, proxy: Any, name: str, value: Any, ask: Ask) -> Any:
        expected = _tried(_operate, self._plain_value(proxy), name, value)
        answer = ask(value)
        is_suspect = answer is True and is_numeric(value) and not _matches(answer, expected)
        if is_suspect and self._decoys.is_past_both_ends(ask):
            self._reject(f"Your object's `__{name}__` is true of every number.")
        return self._check(answer, expected)

    def _difference(self, proxy: Any, name: str, value: Any, ask: Ask) -> Any:
        held = self._plain_value(proxy)
        expected = _tried(_operate, held, name, value)
        if not _matches(value, held) and self._decoys.is_near_anything(ask, name, value):
            self._reject(f"Your object's `__{name}__` puts it near values that are far apart.")
        return self._check(ask(value), expected)

    def _contains(self, proxy: Any, value: Any, ask: Ask) -> Any:
        members = self._contents(proxy, "members", self._members)
        is_member = _tried(_is_among, members, value) is True
        answer = ask(value)
        if answer and not is_member:
            if self._decoys.holds_anything(ask, value):
                self._reject("Your object's `__contains__` is true of values that it cannot hold.")
            self._doubt()
        return answer

    def _follow(self, proxy: Any, name: str, operands: tuple[Any, ...], ask: Callable[..., Any]) -> Any:
        """Do to the plain result of a comparison or a difference whatever the test does to the object."""
        if proxy not in self._results or name in ("hash", "format", "setitem"):
            return ask(*operands)
        plain_operands = [self._results.get(one, one) for one in operands]
        is_with_object = any(map(_is_proxy, plain_operands))
        if is_with_object and name in COMPARISONS:
            return ask(*operands)
        expected = (
            _UNKNOWN if is_with_object else _tried(_operate, self._results[proxy], name, *plain_operands)
        )
        try:
            return self._check(ask(*operands), expected)
        except StopIteration:
            if expected is not _ENDED:
                self._doubt()
            raise

    def _check(self, answer: Any, expected: Any) -> Any:
        """Return the answer. An object is checked later, when the test gets plain data from it."""
        if _is_proxy(answer):
            self._results[answer] = expected
        elif answer is not NotImplemented and not _matches(answer, expected):
            self._doubt()
        return answer

    def _plain_value(self, proxy: Any) -> Any:
        if proxy in self._results:
            return self._results[proxy]
        return self._contents(proxy, "held_value", self._held)

    def _contents(self, proxy: Any, operation: str, known: _ByProxy) -> Any:
        """Return what the host says of the object. It may not say otherwise once it has seen a value."""
        if proxy not in known:
            is_affordable = self._items_sent < _MAX_ITEMS
            said = self._ask_host(operation, proxy) if is_affordable else ()
            value = said[0] if type(said) is tuple and said and not _is_proxy(said[0]) else _UNKNOWN
            self._items_sent += (
                len(value) if isinstance(value, Sized) and type(value) is not np.ndarray else 0
            )
            known[proxy] = _tried(_copy_of, value)
        return known[proxy]

    def _doubt(self) -> None:
        self._has_unproven_answer |= not self.trusts_operators

    def _reject_equality(self) -> None:
        self._reject("Your object's `__eq__` is true of values that differ from each other.")


def _may_judge(name: str, value: Any) -> bool:
    """Return whether a test could judge a result by this operator and this operand."""
    if name in COMPARISONS:
        return True
    if _is_proxy(value):
        return False
    if type(value) in (set, frozenset) and name in _SET_OPERATORS:
        return True
    is_quantity = is_numeric(value) or hasattr(type(value), "__array__")
    return name == "contains" or (name in _DIFFERENCES and is_quantity)


def _operate(value: Any, name: str, *operands: Any) -> Any:
    """Return what the special method of this name gives for a plain value."""
    if any(operand is _UNKNOWN for operand in operands):
        return _UNKNOWN
    if name == "call":
        return value(*operands)
    if name == "array":
        return np.asarray(value)
    if name in _BUILT_INS:
        return _BUILT_INS[name](value, *operands)
    if type(value) in _COLLECTIONS and operands and type(operands[0]) in _COLLECTIONS:
        value = type(operands[0])(value)
    elif type(value) in (list, tuple) and name in _DIFFERENCES:
        value = np.asarray(value, float)
    if hasattr(operator, f"__{name}__"):
        # An operator in place would change the value that is kept.
        return getattr(operator, f"__{name}__")(copy.copy(value), *operands)
    return getattr(operator, f"__{name.removeprefix('r')}__")(*operands, value)


def _tried(function: Callable[..., Any], value: Any, *args: Any) -> Any:
    if value is _UNKNOWN:
        return _UNKNOWN
    try:
        with np.errstate(all="ignore"):
            return function(value, *args)
    except StopIteration:
        return _ENDED
    except Exception:
        return _UNKNOWN


def _matches(answer: Any, expected: Any) -> bool:
    def is_close(one: Any, other: Any) -> bool:
        if np.asarray(one).dtype.kind not in "biufc":
            return bool(one == other)
        return np.shape(one) == np.shape(other) and np.allclose(one, other, 1e-6, 0, equal_nan=True)

    return _tried(is_close, expected, answer) is True


def _is_among(members: Any, value: Any) -> bool:
    if type(value) is str and any(type(member) is str and value in member for member in members):
        return True
    return any(
        type(member) is not np.ndarray and member == value for member in members if not _is_proxy(member)
    )


def _says_equal(answer: Any) -> bool:
    """Return whether a plain answer to `==` is true throughout."""
    return _is_truth(answer) and bool(np.all(answer))


def _denies_unequal(answer: Any) -> bool:
    """Return whether a plain answer to `!=` is false throughout."""
    return _is_truth(answer) and not np.any(answer)


def _is_truth(answer: Any) -> bool:
    return type(answer) in (bool, int, np.bool_) or (type(answer) is np.ndarray and answer.dtype == bool)


def _is_proxy(value: Any) -> bool:
    return hasattr(type(value), "_remote_")


def _copy_of(value: Any) -> Any:
    if type(value) in (list, tuple, set):
        return type(value)(map(_copy_of, value))
    if type(value) is dict:
        return {key: _copy_of(item) for key, item in value.items()}
    return copy.copy(value) if type(value) is np.ndarray else value
