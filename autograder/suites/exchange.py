"""Which files pass between the suite's folder and a host's.

Student code gets what a test writes in the open, and whatever a test names. The rest stays secret.
What student code writes comes back, but never over one of the suite's own files, and never as code.
"""

import os
import posixpath
import re
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from autograder.key.suite import Suite
from autograder.suites.texts import Heard
from autograder.values.records import exactly
from autograder.values.shared.folders import FOLDER, GONE, MAX_BYTES, Change, Folder
from autograder.values.shared.obstacles import CannotCross, Obstacle

# Where tests find the whole upload, and where their temporary files go.
UPLOADS = "submission"
TEMPORARY = ".tmp"
# Python, pytest or a library would act on these by itself.
ACTIVE_FILE = re.compile(
    r"(?i).*(\.(py[cdow]?|so|dll|dylib|pth|egg-link|dist-info|egg-info)"
    r"|(^|/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|matplotlibrc|\.git))(/.*)?"
)
_SAFE_PATH = re.compile(r"(?!.*(^|/)\.\.?(/|$))[^/\\\0]{1,255}(/[^/\\\0]{1,255}){0,31}", re.DOTALL)
_MAX_FILES = 10_000
_MAX_HOSTS_FILE = 64 * 2**20
_MAX_TEXT = 2**16
_SEPARATORS = re.compile(r"[\s=,'\"]+")


class Exchange:
    def __init__(self, root: Path, suite: Suite, given: Iterable[str], heard: Heard) -> None:
        """`given` are the suite's files that every host starts with."""
        self.root = str(root)
        self._heard = heard
        self._own = frozenset(suite.files)
        self._test_folders = tuple({f"{posixpath.dirname(file)}/" for file in suite.test_files} - {"/"})
        self._folder = Folder(self.root)
        self._names = {posixpath.basename(path) for path in self._folder.stamps}
        self._lock = threading.RLock()
        # What student code may have.
        self.shared: set[str] = set(given)
        # What it has made or the student has uploaded, with the sizes that count toward the limit.
        self.made: dict[str, int] = {}
        # The suite's files over which it has tried to write.
        self.contested: set[str] = set()
        # What a test has named outside the folder, where student code cannot go.
        self.outside: set[str] = set()
        # What a test has only passed back, after student code named it.
        self.withheld: set[str] = set()
        self._at_start = frozenset(given)
        self._written: set[str] = set()
        self._open_folders: set[str] = set()
        # For each host, the shared paths of which it lacks the latest.
        self._stale: dict[object, set[str]] = {}
        self.may_have_changed = True

    def lay_uploads(self, files: Mapping[str, bytes]) -> None:
        """Put the student's files where the tests look for them."""
        fresh = {path: content for path, content in files.items() if self._is_free(path)}
        self._folder.apply([(UPLOADS, FOLDER), *fresh.items()])
        self.made.update(dict.fromkeys(fresh, 0))

    def has_written_files(self) -> bool:
        """Return whether a test has written a file that student code is to get."""
        with self._lock:
            self._look()
            return any(self._folder.stamps.get(path) for path in self._written & self.shared)

    def join(self, host: object) -> None:
        with self._lock:
            self._stale[host] = (self.shared - self._at_start) | (self.shared & self._written)

    def leave(self, host: object) -> None:
        with self._lock:
            self._stale.pop(host, None)

    def enter(self, folder: str) -> bool:
        """Share a folder that a test works in, and return whether it is within the suite's."""
        path = self.path_of(folder)
        if path is not None:
            with self._lock:
                self._look()
                self._share_named(folder)
                self._mark_stale(path)
                self._open_folders.add(f"{path}/")
        return path is not None or folder == self.root

    def path_of(self, name: str) -> str | None:
        """Return the path from the folder's top, or None for one that is outside."""
        absolute = os.path.abspath(name)
        if not absolute.startswith(self.root + os.sep):
            return None
        return absolute[len(self.root) + 1 :].replace(os.sep, "/")

    def was_suggested(self, path: str) -> bool:
        """Return whether student code has come up with the name of a file that it does not have."""
        name = posixpath.basename(path)
        is_its_own = path in self.shared or path in self.made
        return not is_its_own and any(
            name in _words_of(text, by_name=True) for text in self._heard.recent if name in text
        )

    def outgoing(self, host: object, said: list[str]) -> tuple[Change, ...]:
        """Return what the host needs, now that the suite has `said` these things to it."""
        with self._lock:
            texts = [text for text in set(said) if len(text) <= _MAX_TEXT and "\0" not in text]
            # A file that a test has written may still be open, and change without any notice.
            has_written = any(map(self._folder.stamps.get, self._written))
            if self.may_have_changed or has_written or any("." in text for text in texts):
                self._look()
            for text in texts:
                self._share_named(text)
            stale = self._stale[host]
            if not stale:
                return ()
            paths = sorted(stale, key=lambda path: (path in self._folder.stamps, -len(path)))
            changes = tuple((path, self._folder.contents(path)) for path in paths)
            stale.clear()
        sizes = [len(contents) for _, contents in changes]
        if sum(sizes) > MAX_BYTES or max(sizes) > _MAX_HOSTS_FILE:
            raise CannotCross(Obstacle.FILE)
        return changes

    def incoming(self, host: object, changes: Iterable[Change]) -> None:
        """Make the changes that student code may make. Raises ValueError for a forged list."""
        with self._lock:
            self._look()
            accepted = [change for change in changes if self._accepts(*change)]
            for path, contents in accepted:
                self.made[path] = len(contents)
            if len(self.made) > _MAX_FILES or sum(self.made.values()) > 2 * MAX_BYTES:
                raise CannotCross(Obstacle.FILE)
            for path, contents in accepted:
                self._mark_stale(path)
                self._stale[host].discard(path)
                self._names.add(posixpath.basename(path))
                if contents == GONE:
                    del self.made[path]
            try:
                self._folder.apply(accepted)
            except OSError:
                raise CannotCross(Obstacle.FILE) from None

    def _accepts(self, path: str, contents: bytes | str) -> bool:
        if type(contents) is not bytes and exactly(str, contents) not in (FOLDER, GONE):
            raise ValueError("not a change")
        if not _SAFE_PATH.fullmatch(path) or ACTIVE_FILE.fullmatch(path):
            return False
        is_students = path in self.made or (path in self.shared and path not in self._own)
        if contents == GONE:
            return is_students
        if is_students or self._is_free(path):
            return self._is_inside(path)
        is_out_of_bounds = path.startswith(self._test_folders) and path not in self.shared
        if not is_out_of_bounds and contents != self._folder.contents(path):
            self.contested.add(path)
        return False

    def _is_free(self, path: str) -> bool:
        place = os.path.join(self.root, path)
        is_under_a_file = any(parent.is_file() for parent in Path(place).parents)
        return bool(_SAFE_PATH.fullmatch(path)) and not os.path.lexists(place) and not is_under_a_file

    def _is_inside(self, path: str) -> bool:
        """Return False if the path leads through a link, which a test may have made."""
        place = os.path.join(self.root, path)
        return os.path.realpath(place) == os.path.normpath(place)

    def _look(self) -> None:
        """Take note of what tests have written, and share what they have written in the open."""
        self.may_have_changed = False
        for path in self._folder.changed():
            self._names.add(posixpath.basename(path))
            self.contested.discard(path)
            exists = path in self._folder.stamps
            (self._written.add if exists else self._written.discard)(path)
            if not exists:
                self.made.pop(path, None)
            is_aside = path.startswith((TEMPORARY, UPLOADS, *self._test_folders))
            is_in_the_open = not is_aside or path.startswith(tuple(self._open_folders))
            if path in self.shared or (exists and is_in_the_open and not path.endswith(".py")):
                self._mark_stale(path)

    def _share_named(self, text: str) -> None:
        """Share each file that a test names in the text, or the folder that is the whole text."""
        if text.startswith("/") and not text.startswith(self.root):
            self.outside.add(text)
        for word in _words_of(text, by_name=False):
            is_known = posixpath.basename(word.rstrip("/")) in self._names
            path = self.path_of(word) if is_known or "/" in word else None
            if path is None:
                continue
            if self._folder.stamps.get(path) and self.was_suggested(path):
                self.withheld.add(path)
                continue
            stamps = self._folder.stamps
            parent = posixpath.dirname(path)
            named = [parent] if parent in stamps else []
            if stamps.get(path):
                named.append(path)
            elif path in stamps and word == text and not self._holds_tests(path):
                named += [inner for inner in stamps if f"{inner}/".startswith(f"{path}/")]
            for one in named:
                if one not in self.shared and not (one in self._own and one.endswith(".py")):
                    self._mark_stale(one)

    def _holds_tests(self, folder: str) -> bool:
        return any(top.startswith(f"{folder}/") for top in self._test_folders)

    def _mark_stale(self, path: str) -> None:
        self.shared.add(path)
        for stale in self._stale.values():
            stale.add(path)


def _words_of(text: str, by_name: bool) -> set[str]:
    """Return what in the text could be a path, or `by_name`, the last part of each."""
    words = {text, text.strip(), *text.splitlines(), *_SEPARATORS.split(text)} - {""}
    return set(map(posixpath.basename, words)) if by_name else words
