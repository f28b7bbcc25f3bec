"""An assignment whose tasks take one of a library's values, and quick ways to answer them wrongly."""

from autograder.grading import grade
from autograder.submission import Submission


def attempts_at(key, solution, sandbox):
    """Return a function that grades a task which returns an expression of `x`, its argument, and `right`."""

    def attempt(task, expression):
        source = (
            f"{solution}\nplain = {task}\ndef {task}(x):\n    right = plain(x)\n    return {expression}\n"
        )
        return grade(key, Submission.of_text("kit.py", source), sandbox, [task]).results

    return attempt
