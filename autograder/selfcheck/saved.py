"""Finds the file of the running notebook, and makes of it what a student would upload."""

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.intake import limits
from autograder.intake.find import submission_in
from autograder.intake.gather import Upload, gather
from autograder.intake.notebooks import code_cells
from autograder.intake.sources import read_file
from autograder.intake.tree import Unreadable
from autograder.key.model import Key
from autograder.selfcheck.history import CellHistory
from autograder.submission import Source, Submission, Ungradable


def saved_notebook(key: Key, namespace: Mapping[str, Any], history: CellHistory) -> Path | None:
    """Return the file that the front end names, or else the likeliest one where the kernel started."""
    # Colab keeps the notebook elsewhere. One that is on its disk came out of the handout's zip.
    if "google.colab" in sys.modules:
        return None
    for name in (namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")):
        if name and (path := history.first_folder / name).suffix == ".ipynb" and path.is_file():
            return path
    ran = {run.typed.strip() for run in history.runs}

    def likeness(path: Path) -> tuple[int, bool, float]:
        """Return how many of its cells have run, whether it has the handout's name, and its date."""
        return len(ran & _cells_in(path)), path.stem == key.module, path.stat().st_mtime

    likenesses = {path: likeness(path) for path in history.first_folder.glob("*.ipynb") if path.is_file()}
    likely = [path for path, (shared, is_named, _) in likenesses.items() if shared or is_named]
    return max(likely, key=likenesses.__getitem__, default=None)


def _cells_in(path: Path) -> set[str]:
    try:
        return {cell.text.strip() for cell in code_cells(path.read_bytes(), limits.CodeAllowance())}
    except (OSError, Unreadable, Ungradable):
        return set()


class HandoutFolder:
    """The handout's folder, whose modules and data go with the notebook."""

    def __init__(self, path: Path, key: Key) -> None:
        self._path = path
        self._key = key

    def with_saved(self, notebook: Path) -> Submission:
        """Return the notebook with the folder's modules and data. Raise `Ungradable` if an upload would."""
        key = self._key
        upload = gather(notebook, key.module)._replace(data=self._upload.data)
        alone = submission_in(upload, key.module, key.target_names)
        others = {path: source for path, source in self._modules.items() if path != alone.path}
        return replace(alone, modules={**others, **alone.modules})

    def with_cells(self, cells: Source) -> Submission:
        return Submission(cells, path=cells.name, modules=self._modules, data=self._upload.data)

    def graded_if_zipped(self) -> Submission | None:
        """Return the work that would be graded, were the whole folder uploaded."""
        try:
            return submission_in(self._upload, self._key.module, self._key.target_names)
        except Ungradable:
            return None

    @cached_property
    def _upload(self) -> Upload:
        try:
            return gather(self._path, self._key.module)
        except Ungradable:
            # The folder is too large to upload, but the notebook is not.
            return Upload({}, {}, {})

    @cached_property
    def _modules(self) -> dict[str, Source]:
        modules = {}
        for path, content in self._upload.files.items():
            with contextlib.suppress(Unreadable, Ungradable):
                modules[path] = read_file(path, content, limits.CodeAllowance())[0].source
        return modules
