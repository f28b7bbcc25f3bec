"""What a suite and student code would have in common in one process, other than values."""

import gc
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from autograder.key.model import Key
from autograder.key.suite import Suite
from autograder.loading.program import Program
from autograder.suites.exchange import Exchange
from autograder.suites.finalizers import names_in_finalizers
from autograder.suites.grounds import Grounds
from autograder.suites.patches import Patch, Patches
from autograder.suites.provided import ProvidedVariables
from autograder.suites.seeds import Seeds
from autograder.suites.sources import module_files
from autograder.suites.student import trees_of
from autograder.suites.surroundings import Surroundings
from autograder.suites.texts import Heard
from autograder.values.shared.messages import Scene
from autograder.values.shared.settings import read_settings

# pytest keeps the test's name here, and that may hold its expected values.
_OWN_VARIABLES = "PYTEST_"
_SETTING_VARIABLES = rb"environ\b|(?:set|del|dot)env"
_SEEDING = rb"(?:seed|RandomState|Random)\((\d{1,10})\)"


class World:
    def __init__(self, suite: Suite, key: Key, program: Program, folder: Path) -> None:
        code = b"\n".join(content for file, content in suite.files.items() if file.endswith(".py"))
        self.code = code
        self.secret = zlib.crc32(code)
        self.keeps_logs = any(word in code for word in (b"assertLogs", b"assertNoLogs", b"caplog"))
        keeps_masks = bool(re.search(rb"(\.|import )ma\b|\.mask\b", code))
        self.surroundings = Surroundings(
            folder, key.importable, set(module_files(suite.provided)), keeps_masks
        )
        self.own_seeds = [int(digits) for digits in re.findall(_SEEDING, code)]
        self.provided = ProvidedVariables(self.surroundings.provided, partial(trees_of, program))
        self.finalized = names_in_finalizers(program)
        self.grounds = Grounds(suite, code)
        self.heard = Heard()
        self.exchange = Exchange(folder, suite, key.data, self.heard)
        uses_torch = b"torch" in code and "torch" in key.importable and find_spec("torch")
        if uses_torch:
            import_module("torch")  # Now, so that it counts toward no test's time.
        self.seeds = Seeds(["random", "numpy.random", *(["torch"] if uses_torch else [])])
        self.patches = Patches(self.surroundings.place_of)
        self._patchers = ["unittest.mock", *(["_pytest.monkeypatch"] if suite.framework == "pytest" else [])]
        self._stdout = sys.stdout
        self._has_capture_fixture = b"capsys" in code or b"capfd" in code
        self._variables = dict(os.environ)
        # A library may set some too, but only when this process first imports it.
        self._may_set_variables = bool(re.search(_SETTING_VARIABLES, code))
        self._outer_test = os.environ.get("PYTEST_CURRENT_TEST")
        self.own_files, self.own_contents = suite.files.keys(), suite.files.values()
        # Whether a test has read any file of the student's, and so may have written it elsewhere.
        self.has_read_uploads = False

    @property
    def has_set_the_scene(self) -> bool:
        """Whether a script that ran now would meet something that a test has prepared."""
        has_variables = self._may_set_variables and bool(changed_variables(self._variables, os.environ))
        is_prepared = self.patches.are_any or self.seeds.are_shared or self.exchange.has_written_files()
        return is_prepared or has_variables or self.is_capturing

    def note_reading(self, content: bytes, is_whole: bool) -> None:
        self.has_read_uploads = True
        self.heard.add_file(content, is_whole)

    def note_reading_of_all(self) -> None:
        """Take note that a command may have read or copied any of the student's files."""
        self.note_reading(b"", is_whole=False)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Afterwards, nothing that a test has changed is left for the next student."""
        with ExitStack() as stack:
            stack.enter_context(_garbage_collected())
            stack.enter_context(self.seeds.noticed())
            stack.enter_context(self.patches.noticed(self._patchers))
            yield

    def begin(self) -> None:
        """Start a test or a fixture."""
        self._stdout = sys.stdout
        self.heard.recent.clear()
        self.exchange.may_have_changed = True

    @property
    def is_capturing(self) -> bool:
        """Whether the test may be about to read what is printed."""
        is_redirected = sys.stdout is not self._stdout and "pytest" not in type(sys.stdout).__module__
        is_in_pytest = os.environ.get("PYTEST_CURRENT_TEST") != self._outer_test
        return is_redirected or (is_in_pytest and self._has_capture_fixture)


class WorldView:
    """What one host has been told of the world. A program is told only its folder and its environment."""

    def __init__(self, first: Scene) -> None:
        self._first = first

    def lift(self) -> Any:
        return None

    def apply(self, lifted: Any) -> None:
        pass

    def changes(self) -> Scene:
        first, self._first = self._first, Scene()
        return first


class SharedView(WorldView):
    """What the main host, whose objects the tests use, has been told of the world."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.lift, self.apply = world.patches.lift, world.patches.apply  # type: ignore[method-assign]
        self._patches: list[Patch] = []
        self._settings = read_settings()
        self._variables = dict(os.environ)
        self._raw_variables = dict(_raw_environment())
        self._folder = world.exchange.root

    def changes(self) -> Scene:
        before, now = self._patches, self._world.patches.current
        self._patches = now
        has_new_patches = bool(before or now) and [*map(_identity_of, before)] != [*map(_identity_of, now)]
        patches = tuple((*one.place, one.name, one.value) for one in now) if has_new_patches else ()
        return Scene(
            self._world.seeds.outgoing(),
            has_new_patches=has_new_patches,
            patches=patches,
            settings=self._new_settings(),
            environment=self._new_environment(),
            folder=self._new_folder(),
            variables=self._world.provided.outgoing(),
        )

    def _new_settings(self) -> tuple[tuple[str, Any], ...]:
        before, self._settings = self._settings, read_settings()
        if before == self._settings:
            return ()
        # Copies, since the mirror would take a dict that is kept here for one that is shared.
        return tuple((name, copy(value)) for name, value in self._settings.items() if value != before[name])

    def _new_environment(self) -> tuple[tuple[str, str | None], ...]:
        if _raw_environment() == self._raw_variables:
            return ()
        self._raw_variables = dict(_raw_environment())
        before, self._variables = self._variables, dict(os.environ)
        return changed_variables(before, self._variables)

    def _new_folder(self) -> str:
        before, self._folder = self._folder, os.getcwd()
        is_followed = before != self._folder and self._world.exchange.enter(self._folder)
        return self._folder if is_followed else ""


@contextmanager
def _garbage_collected() -> Iterator[None]:
    """A value that only garbage holds would stay mirrored, and be looked at in every call."""
    if gc.isenabled():
        yield
        return
    gc.freeze()  # Spares it a search through all that was imported.
    gc.enable()
    try:
        yield
    finally:
        gc.disable()


def changed_variables(before: dict[str, str], now: Any) -> tuple[tuple[str, str | None], ...]:
    """Return what a test has set or removed. The rest of the grader's environment stays secret."""
    names = (name for name in sorted({*before, *now}) if not name.startswith(_OWN_VARIABLES))
    return tuple((name, now.get(name)) for name in names if before.get(name) != now.get(name))


def _raw_environment() -> Any:
    """Return the variables undecoded. Reading `os.environ` itself would take longer than a call does."""
    return getattr(os.environ, "_data", os.environ)


def _identity_of(patch: Patch) -> tuple[int, str, int]:
    return id(patch.owner), patch.name, id(patch.value)
