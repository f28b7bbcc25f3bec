"""Breaks code into fragments that outlast a disguise.

Each variable stands for the operations that made its value, and each helper for its body. So names, the order
of statements, temporary variables and helpers make no difference to a fragment of *logic*. What that leaves
out, such as `x.sum()` for `np.sum(x)` or which values get a name, makes fragments of *style*.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any

from autograder.classroom.similarity import operations
from autograder.classroom.similarity.listing import Block
from autograder.classroom.similarity.operations import Value, code_for, combined, leaf

_MAX_HELPER_CALLS = 30
_NOTHING, _NEW_AXIS, _ALL, _TWO, _HALF = map(leaf, ("None", "newaxis", ":", "2", "0.5"))
_MAX_TERMS = 8
_ONE = leaf("1")
_ZEROS = leaf("0"), leaf("zeros")
_LENGTH = leaf(f"size {code_for('0')}")
_SHAPE = code_for("shape")


class Kind(IntEnum):
    LOGIC = 0
    STYLE = 1
    # Names and comments.
    WORDS = 2
    # What a task returned, if no known mistake explains it.
    WRONG_ANSWER = 3


class Reader:
    """Follows the flow of values through one graded function or class.

    `show` is given each block that is read. It returns what to add to a line's number in its file, to get
    that in the listing.
    """

    def __init__(self, helpers: Mapping[str, Block], show: Callable[[Block], int]) -> None:
        # By kind, each fragment's hash and its line in the listing.
        self.found: tuple[dict[int, int], ...] = tuple({} for _ in Kind)
        self._logic, self._style, self._words, _ = self.found
        self._helpers, self._show = helpers, show
        self._helper_calls = 0
        self._globals: dict[str, Value] = {}
        self._variables = self._globals
        # The name under which each imported module or function was defined.
        self._imported = {"np": "numpy"}
        self._offset = self._line = 0
        self._returned = self._previous = _NOTHING
        self._shape_of: dict[Value, Value] = {}
        self._terms: dict[tuple[str, Value], list[Value]] = {}

    def set_up(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            if isinstance(node, ast.Assign):
                self._globals.update((ast.unparse(name), self._value(node.value)) for name in node.targets)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)

    def read(self, block: Block) -> None:
        self._offset = self._show(block)
        self._run([block.node])

    def _run(self, statements: Sequence[ast.AST]) -> None:
        for node in statements:
            if isinstance(node, ast.stmt):
                self._line = node.lineno + self._offset
            _STATEMENTS.get(type(node), Reader._other_statement)(self, node)

    def _other_statement(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self._value(child)
            else:
                self._run([child])

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        self._imported.update((alias.asname or alias.name, alias.name) for alias in node.names)

    def _function(
        self, node: ast.FunctionDef, arguments: Sequence[Value] = (), named: Mapping[str, Value] = {}
    ) -> Value:
        """Return what the function returns. A parameter that is not given is known by its position."""
        outer = self._variables, self._returned
        self._variables, self._returned = dict(self._variables), _NOTHING
        for position, parameter in enumerate(
            (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
        ):
            given = arguments[position] if position < len(arguments) else named.get(parameter.arg)
            self._variables[parameter.arg] = given or leaf(f"parameter {position}")
        self._run(node.body)
        returned = self._returned
        self._variables, self._returned = outer
        return returned

    def _return(self, node: ast.Return) -> None:
        if node.value:
            self._returned = self._value(node.value)
            self._note_statement("return", self._returned)

    def _assign(self, node: ast.Assign) -> None:
        value = node.value
        for target in node.targets:
            if type(target) is ast.Tuple and type(value) is ast.Tuple and len(target.elts) == len(value.elts):
                for part, known in zip(target.elts, list(map(self._value, value.elts)), strict=True):
                    self._bind(part, known)
            else:
                self._bind(target, self._value(value))

    def _annotated_assign(self, node: ast.AnnAssign | ast.NamedExpr) -> Value:
        value = self._value(node.value)
        self._bind(node.target, value)
        return value

    def _augmented_assign(self, node: ast.AugAssign) -> None:
        operands = [self._value(node.target), self._value(node.value)]
        self._bind(node.target, self._apply(_name_of(node.op), operands, "in place"))

    def _for(self, node: ast.For) -> None:
        self._bind(node.target, self._make("each", [self._value(node.iter)]))
        self._run(node.body)

    def _if(self, node: ast.If | ast.While) -> None:
        self._note_statement("if", self._make("if", [self._value(node.test)]))
        self._run(node.body)
        self._run(node.orelse)

    def _expression_statement(self, node: ast.Expr) -> None:
        if type(node.value) is not ast.Constant:
            self._value(node.value)

    def _bind(self, target: ast.expr, value: Value) -> None:
        if type(target) is ast.Name:
            self._variables[target.id] = value
            self._words[code_for(target.id)] = self._line
            self._note_statement("name", value)
        elif type(target) is ast.Subscript:
            entries = self._make("store", [self._value(target.slice), value])
            self._note_statement("store", entries)
            if type(target.value) is ast.Name:
                self._variables[target.value.id] = self._make("update", [self._value(target.value), entries])
        elif type(target) is ast.Attribute:
            self._variables[f".{target.attr}"] = value
            self._words[code_for(target.attr)] = self._line
            self._note_statement("field", value)
        elif isinstance(target, ast.Tuple | ast.List):
            for position, part in enumerate(target.elts):
                self._bind(part, self._entry(value, leaf(str(position)), "unpacked"))

    def _note_statement(self, role: str, value: Value) -> None:
        """Note that this value has a statement of its own, and which came before it."""
        self._style[hash((code_for(role), value[1]))] = self._line
        self._style[hash((self._previous[1], value[1], 0))] = self._line
        self._previous = value

    def _value(self, node: Any) -> Value:
        if type(node) is ast.Name:
            return self._variables.get(node.id) or self._global(node.id)
        return _EXPRESSIONS.get(type(node), Reader._other_expression)(self, node)

    def _global(self, name: str) -> Value:
        """A helper may be handed on, or hold methods, without being called by its name."""
        if name in self._helpers and self._helper_calls < _MAX_HELPER_CALLS:
            return self._helper(self._helpers[name], [], {})
        return leaf(name)

    def _other_expression(self, node: ast.AST | None) -> Value:
        if node is None:
            return _NOTHING
        children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return self._make(type(node).__name__, list(map(self._value, children)))

    def _constant(self, node: ast.Constant) -> Value:
        value = node.value
        if isinstance(value, int | float) and abs(value) >= 1e15:
            return leaf("large")
        return leaf(str(value).removesuffix(".0")[:100])

    def _binary(self, node: ast.BinOp) -> Value:
        return self._apply(_name_of(node.op), [self._value(node.left), self._value(node.right)], "sign")

    def _unary(self, node: ast.UnaryOp) -> Value:
        if type(node.operand) is ast.Constant:
            return combined(_name_of(node.op), [self._constant(node.operand)])
        return self._apply(_name_of(node.op), [self._value(node.operand)], "sign")

    def _compare(self, node: ast.Compare) -> Value:
        return self._apply(
            _name_of(node.ops[0]), list(map(self._value, [node.left, *node.comparators])), "sign"
        )

    def _sequence(self, node: ast.Tuple | ast.List) -> Value:
        return self._make("sequence", list(map(self._value, node.elts)))

    def _slice(self, node: ast.Slice) -> Value:
        if not (node.lower or node.upper or node.step):
            return _ALL
        return self._make("slice", list(map(self._value, (node.lower, node.upper, node.step))))

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        for loop in node.generators:
            self._bind(loop.target, self._make("each", [self._value(loop.iter)]))
            for condition in loop.ifs:
                self._make("if", [self._value(condition)])
        return self._apply("collect", [self._value(node.elt)], "comprehension")

    def _subscript(self, node: ast.Subscript) -> Value:
        whole = self._value(node.value)
        indices = list(map(self._value, node.slice.elts if type(node.slice) is ast.Tuple else [node.slice]))
        chosen = [index for index in indices if index not in (_NOTHING, _NEW_AXIS)]
        while chosen and chosen[-1] == _ALL:
            chosen.pop()
        if not chosen:
            return self._convert("index", [whole, *indices])
        if len(indices) > len(chosen):
            self._convert("index", [whole, *indices])
        return self._entry(whole, chosen[0] if len(chosen) == 1 else self._make("sequence", chosen), "index")

    def _entry(self, whole: Value, index: Value, spelling: str) -> Value:
        if whole[0] == _SHAPE and whole in self._shape_of:
            return self._apply(f"size {index[0]}", [self._shape_of[whole]], spelling)
        return self._make("entry", [whole, index])

    def _attribute(self, node: ast.Attribute) -> Value:
        if self._is_imported(node.value):
            return leaf(node.attr)
        if type(node.value) is ast.Name and node.value.id == "self":
            return self._variables.get(f".{node.attr}") or leaf("field")
        owner = self._value(node.value)
        if node.attr == "shape":
            shape = combined("shape", [owner])
            self._shape_of[shape] = owner
            return shape
        return self._apply(node.attr, [owner], "attribute")

    def _is_imported(self, node: ast.expr) -> bool:
        while type(node) is ast.Attribute:
            node = node.value
        return type(node) is ast.Name and node.id in self._imported and node.id not in self._variables

    def _call(self, node: ast.Call) -> Value:
        called, operands = node.func, list(map(self._value, node.args))
        named = {keyword.arg or "": self._value(keyword.value) for keyword in node.keywords}
        if type(called) is ast.Attribute and not self._is_imported(called.value):
            return self._method(called, operands, named)
        if type(called) is ast.Attribute:
            name = called.attr
        else:
            name = self._imported.get(called.id, called.id) if type(called) is ast.Name else "call"
        if name in self._helpers and self._helper_calls < _MAX_HELPER_CALLS:
            return self._helper(self._helpers[name], operands, named)
        return self._library(name, operands, named, "function")

    def _method(self, called: ast.Attribute, operands: list[Value], named: dict[str, Value]) -> Value:
        if called.attr == "append" and type(called.value) is ast.Name:
            self._variables[called.value.id] = self._apply("collect", operands, "append")
            return _NOTHING
        return self._library(called.attr, [self._value(called.value), *operands], named, "method")

    def _helper(self, helper: Block, operands: list[Value], named: dict[str, Value]) -> Value:
        self._helper_calls += 1
        caller = self._offset, self._line
        self._offset = self._show(helper)
        if isinstance(helper.node, ast.FunctionDef):
            returned = self._function(helper.node, operands, named)
        else:
            self._run([helper.node])
            returned = self._make("object", operands)
        self._offset, self._line = caller
        return returned

    def _library(self, name: str, operands: list[Value], named: dict[str, Value], spelling: str) -> Value:
        if named:
            spelling = " ".join([spelling, *named])
            operands += [named[word] for word in sorted(named) if word not in operations.IGNORED_KEYWORDS]
        if name in operations.CONVERSIONS and operands:
            return self._convert(f"{name} {spelling}", operands)
        if name == "len":
            return self._apply(f"size {code_for('0')}", operands, name)
        return self._apply(name, operands, spelling)

    def _convert(self, spelling: str, operands: list[Value]) -> Value:
        converted = combined(spelling, operands)
        self._style[converted[1]] = self._style[converted[2]] = self._line
        return operands[0]

    def _apply(self, name: str, operands: list[Value], spelling: str) -> Value:
        """Return the result of an operation under its usual name, and note how it was written."""
        written = code_for(name), code_for(spelling), operands[0][0] if operands else 0
        name = operations.SYNONYMS.get(name, name)
        if name in operations.MIRRORED:
            name, operands = operations.MIRRORED[name], operands[::-1]
        elif len(operands) == 2:
            first, second = operands
            if (name == "power" and second == _TWO) or (name == "multiply" and first == second):
                name, operands = "square", [first]
            elif name == "power" and second == _HALF:
                name, operands = "sqrt", [first]
        value = self._make(name, operands)
        self._style[hash((written, value[1]))] = self._line
        return value

    def _make(self, operation: str, operands: list[Value]) -> Value:
        if operation in operations.CHAINED and len(operands) == 2:
            return self._chain(operation, *operands)
        # A size can be read from any array that has it.
        if operation in ("zeros", "ones") or operation.startswith("size "):
            return leaf(operation)
        if operation == "mean":
            return self._make("divide", [self._make("sum", operands), _LENGTH])
        if operation == "where" and len(operands) == 3:
            return self._make("update", [operands[2], self._make("store", operands[:2])])
        return self._note_logic(combined(operation, operands), operands)

    def _chain(self, operation: str, first: Value, second: Value) -> Value:
        if operation == "add" and (first in _ZEROS or second in _ZEROS):
            return second if first in _ZEROS else first
        chain = operations.CHAINED[operation]
        added = self._terms.get((chain, second), [second])
        if operation != chain:
            added = [combined(f"inverse under {chain}", [term]) for term in added]
        is_reciprocal = operation == "divide" and first == _ONE
        earlier = [] if is_reciprocal else self._terms.get((chain, first), [first])
        terms = [*earlier, *added][:_MAX_TERMS]
        value = operations.in_any_order(chain, terms)
        self._terms[chain, value] = terms
        return self._note_logic(value, terms)

    def _note_logic(self, value: Value, operands: list[Value]) -> Value:
        logic, line = self._logic, self._line
        logic[value[1]] = logic[value[2]] = logic[value[3]] = line
        # These remain when the other operands are rewritten.
        for operand in operands if len(operands) > 1 else ():
            logic[hash((value[0], operand[1], 1))] = logic[hash((value[0], operand[2], 2))] = line
        return value


def _name_of(operator: ast.AST) -> str:
    return operations.OPERATORS.get(type(operator)) or type(operator).__name__


_STATEMENTS: dict[type[ast.AST], Callable[[Reader, Any], object]] = {
    ast.Assign: Reader._assign,
    ast.AnnAssign: Reader._annotated_assign,
    ast.AugAssign: Reader._augmented_assign,
    ast.Expr: Reader._expression_statement,
    ast.For: Reader._for,
    ast.FunctionDef: Reader._function,
    ast.If: Reader._if,
    ast.Import: Reader._import,
    ast.ImportFrom: Reader._import,
    ast.Return: Reader._return,
    ast.While: Reader._if,
}
_EXPRESSIONS: dict[type[ast.AST], Callable[[Reader, Any], Value]] = {
    ast.Attribute: Reader._attribute,
    ast.BinOp: Reader._binary,
    ast.Call: Reader._call,
    ast.Compare: Reader._compare,
    ast.Constant: Reader._constant,
    ast.GeneratorExp: Reader._comprehension,
    ast.List: Reader._sequence,
    ast.ListComp: Reader._comprehension,
    ast.NamedExpr: Reader._annotated_assign,
    ast.SetComp: Reader._comprehension,
    ast.Slice: Reader._slice,
    ast.Subscript: Reader._subscript,
    ast.Tuple: Reader._sequence,
    ast.UnaryOp: Reader._unary,
}
