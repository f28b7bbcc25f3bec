"""The same cells, run by IPython and run after translation, must leave the same values and files."""

import json
import os
import subprocess
import sys

import pytest

from autograder.intake.magics import translate_cell
from tests.intake.uploads import functions, notebook, read, run, write

CELLS = [
    "import os\nseen = []",
    "%pylab agg",
    "seen += [np.__name__, numpy.__name__, plt.__name__, pyplot.__name__, matplotlib.__name__, mlab.__name__]",
    "seen += [int(power(2, 3)), random.__name__, max.__module__, norm.__name__, int(sum([[1], [2]], 0)[0])]",
    "seen += [callable(f) for f in (display, figsize, getfigs, plot, pylab.plot, randn)]",
    "here = %pwd\nseen.append(here == os.getcwd())",
    "k = 1",
    "%%timeit -n 1 -r 1\nk = 2\nfor _ in [0]:\n    k = 3",
    "%timeit -n 1 -r 1 k = 4\nseen.append(k)",
    "%%writefile x.csv\na,b\n\n 1,é",
    "%%writefile -a x.csv\n3,4\n",
    '%%file "my notes.txt"\n%time !ls',
    "seen += [open(name, encoding='utf-8').read() for name in ('x.csv', 'my notes.txt')]",
]
REPORT = "import json; open('seen.json', 'w').write(json.dumps(seen))"
IPYTHON = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.enable_gui = lambda gui=None: None
for cell in cells:
    shell.run_cell(cell).raise_error()
"""
PYTHON = """
namespace = {}
for cell in cells:
    exec(cell, namespace)
"""


def seen(program, cells, folder):
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": str(folder.parent / "profile")}
    script = f"cells = {[*cells, REPORT]!a}\n{program}"
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)
    return json.loads((folder / "seen.json").read_text())


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_magics_do_what_ipython_does(tmp_path):
    submission = read({"knn.ipynb": notebook([*CELLS, *functions()])})
    folder = write(tmp_path / "ours", submission.data)
    ours = seen(PYTHON, [cell.text for cell in submission.main.cells], folder)
    # Written files are in place from the start.
    assert [value for value in ours if value not in list(submission.data)] == seen(
        IPYTHON, CELLS, tmp_path / "real"
    )


def test_pylab_can_leave_names_alone():
    assert "*" not in translate_cell("%pylab inline --no-import-all")[0]
    assert compile(translate_cell("def f():\n    %pylab inline")[0], "", "exec")


ADDED = """%%add_to Model
def predict(self, x):
    '''
def quoted(): ...
    '''
    return twice(self, x) + self.size

def twice(self, x):
    return 2 * x

@property
def size(self):
    return self._size

@size.setter
def size(self, value):
    self._size = value"""


def test_add_to_adds_methods_and_replaces_no_global():
    cells = [
        *functions(),
        "class Model: pass\nmodel = Model()",
        ADDED,
        "%%add_to model\ndef own(self): return self",
    ]
    submission = read({"knn.ipynb": notebook(cells)})
    namespace = run(submission.main)
    model = namespace["model"]
    model.size = 1
    assert (model.predict(3), model.own(), namespace["predict"](3)) == (7, model, 1)
    lines = submission.main.cells[4].text.split("\n")
    assert lines.index("    return 2 * x") == ADDED.split("\n").index("    return 2 * x")
    assert lines[-1].startswith("Model.predict = ")


def test_add_to_keeps_the_line_numbers_of_a_colab_script():
    script = (
        "class Model: pass\n# Commented out IPython magic to ensure Python compatibility.\n"
        "# %%add_to Model\n# def vote(self):\n#     return 1\n\nlast = Model().vote()"
    )
    main = read({"knn.py": script.encode()}).main
    assert (run(main)["last"], main.cells[0].text.count("\n")) == (1, script.count("\n"))
