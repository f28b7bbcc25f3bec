"""A script that runs a lesson's cells on the reference solution, and saves what each prints and plots."""

import base64
import contextlib
import io
import json
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any


def namespace_of(modules: list[str]) -> dict[str, Any]:
    """Return the names that the handout's notebook has once its tasks are done."""
    namespace: dict[str, Any] = {"np": import_module("numpy"), "display": print}
    for name in modules:
        module = import_module(name)
        namespace[name.rpartition(".")[2]] = module
        namespace.update(vars(module))
    return {**namespace, "__name__": "__main__"}


def outputs_of(cells: list[str], namespace: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    """Yield each cell's outputs. One that fails names the first failure, which is likely its cause."""
    first_failure = ""
    for cell in cells:
        errors = []
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(cell, namespace)
            except Exception as error:
                first_failure = first_failure or f"{type(error).__name__}: {error}"
                errors = [{"output_type": "error", "traceback": [first_failure]}]
        text = printed.getvalue()
        streams = [{"output_type": "stream", "name": "stdout", "text": text}] if text else []
        yield [*streams, *figures(), *errors]


def figures() -> Iterator[dict[str, Any]]:
    """Yield and close each figure that is open."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            picture = io.BytesIO()
            pyplot.figure(number).savefig(picture, format="png", bbox_inches="tight")
            encoded = base64.b64encode(picture.getvalue()).decode()
            yield {"output_type": "display_data", "data": {"image/png": encoded}}
        pyplot.close("all")


if __name__ == "__main__":
    job = json.load(sys.stdin)
    sys.path.insert(0, job["folder"])
    outputs = list(outputs_of(job["cells"], namespace_of(job["modules"])))
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        json.dump(outputs, file)
