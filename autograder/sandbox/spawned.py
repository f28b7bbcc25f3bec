"""A host where there is no warm process to fork from."""

import os
from typing import NoReturn

from autograder.host import server
from autograder.sandbox.preload import preload


def main() -> NoReturn:
    streams = server.take_streams()
    preload(os.environ.pop("PRELOAD").split())
    server.limit_memory(int(os.environ.pop("MEGABYTES")))
    server.serve(*streams)
