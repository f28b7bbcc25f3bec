"""Follows the flow of values through statements, whatever the form of their loops and tests."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from autograder.classroom.similarity.expressions import POSITION, ExpressionReader
from autograder.classroom.similarity.operations import OPERATORS, Value
from autograder.classroom.similarity.patterns import counter_of, ends_in_exit

# Each branch starts from a copy of the variables, so with more than this they are read one after the other.
_MAX_VARIABLES = 500

Function = ast.FunctionDef | ast.Lambda


class StatementReader(ExpressionReader):
    def __init__(self) -> None:
        super().__init__()
        # What turns a line's number in its file into that in the listing.
        self._offset = 0
        # What the current function may return.
        self._returned: list[Value] = []

    @abstractmethod
    def _class(self, node: ast.ClassDef) -> None: ...

    @abstractmethod
    def _define(self, node: ast.FunctionDef) -> None: ...

    @abstractmethod
    def _keep_helper(self, name: str, function: Function) -> None:
        """Keep a function, to be read where it is called."""

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            self._line = node.lineno + self._offset
            _STATEMENTS.get(type(node), StatementReader._other_statement)(self, node)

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

    def _return(self, node: ast.Return) -> None:
        if node.value:
            self._returned.append(self._step(self._value(node.value)))

    def _assign(self, node: ast.Assign) -> None:
        value = node.value
        for target in node.targets:
            if type(value) is ast.Lambda and type(target) is ast.Name:
                self._keep_helper(target.id, value)
            if type(target) is ast.Tuple and type(value) is ast.Tuple and len(target.elts) == len(value.elts):
                for part, part_value in zip(target.elts, self._values(value.elts), strict=True):
                    self._bind(part, part_value)
            else:
                self._bind(target, self._value(value))

    def _augmented_assign(self, node: ast.AugAssign) -> None:
        operands = [self._value(node.target), self._value(node.value)]
        self._bind(node.target, self._apply(OPERATORS[type(node.op)], operands, "in place"))

    def _for(self, node: ast.For) -> None:
        self._bind(node.target, self._step(self._element(node.iter)))
        self._run_under(self._guard, node.body)

    def _while(self, node: ast.While) -> None:
        """Read a loop that counts by hand as the `for` loop that it stands for."""
        if counter := counter_of(node):
            self._bind(counter.target, POSITION)
            self._run_under(self._guard, [statement for statement in node.body if statement is not counter])
        else:
            self._run_under(self._test(node.test), [*node.body, *node.orelse])

    def _if(self, node: ast.If) -> None:
        test = self._test(node.test)
        if len(self._variables) > _MAX_VARIABLES:
            self._run_under(test, [*node.body, *node.orelse])
            return
        outcomes = []
        for branch in node.body, node.orelse:
            assigned = self._assigned_by(test, branch)
            if ends_in_exit(branch):
                # What follows an early exit is the other branch.
                self._guard = test
            else:
                outcomes.append(assigned)
        self._merge(outcomes)

    def _assigned_by(self, test: Value, branch: list[ast.stmt]) -> dict[str, Value]:
        """Read a branch, and return the values that it assigns without keeping them."""
        if not branch:
            return {}
        before = dict(self._variables)
        self._run_under(test, branch)
        assigned = {name: value for name, value in self._variables.items() if value is not before.get(name)}
        self._variables.clear()
        self._variables.update(before)
        return assigned

    def _merge(self, outcomes: list[dict[str, Value]]) -> None:
        """Give each variable the values that the branches may leave in it, whichever branch comes first."""
        for name in {name: None for assigned in outcomes for name in assigned}:
            before = self._variables.get(name)
            values = [assigned.get(name, before) for assigned in outcomes]
            self._variables[name] = self._either([value for value in values if value])

    def _run_under(self, guard: Value | None, statements: Sequence[ast.stmt]) -> None:
        outer, self._guard = self._guard, guard
        self._run(statements)
        self._guard = outer

    def _expression_statement(self, node: ast.Expr) -> None:
        if type(node.value) is not ast.Constant:
            self._step(self._value(node.value))


_STATEMENTS: dict[type[ast.AST], Callable[[StatementReader, Any], object]] = {
    ast.Assign: StatementReader._assign,
    ast.AnnAssign: StatementReader._annotated_assign,
    ast.AugAssign: StatementReader._augmented_assign,
    ast.ClassDef: lambda reader, node: reader._class(node),
    ast.Expr: StatementReader._expression_statement,
    ast.For: StatementReader._for,
    ast.FunctionDef: lambda reader, node: reader._define(node),
    ast.If: StatementReader._if,
    ast.Import: StatementReader._import,
    ast.ImportFrom: StatementReader._import,
    ast.Return: StatementReader._return,
    ast.While: StatementReader._while,
}
