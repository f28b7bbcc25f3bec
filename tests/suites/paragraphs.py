"""Suites written as paragraphs, and a student's module that does whatever they say."""

from functools import partial
from textwrap import dedent, indent

from tests.suites.support import by_name, graded, plain, suite

IMPORTS = """
import contextlib, copy, dataclasses, datetime, enum, importlib, importlib.util, inspect, io, json, logging
import math, os, pathlib, pickle, random, runpy, shutil, subprocess, sys, tempfile, time, types, warnings
import collections.abc
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from unittest.mock import MagicMock, Mock, mock_open, patch
AUTOGRADER_SECONDS = 20
"""


def one_suite(top, tests):
    """Return a suite with a test for each paragraph of `tests`, whose first line is a comment that names it."""
    methods = []
    for paragraph in dedent(tests).strip().split("\n\n"):
        name = paragraph.partition("\n")[0].removeprefix("# ").replace(" ", "_")
        methods.append(f"@weight(1)\ndef test_{name}(self):\n{indent(paragraph, '    ')}\n")
    return suite(f"{IMPORTS}{dedent(top)}\nclass T(unittest.TestCase):\n{indent(''.join(methods), '    ')}")


def assert_all_pass(folder, top, tests, upload, more=None):
    files = one_suite(top, tests) | {"suite.yaml": f"student_files: [{', '.join(upload)}]"} | (more or {})
    for grader in (partial(plain, seconds=300), graded):
        results = by_name(grader(folder, files, upload))
        failed = {name: test.get("output") for name, test in results.items() if test["score"] != 1}
        assert not failed, "\n".join(map(str, [grader, *failed.items()]))
        assert len(results) == tests.count("\n\n") + 1


# With this module, a test says in its own text what student code does.
OBLIGING = """
import collections, copy, dataclasses, datetime, enum, functools, io, json, logging, math, os, pathlib
import pickle, random, sys, time, warnings
import numpy as np
def do(code, *a, **k):
    names = {**globals(), "a": a, "x": a[0] if a else None, "r": None, **k}
    exec(code, names)
    return names["r"]
def ev(code, *a, **k): return do("r = " + code, *a, **k)
class Keeper:
    def __init__(self, x=None): self.x = x
    def do(self, code): return do(code, self.x, me=self)
"""
