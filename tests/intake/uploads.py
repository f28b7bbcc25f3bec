"""Builds the files that students hand in."""

import io
import json
import tarfile
import zipfile

from autograder.intake.find import read_upload

TASKS = ("distances", "vote", "predict")
STUB = '    """What to do."""\n    # TODO\n    raise NotImplementedError\n'


def functions(filled=TASKS, answer=1):
    return [f"def {task}(x):\n" + (f"    return {answer}\n" if task in filled else STUB) for task in TASKS]


def module(filled=TASKS, answer=1):
    return "\n".join(functions(filled, answer)).encode()


def notebook(cells, **fields):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(True)}
        if isinstance(cell, str)
        else cell
        for cell in cells
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells} | fields).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, compression="gz", **options):
    """A TarInfo for a name is added as it is."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}", **options) as archive:
        for name, content in files.items():
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read(files):
    return read_upload(files, "knn", TASKS)


def run(source):
    namespace = {}
    for cell in source.cells:
        exec(cell.text, namespace)
    return namespace


def answer(submission):
    """Tells which version of the work was chosen."""
    return run(submission.main)["distances"](None)
