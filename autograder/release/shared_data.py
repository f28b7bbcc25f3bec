"""Finds the data in a suite's code that visible tests need, and that may hold hidden cases too.

Such data is safe only where the visible tests plainly use all of it. Anything less certain is reported.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.origins import Origins
from autograder.key.suite import Suite, SuiteTest
from autograder.release.pruning import Part, needed_parts
from autograder.suites.sources import Script, called_name, text_of

_BRANCHES = (ast.If, ast.IfExp, ast.Match, ast.Try, ast.While, ast.Break, ast.Continue)
_COMPARES = re.compile(r"equal|close|approx", re.IGNORECASE)
_SHOWS_MESSAGE = re.compile(r"assert.*|fail|skip.*|print")
# These return all of their first argument, or of the object that they are called on.
_COPIES = ("array", "asarray", "tensor", "list", "deepcopy", "copy", "clone", "items", "approx")


def shared_data(
    folder: SuiteFolder,
    suite: Suite,
    scripts: Sequence[Script],
    shown: Collection[SuiteTest],
    hidden: Collection[SuiteTest],
) -> list[tuple[str, str]]:
    """Return the file and the name of each such definition that handing out the `shown` tests would show."""
    reader = _Reader(folder, suite, scripts)
    trees = {script.file: script.tree for script in scripts}
    needed = needed_parts(trees, shown, [test for test in suite.tests if test not in shown])
    needed_by_hidden = {part.node for part in needed_parts(trees, hidden, ())}
    parts = [part for part in needed if not part.is_split]
    numbers = {name for part in parts if _is_one_number(part.node) for name in reader.names_defined_by(part)}
    used_whole = [(part, reader.names_used_whole(part.node)) for part in parts]
    found = []
    for part in parts:
        if part.node in needed_by_hidden and not part.is_test and reader.holds_data(part.node, numbers):
            safe = (names for user, names in used_whole if not user.reads.isdisjoint(part.binds))
            found += [(part.file, name) for name in sorted(reader.names_defined_by(part).difference(*safe))]
    return list(dict.fromkeys(found))


class _Reader:
    def __init__(self, folder: SuiteFolder, suite: Suite, scripts: Sequence[Script]) -> None:
        self._folder = folder
        self._origins = Origins(folder, scripts, {module: suite.path_of(module) for module in suite.modules})
        nodes = (node for script in scripts for node in script.nodes)
        self._own_functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}

    def names_defined_by(self, part: Part) -> set[str]:
        match part.node:
            case ast.Expr(ast.Call(ast.Name(function))) if function in self._own_functions:
                # Such as `add_case(...)`, which stores its arguments somewhere.
                return {function}
        loops = (node for node in ast.walk(part.node) if isinstance(node, ast.comprehension | ast.For))
        counters = {name for loop in loops for name in _names_in(loop.target)}
        return {bound.name for bound in part.binds} - counters

    def holds_data(self, node: ast.stmt, numbers: Collection[str]) -> bool:
        """Return whether the statement spells out values of which a visible test may use only some."""
        if _is_one_number(node):
            return False
        has_branches = _has_branches(node)
        values = set(self._values_in(node, numbers, has_branches))
        if not _takes_arguments(node) or has_branches:
            return bool(values)
        # Such a function runs in full for every caller, and each caller brings its own inputs.
        return any(not values.isdisjoint(ast.walk(table)) for table in _tables_in(node))

    def names_used_whole(self, node: ast.stmt) -> set[str]:
        """Return the names of which the statement gives all to student code, or compares all."""
        if _has_branches(node):
            return set()
        names = {
            name for inner in ast.walk(node) for used in self._operands(inner) for name in _names_in(used)
        }
        assignments = list(_assignments_in(node))
        # Each pass follows one more step back, as from `x` to `row` and then to `CASES`.
        for _ in assignments:
            for targets, value in assignments:
                if targets and targets <= names:
                    names |= _names_in(value)
        return names

    def _operands(self, node: ast.AST) -> list[ast.expr]:
        """Return the operands of a comparison, or the arguments of a call of student code."""
        match node:
            case ast.Compare(left, [ast.Eq()], [right]):
                return [left, right]
            case ast.Call(function, arguments, keywords) if called_name(node) not in self._own_functions:
                if _COMPARES.search(called_name(node)) or self._origins.of(function):
                    return [*arguments, *(keyword.value for keyword in keywords)]
        return []

    def _values_in(self, node: ast.AST, numbers: Collection[str], has_branches: bool) -> Iterator[ast.AST]:
        """Yield the literals and named numbers that may be a test's inputs or answers."""
        if isinstance(node, ast.Constant):
            is_path = isinstance(node.value, str) and self._folder.find(node.value, "") is not None
            if not is_path and not isinstance(node.value, bool | None):
                yield node
        elif isinstance(node, ast.Name | ast.Attribute) and not _names_in(node).isdisjoint(numbers):
            yield node
        else:
            # Without a branch, every caller passes on the same values, so the visible tests do too.
            passed_on = [] if has_branches else list(filter(_is_spelled_out, self._operands(node)))
            skipped = [*_non_data_in(node), *passed_on]
            for child in ast.iter_child_nodes(node):
                value = child.value if isinstance(child, ast.keyword) else child
                if value not in skipped:
                    yield from self._values_in(value, numbers, has_branches)


def _non_data_in(node: ast.AST) -> Sequence[ast.AST | None]:
    """Return the node's docstring, message, condition, index or signature."""
    match node:
        case ast.Expr(ast.Constant() as child) | ast.Raise(child) | ast.Assert(_, child):
            return [child]
        case ast.If(child) | ast.IfExp(child) | ast.While(child) | ast.Subscript(_, child):
            return [child]
        case ast.FunctionDef(args=parameters, decorator_list=decorators):
            has_tables = any(_tables_in(parameters))
            return [*decorators, None if has_tables else parameters]
        case ast.Call(_, arguments) if _SHOWS_MESSAGE.fullmatch(called_name(node)):
            return [last for last in arguments[-1:] if text_of(last) or isinstance(last, ast.JoinedStr)]
    return []


def _tables_in(code: ast.AST) -> Iterator[ast.AST]:
    """Yield the collections and the texts of several lines that the code spells out."""
    # A tuple that is passed to a call, such as a shape, is one value.
    calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    arguments = {value for call in calls for value in (*call.args, *(named.value for named in call.keywords))}
    for node in ast.walk(code):
        is_row = isinstance(node, ast.Tuple) and node not in arguments
        is_dict_call = isinstance(node, ast.Call) and called_name(node) == "dict"
        is_long_text = "\n" in (text_of(node) or "")
        if is_row or is_dict_call or is_long_text or isinstance(node, ast.List | ast.Set | ast.Dict):
            yield node


def _assignments_in(code: ast.AST) -> Iterator[tuple[set[str], ast.expr]]:
    """Yield the variables and the value of each assignment, loop and `parametrize`."""
    for node in ast.walk(code):
        match node:
            case ast.Assign([target], value) | ast.For(target, value) | ast.comprehension(target, value, []):
                yield _names_in(target), value
            case ast.Call(ast.Attribute(_, "parametrize"), [ast.Constant(str(names)), value]):
                yield set(re.findall(r"\w+", names)), value


def _names_in(value: ast.expr) -> set[str]:
    """Return the names of the variables and functions whose whole value is in this one."""
    match value:
        case ast.Name(name) | ast.Attribute(_, name):
            return {name}
        case ast.Tuple(items) | ast.List(items):
            return {name for item in items for name in _names_in(item)}
        case ast.Call(ast.Attribute(inner), []) | ast.Call(_, [inner]) if called_name(value) in _COPIES:
            return _names_in(inner)
        case ast.Starred(inner) | ast.Call(inner, [], []):
            return _names_in(inner)
    return set()


def _is_one_number(node: ast.stmt) -> bool:
    """Return whether it is like `TOLERANCE = 1e-6`."""
    match node:
        case ast.Assign([ast.Name() | ast.Attribute()], ast.Constant(int() | float())):
            return True
    return False


def _is_spelled_out(value: ast.expr) -> bool:
    """Return False for a value that is picked from a larger one, such as `[1, 2][index]`."""
    return not any(isinstance(node, ast.Subscript) for node in ast.walk(value))


def _has_branches(code: ast.AST) -> bool:
    return any(isinstance(node, _BRANCHES) for node in ast.walk(code))


def _takes_arguments(node: ast.stmt) -> bool:
    """Return whether it is a function whose callers pass it something. A fixture's pass nothing."""
    if not isinstance(node, ast.FunctionDef) or "fixture" in " ".join(map(ast.unparse, node.decorator_list)):
        return False
    return any(parameter.arg not in ("self", "cls") for parameter in node.args.args)
