"""The `autograder` command."""

import gc
import os
import sys

from autograder.sandbox import launch


def main() -> None:
    os.environ.update(launch.ONE_THREAD)
    gc.set_threshold(200_000)  # Looking for garbage slows every import, and imports make little.
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    is_grading = command in ("grade", "grade-class")
    if is_grading:
        launch.start_early(for_class=command == "grade-class")
    from autograder.cli import cli

    try:
        cli(prog_name="autograder")
    except SystemExit as ending:
        if is_grading and ending.code == 0:
            launch.exit_at_once(0)
        raise
    finally:
        gc.freeze()  # Spares Python a last search through everything that was imported.


if __name__ == "__main__":
    main()
