"""What run_autograder starts: `python -m autograder.gradescope ROOT [--trust]`."""

import faulthandler
import gc
import math
import os
import sys
import time

from autograder.sandbox import launch

_DEFAULT_TIMEOUT = 600.0
# At its own limit Gradescope discards all results. Grading ends well before, and a stuck grader just before.
_GRADING_SHARE, _LAST_MOMENT = 0.75, 0.9


def time_limit() -> float:
    try:
        seconds = float(os.environ.get("TIMEOUT_SECONDS", ""))
    except ValueError:
        return _DEFAULT_TIMEOUT
    return seconds if 0 < seconds < math.inf else _DEFAULT_TIMEOUT


def main() -> int:
    deadline = time.monotonic() + _GRADING_SHARE * time_limit()
    faulthandler.dump_traceback_later(_LAST_MOMENT * time_limit(), exit=True)
    os.environ.update(launch.ONE_THREAD)
    gc.disable()  # One submission makes little garbage, and looking for it slows every import.
    launch.start_early()
    from autograder.gradescope.container import Container
    from autograder.gradescope.run import run

    return 0 if run(Container.at(sys.argv[1]), deadline, trust="--trust" in sys.argv[2:]) else 1


if __name__ == "__main__":
    launch.exit_at_once(main())
