"""`sys.modules` as a suite sees it, so that a test can forbid an import in student code."""

from collections.abc import Collection, Iterator, MutableMapping
from types import ModuleType
from typing import Any

from autograder.suites.proxy_client import ProxyClient


class _InHost(ModuleType):
    """A module that only the host has. It is empty, since a test might judge with what it finds there."""


class ImportedModules(MutableMapping[str, Any]):
    """The modules of this process, and then those of the host."""

    def __init__(self, own: dict[str, Any], client: ProxyClient, students: Collection[str]) -> None:
        self._own = own
        self._client = client
        self._students = students

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._own, *self._of_host()]))

    def __len__(self) -> int:
        return len({*self._own, *self._of_host()})

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._of_host()

    def __getitem__(self, name: str) -> Any:
        if name not in self._own and name in self._of_host():
            return _InHost(name)
        return self._own[name]

    def __setitem__(self, name: str, module: Any) -> None:
        if type(module) is _InHost:
            self._own.pop(name, None)
        else:
            self._own[name] = module

    def __delitem__(self, name: str) -> None:
        is_hosts = name not in self._students and self._client.process and self._client.ask("forget", name)
        if name in self._own or not is_hosts:
            del self._own[name]

    def clear(self) -> None:
        self._own.clear()

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def _of_host(self) -> list[str]:
        """Leave out the student's modules, which count only once a test has imported them."""
        return [name for name in imported_in_host(self._client) if name not in self._students]


def imported_in_host(client: ProxyClient) -> list[str]:
    names = client.ask("imported") if client.process else ()
    return [name for name in names if type(name) is str]
