"""What plain Python makes of a submission. Nothing here imports the grader.

Run as a script, it reads one folder a line, and answers each from a fork of itself.
"""

import ast
import gc
import importlib
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from types import ModuleType

import numpy as np

X = np.array([[0.5, -1.0, 2.0], [4.0, 0.25, -3.0]])
CASES = {
    "total": ((X,), [1.5, 1.25]),
    "spread": ((np.array([1.0, 2.0, 6.0]),), 14 / 3),
    "scale": ((X, 2.0), [[1.0, -2.0, 4.0], [8.0, 0.5, -6.0]]),
}


def is_right(namespace, task):
    arguments, expected = CASES[task]
    try:
        # Twice, since a function may keep state.
        answers = [namespace[task](*arguments), namespace[task](*arguments)]
        return all(
            np.shape(answer) == np.shape(expected) and np.allclose(answer, expected) for answer in answers
        )
    except Exception:
        return False


def right_tasks(namespace):
    return [task for task in CASES if is_right(namespace, task)]


def run_notebook(path):
    """Return the namespace and the errors that running every statement in order leaves."""
    from IPython.display import display

    module = sys.modules["__main__"] = ModuleType("__main__")
    module.display = display
    errors = []
    for cell in json.loads(path.read_text())["cells"]:
        for statement in ast.parse(cell["source"]).body:
            try:
                exec(compile(ast.Module([statement], []), "<cell>", "exec"), vars(module))
            except Exception:
                errors.append(traceback.format_exc())
    return vars(module), errors


def attribute(module, name):
    """Return the attribute or None, whatever the module's own `__getattr__` raises."""
    try:
        return getattr(module, name)
    except Exception:
        return None


def judge(folder):
    os.chdir(folder)
    sys.path[0] = folder
    if Path("toy.ipynb").exists():
        namespace, errors = run_notebook(Path("toy.ipynb"))
    else:
        module = importlib.import_module("toy")
        namespace, errors = {task: attribute(module, task) for task in CASES}, []
    return {"right": right_tasks(namespace), "errors": errors}


def serve():
    # Done once here, since the first import and the first figure are slow.
    for name in ("matplotlib.pyplot", "IPython.display", "tqdm.auto"):
        importlib.import_module(name)
    sys.modules["matplotlib.pyplot"].subplots()
    gc.freeze()
    replies = os.fdopen(os.dup(1), "w")
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            signal.alarm(120)
            try:
                verdict = judge(line.strip())
            except BaseException:
                verdict = {"right": [], "errors": [traceback.format_exc()]}
            print(json.dumps(verdict), file=replies, flush=True)
            os._exit(0)
        if os.waitpid(child, 0)[1] != 0:
            print(
                json.dumps({"right": [], "errors": ["The oracle's process died."]}), file=replies, flush=True
            )


if __name__ == "__main__":
    serve()
