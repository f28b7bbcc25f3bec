"""What can be checked of an instructor's suite, which has no cases or mistakes to look into."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from autograder.authoring.suite.plain import PlainResult, run_plainly
from autograder.authoring.suite.solutions import solution_of
from autograder.errors import AutograderError, RubricError
from autograder.grading import grade
from autograder.intake.find import read_upload
from autograder.intake.names import listed
from autograder.key.model import Key
from autograder.key.policies import counted
from autograder.key.suite import Suite, SuiteTest
from autograder.report.model import Result
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.submission import Ungradable
from autograder.verify.model import Section

_MAX_REASON = 300


class _Comparison(NamedTuple):
    """How the solution fares in the plain run and in the confined one."""

    differences: list[str]
    # The tests that it fails in both.
    failures: list[str]
    # The tests whose plain results change with the random seed.
    by_chance: list[str]


def check_suite(key: Key, suite: Suite, folder: Path, sandbox: Sandbox) -> Section:
    tests = counted(sum(not test.leaderboard for test in suite.tests), "test")
    solution = solution_of(folder, suite)
    advice = list(_notes_on_files(key, suite))
    if missing := _unsolved(suite, solution):
        names = " and ".join(missing)
        advice.append(f"They were not run. Add your solution as {names} to see that it passes.")
        return Section("suite", f"loads, with {tests}", advice=advice)
    try:
        comparison = _compare(key, suite, solution, sandbox)
        problems = [*comparison.differences, *comparison.failures]
        finding = f"the solution passes {tests}"
        advice += [f"The score of {name} is a matter of chance." for name in comparison.by_chance]
        skeleton = solution | {path: text.encode() for path, text in key.skeletons.items()}
        if skeleton != solution:
            finding += ", and its skeleton earns 0"
            unearned = _points_earned(key, suite, skeleton, sandbox)
            problems += [f"The skeleton earns {points}" for points in unearned]
        else:
            advice.append("The solution has no markers, so there is no skeleton to try.")
            blank = {path: b"pass\n" for path in solution if path.endswith(".py")}
            advice += [f"Empty work earns {points}" for points in _points_earned(key, suite, blank, sandbox)]
    except (Ungradable, AutograderError) as problem:
        return Section("suite", "", [f"The solution cannot be graded. {problem}"])
    return Section("suite", f"{finding}; a plain run agrees", problems, advice)


def require_sound_suite(key: Key, suite: Suite, folder: Path) -> None:
    """Raise if the suite lacks a package, or scores the solution otherwise than a plain run does."""
    if suite.absent_packages:
        raise RubricError(f"The suite of {key.name} cannot be bundled. {_advice_to_install(suite)}")
    solution = solution_of(folder, suite)
    if _unsolved(suite, solution):
        return
    # It runs the instructor's own code, so the sandbox need not prove itself.
    with open_sandbox(trust=True) as sandbox:
        try:
            differences = _compare(key, suite, solution, sandbox).differences
        except Ungradable as problem:
            raise RubricError(f"The solution of {key.name} cannot be graded. {problem}") from None
    if differences:
        heading = f"The suite of {key.name} would not grade as it does plainly."
        raise RubricError("\n".join([heading, *differences]))


def _compare(key: Key, suite: Suite, solution: Mapping[str, bytes], sandbox: Sandbox) -> _Comparison:
    confined = _results(key, suite, solution, sandbox)
    plain = run_plainly(suite, solution)
    differing = [
        test for test, result in confined.items() if _differs(test, result, _plain_result(plain, test))
    ]
    reseeded = run_plainly(suite, solution, seed=1) if differing else plain
    known = {title for test in suite.tests for title in (test.id, test.file)}
    unlisted = [f"The test {title} exists only in a plain run." for title in plain if title not in known]
    comparison = _Comparison(unlisted, [], [])
    for test, result in confined.items():
        expected = _plain_result(plain, test)
        plain_score = expected.earned(test.points)
        output = f"{result.message}\n{result.example}".strip()
        is_switched_off = expected.was_skipped and not test.points
        if plain_score != _plain_result(reseeded, test).earned(test.points):
            comparison.by_chance.append(test.name)
        elif test in differing:
            plainly, here = _verdict(expected.passed, plain_score), _verdict(result.passed, result.score)
            reason = shorten(expected.message if result.passed else output, _MAX_REASON)
            difference = f"The test {test.name} {plainly} plainly, but {here} confined. {reason}"
            comparison.differences.append(difference.strip())
        elif not result.passed and not is_switched_off:
            comparison.failures.append(f"The solution fails the test {test.name}\n{output}".strip())
    return comparison


def _plain_result(results: Mapping[str, PlainResult], test: SuiteTest) -> PlainResult:
    """Return the test's own result, or that of its file's import."""
    return results.get(test.id) or results.get(test.file) or PlainResult()


def _differs(test: SuiteTest, confined: Result, plain: PlainResult) -> bool:
    earned = plain.earned(test.points)
    return confined.score != earned or confined.passed != (plain.passed and earned >= test.points)


def _verdict(passed: bool, score: float) -> str:
    return f"{'passes' if passed else 'fails'} with {counted(score, 'point')}"


def _results(key: Key, suite: Suite, work: Mapping[str, bytes], sandbox: Sandbox) -> dict[SuiteTest, Result]:
    submission = read_upload(work, key.module, key.target_names, key.other_modules, expected=key.expected)
    results = grade(replace(key, tasks=(), questions=()), submission, sandbox).results
    return dict(zip((test for test in suite.tests if not test.leaderboard), results, strict=True))


def _points_earned(key: Key, suite: Suite, work: Mapping[str, bytes], sandbox: Sandbox) -> list[str]:
    """Return a phrase for each test on which the work earns something."""
    results = _results(key, suite, work, sandbox).values()
    return [f"{r.score:g} of {r.max_score:g} points for the test {r.check}" for r in results if r.score > 0]


def _unsolved(suite: Suite, solution: Mapping[str, bytes]) -> list[str]:
    return [path for path in map(suite.path_of, suite.modules) if path not in solution]


def _advice_to_install(suite: Suite) -> str:
    return f"Install {listed(list(suite.absent_packages))} here, or take each out of requirements.txt."


def _notes_on_files(key: Key, suite: Suite) -> Iterator[str]:
    if suite.absent_packages:
        yield _advice_to_install(suite)
    if given := [*suite.provided, *(file for file in key.data if file in suite.files)]:
        yield f"Student code can read {listed(given, most=10)}."
    named_as_tests = (file for file in suite.files if Path(file).match("test_*.py"))
    if unrun := [file for file in named_as_tests if file not in suite.test_files]:
        yield f"The suite's runner leaves out {listed(unrun, most=10)}, and so does grading."
