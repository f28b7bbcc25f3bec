"""The packages that a suite needs, beyond the engine's own."""

from collections.abc import Collection
from importlib.metadata import distribution, distributions

from autograder.authoring.packages import distribution_of, providers_of
from autograder.authoring.suite.folder import Folder, is_library
from autograder.authoring.suite.shell import commands_in
from autograder.errors import RubricError
from autograder.suites.sources import Script, called_name, text_of

_ALREADY_THERE = ("numpy", "gradescope-utils", "pip", "setuptools", "wheel")


def requirements_of(folder: Folder, libraries: Collection[str]) -> tuple[str, ...]:
    """Return what requirements.txt lists, what setup.sh installs, and what provides the `libraries`."""
    lines = folder.text("requirements.txt").splitlines() if "requirements.txt" in folder.files else []
    listed = [text for line in lines if (text := line.partition("#")[0].strip()) and text[0] != "-"]
    wanted = {distribution_of(text): text for text in listed}
    for name in (*_installed_by_setup(folder), *providers_of(libraries)):
        wanted.setdefault(name, name)
    return tuple(text for name, text in wanted.items() if name not in _ALREADY_THERE)


def pytest_plugins(requirements: Collection[str]) -> tuple[str, ...]:
    """Return the modules of the plugins that these installed packages bring, such as pytest-mock."""
    points = (point for text in requirements for point in distribution(distribution_of(text)).entry_points)
    return tuple(sorted(point.module for point in points if point.group == "pytest11"))


def refuse_skips_for_packages(folder: Folder, scripts: Collection[Script], modules: Collection[str]) -> None:
    """A test that `importorskip` skips would cost every student its points."""
    calls = (
        (script, call) for script in scripts for call in script.calls if called_name(call) == "importorskip"
    )
    for script, call in calls:
        name = text_of(call.args[0]) if call.args else None
        if name and name not in modules and not folder.file_of(name) and not is_library(name):
            raise RubricError(f"{script.file}, line {call.lineno}, needs {name}, which is not installed here")


def _installed_by_setup(folder: Folder) -> list[str]:
    """Return the packages that setup.sh gives to pip, of those that are installed here too."""
    commands = commands_in(folder.text("setup.sh")) if "setup.sh" in folder.files else ()
    pips = (words for words in commands if "install" in words and any("pip" in word for word in words[:3]))
    named = {distribution_of(word) for words in pips for word in words[words.index("install") + 1 :]}
    return sorted(named & {distribution_of(package.name) for package in distributions()}) if named else []
