"""A host's own import of the modules that the suite provides."""

import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from autograder.host.handles import find
from autograder.values.shared.containers import CONTAINERS
from autograder.values.shared.variables import Summary, Variable, pickled, summary_of, variables_of


class ProvidedVariables:
    def __init__(self) -> None:
        self._modules: list[str] = []
        self._unseen: set[str] = set()
        # Each variable as it was first seen, or as the suite last set it.
        self._baselines: dict[Variable, Summary] = {}
        # Those that student code had changed when the suite's own value took their place.
        self._overwritten: set[Variable] = set()

    def watch(self, modules: Collection[str]) -> None:
        self._unseen = set(modules)
        self.note_imports()

    def note_imports(self) -> None:
        """Take the baselines of the modules that have been imported since the last call."""
        for module in [name for name in self._unseen if name in sys.modules]:
            self._unseen.remove(module)
            self._modules.append(module)
            for variable, value in variables_of(sys.modules[module]):
                self._baselines[variable] = _summary(value)

    def note_overwritten(self, module: str, path: str) -> None:
        self._overwritten.add(Variable(module, path))

    def set(self, variable: Variable, content: bytes, is_in_place: bool) -> None:
        """Make the change that the suite has made in its own import."""
        import pickle

        owner_path, _, name = variable.path.rpartition(".")
        owner = find(variable.module, owner_path)
        self.note_imports()
        old, new = vars(owner).get(name), pickle.loads(content)
        if variable in self._baselines and _summary(old) not in (
            self._baselines[variable],
            summary_of(new, content),
        ):
            self._overwritten.add(variable)
        if not (is_in_place and _copy_into(old, new)):
            setattr(owner, name, new)
        self._baselines[variable] = _summary(vars(owner)[name])

    def report(self, names: tuple[str, ...]) -> tuple[Any, ...]:
        """Return each variable of these names, its summary, and whether student code has changed it.

        One whose change has been overwritten has no summary.
        """
        found: list[Any] = [(*lost, None, True) for lost in self._overwritten if lost.name in names]
        for module in filter(None, map(sys.modules.get, self._modules)):
            for variable, value in variables_of(module):
                if variable.name in names:
                    summary = _summary(value)
                    found.append((*variable, tuple(summary), summary != self._baselines.get(variable)))
        return tuple(found)


def _summary(value: Any) -> Summary:
    return summary_of(value, pickled(value))


def _copy_into(old: Any, new: Any) -> bool:
    """Change the object in place, since student code may have imported it. Return whether that worked."""
    if type(old) is not type(new):
        return False
    if container := CONTAINERS.get(type(old)):
        container.restore(old, container.state(new).values)
    elif type(old) is np.ndarray and old.shape == new.shape:
        old[...] = new
    elif hasattr(old, "__setstate__") and type(old).__setstate__ is not getattr(object, "__setstate__", None):
        old.__setstate__(new.__getstate__())
    elif hasattr(old, "__dict__"):
        vars(old).clear()
        vars(old).update(vars(new))
    else:
        return False
    return True
