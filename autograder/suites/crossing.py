"""One import of a suite, joined to one submission: its folder, its proxies, its programs and its guards."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from gradescope_utils.autograder_utils import files as submitted_files

from autograder.key.suite import Suite
from autograder.sandbox.process import Limit
from autograder.sandbox.session import Session
from autograder.suites.guards import Guard
from autograder.suites.import_failures import ImportFailures
from autograder.suites.lifetimes import Lifetimes
from autograder.suites.likenesses import suite_issubclass, suite_type
from autograder.suites.modules import StudentModules
from autograder.suites.observations import Observations
from autograder.suites.patches import replaced
from autograder.suites.programs import Programs
from autograder.suites.provided import ENTRY_HOOK
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.student import absence, is_submitted
from autograder.suites.watchdog import OVERRAN, watched
from autograder.suites.workspace import Workspace
from autograder.suites.world import SharedView, World


class Crossing:
    client: ProxyClient
    _modules: StudentModules

    def __init__(self, suite: Suite, session: Session, imports: ImportFailures) -> None:
        self._suite = suite
        self._session = session
        self._imports = imports

    @contextmanager
    def opened(self) -> Iterator[None]:
        suite, session = self._suite, self._session
        workspace = Workspace(
            suite,
            lambda module: self._modules.import_module(module),
            self._lacks,
            lambda name, file: self._modules.import_file(name, file),
            lambda module: self._modules.was_imported_by_student(module),
            lambda package: self._modules.import_package(package),
        )
        with ExitStack() as stack:
            session.retire()
            self.folder = stack.enter_context(workspace.opened())
            world = World(suite, session.key, session.program, self.folder)
            client = ProxyClient(self._imports.session, world, SharedView(world), self._imports)
            self.client = client
            stack.callback(lambda: client.session.retire())
            stack.callback(client.give_up, OVERRAN)
            self._modules = StudentModules(suite, session, client)
            guard = Guard(client, self._modules)
            observations = Observations(client)
            workspace.provided = world.provided
            workspace.builtins[ENTRY_HOOK] = world.provided.note_entry
            workspace.builtins.update(
                __is__=observations.is_same,
                id=observations.id_of,
                __watch__=world.patches.watch,
                setattr=world.patches.set_attribute,
                exec=guard.exec,
                __imported__=self._modules.imported,
                __type__=suite_type,
                issubclass=suite_issubclass,
            )
            for context in (
                self._modules.laid_out(),
                replaced(submitted_files, "check_submitted_files", self._missing_files),
                Programs(client, self._modules).intercepted(),
                guard.active(),
                observations.answered(),
                Lifetimes(client).answered(),
                watched(client, sum(map(len, suite.files.values()))),
                world.entered(),
            ):
                stack.enter_context(context)
            yield

    def begin(self, limit: Limit, latest: float) -> None:
        """Start a test, a fixture or an import. Time spent in crossing can put its end off until `latest`."""
        self.client.begin(limit, latest)
        self.client.world.begin()

    def seed(self, title: str) -> None:
        self.client.world.seeds.seed_unshared(title)

    def _lacks(self, module: str, name: str | None) -> None:
        self.client.failure = self.client.failure or absence(self._suite, self._session, module, name)

    def _missing_files(self, paths: Iterable[str], base: str = "") -> list[str]:
        self.client.touched = True
        return [path for path in paths if not is_submitted(self._suite, self._session.program, str(path))]
