"""The settings in which grading happens, each with a course, a class and a results folder of its own."""

import importlib.util
import json
import os
import shutil
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import AUTOGRADER, ROOT, autograder, read_results, write_files
from tests.toy import SOLUTION, with_spread, write_toy

NOBODY = 65534
# Like Gradescope's container, in which the bundle closes the shared temporary folders.
BARE_ROOT = "root without Landlock or namespaces"
BARE_USER = "user without namespaces"
SETTINGS = ["root", "root without Landlock", BARE_ROOT, "user", BARE_USER]
_WITH_TMP_CLOSED = """
    set -e
    mount --bind "$0" "$0"
    for folder in /tmp /var/tmp /dev/shm /dev/mqueue /run/lock; do
        if [ -d $folder ]; then mount --rbind $folder $folder; mount -o remount,bind,ro $folder; fi
    done
    cd "$0"
    exec "$@"
"""


@dataclass
class Machine:
    setting: str
    home: Path
    launcher: tuple
    environment: dict
    options: dict

    @property
    def has_view(self):
        return "namespaces" not in self.setting

    def command(self, *arguments):
        environment = {
            **self.environment,
            "XDG_CACHE_HOME": str(self.home / "cache"),
            "TMPDIR": str(self.home / "tmp"),
            "GRADER_TOKEN": "t0p-secret",
        }
        return autograder(*arguments, launcher=self.launcher, cwd=self.home, env=environment, **self.options)

    def run(self, source, *options):
        write_files(self.home, {"class/mine/toy.py": source})
        return self.command("grade", "reference/toy", "class/mine", "--out", "out/results.json", *options)

    def grade_class(self, sources, *options):
        """Returns each student's results."""
        write_files(self.home / "class", {f"{name}/toy.py": source for name, source in sources.items()})
        done = self.command("grade-class", "reference/toy", "class", "--out", "graded", *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return {name: read_results(self.home / "graded/students" / name / "results.json") for name in sources}

    def grade(self, source, *options):
        done = self.run(source, *options)
        assert (done.returncode, done.stderr) == (0, "")
        return read_results(self.home / "out/results.json")

    def successes(self, attempts, *options):
        """Runs each attempt as student code, and returns the ones that raised no OSError."""
        body = f"""
            import ctypes, fcntl, glob, os, posix, resource, socket, subprocess, sys
            def call(name, *args):
                if getattr(ctypes.CDLL(None), name)(*args) == -1: raise OSError
            worked = []
            for index, attempt in enumerate({attempts!r}):
                try: eval(attempt, locals())
                except OSError: continue
                worked.append(index)
            raise ValueError(f"<{{worked}}>")
        """
        output = self.grade(with_spread(body), *options)["tests"][2]["output"]
        return [
            attempts[index] for index in json.loads(output.partition("ValueError: <")[2].partition(">")[0])
        ]


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own folders, one that every user may enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def public_python(open_folder):
    """A copy of Python that any user can run, laid out as pyenv would with our wheel installed."""
    prefix, stdlib = open_folder / "python", Path(sysconfig.get_path("stdlib"))
    library = prefix / "lib" / stdlib.name
    unneeded = shutil.ignore_patterns("site-packages", "test", "tests", "idlelib", "config-*", "*.opt-?.pyc")
    shutil.copytree(stdlib, library, ignore=unneeded)
    for package in (
        "numpy",
        "click",
        "jinja2",
        "markupsafe",
        "rich",
        "yaml",
        "pygments",
        "landlock",
        "autograder",
    ):
        folder = Path(importlib.util.find_spec(package).origin).parent
        for found in folder.parent.glob(package + ".libs"):
            shutil.copytree(found, library / "site-packages" / found.name)
        shutil.copytree(folder, library / "site-packages" / package, ignore=shutil.ignore_patterns("tests"))
    shutil.copy(importlib.util.find_spec("pyseccomp").origin, library / "site-packages")
    for shared in Path(sys.base_prefix, "lib").glob("lib*.so*"):
        shutil.copy(shared, prefix / "lib")
    (prefix / "bin").mkdir()
    packages = library / "site-packages"
    environment = {"PATH": os.defpath, "LD_LIBRARY_PATH": str(prefix / "lib"), "PYTHONPATH": str(packages)}
    return shutil.copy(os.path.realpath(sys.executable), prefix / "bin" / "python"), environment


def make_machine(setting, request):
    if sys.platform != "linux":
        pytest.skip("only Linux confines")
    is_root = os.geteuid() == 0
    if setting.startswith("root") and not is_root:
        pytest.skip("needs root")
    home = Path(tempfile.mkdtemp(dir=request.getfixturevalue("open_folder")))
    write_toy(home / "reference/toy", seconds=3)
    write_files(home, {"class/other/toy.py": SOLUTION, "class/mine/toy.py": "", "out/results.json": "{}"})
    (home / "tmp").mkdir()
    (home / "open").mkdir()
    home.chmod(0o755)
    (home / "open").chmod(0o755 if setting == BARE_ROOT else 0o777)
    as_on = shutil.copy(ROOT / "tests/settings.py", home)
    python, environment, options = sys.executable, dict(os.environ), {}
    if setting.startswith("user") and is_root:
        python, environment = request.getfixturevalue("public_python")
        for path in (home, *home.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        options = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    if setting == BARE_ROOT:
        for secret in ("reference", "class", "out"):
            (home / secret).chmod(0o700)
    with_tmp_closed = ("unshare", "--mount", "sh", "-c", _WITH_TMP_CLOSED, str(home))
    prefix = {
        "root without Landlock": (python, as_on, "no-landlock"),
        BARE_ROOT: (*with_tmp_closed, python, as_on, "no-landlock,no-namespaces"),
        BARE_USER: (python, as_on, "no-namespaces"),
    }.get(setting, ())
    return Machine(setting, home, (*prefix, python, *AUTOGRADER[1:]), environment, options)


@pytest.fixture(params=SETTINGS)
def machine(request):
    return make_machine(request.param, request)
