"""From a reference solution and its rubric to a Key. Rubrics import the names below."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.authoring import ready
    from autograder.authoring.arguments import Args, HeldOut
    from autograder.authoring.judges import at_least, at_most, close, exact
    from autograder.authoring.sizes import Size
    from autograder.authoring.vocabulary import Assignment
    from autograder.key.policies import LatePenalty, SubmissionLimit

__all__ = [
    "Args",
    "Assignment",
    "HeldOut",
    "LatePenalty",
    "Size",
    "SubmissionLimit",
    "at_least",
    "at_most",
    "close",
    "exact",
    "ready",
]
_DEFINING_MODULES = (
    "authoring.arguments",
    "authoring.judges",
    "authoring.sizes",
    "authoring.vocabulary",
    "key.policies",
)


def __getattr__(name: str) -> Any:
    # Grading from a cached key passes through this package, and should not pay for numpy.random.
    if name not in __all__:
        raise AttributeError(name)
    if name == "ready":
        return import_module(f"{__name__}.ready")
    modules = (import_module(f"autograder.{path}") for path in _DEFINING_MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
