"""Starts pytest on a suite's folder, in the same way on every machine, and names what it collects."""

import os
import pdb  # noqa: F401  pytest imports it later, when a suite's `code` or `cmd` may hide Python's.
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any
from unittest import mock

import pytest

from autograder.files import working_folder
from autograder.suites.decorators import FoundTest
from autograder.suites.proxies import is_proxy

_CONFIGURATIONS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
# These keep files or change the whole process, and no verdict depends on them.
_UNUSED_PLUGINS = ("cacheprovider", "doctest", "faulthandler", "threadexception", "unraisableexception")
_OPTIONS = (
    # The suite's own loader rewrites assertions.
    "--assert=plain",
    "--capture=sys",
    "--color=no",
    "--tb=no",
    "--no-header",
    "--continue-on-collection-errors",
    "--override-ini=addopts=",
    "--override-ini=required_plugins=",
    *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
)
_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
# The decorator of gradescope-utils that each marker stands for.
_MARKERS = {"weight": "weight", "points": "weight", "visibility": "visibility", "number": "number"}


class Plugin:
    """What every run of a suite needs."""

    def __init__(self, student_modules: Collection[str] = ()) -> None:
        self._student_modules = student_modules

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """Collect none of the student's functions and classes, even one called `test_model`."""
        is_stand_in = is_proxy(obj) or issubclass(type(obj), mock.NonCallableMock)
        is_students = type(obj) in (FunctionType, type) and obj.__module__ in self._student_modules
        return [] if is_stand_in or is_students else None

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker, decorator in _MARKERS.items():
            config.addinivalue_line("markers", f"{marker}(value): the test's {decorator}")

    # gradescope-utils' decorators pass these arguments themselves, but pytest takes them for fixtures.
    @pytest.fixture
    def set_score(self) -> None:
        return None

    @pytest.fixture
    def set_leaderboard_value(self) -> None:
        return None


def run_pytest(folder: Path, arguments: Iterable[str], plugin: Plugin, others: Iterable[str] = ()) -> int:
    """Return pytest's exit code. `others` are the modules of further plugins."""
    found = (str(folder / name) for name in _CONFIGURATIONS if (folder / name).is_file())
    places = ["-c", next(found, os.devnull), f"--rootdir={folder}", f"--confcutdir={folder}"]
    loaded = [f"-p{other}" for other in others]
    with mock.patch.dict(os.environ, _ENVIRONMENT):
        return pytest.main([*_OPTIONS, *places, *loaded, *arguments], [plugin])


def list_test_files(folder: Path, start: str, paths: Iterable[str]) -> list[str]:
    """Return the files that pytest would collect if it started in `start`. None is imported."""
    lister = _Lister()
    arguments = [str(folder / path) for path in paths]
    with working_folder(folder / start):
        run_pytest(folder, ["--noconftest", "--collect-only", *arguments], lister)
    return [file.relative_to(folder).as_posix() for file in lister.files if file.is_relative_to(folder)]


class _Unread(pytest.Module):
    """A test file that is collected without being imported."""

    def collect(self) -> list[pytest.Item]:
        return []


class _Lister(Plugin):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[Path] = []

    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> pytest.Module:
        return _Unread.from_parent(parent, path=module_path)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, _Unread):
            self.files.append(collector.path)


def retire_conftests(config: pytest.Config) -> None:
    """Keep the suite's own reporting hooks from running, since they may write a results.json."""
    for name, plugin in config.pluginmanager.list_name_plugin():
        if name.endswith("conftest.py"):
            config.pluginmanager.unregister(plugin)


def found_tests(items: Sequence[pytest.Item]) -> dict[pytest.Item, FoundTest]:
    """Return each item as a test. Cases are numbered, since pytest's own ids may depend on student code."""
    counts: Counter[str] = Counter()
    found = {}
    for item in items:
        file = item.path.relative_to(item.config.rootpath)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        title = f"{file.as_posix()}::{'.'.join([*classes, getattr(item, 'originalname', item.name)])}"
        counts[title] += 1
        is_a_case = hasattr(item, "callspec") or counts[title] > 1
        found[item] = FoundTest(
            id=f"{title}[{counts[title]}]" if is_a_case else title,
            task=classes[0] if classes else file.stem,
            name=item.nodeid,
            function=getattr(item, "obj", None),
            markers=_markers_of(item),
            default_points=0.0 if _is_always_skipped(item) else 1.0,
        )
    return found


def _markers_of(item: pytest.Item) -> dict[str, Any]:
    """Return the settings from the nearest markers: the case's, the test's, the class's, the module's."""
    function = getattr(item, "obj", None)
    settings: dict[str, Any] = {}
    of_case = [(item, marker) for marker in item.callspec.marks] if hasattr(item, "callspec") else []
    for node, marker in (*of_case, *item.iter_markers_with_node()):
        decorator = _MARKERS.get(marker.name)
        if decorator and (node is item or not hasattr(function, f"__{decorator}__")):
            # A marker without a value is then refused, like any other bad one.
            settings.setdefault(decorator, next(iter([*marker.args, *marker.kwargs.values()]), ""))
    of_class = getattr(getattr(item, "cls", None), "__visibility__", None)
    if of_class and not hasattr(function, "__visibility__"):
        settings.setdefault("visibility", of_class)
    return settings


def _is_always_skipped(item: pytest.Item) -> bool:
    return item.get_closest_marker("skip") is not None
