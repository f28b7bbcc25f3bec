"""The settings under which a suite's Hypothesis tests run, whichever framework runs them."""

import re
import sys

from autograder.key.suite import Suite

_IMPORT = re.compile(rb"(?:from|import) hypothesis\b")
_PROFILE = "autograder"


def load_hypothesis_profile(suite: Suite) -> None:
    """Have Hypothesis draw the same inputs on every run, and fail no test for being slow."""
    code = (content for file, content in suite.files.items() if file.endswith(".py"))
    if not any(map(_IMPORT.search, code)):
        return
    try:
        from hypothesis import HealthCheck, Phase, settings
    except ImportError:
        return  # The suite has a module of that name, or will be refused for lacking the package.
    settings.register_profile(
        _PROFILE,
        settings.get_profile("default"),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
        # The first failure settles a test. Shrinking it would take thousands of calls between processes.
        phases=[Phase.explicit, Phase.generate, Phase.target],
        report_multiple_bugs=False,
    )
    settings.load_profile(_PROFILE)
    # It also draws the constants of loaded modules, ours included, and those vary with who was graded before.
    if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
        vars(providers)["is_local_module_file"] = lambda path: False
