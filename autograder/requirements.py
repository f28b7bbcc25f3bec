"""What installed packages provide and what they need, read from their metadata."""

import contextlib
import re
from collections.abc import Collection, Iterable, Mapping
from importlib.machinery import all_suffixes
from importlib.metadata import Distribution, PackageNotFoundError, distribution

_LINUX = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
# Each machine that a bundle may be installed on.
_GRADESCOPE = [
    {**_LINUX, "python_version": python, "python_full_version": f"{python}.0"}
    for python in ("3.10", "3.11", "3.12", "3.13")
]


def distribution_of(requirement: str) -> str:
    """Return the normalized name in a requirement, such as scikit-learn in "Scikit_Learn>=1"."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def modules_of(package: Distribution) -> set[str]:
    """Return the top-level names under which a package is imported."""
    # Python 3.10's packages_distributions() reads only top_level.txt, which SciPy and many others lack.
    declared = (package.read_text("top_level.txt") or "").split()
    if declared:
        return set(declared) - {"__pycache__"}
    code = (file for file in package.files or () if file.name.endswith(tuple(all_suffixes())))
    top_levels = {file.parts[0].removesuffix(".py") for file in code}
    return set(filter(str.isidentifier, top_levels)) - {"__pycache__"}


def dependencies_of(requirements: Collection[str]) -> list[str]:
    """Return the other installed packages that these bring, at any depth, apart from NumPy.

    One that only some machines need is left out, or an import would work here and fail on Gradescope.
    """
    if not requirements:
        return []
    on_each_machine = [_installed_for(requirements, machine) for machine in ({}, *_GRADESCOPE)]
    return sorted(set.intersection(*on_each_machine) - {"numpy", *map(distribution_of, requirements)})


def _installed_for(requirements: Iterable[str], machine: Mapping[str, str]) -> set[str]:
    """Return the packages that pip would install. `machine` overrides this machine's marker variables."""
    from packaging.requirements import Requirement

    pending = [pair for requirement in requirements for pair in _with_extras(requirement)]
    visited = set()
    while pending:
        name, extra = pending.pop()
        if (name, extra) in visited:
            continue
        with contextlib.suppress(PackageNotFoundError):
            needs = distribution(name).requires or []
            visited.add((name, extra))
            for need in needs:
                marker = Requirement(need).marker
                if marker is None or marker.evaluate({**machine, "extra": extra}):
                    pending += _with_extras(need)
    return {name for name, _ in visited}


def _with_extras(requirement: str) -> list[tuple[str, str]]:
    """Return the requirement's package once with no extra, and once with each that it asks for."""
    brackets = re.match(r"\s*[\w.-]+\s*\[(.*?)\]", requirement)
    extras = re.findall(r"[\w.-]+", brackets[1]) if brackets else []
    return [(distribution_of(requirement), extra) for extra in ("", *extras)]
