"""The packages that a suite needs, beyond the engine's own."""

from collections.abc import Collection
from importlib.metadata import PackageNotFoundError, distribution

from autograder.authoring.packages import providers_of
from autograder.authoring.suite.folder import SuiteFolder, is_library
from autograder.authoring.suite.shell import commands_in
from autograder.errors import RubricError
from autograder.requirements import distribution_of
from autograder.suites.sources import Script, called_name, text_of

_ALREADY_THERE = ("numpy", "gradescope-utils", "pip", "setuptools", "wheel")


def listed_requirements(folder: SuiteFolder) -> list[str]:
    """Return the lines of requirements.txt that name a package which the engine does not bring."""
    lines = folder.text("requirements.txt").splitlines() if "requirements.txt" in folder.files else []
    listed = [text for line in lines if (text := line.partition("#")[0].strip()) and text[0] != "-"]
    return [text for text in listed if distribution_of(text) not in _ALREADY_THERE]


def requirements_of(folder: SuiteFolder, libraries: Collection[str]) -> tuple[str, ...]:
    """Return the installed packages that requirements.txt or setup.sh names, and those of `libraries`."""
    wanted = {distribution_of(text): text for text in listed_requirements(folder)}
    for name in (*_installed_by_setup(folder), *providers_of(libraries)):
        wanted.setdefault(name, name)
    return tuple(text for name, text in wanted.items() if name not in _ALREADY_THERE and _is_installed(name))


def absent_packages(folder: SuiteFolder) -> tuple[str, ...]:
    """Return the packages that requirements.txt lists and this machine lacks."""
    return tuple(text for text in listed_requirements(folder) if not _is_installed(distribution_of(text)))


def pytest_plugins(requirements: Collection[str]) -> tuple[str, ...]:
    """Return the modules of the plugins that these installed packages bring, such as pytest-mock."""
    points = (point for text in requirements for point in distribution(distribution_of(text)).entry_points)
    return tuple(sorted(point.module for point in points if point.group == "pytest11"))


def refuse_skips_for_packages(
    folder: SuiteFolder, scripts: Collection[Script], modules: Collection[str]
) -> None:
    """Raise if `importorskip` would skip a test, which would cost every student its points."""
    calls = (
        (script, call) for script in scripts for call in script.calls if called_name(call) == "importorskip"
    )
    for script, call in calls:
        name = text_of(call.args[0]) if call.args else None
        if name and name not in modules and not folder.file_of(name) and not is_library(name):
            raise RubricError(f"{script.file}, line {call.lineno}, needs {name}, which is not installed here")


def _installed_by_setup(folder: SuiteFolder) -> list[str]:
    commands = commands_in(folder.text("setup.sh")) if "setup.sh" in folder.files else ()
    pips = (words for words in commands if "install" in words and any("pip" in word for word in words[:3]))
    named = (word for words in pips for word in words[words.index("install") + 1 :])
    return [distribution_of(word) for word in named if word[:1].isalnum()]


def _is_installed(package: str) -> bool:
    try:
        distribution(package)
    except (PackageNotFoundError, ValueError):
        return False
    return True
