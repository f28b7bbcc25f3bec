"""A suite's tests as Results."""

from collections.abc import Collection
from typing import Any

from autograder.key.suite import Suite, SuiteTest
from autograder.report.model import Result
from autograder.sandbox.answers import Failure


def _blank(test: SuiteTest) -> Result:
    hidden = test.visibility != "visible"
    blank = Result(test.task, test.name, hidden, 0.0, test.points, "wrong")
    return blank._replace(number=test.number, visibility=test.visibility, tags=test.tags)


def blank_results(suite: Suite, only: Collection[str]) -> list[Result]:
    return [_blank(test) for test in select_tests(suite, only) if not test.leaderboard]


def select_tests(suite: Suite, only: Collection[str]) -> list[SuiteTest]:
    return [test for test in suite.tests if not only or test.task in only]


def result_of(
    test: SuiteTest,
    failure: Failure | None,
    output: str = "",
    score: float = 0.0,
    passed: bool = False,
    hidden_text: Any = None,
) -> Result:
    """Return a test's Result. `hidden_text` is the message of `hide_errors`, which replaces all else."""
    result = _blank(test)._replace(score=round(score, 6))
    output = output.strip()
    if failure:
        result = result._replace(outcome=failure.outcome, diagnosis=failure.slug)
    elif passed:
        result = result._replace(outcome="passed")
    if hidden_text:
        return result._replace(message="" if result.passed else str(hidden_text))
    cause = failure.explain(with_detail=not result.hidden) if failure else ""
    if not result.hidden:
        return result._replace(message=cause or output, example=output if cause and not hidden_text else "")
    verdict = "" if result.passed else "Partly right." if result.score else "This test failed."
    return result._replace(message=cause or verdict, example=output)
