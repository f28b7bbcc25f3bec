"""The packages that an assignment lets students import."""

from collections.abc import Collection
from importlib.metadata import PackageNotFoundError, distribution, distributions

from autograder.errors import RubricError
from autograder.requirements import dependencies_of, modules_of
from autograder.requirements import distribution_of as distribution_of


def import_names(packages: Collection[str]) -> tuple[str, ...]:
    """Return what `import` calls each package and its dependencies: sklearn, scipy... for scikit-learn."""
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
    """Return the installed packages from which these are imported."""
    installed = distributions() if modules else ()
    return sorted({distribution_of(d.name) for d in installed if not modules_of(d).isdisjoint(modules)})
