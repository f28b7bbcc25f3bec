"""What runs on a Dask worker. Errors are returned, since Dask would log one that was raised."""

import importlib.metadata
import re
import tempfile
import threading

from autograder.classroom.workers.grader import Done, Grader, Job, Setup, engine
from autograder.errors import AutograderError
from autograder.intake.gather import Upload
from autograder.submission import Ungradable

_IDLE_SECONDS = 2

# Graders that no thread is using, each with its setup and the timer that will close it.
_idle: dict[Grader, tuple[Setup, threading.Timer]] = {}
_lock = threading.Lock()


def prove(setup: Setup) -> AutograderError | None:
    try:
        _rest(_borrow(setup), setup)
    except AutograderError as error:
        return error
    return None


def grade(setup: Setup, number: int, upload: Upload | Ungradable) -> Done | AutograderError:
    try:
        grader = _borrow(setup)
        done = grader.run(Job(number, upload))
    except AutograderError as error:
        return error
    _rest(grader, setup)
    return done


def _borrow(setup: Setup) -> Grader:
    with _lock:
        for grader, (its_setup, timer) in _idle.items():
            if its_setup == setup:
                timer.cancel()
                del _idle[grader]
                return grader
    if engine() != setup.engine:
        raise AutograderError(f"This run has {setup.engine}, but a worker has {engine()}. Install the same.")
    for requirement in setup.packages:
        try:
            importlib.metadata.version(re.split(r"[^\w.-]", requirement.strip())[0])
        except ImportError:
            raise AutograderError(f"The assignment needs {requirement}, which a worker lacks.") from None
    # The run's secrets may not exist on this machine, and the probe needs something real to fail on.
    with tempfile.NamedTemporaryFile() as decoy:
        return Grader(setup._replace(secrets=(*setup.secrets, decoy.name)))


def _rest(grader: Grader, setup: Setup) -> None:
    """Keep the grader for the next job. If none comes it closes, as a killed run cannot tell it to."""
    timer = threading.Timer(_IDLE_SECONDS, _retire, [grader])
    timer.daemon = True
    with _lock:
        _idle[grader] = setup, timer
        timer.start()


def _retire(grader: Grader) -> None:
    with _lock:
        if grader not in _idle or _idle[grader][1] is not threading.current_thread():
            return
        del _idle[grader]
    grader.close()
