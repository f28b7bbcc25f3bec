"""Runs snippets in a fresh interpreter: against the real libraries, or against what the host puts in their place."""

import importlib
import json
import subprocess
import sys
import traceback
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from tests.support import ROOT, write_files


def run_snippets(folder, snippets, mode):
    """Return, by name, the repr of each snippet's `result`, or of what its `main()` returns."""
    write_files(folder, {f"{name}.py": source for name, source in snippets.items()})
    command = [sys.executable, "-m", "tests.host.snippets", str(folder), mode, *snippets]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr
    return json.loads((folder / f"{mode}.json").read_text())


class QuietImporter:
    def __init__(self, packages):
        self.packages = packages

    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self.packages else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        from autograder.host import quiet

        quiet.fill(module)


class PatchingImporter:
    def __init__(self, patches):
        self.patches = patches

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name in self.patches else None
        if spec is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self.patches[name](module))
        return spec


def refuse_processes():
    """Take away what confinement does."""
    import _multiprocessing
    import _posixshmem
    import _posixsubprocess
    import mmap
    import os

    class Refused:
        SEM_VALUE_MAX = 2**31 - 1

        def __init__(self, *args, **kwargs):
            raise PermissionError("refused")

    os.fork = os.pipe = os.posix_spawn = mmap.mmap = Refused
    _multiprocessing.SemLock = _posixshmem.shm_open = _posixsubprocess.fork_exec = Refused


def use_stand_ins(packages):
    import builtins

    from autograder.host import pools, quiet

    sys.meta_path[:0] = [QuietImporter(packages), PatchingImporter(pools.PATCHES)]
    vars(builtins).update(quiet.builtin_names(has_shell=True))
    for name in pools.PATCHES.keys() & sys.modules.keys():
        pools.PATCHES[name](sys.modules[name])


def main(folder, mode, *names):
    import os

    from autograder.host.quiet import PACKAGES

    os.environ["MPLBACKEND"] = "agg"
    os.chdir(folder)
    sys.path.insert(0, folder)
    if mode != "real":
        refuse_processes()
        listed = {"matplotlib", "mpl_toolkits"} if mode == "real_matplotlib" else set()
        use_stand_ins(PACKAGES - listed)
    results = {}
    for name in names:
        try:
            module = importlib.import_module(name)
            results[name] = repr(module.main() if hasattr(module, "main") else module.result)
        except Exception:
            results[name] = traceback.format_exc()
    Path(f"{mode}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
