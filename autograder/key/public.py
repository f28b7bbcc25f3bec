"""Runs an assignment's public.py in the grader, where it finds the data files as it does in a handout."""

import atexit
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.files import working_folder


def load_public(source: str, data: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the names that public.py defines."""
    names: dict[str, Any] = {"__name__": "public"}
    code = compile(source, "public.py", "exec")
    # Copying the data takes milliseconds, which code that names no path into it should not pay.
    may_read_data = "__file__" in source or any(path.partition("/")[0] in source for path in data)
    if not may_read_data:
        exec(code, names)
        return names
    folder = _temporary_copy(data)
    names["__file__"] = str(folder / "public.py")
    with working_folder(folder):
        exec(code, names)
    return names


def call_public(names: Mapping[str, Any], function: str, *arguments: Any) -> Any:
    """Return what a judge or score says. `names` is from `load_public`."""
    if "__file__" not in names:
        return names[function](*arguments)
    with working_folder(Path(names["__file__"]).parent):
        return names[function](*arguments)


def _temporary_copy(data: Mapping[str, bytes]) -> Path:
    """Return a folder that holds the data files until this process ends."""
    import shutil
    import tempfile

    folder = Path(tempfile.mkdtemp(prefix="autograder-data-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name, content in data.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
