"""How much memory a container needs, if a student is to reach a task's limit before the container's."""

import contextlib
import math
import sys

from autograder.key.model import DEFAULT_MEGABYTES, Key
from autograder.sandbox.sandboxes import Sandbox

DEFAULT_CONTAINER_MEGABYTES = 768
# Gradescope's harness, the grader and the warm process, with NumPy alone.
_BASE_MEGABYTES = 192
# For a system where they cannot be measured. PyTorch, pandas and scikit-learn together take less.
_ASSUMED_MEGABYTES_OF_PACKAGES = 500


def megabytes_needed(key: Key) -> int:
    """Return the memory that the container should have.

    Packages count twice: a judge may load them in the grader, and a host may copy the warm process's.
    """
    for_a_task = max((task.megabytes for task in key.tasks), default=DEFAULT_MEGABYTES)
    for_packages = 50 * math.ceil(_megabytes_of(key.preloaded) / 50)
    return _BASE_MEGABYTES + 2 * for_packages + for_a_task


def _megabytes_of(modules: tuple[str, ...]) -> float:
    if not modules:
        return 0
    if sys.platform != "linux":
        return _ASSUMED_MEGABYTES_OF_PACKAGES
    with Sandbox(trust=True) as sandbox:
        sandbox.preload(modules)
        with contextlib.closing(sandbox.start(DEFAULT_MEGABYTES, {})) as host:
            return host.resident_megabytes()
