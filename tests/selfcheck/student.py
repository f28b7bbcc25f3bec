"""A student at a real kernel, whose notebook's cells can be run, edited and saved one at a time."""

import os
from contextlib import contextmanager
from typing import NamedTuple

import nbformat
from jupyter_client.manager import start_new_kernel
from nbformat import v4


class Shown(NamedTuple):
    """What a cell put out, and whether the front end would go on to the next."""

    text: str
    traceback: str
    is_ok: bool


class Student:
    def __init__(self, manager, client, path, cells):
        self.manager, self.client = manager, client
        self.path = path
        self.cells = cells

    def run(self, text, interrupts=False):
        """With `interrupts`, the first thing that the cell displays is the cue to interrupt it."""
        outputs = []

        def note(message):
            is_cue = message["msg_type"] == "display_data" and not any("data" in each for each in outputs)
            outputs.append(message["content"])
            if interrupts and is_cue:
                self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(text, output_hook=note, timeout=120, stop_on_error=False)
        texts = [output.get("text") or output.get("data", {}).get("text/plain") for output in outputs]
        return Shown(
            "\n".join(filter(None, texts)),
            "\n".join(line for output in outputs for line in output.get("traceback", ())),
            reply["content"]["status"] == "ok",
        )

    def run_all(self):
        return [self.run(cell) for cell in self.cells]

    def save(self):
        nbformat.write(v4.new_notebook(cells=[*map(v4.new_code_cell, self.cells)]), self.path)

    def start_over(self, cells):
        """As after a restart, which would take far longer. The checker is imported anew, and so forgets."""
        self.run(_FORGET)
        self.cells = list(cells)


_FORGET = """
def forget(shell=get_ipython()):
    import sys
    for callbacks in shell.events.callbacks.values():
        callbacks[:] = [each for each in callbacks if "autograder" not in str(each.__module__)]
    sys.modules.pop("check", None)
    if watch := sys.modules.get("autograder.selfcheck.watch"):
        watch.watch.cache_clear()
    shell.reset(new_session=False)
forget()
"""


@contextmanager
def student_at(home, notebook, **environment):
    """Yield a Student whose kernel starts in `home`, and who saves to `notebook`."""
    manager, client = start_new_kernel(cwd=str(home), env={**os.environ, **environment})
    try:
        yield Student(manager, client, notebook, [])
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
