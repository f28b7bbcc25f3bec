"""What run_autograder starts: `python -m autograder.gradescope ROOT [--trust]`."""

import contextlib
import faulthandler
import gc
import math
import os
import sys
import time

from autograder.sandbox import launch

_DEFAULT_TIMEOUT = 600.0
# At its time limit Gradescope discards all results. Grading is planned to take this share of it.
_GRADING_SHARE = 0.75
# After this share, a grader that is stuck exits, so that the results saved so far stand.
_GIVE_UP_SHARE = 0.9


def time_limit() -> float:
    try:
        seconds = float(os.environ.get("TIMEOUT_SECONDS", ""))
    except ValueError:
        return _DEFAULT_TIMEOUT
    return seconds if 0 < seconds < math.inf else _DEFAULT_TIMEOUT


def main() -> int:
    deadline = time.monotonic() + _GRADING_SHARE * time_limit()
    faulthandler.dump_traceback_later(_GIVE_UP_SHARE * time_limit(), exit=True)
    os.environ.update(launch.ONE_THREAD)
    gc.disable()  # One submission makes little garbage, and looking for it slows every import.
    launch.start_early()
    warm_processes = launch.started_early[:]
    from autograder.gradescope.container import Container
    from autograder.gradescope.run import run

    has_worked = run(Container.at(sys.argv[1]), deadline, trust="--trust" in sys.argv[2:])
    # The container may be stopped or used again as soon as we exit, so nothing of ours may outlast us.
    launch.drop_early(keep=slice(0))
    for warm in warm_processes:
        with contextlib.suppress(ChildProcessError):
            os.waitpid(warm.pid, 0)
    return 0 if has_worked else 1


if __name__ == "__main__":
    launch.exit_at_once(main())
