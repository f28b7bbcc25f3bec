"""Reads an expression as the operations that make its value, and notes the fragments on the way."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from autograder.classroom.similarity.operations import (
    CONVERSIONS,
    IGNORED_KEYWORDS,
    LENGTH,
    NONE,
    OPERATORS,
    ZERO,
    Algebra,
    Value,
    combined,
    hash_of,
    leaf,
)
from autograder.classroom.similarity.patterns import (
    is_self,
    is_text,
    name_and_arguments,
    named_entry,
    tested_for_truth,
)

# Any number from here on is taken to stand for infinity.
_HUGE = 1e15
_ALL = leaf(":")
_NEW_AXES = NONE, leaf("newaxis")
_WHOLE_AXES = _ALL, leaf("Ellipsis")
# Any loop's counter.
POSITION = leaf("position")
_COUNTERS = {hash_of(name) for name in ("range", "ndindex", "reversed")}
_SHAPE, _PART, _PLACE, _NEIGHBOURS = map(hash_of, ("shape", "part", "place", "neighbours"))
_EMPTY_DICTIONARY = leaf("Dict")
_PLACEHOLDER = re.compile(r"%[ds]|\{\w*\}")


class ExpressionReader(Algebra, ABC):
    """Gives values to expressions, and to the variables that they are assigned to."""

    def __init__(self) -> None:
        super().__init__()
        self._variables: dict[str, Value] = {}
        # The keys of the student's own dictionaries, which are as free a choice as names.
        self._fields: set[object] = set()
        # The name under which each imported module or function was defined.
        self._imported = {"np": "numpy"}
        # The nearest test that decides whether the current statement runs.
        self._guard: Value | None = None

    @abstractmethod
    def _helper_result(self, name: str, operands: list[Value], named: dict[str, Value]) -> Value | None:
        """Return what the student's helper of this name returns, or None if there is none to read."""

    def _value(self, node: Any) -> Value:
        if type(node) is ast.Name:
            return self._variables.get(node.id) or self._global(node.id)
        return _EXPRESSIONS.get(type(node), ExpressionReader._other_expression)(self, node)

    def _values(self, nodes: Sequence[ast.expr | None]) -> list[Value]:
        # On lists as short as these, a loop is much quicker than a comprehension or `map`.
        values = []
        for node in nodes:
            values.append(self._value(node))
        return values

    def _global(self, name: str) -> Value:
        """Return a name's value if it is no variable. A helper may be handed on without being called."""
        return self._helper_result(name, [], {}) or leaf(name)

    def _other_expression(self, node: ast.AST | None) -> Value:
        if node is None:
            return NONE
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return self._note(type(node).__name__, self._values(children))

    def _constant(self, node: ast.Constant) -> Value:
        constant = _value_of_constant(node.value)
        # An unusual number outlasts the rewriting of all that is around it.
        self.style.setdefault(constant[0], self._line)
        return constant

    def _binary(self, node: ast.BinOp) -> Value:
        left = node.left
        if type(left) is ast.Constant and type(left.value) is str:
            return self._text(node)
        return self._compute(OPERATORS[type(node.op)], [self._value(left), self._value(node.right)])

    def _text(self, node: ast.JoinedStr | ast.BinOp | ast.Call) -> Value:
        """Return text such as a parameter's name, `"W" + str(i)`. The way of building it is style."""
        constants = (part.value for part in ast.walk(node) if type(part) is ast.Constant)
        template = "".join(text for text in constants if type(text) is str)
        value = leaf(_PLACEHOLDER.sub("", template)[:100])
        self._note_spelling(type(getattr(node, "op", node)).__name__, value)
        return value

    def _unary(self, node: ast.UnaryOp) -> Value:
        operand = self._value(node.operand)
        if type(node.op) is ast.Not:
            return operand
        result = combined(OPERATORS[type(node.op)], [operand])
        if type(node.op) is not ast.USub or type(node.operand) is ast.Constant:
            return result
        self._note_spelling("minus", result)
        return operand

    def _compare(self, node: ast.Compare) -> Value:
        if tested := tested_for_truth(node):
            return self._value(tested)
        return self._compute(OPERATORS[type(node.ops[0])], self._values([node.left, *node.comparators]))

    def _conditional(self, node: ast.IfExp) -> Value:
        self._test(node.test)
        return self._either(self._values([node.body, node.orelse]))

    def _joined_tests(self, node: ast.BoolOp) -> Value:
        """Return `a and b`, or `a or b`. Each part is also a test, as it is if it has an `if` of its own."""
        parts = self._values(node.values)
        for part in parts:
            self._note("if", [part])
        return self._note("BoolOp", parts)

    def _dictionary(self, node: ast.Dict) -> Value:
        """Return a dictionary. One whose keys are all text is read as if it were filled in key by key."""
        fields = [key.value for key in node.keys if is_text(key)]
        if not fields or len(fields) < len(node.keys):
            return self._other_expression(node)
        self._fields.update(fields)
        self._values(node.values)
        return self._note("Dict", [])

    def _sequence(self, node: ast.Tuple | ast.List) -> Value:
        """Return a tuple or list. The order in which it packs its parts is style."""
        parts = self._values(node.elts)
        # Authors seldom agree on an order by chance, and a copier must change every place that unpacks it.
        for position, part in enumerate(parts):
            self.style[hash((_PLACE, position, part[1]))] = self._line
            self.style[hash((_NEIGHBOURS, parts[position - 1][0], part[0]))] = self._line
        packed = self._note("pack", parts)
        if type(node) is ast.List:
            self._note_spelling("list", packed)
        self._parts[packed] = parts
        return packed

    def _slice(self, node: ast.Slice) -> Value:
        if not (node.lower or node.upper or node.step):
            return _ALL
        start = self._value(node.lower) if node.lower else ZERO
        return self._note("slice", [start, self._value(node.upper), self._value(node.step)])

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        for loop in node.generators:
            self._bind(loop.target, self._element(loop.iter))
            for condition in loop.ifs:
                self._test(condition)
        return self._apply("collect", [self._value(node.elt)], "comprehension")

    def _subscript(self, node: ast.Subscript) -> Value:
        key = node.slice.value if type(node.slice) is ast.Constant else None
        if type(key) is str and (stored := self._variables.get(named_entry(node))):
            return stored
        whole = self._value(node.value)
        if type(key) is int:
            return self._part(whole, key)
        if key in self._fields:
            return self._note("field", [whole])
        index = self._index(node)
        return whole if index == _ALL else self._note("entry", [whole, index])

    def _index(self, node: ast.Subscript) -> Value:
        """Return which entries are chosen. New axes and trailing colons choose none, so they are style."""
        if type(node.slice) is not ast.Tuple:
            index = self._value(node.slice)
            return _ALL if index in _NEW_AXES else index
        written = self._values(node.slice.elts)
        chosen = [index for index in written if index not in _NEW_AXES]
        while chosen and chosen[-1] in _WHOLE_AXES:
            chosen.pop()
        if len(chosen) < len(written):
            self._note_spelling("index", combined("sequence", written))
        if len(chosen) > 1:
            return self._note("sequence", chosen)
        return chosen[0] if chosen else _ALL

    def _part(self, whole: Value, position: int) -> Value:
        """Return a part of a tuple, such as a layer's cache. Its position is as free a choice as a name."""
        if position < len(parts := self._parts.get(whole, [])):
            return parts[position]
        if whole[0] == _PART or whole == POSITION:
            return whole
        if whole[0] != _SHAPE:
            return self._note("part", [whole])
        # A size can be read from any array that has it, so which one it came from is style.
        self._note_spelling("size", whole)
        return leaf(f"size {position}") if position else LENGTH

    def _attribute(self, node: ast.Attribute) -> Value:
        if self._is_imported(node.value):
            return leaf(node.attr)
        if is_self(node.value):
            return self._variables.get(f".{node.attr}") or leaf("field")
        if node.attr == "shape":
            return combined("shape", [self._value(node.value)])
        return self._library(node.attr, [self._value(node.value)], {}, "attribute")

    def _is_imported(self, node: ast.expr) -> bool:
        while type(node) is ast.Attribute:
            node = node.value
        return type(node) is ast.Name and node.id in self._imported and node.id not in self._variables

    def _call(self, node: ast.Call) -> Value:
        called = node.func
        if type(called) is ast.Attribute:
            if called.attr == "format" and is_text(called.value):
                return self._text(node)
            if called.attr == "get" and len(node.args) == 1:
                self.style[hash_of("get")] = self._line
                return self._subscript(ast.Subscript(called.value, node.args[0], ast.Load()))
        operands = self._values(node.args)
        named = {}
        for keyword in node.keywords:
            named[keyword.arg or ""] = self._value(keyword.value)
        if type(called) is ast.Attribute:
            if not self._is_imported(called.value):
                return self._method(called, operands, named)
            name = called.attr
        else:
            name = self._imported.get(called.id, called.id) if type(called) is ast.Name else "call"
        return self._helper_result(name, operands, named) or self._library(name, operands, named, "function")

    def _method(self, called: ast.Attribute, operands: list[Value], named: dict[str, Value]) -> Value:
        if called.attr == "append" and type(called.value) is ast.Name:
            collected = self._variables[called.value.id] = self._apply("collect", operands, "append")
            return collected
        operands = [self._value(called.value), *operands]
        if is_self(called.value) and (result := self._helper_result(f".{called.attr}", operands, named)):
            return result
        return self._library(called.attr, operands, named, "method")

    def _library(self, name: str, operands: list[Value], named: dict[str, Value], spelling: str) -> Value:
        if named:
            spelling = " ".join([spelling, *named])
            self.style[hash_of(" ".join([name, *named]))] = self._line
            operands += [named[word] for word in sorted(named) if word not in IGNORED_KEYWORDS]
        if name in CONVERSIONS and operands:
            self._note_spelling(spelling, combined(name, operands))
            # And the new shape or type, whatever it is given to.
            self.style[hash((hash_of(name + spelling), *[shape[1] for shape in operands[1:]]))] = self._line
            return operands[0]
        return self._apply(name, operands, spelling)

    def _element(self, node: ast.expr) -> Value:
        """Return a loop's variable. Every loop is read as one that counts, and looks up its entries."""
        name, arguments = name_and_arguments(node)
        if name in ("enumerate", "zip", "product") and arguments:
            self.style[hash_of(name)] = self._line
            parts = list(map(self._element, arguments))
            parts = [POSITION, parts[0]] if name == "enumerate" else parts
            packed = combined("pack", parts)
            self._parts[packed] = parts
            return packed
        whole = self._value(node)
        if whole[0] in _COUNTERS:
            self._note("each", [whole])
            return POSITION
        return self._note("entry", [whole, POSITION])

    def _test(self, node: ast.expr) -> Value:
        test = self._step(self._value(node))
        self._note("if", [test])
        return test

    def _step(self, value: Value) -> Value:
        """Note the test under which a step is taken. Two solutions may differ in that alone."""
        if self._guard:
            self._note("under", [self._guard, value])
        return value

    def _annotated_assign(self, node: ast.AnnAssign | ast.NamedExpr) -> Value:
        value = self._value(node.value)
        self._bind(node.target, value)
        return value

    def _bind(self, target: ast.expr, value: Value) -> None:
        if type(target) is ast.Name:
            self._variables[target.id] = value
            self.wording[hash_of(target.id)] = self._line
        elif type(target) is ast.Subscript:
            self._store(target, value)
        elif type(target) is ast.Attribute:
            self._variables[f".{target.attr}"] = value
            self.wording[hash_of(target.attr)] = self._line
        elif isinstance(target, ast.Tuple | ast.List):
            for position, part in enumerate(target.elts):
                self._bind(part, self._part(value, position))

    def _store(self, target: ast.Subscript, value: Value) -> None:
        key = target.slice
        if is_text(key) and (name := named_entry(target)):
            self._variables[name] = value
            if self._value(target.value) == _EMPTY_DICTIONARY:
                self._fields.add(key.value)
            else:
                self._note("store", [self._value(key), value])
            return
        entries = self._note("store", [self._index(target), value])
        if type(target.value) is ast.Name:
            self._variables[target.value.id] = self._updated(self._value(target.value), entries)


# Few are kept, since one may be as long as a file.
@lru_cache(maxsize=64, typed=True)
def _value_of_constant(constant: object) -> Value:
    is_huge = isinstance(constant, int | float) and abs(constant) >= _HUGE
    return leaf("inf" if is_huge or constant == "-inf" else str(constant).removesuffix(".0")[:100])


_EXPRESSIONS: dict[type[ast.AST], Callable[[ExpressionReader, Any], Value]] = {
    ast.Attribute: ExpressionReader._attribute,
    ast.BinOp: ExpressionReader._binary,
    ast.BoolOp: ExpressionReader._joined_tests,
    ast.Call: ExpressionReader._call,
    ast.Compare: ExpressionReader._compare,
    ast.Constant: ExpressionReader._constant,
    ast.Dict: ExpressionReader._dictionary,
    ast.GeneratorExp: ExpressionReader._comprehension,
    ast.IfExp: ExpressionReader._conditional,
    ast.JoinedStr: ExpressionReader._text,
    ast.List: ExpressionReader._sequence,
    ast.ListComp: ExpressionReader._comprehension,
    ast.NamedExpr: ExpressionReader._annotated_assign,
    ast.SetComp: ExpressionReader._comprehension,
    ast.Slice: ExpressionReader._slice,
    ast.Subscript: ExpressionReader._subscript,
    ast.Tuple: ExpressionReader._sequence,
    ast.UnaryOp: ExpressionReader._unary,
}
