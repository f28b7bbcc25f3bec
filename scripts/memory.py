"""Watches the memory of everything that runs inside a root folder."""

import contextlib
import os
import re
import threading
from pathlib import Path

_INTERVAL_SECONDS = 0.02


class PeakMemory:
    """The most that its processes held together. As in a container's account, a shared page counts once."""

    def __init__(self, root):
        self.megabytes = 0.0
        self._root = root.resolve()
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self):
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._watcher.join()

    def _watch(self):
        while not self._done.wait(_INTERVAL_SECONDS):
            now = sum(map(self._megabytes_of, Path("/proc").glob("[0-9]*")))
            self.megabytes = max(self.megabytes, now)

    def _megabytes_of(self, process):
        with contextlib.suppress(OSError):  # It may have ended.
            if Path(os.readlink(process / "root")).is_relative_to(self._root):
                kilobytes = re.findall(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)
                return sum(map(int, kilobytes)) / 1024
        return 0
