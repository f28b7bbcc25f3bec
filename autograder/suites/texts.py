"""The text that crosses: it may name files, and what comes from student code must never be run."""

import re
from pathlib import PurePath
from typing import Any

_MAX_HEARD = 8 * 2**20
_MAX_NAMES = 2**13
_WORD = re.compile(r"[^\W\d]\w*")


class Heard:
    """Remembers the words that student code has sent, by any way."""

    def __init__(self) -> None:
        self.has_any = False
        # Those of the present test, which may be taken for the names of files.
        self.recent: set[str] = set()
        self._hashes: set[int] = set()
        self._unread: list[str] = []
        self._words: set[str] = set()
        self._size = 0

    def add(self, text: str) -> None:
        self._note(text)
        if len(text) < _MAX_NAMES:
            self.recent.add(text)

    def add_file(self, content: bytes, is_whole: bool) -> None:
        self.add_bytes(content)
        self._size += 0 if is_whole else _MAX_HEARD

    def add_bytes(self, content: bytes) -> None:
        self._hashes.add(hash(content))
        self._note(content[: _MAX_HEARD + 1].decode(errors="replace"))

    def has_bytes(self, content: bytes) -> bool:
        return hash(content) in self._hashes

    def has_any_of(self, words: set[str]) -> bool:
        """Return whether student code may have supplied any of these words, in any letter case."""
        self._words.update(_WORD.findall(" ".join(self._unread).lower()))
        self._unread.clear()
        return self._size > _MAX_HEARD or not self._words.isdisjoint(map(str.lower, words))

    def _note(self, text: str) -> None:
        self.has_any = True
        self._size += len(text)
        if self._size <= _MAX_HEARD:
            self._unread.append(text)


class Texts:
    """Turns paths in the suite's folder into paths in one host's, and back."""

    def __init__(self, folder: str, heard: Heard) -> None:
        self._folder = folder
        self._heard = heard
        # The names of the host's folder. The first is the one that it can use.
        self.host_folders: tuple[str, ...] = ()
        # What the suite has said since the last message.
        self._said: list[str] = []

    def outgoing(self, text: str) -> str:
        self._said.append(text)
        return text.replace(self._folder, self.host_folders[0]) if self._folder in text else text

    def take_said(self, passed: tuple[Any, ...]) -> list[str]:
        """Return what may name a file. A bare word does if it is `passed`, but not as a key or attribute."""
        said, self._said = self._said, []
        if not self.host_folders:
            return []  # The first message is the grader's own.
        arguments = [item for one in passed for item in (one if type(one) is tuple else [one])]
        words = {str(item) for item in arguments if type(item) is str or issubclass(type(item), PurePath)}
        return [text for text in said if not text.isidentifier() or text in words]

    def incoming(self, text: str) -> str:
        self._heard.add(text)
        for folder in self.host_folders:
            text = text.replace(folder, self._folder)
        return text

    def hear_bytes(self, content: bytes) -> None:
        # The host's first reply names its folder, and is made before any call of student code.
        if self.host_folders:
            self._heard.add_bytes(content)

    def hear_array(self, array: Any) -> None:
        self._heard.add(" ".join(map(str, array.ravel().tolist())))
