"""Finds the modules that a suite tests though they are not among the student's files.

`check_submitted_files` and run_autograder need not name every file that students write. If the instructor's
own version of another were taken for a helper, every student would get the points of its tests.
"""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.origins import Origins
from autograder.suites.sources import Script, called_name


def tested_by_themselves(
    folder: SuiteFolder, scripts: Sequence[Script], students: Mapping[str, str], others: Mapping[str, str]
) -> list[str]:
    """Return the files among `others` whose results a test checks without any of the student's.

    `students` and `others` have the file of each module, by its import name.
    """
    origins = Origins(folder, scripts, {**others, **students})
    functions = [node for script in scripts for node in script.nodes if isinstance(node, ast.FunctionDef)]
    own_names = {function.name for function in functions}
    tested: set[str] = set()
    for test in (function for function in functions if function.name.startswith("test")):
        checks = list(_checks_in(test, own_names))
        steps = [node for node in ast.walk(test) if isinstance(node, ast.Expr) and node not in checks]
        # What student code prints, writes or changes may reach any check of the test.
        has_side_effects = any(origins.of(step).intersection(students.values()) for step in steps)
        for code in [test] if has_side_effects else [test, *checks]:
            files = origins.of(code)
            if files.isdisjoint(students.values()):
                tested |= files
    return sorted(tested)


def _checks_in(test: ast.FunctionDef, own_names: Collection[str]) -> Iterator[ast.AST]:
    """Yield the code that decides the test's result. A call of one of the suite's own functions may."""
    for node in ast.walk(test):
        match node:
            case ast.Assert():
                yield node
            case ast.Expr(ast.Call() as call) if _is_assertion(call) or called_name(call) in own_names:
                yield node
            case ast.With([ast.withitem(ast.Call() as call)]) if _is_assertion(call):
                yield node
            case ast.If(condition, [*_, ast.Raise() | ast.Expr(ast.Call(ast.Attribute(_, "fail")))]):
                yield condition


def _is_assertion(call: ast.Call) -> bool:
    return called_name(call).startswith("assert") or called_name(call) in ("raises", "set_score")
