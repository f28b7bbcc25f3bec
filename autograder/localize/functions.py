"""The student's functions, and copies of them that report their values or hold many edits at once."""

import __future__

import ast
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

from autograder.host.edited import ACTIVE_EDIT, ON_EXPRESSION, ON_REPEAT, ON_STATEMENT
from autograder.loading.statements import Page, Statement
from autograder.localize.trees import BLOCKS, but, expression, statement, with_children

_MAX_CASES = 12
_REPEATING = (ast.For, ast.While, ast.FunctionDef)
# These are never at fault for a value, or cannot be copied freely.
_LEFT_ALONE = (
    *(ast.Assert, ast.Raise, ast.Pass, ast.Delete, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal),
    *(ast.ClassDef, ast.Match, ast.AsyncFunctionDef),
)

# For each statement, the code that takes its place under each edit, by the edit's number.
Variants = Mapping[ast.stmt, Mapping[int, Sequence[ast.stmt]]]


class Function(NamedTuple):
    """A top-level function, or a method of a top-level class."""

    node: ast.FunctionDef
    owner: ast.ClassDef | None
    page: Page

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.node.name}" if self.owner else self.node.name


def functions_in(statements: Iterable[Statement]) -> Iterator[Function]:
    for top in statements:
        if isinstance(top.node, ast.FunctionDef):
            yield Function(top.node, None, top.page)
        elif isinstance(top.node, ast.ClassDef):
            methods = (member for member in top.node.body if isinstance(member, ast.FunctionDef))
            yield from (Function(method, top.node, top.page) for method in methods)


def edited(function: Function, replacements: Mapping[ast.stmt, Sequence[ast.stmt]]) -> ast.FunctionDef:
    """Return the function's tree with these statements replaced."""

    def rewrite(node: Any) -> Any:
        blocks = {
            name: [new for inner in block for new in replacements.get(inner, [rewrite(inner)])]
            or [statement("pass")]
            for name in BLOCKS
            if (block := getattr(node, name, None))
        }
        return but(node, **blocks)

    return rewrite(function.node)  # type: ignore[no-any-return]


def is_editable(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return False
    return not isinstance(node, _LEFT_ALONE)


def observed_code(function: Function, nodes: list[ast.AST]) -> CodeType:
    """Return code that reports each statement and expression by its position in `nodes`, which it extends."""

    def number(node: ast.AST) -> ast.expr:
        nodes.append(node)
        return but(expression("0"), value=len(nodes) - 1)  # type: ignore[no-any-return]

    def report(node: ast.AST) -> ast.AST:
        if isinstance(node, ast.stmt | ast.excepthandler | ast.arguments | ast.JoinedStr):
            return node
        inner = with_children(node, report)
        if not _has_value(node):
            return inner
        return expression(f"{ON_EXPRESSION}(N, E)", N=number(node), E=inner)  # type: ignore[no-any-return]

    def rewrite(original: ast.stmt, copy: ast.stmt) -> list[ast.stmt]:
        reporting = _with_counted_comprehensions(with_children(copy, report))
        return [statement(f"{ON_STATEMENT}(N)", N=number(original)), reporting]

    return _compiled(function, _rewritten(function.node, rewrite))


def switched_code(function: Function, variants: Variants) -> CodeType:
    """Return code that runs as the active edit says. Compiling each edit alone would take far longer."""
    switch = statement(f"match {ACTIVE_EDIT}:\n case 0: pass")
    (numbered,) = switch.cases
    choice = statement("if True: pass")

    def among(cases: Sequence[tuple[int, ast.match_case]]) -> Any:
        """Return a binary search, since a `match` tries each case in turn, on every turn of a loop."""
        if len(cases) <= _MAX_CASES:
            return but(switch, cases=[each for _, each in cases])
        middle = len(cases) // 2
        is_early = expression(f"{ACTIVE_EDIT} < N", N=but(expression("0"), value=cases[middle][0]))
        return but(choice, test=is_early, body=[among(cases[:middle])], orelse=[among(cases[middle:])])

    def case(number: int, body: Sequence[ast.stmt], has_comprehension: bool) -> ast.match_case:
        pattern = but(numbered.pattern, value=but(numbered.pattern.value, value=number))

        def count(_: ast.stmt, copy: ast.stmt) -> list[ast.stmt]:
            return [_with_counted_comprehensions(copy) if has_comprehension else copy]

        counted = [new for node in body for new in count(node, _rewritten(node, count))]
        return ast.match_case(pattern, None, counted or numbered.body)

    def rewrite(original: ast.stmt, copy: ast.stmt) -> list[ast.stmt]:
        if has_comprehension := any(isinstance(node, ast.comprehension) for node in ast.walk(original)):
            copy = _with_counted_comprehensions(copy)
        if original not in variants:
            return [copy]
        cases = [
            (number, case(number, body, has_comprehension)) for number, body in variants[original].items()
        ]
        is_edited = expression(f"{ACTIVE_EDIT} in {{0}}")
        numbers = but(expression("0"), value=frozenset(variants[original]))
        return [but(choice, test=but(is_edited, comparators=[numbers]), body=[among(cases)], orelse=[copy])]

    return _compiled(function, _rewritten(function.node, rewrite))


def _has_value(node: ast.AST) -> bool:
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return isinstance(node, ast.expr) and is_read and not isinstance(node, ast.Starred | ast.Slice)


def _rewritten(node: Any, rewrite: Callable[[ast.stmt, ast.stmt], list[ast.stmt]]) -> Any:
    """Return the statement with its repeats counted, and each statement inside it rewritten.

    `rewrite` gets the original, and a copy whose own inner statements are done.
    """
    blocks = {}
    for name in BLOCKS:
        if block := getattr(node, name, None):
            blocks[name] = [
                new
                for inner in block
                for new in (rewrite(inner, _rewritten(inner, rewrite)) if is_editable(inner) else [inner])
            ]
    if isinstance(node, _REPEATING):
        blocks["body"].insert(0, statement(f"{ON_REPEAT}()"))
    return but(node, **blocks) if blocks else node


def _with_counted_comprehensions(node: Any) -> Any:
    """Return the statement with the repeats of its own expressions counted."""

    def counted(child: ast.AST) -> ast.AST:
        return child if isinstance(child, ast.stmt) else _with_counted_comprehensions(child)

    copy = with_children(node, counted)
    if isinstance(copy, ast.comprehension):
        copy.ifs.insert(0, expression(f"not {ON_REPEAT}()"))
    return copy


def _compiled(function: Function, node: ast.FunctionDef) -> CodeType:
    # A method is compiled in its class, for the sake of `super()` and of private names.
    top = but(function.owner, body=[node]) if function.owner else node
    flags = __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code = compile(ast.Module([top], []), function.page.filename, "exec", flags, dont_inherit=True)
    return next(inner for inner in _codes_in(code) if inner.co_name == node.name)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes_in(constant)
