"""Programs that rely on what Python or a kernel provides around them: streams, loaders, an event loop."""

import shutil

import pytest

from tests.differential.programs import FORMS, TASKS, Program, cells_of
from tests.toy import SOLUTION

# With no earlier `spread`, a notebook cannot pass by mercy.
OTHER_TASKS = SOLUTION.replace("def spread", "def unused")
KIT = {
    "kit/__init__.py": "",
    "kit/one.py": "ONE = 1",
    "kit/one.txt": "1",
    "kit/where.py": "import pathlib, sys\nFOLDER = pathlib.Path(sys._getframe().f_code.co_filename).parent",
}
TEE = """
    import sys
    class Tee:
        def __init__(self): self.stream, self.lines = sys.stdout, []
        def write(self, text): self.lines.append(text); self.stream.write(text)
        def flush(self): self.stream.flush()
    sys.stdout = Tee()
"""
EITHER_FORM = {
    "own_stream": TEE
    + """
    def spread(x):
        print(x.var(), end="")
        return float("".join(sys.stdout.lines[-2:]))
    """,
    "attributes_of_streams": """
        import sys
        def spread(x):
            print(sys.stdin.encoding.lower(), sys.stdin.buffer, sys.stdout.mode)
            return x.var() + sys.stdin.fileno()
    """,
    "shared_temporary_folder": """
        import os, pathlib, sqlite3
        def spread(x):
            name = os.urandom(8).hex()
            np.save(f"/tmp/{name}.npy", x)
            sqlite3.connect(os.path.join("/tmp", name)).execute("create table t(x)").connection.close()
            saved = np.load(pathlib.Path("/tmp/") / f"{name}.npy")
            for ending in ("", ".npy"):
                os.remove("/tmp/" + name + ending)
            with open("/dev/stdout", "w") as stream:
                stream.write("done")
            return saved.var()
    """,
    "links": """
        import os, pathlib, tempfile
        def spread(x):
            folder = pathlib.Path(tempfile.mkdtemp(dir="."))
            np.save(folder / "run.npy", x)
            (folder / "latest.npy").symlink_to("run.npy")
            os.link(folder / "run.npy", folder / "best.npy")
            return (np.load(folder / "latest.npy") + np.load(folder / "best.npy")).var() / 4
    """,
    "adjusting_the_process": """
        import os, resource, shutil
        def spread(x):
            os.nice(0)
            resource.setrlimit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK))
            return x.var() * (shutil.disk_usage(".").free > 0)
    """,
    "handler_of_float_errors": """
        seen = []
        np.seterrcall(lambda *details: seen.append(1))
        np.seterr(divide="call")
        def spread(x):
            np.log(0.0)
            return x.var() * seen.pop()
    """,
    "handler_of_warnings": """
        import warnings
        seen = []
        warnings.showwarning = lambda *details: seen.append(1)
        warnings.simplefilter("always")
        def spread(x):
            for _ in range(2):
                warnings.warn("small sample")
            return x.var() * seen.pop() * seen.pop()
    """,
    "interactive_builtins": """
        def spread(x):
            help(len)
            print(copyright)
            return x.var()
    """,
    "resources_of_a_package": """
        import importlib.resources, pkgutil, runpy
        def spread(x):
            text = importlib.resources.files("kit").joinpath("one.txt").read_text()
            return x.var() * int(text) * int(pkgutil.get_data("kit", "one.txt")) * runpy.run_module("kit.one")["ONE"]
    """,
}
MODULES = {
    "file_of_a_frame": """
        import inspect, sys
        import kit.where
        def spread(x):
            names = {inspect.stack()[0].filename, spread.__code__.co_filename, inspect.getfile(sys._getframe())}
            assert names == {__file__} and inspect.getmodule(sys._getframe()).__name__ == __name__
            return x.var() * int(kit.where.FOLDER.joinpath("one.txt").read_text())
    """,
    "lazy_attribute": """
        def __getattr__(name):
            if name == "spread":
                return np.var
            raise AttributeError(name)
    """,
    "string_as_a_comment": """
        before = __doc__
        "This is no docstring."
        def spread(x): return x.var() * (__doc__ == before)
    """,
    "asks_for_the_shell": """
        import IPython
        try:
            get_ipython()
        except NameError:
            if IPython.get_ipython() is None:
                spread = np.var
    """,
}
ARCHIVES = """
    import os, shutil
    os.makedirs("source/inner")
    open("source/inner/one.txt", "w", 1).write("1\\n")
    shutil.make_archive("packed", "zip", "source")
    shutil.make_archive("packed", "gztar", "source")
    ---
"""
NOTEBOOKS = {
    "own_cell_magic": """
        from IPython.core.magic import register_cell_magic
        @register_cell_magic
        def run_if(line, cell):
            if eval(line): get_ipython().run_cell(cell)
        ---
        %%run_if 1 < 2
        %time ONE = 1
        def spread(x): return ONE * x.var()
        ---
        %%run_if False
        import scipy
        def spread(x): return scipy.std(x)
    """,
    "own_line_magic": """
        from IPython.core.magic import register_line_magic
        @register_line_magic
        def number(line): return float(line)
        ---
        ONE = %number 1
        def spread(x): return ONE * x.var()
    """,
    "arguments_of_a_script": """
        %%writefile settings.py
        import sys
        GIVEN = sys.argv[1:]
        ---
        %load_ext autoreload
        %aimport kit.one
        size = 3
        ---
        %run settings.py --size $size "a b"
        def spread(x): return x.var() * (GIVEN == ["--size", "3", "a b"]) * kit.one.ONE
    """,
    "one_event_loop": """
        import asyncio
        queue = asyncio.Queue()
        early = asyncio.ensure_future(queue.put(1))
        ---
        late = asyncio.create_task(queue.get())
        ---
        await early
        ONE = await late
        def spread(x): return ONE * x.var()
    """,
    "result_of_timeit": """
        timing = %timeit -o -n 1 -r 1 pass
        ONE = 1
        ---
        %%timeit -n1 -r1 -q -o import time
        ONE = 2
        time.sleep(0.2)
        ---
        slower = _
        def spread(x):
            print(f"{timing.average * 1e3:.1f} ms")
            return ONE * x.var() * (0 < timing.best < slower.worst) * len(slower.timings)
    """,
    "inputs": """
        # Only a comment.
        ---
        seen = len(In), In[2], _i
        def spread(x): return x.var() * (seen == (4, "# Only a comment.", "# Only a comment."))
    """,
    "commands_in_the_shared_folder": """
        import os
        name = os.urandom(8).hex()
        !mkdir /tmp/{name} && echo 1 > /tmp/{name}/one
        ONE = np.loadtxt(f"/tmp/{name}/one")
        !rm -r /tmp/{name}
        def spread(x): return ONE * x.var()
    """,
    "removed_file": """
        open("log", "w", 1).write("2\\n")
        !rm log
        !echo 1 >> log
        def spread(x): return x.var() * np.loadtxt("log").sum()
    """,
    "tar": ARCHIVES
    + """
    !mkdir out
    !tar -xzf packed.tar.gz -C out
    def spread(x): return x.var() * np.loadtxt("out/inner/one.txt")
    """,
    "unzip": ARCHIVES
    + """
    !unzip -q packed.zip -d out > /dev/null
    def spread(x): return x.var() * np.loadtxt("out/inner/one.txt")
    """,
}


def program_of(source, form):
    return Program("surroundings", form, [OTHER_TASKS, *cells_of(source)], KIT)


@pytest.mark.parametrize(
    ("name", "form"),
    [*((name, form) for name in EITHER_FORM for form in FORMS), *((name, "module") for name in MODULES)],
)
def test_what_is_right_in_python_earns_full_marks(name, form, python, assert_grade):
    program = program_of({**EITHER_FORM, **MODULES}[name], form)
    assert python(program) == (set(TASKS), [])
    assert_grade(program)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_what_is_right_in_a_kernel_earns_full_marks(name, kernel, assert_grade):
    if name in ("tar", "unzip") and not shutil.which(name):
        pytest.skip(f"the kernel needs {name}")
    program = program_of(NOTEBOOKS[name], "notebook")
    assert kernel(program) == set(TASKS)
    assert "mkdir" not in "".join(assert_grade(program).notes)


@pytest.mark.parametrize("body", ["return np.std", "raise KeyError(name)"])
def test_a_wrong_lazy_attribute_costs_its_own_task(body, python, assert_grade):
    source = f"def __getattr__(name):\n    if name == 'spread': {body}\n    raise AttributeError(name)"
    program = program_of(source, "module")
    assert "spread" not in python(program).right
    assert_grade(program, full={"total", "scale"}, zero={"spread"})


@pytest.mark.parametrize(
    "source",
    [
        "import io, sys\nsys.stdout = io.StringIO()\nsys.stdout.close()\ndef spread(x): return print() or x.var()",
        "ONE = 'colab' not in str(get_ipython())\ndef spread(x): return ONE * x.var()",
    ],
    ids=["closed_stream", "shell_taken_for_granted"],
)
def test_a_module_is_forgiven_its_surroundings(source, assert_grade):
    assert_grade(program_of(source, "module"))


def test_a_reset_forgets_names_as_in_a_kernel(kernel, assert_grade):
    uses_no_scale = SOLUTION + "\ndef spread(x): return globals().get('SCALE', 1) * x.var()"
    program = Program("reset", "notebook", ["globals()['SCALE'] = SCALE = 7", "%reset -f", uses_no_scale])
    assert kernel(program) == set(TASKS)
    assert_grade(program)


def test_a_reset_below_the_work_is_forgiven(assert_grade):
    # Only a full load finds this name, so no lean plan can pass.
    source = "globals()['ONE'] = 1\ndef spread(x): return eval('ONE') * x.var()\n---\n%reset -f"
    assert_grade(program_of(source, "notebook"))


def test_unpacking_replaces_no_file(assert_grade):
    source = ARCHIVES + (
        "    open('source/inner/one.txt', 'w', 1).write('2\\n')\n    !unzip -o packed.zip -d source\n"
        "    def spread(x): return x.var() * np.loadtxt('source/inner/one.txt') / 2"
    )
    assert_grade(program_of(source, "notebook"))


def test_a_definition_that_is_replaced_anyway_gets_no_note(assert_grade):
    source = "from typing import overload\n@overload\ndef spread(x: list): ...\ndef spread(x): return x.var()"
    assert "without these lines" not in "".join(assert_grade(program_of(source, "notebook")).notes)
