"""A suite's tests as Results."""

from collections.abc import Collection
from typing import Any

from autograder.key.suite import Suite, SuiteTest
from autograder.report.model import Result
from autograder.sandbox.answers import Failure


def blank_results(suite: Suite, only: Collection[str]) -> list[Result]:
    """Return a Result of no points for each selected test that can earn any."""
    return [_blank(test) for test in select_tests(suite, only) if not test.leaderboard]


def select_tests(suite: Suite, only: Collection[str]) -> list[SuiteTest]:
    """Return the tests of the tasks in `only`, or all tests if it is empty."""
    return [test for test in suite.tests if not only or test.task in only]


def result_of(
    test: SuiteTest,
    failure: Failure | None,
    output: str = "",
    score: float = 0.0,
    passed: bool = False,
    hide_errors: Any = None,
) -> Result:
    """Return a test's Result. The message of `hide_errors`, if there is one, replaces all other text."""
    result = _blank(test)._replace(score=round(score, 6))
    output = output.strip()
    if failure:
        result = result._replace(outcome=failure.outcome, diagnosis=failure.slug)
    elif passed:
        result = result._replace(outcome="passed")
    if hide_errors:
        return result._replace(message="" if result.passed else str(hide_errors))
    if failure:
        return result._replace(message=failure.explain(with_detail=not result.hidden), example=output)
    if result.hidden:
        return result._replace(message=_hidden_message(result), example=output)
    return result._replace(message=output)


def _hidden_message(result: Result) -> str:
    if result.passed:
        return ""
    return "Partly right." if 0 < result.score < result.max_score else "This test failed."


def _blank(test: SuiteTest) -> Result:
    return Result(
        task=test.task,
        check=test.name,
        hidden=test.visibility != "visible",
        score=0.0,
        max_score=test.points,
        outcome="wrong",
        number=test.number,
        visibility=test.visibility,
        tags=test.tags,
    )
