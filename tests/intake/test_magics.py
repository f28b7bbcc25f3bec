import argparse
import ast
import json.decoder
import statistics
import tokenize
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters.strings import ipython2python

from autograder.intake.magics import Written, translate_cell, translate_lines

MAGICS = [
    "%matplotlib inline",
    "!pip install 'numpy (new",
    '!echo it\'s """ # odd',
    "!!ls",
    "files = !ls -l",
    "a, b = !ls",
    "home = %pwd",
    "%timeit -n 3 missing()",
    "%cd missing",
    "!ls \\\n  -l",
    "np.sum?",
    "np.sum??",
    "?np.sum",
    "%time !ls",
]
PYTHON = [
    "x = (7\n     % 4)",
    "x = (7\n     != 4)",
    "x = 7 \\\n    % 4",
    "x = '''\n%time y\n!ls\nwhy?\n'''",
    "x = 'a\\\n%b'",
    "x = 1  # why?",
    "x = '#(' + \"'\"",
    "x = 5\nx %= 2",
    "ls = 1\nls if ls else 2",
    "x = '\\\\'",
    "x = '''a''' 'b'''",
]


def run(cell):
    text, _ = translate_cell(cell)
    assert text.count("\n") == cell.count("\n")
    namespace = {"__shell__": lambda *_: ["a", "b"], "__setting__": print}
    exec(text, namespace)
    return namespace


@pytest.mark.parametrize("magic", MAGICS)
def test_a_magic_is_harmless_even_as_a_whole_block(magic):
    assert run(f"def f():\n    if True:\n        {magic}\n    return 3\n")["f"]() == 3


@pytest.mark.parametrize(
    "line", ["!pip install torch", "pip install torch", "%cd /content/drive", "!mkdir ~/.kaggle"]
)
def test_a_skipped_line_stays_visible(line):
    assert translate_cell(line)[0] == repr([line])


@pytest.mark.parametrize(
    "cell",
    [
        "%%time\nx = 3",
        "\n\n%%timeit -n 1\nfrom errno import ESRCH as x\nx = 4",
        "#@title Set up\n%%capture\n!pip install a\nx = 3",
        "%%capture\n%%time\nx = 3",
        "%%prun -s cumulative\n  x = 3",
        "%time x = 3",
        "x = %time 1 + 2",
        "%time x = 1 + \\\n 2",
        "%prun -s cumulative -q x = 3",
        "x = 3\n%timeit x = 4",
        "def f():\n    %time y = 3\n    return y\nx = f()",
        "    if True:\n# note\n        x = 3\n",
        ">>> if True:\n...     x = 3",
        "get_ipython().run_line_magic('time', 'x = 3')",
        "get_ipython().magic(u'time x = 3')",
        "get_ipython().system('ls')\nx = 3",
    ],
)
def test_code_under_a_magic_runs(cell):
    assert run(cell)["x"] == 3


@pytest.mark.parametrize("header", ["%%bash", "%%script false", "%%html", "%%"])
def test_other_bodies_are_dropped(header):
    assert "x" not in run(f"{header}\nx = 3")
    assert translate_cell(f"{header}\nx = 3")[1] is None


def test_writefile_keeps_the_lines_of_its_cell():
    assert translate_cell("%%writefile -a /content/a.py\nx = 3")[1] == Written("a.py", "x = 3\n", True, 1)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("%run ./utils.py", "__run__('./utils.py', False)"),
        ("run utils", "__run__('utils', False)"),
        ('%run -i "my lib/utils.py" -i 3', "__run__('my lib/utils.py', True, '-i 3')"),
        ("%run -ti -N 1 my\\ lib/a.ipynb  # first", "__run__('my lib/a.ipynb', True)"),
        ("%run -m lib.utils", "__run__('lib/utils.py', False)"),
        ("%time %run lib\\utils.py", "__run__('lib/utils.py', False)"),
        ("get_ipython().run_line_magic('run', '-i a.py')", "__run__('a.py', True)"),
        ("%run", "['%run']"),
    ],
)
def test_running_a_file_becomes_a_call(line, call):
    assert translate_cell(line)[0] == call


def test_an_open_bracket_does_not_hide_magics_in_later_functions():
    assert translate_lines(["x = (1", "def f():", "    %time y = 3"])[2] == "    y = 3"


@pytest.mark.parametrize("library", [argparse, json.decoder, statistics, tokenize])
def test_real_python_is_untouched(library):
    lines = Path(library.__file__).read_text(encoding="utf-8").split("\n")
    assert translate_lines([*lines, "!ls"]) == [*lines, "['!ls']"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([*PYTHON, "%ls a", "!ls -l", "y = %who_ls", "np.sum?"]), min_size=1, max_size=8)
)
def test_agrees_with_nbconvert_on_what_is_python(pieces):
    cell = "\n".join(pieces)
    ours, theirs = ast.parse(translate_cell(cell)[0]).body, ast.parse(ipython2python(cell)).body
    for mine, other in zip(ours, theirs, strict=True):
        if "get_ipython" in ast.dump(other):
            assert isinstance(mine.value, ast.List)
        else:
            assert ast.dump(mine) == ast.dump(other)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"%!?'\"\\()#= \t\nx", "%%", "time ", "'''", "get_ipython()."])))
def test_any_cell_keeps_its_line_count(pieces):
    cell = "".join(pieces)
    assert translate_cell(cell)[0].count("\n") == cell.count("\n")


@pytest.mark.parametrize("script", ["$name", "{name}"])
def test_run_takes_its_script_from_a_variable(script):
    runs = []
    exec(translate_cell(f"%run -i {script}")[0], {"name": "a.py", "__run__": lambda *call: runs.append(call)})
    assert runs == [("a.py", True)]
