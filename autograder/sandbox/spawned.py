"""A host where there is no warm process to fork from."""

import os
from typing import NoReturn

from autograder.host.lifecycle import HostProcess, limit_memory, memory_in_use, silence_standard_streams
from autograder.host.refusals import refuse_as_if_confined
from autograder.sandbox.preload import preload


def main() -> NoReturn:
    requests, replies, stderr = map(os.dup, (0, 1, 2))
    silence_standard_streams()
    preload(os.environ.pop("PRELOAD").split())
    refuse_as_if_confined()
    limit_memory(memory_in_use(), int(os.environ.pop("MEGABYTES")))
    HostProcess(requests, replies, stderr).serve()
