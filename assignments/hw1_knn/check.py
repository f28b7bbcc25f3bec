"""The public checks, for the notebook: check("l1_distances"). Leave this file as it is."""

import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def _use_own_checker():
    checker = FOLDER / "_checker"
    if not (FOLDER / "_checker/public.key").is_file():
        raise ImportError(
            "The _checker folder is missing. Unzip the whole handout again or, "
            "in a clone of the course, run: autograder release"
        )
    # An installed autograder may be of another version.
    if checker.name not in str(getattr(sys.modules.get("autograder"), "__file__", "")):
        for name in [name for name in sys.modules if name.partition(".")[0] == "autograder"]:
            del sys.modules[name]
        sys.path.insert(0, str(checker))
        __import__("autograder")
        sys.path.remove(str(checker))


def check(*tasks):
    """Run the public checks on these tasks, or on all, and compare with the notebook as it is saved."""
    from autograder.selfcheck.kernel import check_in_kernel

    check_in_kernel(FOLDER, sys._getframe(1).f_globals, tasks)


def public_case(task, check, index):
    """Return the arguments and the keywords of a public case that is too large to print."""
    from autograder.selfcheck.kernel import fetch_case

    return fetch_case(FOLDER, task, check, index)


def _watch_cells():
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell:
        from autograder.selfcheck.watch import watch

        watch(shell, FOLDER)


_use_own_checker()
_watch_cells()
