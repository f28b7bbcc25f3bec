"""The packages that an assignment lets students import."""

from collections.abc import Collection
from importlib.metadata import PackageNotFoundError, distribution, distributions

from autograder.errors import RubricError
from autograder.requirements import dependencies_of, distribution_of, modules_of


def import_names(packages: Collection[str]) -> tuple[str, ...]:
    """Return the names by which the packages and their dependencies are imported, such as sklearn."""
    names: set[str] = set()
    for package in packages:
        try:
            names |= modules_of(distribution(distribution_of(package)))
        except (PackageNotFoundError, ValueError):
            raise RubricError(f"it names the package {package}, which is not installed here") from None
    for dependency in dependencies_of(packages):
        names |= modules_of(distribution(dependency))
    return tuple(sorted(names))


def providers_of(modules: Collection[str]) -> list[str]:
    """Return the installed packages from which these modules are imported."""
    installed = distributions() if modules else ()
    return sorted({distribution_of(d.name) for d in installed if not modules_of(d).isdisjoint(modules)})
