"""The `autograder` command."""

import gc
import os
import sys

from autograder.sandbox import launch


def main() -> None:
    os.environ.update(launch.ONE_THREAD)
    is_one_grading = sys.argv[1:2] == ["grade"]
    if is_one_grading:
        gc.disable()  # One submission makes little garbage, and looking for it slows every import.
        launch.start_early()
    from autograder.cli import cli

    try:
        cli(prog_name="autograder")
    except SystemExit as ending:
        if is_one_grading and ending.code == 0:
            launch.exit_at_once(0)
        raise
    finally:
        gc.freeze()  # Spares Python a last search through everything that was imported.


if __name__ == "__main__":
    main()
