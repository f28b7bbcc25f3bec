"""Breaks code into fragments that outlast a disguise.

Each variable stands for the operations that made its value, and each helper for its body. So names, the order
of statements, temporary variables, helpers and the form of a loop or a test do not change a fragment of
*logic*. What that leaves out, such as the way to reshape, makes fragments of *style*, of which a copier
changes some but seldom all. Names, and spellings such as `x.sum()` for `np.sum(x)`, are *wording*, which a
copier changes first.
"""

import ast
from collections.abc import Container, Mapping, Sequence
from itertools import dropwhile
from typing import NamedTuple

from autograder.classroom.similarity.compared_code import Block
from autograder.classroom.similarity.listing import Listing
from autograder.classroom.similarity.operations import Value, leaf
from autograder.classroom.similarity.statements import Function, StatementReader

# In one task. It bounds the work on helpers that each call several others.
_MAX_HELPER_CALLS = 30
# Any parameter of a recursive helper, which has another value at each level.
_CHANGING = leaf("changing")


class _InnerHelper(NamedTuple):
    function: Function
    # Of the block that holds it.
    offset: int


class Reader(StatementReader):
    """Follows the flow of values through a submission, one graded function or class at a time.

    A method that is not among `given_methods` is the student's own, and is read like any other helper.
    """

    def __init__(self, helpers: Mapping[str, Block], given_methods: Container[str], listing: Listing) -> None:
        super().__init__()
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
        self._recursive_functions: set[Function] = set()
        self._globals = self._constants = self._variables

    def set_up(self, statements: Sequence[ast.stmt]) -> None:
        """Read the imports and constants, which give meaning to names in every task."""
        self._run(statements)

    def start_task(self) -> None:
        self.logic, self.links, self.style, self.wording = {}, {}, {}, {}
        self._helper_calls = 0
        self._inner_helpers = {}
        self._open_functions, self._read_functions, self._guard = [], set(), None
        self._globals = self._variables = dict(self._constants)

    def read(self, blocks: Sequence[Block]) -> None:
        """Read a task's code. If that shows a helper to be recursive, start again with that knowledge."""
        known = len(self._recursive_functions)
        self._read_once(blocks)
        if len(self._recursive_functions) > known:
            self.start_task()
            self._read_once(blocks)

    def _read_once(self, blocks: Sequence[Block]) -> None:
        """Read a task's code, and then its inner helpers that it never calls, such as a constructor."""
        for block in blocks:
            self._offset = self._listing.add(block)
            self._run([block.node])
        for function, offset in list(self._inner_helpers.values()):
            if function not in self._read_functions:
                self._offset = offset
                self._result_of(function, [], {})

    def _class(self, node: ast.ClassDef) -> None:
        given = []
        for method in node.body:
            if type(method) is ast.FunctionDef and method.name not in self._given_methods:
                self._keep_helper(f".{method.name}", method)
            else:
                given.append(method)
        self._run(given)

    def _define(self, node: ast.FunctionDef) -> None:
        """Read a graded function now, and a nested one where it is called, like any other helper."""
        if self._variables is self._globals:
            self._result_of(node, [], {})
        else:
            self._keep_helper(node.name, node)

    def _keep_helper(self, name: str, function: Function) -> None:
        self._inner_helpers[name] = _InnerHelper(function, self._offset)

    def _helper_result(self, name: str, operands: list[Value], named: dict[str, Value]) -> Value | None:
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
        """Return what the function returns.

        Helpers that call each other in a cycle are each read once, apart from their callers. So it does not
        matter where the cycle is entered, or with what.
        """
        recursive = self._recursive_functions
        if function in self._open_functions:
            recursive.add(function)
        if function not in recursive:
            return self._read_function(function, operands, named)
        in_cycle = dropwhile(lambda caller: caller not in recursive, self._open_functions)
        recursive.update(list(in_cycle))
        arguments = [*operands, *named.values()]
        if function not in self._read_functions:
            guard, self._guard = self._guard, None
            self._read_function(function, [_CHANGING] * len(arguments), {})
            self._guard = guard
        return self._note("recursion", arguments)

    def _read_function(self, function: Function, operands: list[Value], named: dict[str, Value]) -> Value:
        """Return the value of its body. A parameter that is not given is known by its position."""
        self._open_functions.append(function)
        self._read_functions.add(function)
        outer = self._variables, self._returned
        self._variables, self._returned = dict(self._variables), []
        parameters = *function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs
        for position, parameter in enumerate(parameters):
            given = operands[position] if position < len(operands) else named.get(parameter.arg)
            self._variables[parameter.arg] = given or leaf(f"parameter {position}")
        if isinstance(function, ast.Lambda):
            self._returned.append(self._value(function.body))
        else:
            self._run_under(self._guard, function.body)
        result = self._either(self._returned)
        self._variables, self._returned = outer
        self._open_functions.pop()
        return result
