"""The files of an upload that could not be read, and so may hold work.

Each function takes the reasons by name, as in `Upload.reasons`, and returns a sentence for each file by name.
"""

from collections.abc import Mapping

from autograder.intake import names

EMPTY_ARCHIVE = "is an empty archive"
_FOREIGN_ARCHIVE = "is a kind of archive that is not opened, unlike a zip or a tar"
_DATA_WORDS = {"data", "dataset", "datasets"}


def unread_files(reasons: Mapping[str, str]) -> dict[str, str]:
    known = {name: _FOREIGN_ARCHIVE if names.is_foreign_archive(name) else reasons[name] for name in reasons}
    return {
        name: f"{names.shown(name)} {why}." for name, why in known.items() if why not in ("", EMPTY_ARCHIVE)
    }


def unread_code(reasons: Mapping[str, str]) -> dict[str, str]:
    """Return those that are modules or notebooks, unless their names say that they are old."""
    files = unread_files(reasons)
    return {name: files[name] for name in files if names.is_code(name) and not names.says_set_aside(name, "")}


def unread_archives(reasons: Mapping[str, str]) -> dict[str, str]:
    """Return those that are archives, unless their names say that they hold data."""
    files = unread_files(reasons)
    archives = (name for name in files if names.is_archive(name) or names.is_foreign_archive(name))
    return {name: files[name] for name in archives if _DATA_WORDS.isdisjoint(names.words(name))}
