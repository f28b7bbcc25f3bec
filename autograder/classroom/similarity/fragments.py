"""Breaks code into fragments that outlast a disguise.

Each variable stands for the operations that made its value, and each helper for its body. So names, the order
of statements, temporary variables, helpers and the form of a loop or a test do not change a fragment of
*logic*. What that leaves out, such as `x.sum()` for `np.sum(x)` or the way to reshape, makes fragments of
*style*. A copier changes some of those, but seldom all.
"""

import ast
import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeGuard

from autograder.classroom.similarity.compared_code import Block
from autograder.classroom.similarity.listing import Listing
from autograder.classroom.similarity.operations import (
    CONVERSIONS,
    IGNORED_KEYWORDS,
    LENGTH,
    OPERATORS,
    ZERO,
    Algebra,
    Value,
    combined,
    hash_of,
    leaf,
)

# In one task. It bounds the work on helpers that each call several others.
_MAX_HELPER_CALLS = 30
# Any number from here on is taken to stand for infinity.
_HUGE = 1e15
_NONE, _ALL = leaf("None"), leaf(":")
_NEW_AXES = _NONE, leaf("newaxis")
_WHOLE_AXES = _ALL, leaf("Ellipsis")
# Any loop's counter.
_POSITION = leaf("position")
_COUNTERS = {hash_of(name) for name in ("range", "ndindex", "reversed")}
_SHAPE, _PART, _PLACE, _NEIGHBOURS = map(hash_of, ("shape", "part", "place", "neighbours"))
_EMPTY_DICTIONARY = leaf("Dict")
_EXITS = ast.Return, ast.Continue, ast.Break
_PLACEHOLDER = re.compile(r"%[ds]|\{\w*\}")

Function = ast.FunctionDef | ast.Lambda


class _InnerHelper(NamedTuple):
    function: Function
    # Of the block that holds it.
    offset: int


class Reader(Algebra):
    """Follows the flow of values through a submission, one graded function or class at a time.

    A method that is not among `given_methods` is the student's own, and is read like any other helper.
    """

    def __init__(self, helpers: Mapping[str, Block], given_methods: Container[str], listing: Listing) -> None:
        super().__init__()
        self.names: dict[int, int] = {}
        self.called_helpers: set[str] = set()
        self._helpers = helpers
        self._given_methods = given_methods
        self._listing = listing
        self._helper_calls = 0
        # Nested functions and lambdas by name, and the student's own methods by a dot and their name.
        self._inner_helpers: dict[str, _InnerHelper] = {}
        # The functions that are being read, and those that have been.
        self._open_functions: list[Function] = []
        self._read_functions: set[Function] = set()
        # The keys of the student's own dictionaries, which are as free a choice as names.
        self._fields: set[object] = set()
        self._constants: dict[str, Value] = {}
        self._globals = self._variables = self._constants
        # The name under which each imported module or function was defined.
        self._imported = {"np": "numpy"}
        # What turns a line's number in its file into that in the listing.
        self._offset = 0
        self._returned = _NONE
        # The nearest test that decides whether the current statement runs.
        self._guard: Value | None = None
        # The parts of each tuple and list, in their latest order.
        self._parts: dict[Value, list[Value]] = {}

    def set_up(self, statements: Sequence[ast.stmt]) -> None:
        """Read the imports and constants, which give meaning to names in every task."""
        self._run(statements)

    def start_task(self) -> None:
        self.logic, self.style, self.names = {}, {}, {}
        self._helper_calls = 0
        self._inner_helpers = {}
        self._open_functions, self._read_functions, self._guard = [], set(), None
        self._globals = self._variables = dict(self._constants)

    def read(self, blocks: Sequence[Block]) -> None:
        """Read a task's code, and then its inner helpers that it never calls, such as a constructor."""
        for block in blocks:
            self._offset = self._listing.add(block)
            self._run([block.node])
        for function, offset in list(self._inner_helpers.values()):
            if function not in self._read_functions:
                self._offset = offset
                self._result_of(function, [], {})

    # Statements

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            self._line = node.lineno + self._offset
            _STATEMENTS.get(type(node), Reader._other_statement)(self, node)

    def _other_statement(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self._value(child)
            elif isinstance(child, ast.stmt):
                self._run([child])
            else:
                self._other_statement(child)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            self._imported[alias.asname or alias.name.partition(".")[0]] = alias.name

    def _class(self, node: ast.ClassDef) -> None:
        given = []
        for method in node.body:
            if type(method) is ast.FunctionDef and method.name not in self._given_methods:
                self._inner_helpers[f".{method.name}"] = _InnerHelper(method, self._offset)
            else:
                given.append(method)
        self._run(given)

    def _define(self, node: ast.FunctionDef) -> None:
        """Read a graded function now, and a nested one where it is called, like any other helper."""
        if self._variables is self._globals:
            self._result_of(node, [], {})
        else:
            self._inner_helpers[node.name] = _InnerHelper(node, self._offset)

    def _return(self, node: ast.Return) -> None:
        if node.value:
            self._returned = self._step(self._value(node.value))

    def _assign(self, node: ast.Assign) -> None:
        value = node.value
        for target in node.targets:
            if type(value) is ast.Lambda and type(target) is ast.Name:
                self._inner_helpers[target.id] = _InnerHelper(value, self._offset)
            if type(target) is ast.Tuple and type(value) is ast.Tuple and len(target.elts) == len(value.elts):
                for part, part_value in zip(target.elts, self._values(value.elts), strict=True):
                    self._bind(part, part_value)
            else:
                self._bind(target, self._value(value))

    def _annotated_assign(self, node: ast.AnnAssign | ast.NamedExpr) -> Value:
        value = self._value(node.value)
        self._bind(node.target, value)
        return value

    def _augmented_assign(self, node: ast.AugAssign) -> None:
        operands = [self._value(node.target), self._value(node.value)]
        self._bind(node.target, self._apply(OPERATORS[type(node.op)], operands, "in place"))

    def _for(self, node: ast.For) -> None:
        self._bind(node.target, self._step(self._element(node.iter)))
        self._run_under(self._guard, node.body)

    def _while(self, node: ast.While) -> None:
        """Read a loop that counts by hand as the `for` loop that it stands for."""
        if counter := _counter_of(node):
            self._bind(counter.target, _POSITION)
            self._run_under(self._guard, [statement for statement in node.body if statement is not counter])
        else:
            self._run_under(self._test(node.test), [*node.body, *node.orelse])

    def _element(self, node: ast.expr) -> Value:
        """Return a loop's variable. Every loop is read as one that counts, and looks up its entries."""
        name, arguments = _name_and_arguments(node)
        if name in ("enumerate", "zip", "product") and arguments:
            self.style[hash_of(name)] = self._line
            parts = list(map(self._element, arguments))
            parts = [_POSITION, parts[0]] if name == "enumerate" else parts
            packed = combined("pack", parts)
            self._parts[packed] = parts
            return packed
        whole = self._value(node)
        if whole[0] in _COUNTERS:
            self._note("each", [whole])
            return _POSITION
        return self._note("entry", [whole, _POSITION])

    def _if(self, node: ast.If) -> None:
        test = self._test(node.test)
        self._run_under(test, node.body)
        self._run_under(test, node.orelse)
        # What follows an early exit is the other branch.
        if type(node.body[-1]) in _EXITS:
            self._guard = test

    def _test(self, node: ast.expr) -> Value:
        test = self._step(self._value(node))
        self._note("if", [test])
        return test

    def _run_under(self, guard: Value | None, statements: Sequence[ast.stmt]) -> None:
        outer, self._guard = self._guard, guard
        self._run(statements)
        self._guard = outer

    def _step(self, value: Value) -> Value:
        """Note the test under which a step is taken. Two solutions may differ in that alone."""
        if self._guard:
            self._note("under", [self._guard, value])
        return value

    def _expression_statement(self, node: ast.Expr) -> None:
        if type(node.value) is not ast.Constant:
            self._step(self._value(node.value))

    def _bind(self, target: ast.expr, value: Value) -> None:
        if type(target) is ast.Name:
            self._variables[target.id] = value
            self.names[hash_of(target.id)] = self._line
        elif type(target) is ast.Subscript:
            self._store(target, value)
        elif type(target) is ast.Attribute:
            self._variables[f".{target.attr}"] = value
            self.names[hash_of(target.attr)] = self._line
        elif isinstance(target, ast.Tuple | ast.List):
            for position, part in enumerate(target.elts):
                self._bind(part, self._part(value, position))

    def _store(self, target: ast.Subscript, value: Value) -> None:
        key = target.slice
        if _is_text(key) and (name := _named_entry(target)):
            self._variables[name] = value
            if self._value(target.value) == _EMPTY_DICTIONARY:
                self._fields.add(key.value)
            else:
                self._note("store", [self._value(key), value])
            return
        entries = self._note("store", [self._index(target), value])
        if type(target.value) is ast.Name:
            self._variables[target.value.id] = self._updated(self._value(target.value), entries)

    # Expressions

    def _value(self, node: Any) -> Value:
        if type(node) is ast.Name:
            return self._variables.get(node.id) or self._global(node.id)
        return _EXPRESSIONS.get(type(node), Reader._other_expression)(self, node)

    def _values(self, nodes: Sequence[ast.expr | None]) -> list[Value]:
        return [self._value(node) for node in nodes]

    def _global(self, name: str) -> Value:
        """Return a name's value if it is no variable. A helper may be handed on without being called."""
        return self._helper_result(name, [], {}) or leaf(name)

    def _other_expression(self, node: ast.AST | None) -> Value:
        if node is None:
            return _NONE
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
        return self._compute(OPERATORS[type(node.ops[0])], self._values([node.left, *node.comparators]))

    def _conditional(self, node: ast.IfExp) -> Value:
        """Return the last branch's value, which is what an `if` statement leaves in a variable."""
        self._test(node.test)
        self._value(node.body)
        return self._value(node.orelse)

    def _dictionary(self, node: ast.Dict) -> Value:
        """Return a dictionary. One whose keys are all text is read as a tuple with named parts."""
        fields = [key.value for key in node.keys if _is_text(key)]
        if not fields or len(fields) < len(node.keys):
            return self._other_expression(node)
        self._fields.update(fields)
        return self._note("pack", self._values(node.values))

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
        if type(key) is str and (stored := self._variables.get(_named_entry(node))):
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
        if whole[0] == _PART or whole == _POSITION:
            return whole
        if whole[0] != _SHAPE:
            return self._note("part", [whole])
        # A size can be read from any array that has it, so which one it came from is style.
        self._note_spelling("size", whole)
        return leaf(f"size {position}") if position else LENGTH

    def _attribute(self, node: ast.Attribute) -> Value:
        if self._is_imported(node.value):
            return leaf(node.attr)
        if _is_self(node.value):
            return self._variables.get(f".{node.attr}") or leaf("field")
        if node.attr == "shape":
            return combined("shape", [self._value(node.value)])
        return self._library(node.attr, [self._value(node.value)], {}, "attribute")

    def _is_imported(self, node: ast.expr) -> bool:
        while type(node) is ast.Attribute:
            node = node.value
        return type(node) is ast.Name and node.id in self._imported and node.id not in self._variables

    # Calls

    def _call(self, node: ast.Call) -> Value:
        called = node.func
        if type(called) is ast.Attribute:
            if called.attr == "format" and _is_text(called.value):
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
        if _is_self(called.value) and (result := self._helper_result(f".{called.attr}", operands, named)):
            return result
        return self._library(called.attr, operands, named, "method")

    def _helper_result(self, name: str, operands: list[Value], named: dict[str, Value]) -> Value | None:
        """Return what the student's helper of this name returns, or None if there is none to read."""
        is_helper = name in self._inner_helpers or name in self._helpers
        if not is_helper or self._helper_calls >= _MAX_HELPER_CALLS:
            return None
        self._helper_calls += 1
        caller = self._offset, self._line
        if name in self._inner_helpers:
            function, self._offset = self._inner_helpers[name]
            result = self._result_of(function, operands, named)
        else:
            helper = self._helpers[name]
            self.called_helpers.add(name)
            self._offset = self._listing.add(helper)
            if isinstance(helper.node, ast.FunctionDef):
                result = self._result_of(helper.node, operands, named)
            else:
                self._run([helper.node])
                result = self._note("object", operands)
        self._offset, self._line = caller
        return result

    def _result_of(self, function: Function, operands: list[Value], named: dict[str, Value]) -> Value:
        """Return what the function returns. A parameter that is not given is known by its position."""
        if function in self._open_functions:
            return self._note("recursion", operands)
        self._open_functions.append(function)
        self._read_functions.add(function)
        outer = self._variables, self._returned
        self._variables, self._returned = dict(self._variables), _NONE
        parameters = *function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs
        for position, parameter in enumerate(parameters):
            given = operands[position] if position < len(operands) else named.get(parameter.arg)
            self._variables[parameter.arg] = given or leaf(f"parameter {position}")
        if isinstance(function, ast.Lambda):
            self._returned = self._value(function.body)
        else:
            self._run_under(self._guard, function.body)
        result = self._returned
        self._variables, self._returned = outer
        self._open_functions.pop()
        return result

    def _library(self, name: str, operands: list[Value], named: dict[str, Value], spelling: str) -> Value:
        if named:
            spelling = " ".join([spelling, *named])
            operands += [named[word] for word in sorted(named) if word not in IGNORED_KEYWORDS]
        if name in CONVERSIONS and operands:
            self._note_spelling(spelling, combined(name, operands))
            # And the new shape or type, whatever it is given to.
            self.style[hash((hash_of(name + spelling), *[shape[1] for shape in operands[1:]]))] = self._line
            return operands[0]
        return self._apply(name, operands, spelling)


# Few are kept, since one may be as long as a file.
@lru_cache(maxsize=64, typed=True)
def _value_of_constant(constant: object) -> Value:
    is_huge = isinstance(constant, int | float) and abs(constant) >= _HUGE
    return leaf("inf" if is_huge or constant == "-inf" else str(constant).removesuffix(".0")[:100])


def _name_and_arguments(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """Return those of a call, or empty ones for any other expression."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
            return name, arguments
    return "", []


def _counter_of(loop: ast.While) -> ast.AugAssign | None:
    """Return the `i += 1` of a loop such as `while i < n`, or None for any other loop."""
    match loop.test:
        case ast.Compare(ast.Name(compared)):
            for statement in loop.body:
                match statement:
                    case ast.AugAssign(ast.Name(name), value=ast.Constant()) if name == compared:
                        return statement
    return None


def _is_text(node: ast.expr | None) -> TypeGuard[ast.Constant]:
    return type(node) is ast.Constant and type(node.value) is str


def _is_self(node: ast.expr) -> bool:
    return type(node) is ast.Name and node.id == "self"


def _named_entry(node: ast.Subscript) -> str:
    """Return a name for an entry such as `grads["W"]`, which serves as a variable, or "" for any other."""
    if type(node.slice) is ast.Constant and type(node.slice.value) is str and type(node.value) is ast.Name:
        return f"{node.value.id}[{node.slice.value}]"
    return ""


_STATEMENTS: dict[type[ast.AST], Callable[[Reader, Any], object]] = {
    ast.Assign: Reader._assign,
    ast.AnnAssign: Reader._annotated_assign,
    ast.AugAssign: Reader._augmented_assign,
    ast.ClassDef: Reader._class,
    ast.Expr: Reader._expression_statement,
    ast.For: Reader._for,
    ast.FunctionDef: Reader._define,
    ast.If: Reader._if,
    ast.Import: Reader._import,
    ast.ImportFrom: Reader._import,
    ast.Return: Reader._return,
    ast.While: Reader._while,
}
_EXPRESSIONS: dict[type[ast.AST], Callable[[Reader, Any], Value]] = {
    ast.Attribute: Reader._attribute,
    ast.BinOp: Reader._binary,
    ast.Call: Reader._call,
    ast.Compare: Reader._compare,
    ast.Constant: Reader._constant,
    ast.Dict: Reader._dictionary,
    ast.GeneratorExp: Reader._comprehension,
    ast.IfExp: Reader._conditional,
    ast.JoinedStr: Reader._text,
    ast.List: Reader._sequence,
    ast.ListComp: Reader._comprehension,
    ast.NamedExpr: Reader._annotated_assign,
    ast.SetComp: Reader._comprehension,
    ast.Slice: Reader._slice,
    ast.Subscript: Reader._subscript,
    ast.Tuple: Reader._sequence,
    ast.UnaryOp: Reader._unary,
}
