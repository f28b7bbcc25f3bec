"""What handouts and bundles share: a part of the engine, and a zip that is the same on every machine."""

import io
import re
import stat
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

_ENGINE = Path(__file__).resolve().parent
# The engine's imports of itself, as its formatter lays them out. Parsing its files would take half a second.
_IMPORT = re.compile(
    r"\n(?P<indent> *)(?:from|import) (?P<module>autograder[\w.]*)(?: import (?P<names>\([^)]*\)|[\w, ]+))?"
)
# The usual level takes twice as long on a key, whose random numbers hardly compress.
_COMPRESSION_LEVEL = 1


def engine_files(entries: Iterable[str], never_called: tuple[str, ...] = ()) -> dict[str, bytes]:
    """Return the files that `entries`, such as "sandbox.warm", can import, by paths that start "autograder/".

    A module whose name starts with one of `never_called` is left out, unless it is imported at a top level.
    """
    paths = {file.relative_to(_ENGINE.parent).as_posix() for file in _ENGINE.rglob("*.py")}
    files: dict[str, bytes] = {}
    pending = [f"autograder.{entry}" for entry in entries]
    while pending:
        module = pending.pop()
        stem = module.replace(".", "/")
        for path in paths.intersection([f"{stem}.py", f"{stem}/__init__.py"]).difference(files):
            files[path] = (_ENGINE.parent / path).read_bytes()
            package = module.rpartition(".")[0]
            pending += [package, *_imported_names(files[path].decode(), never_called)]
    return dict(sorted(files.items()))


def zipped(files: Mapping[str, bytes], executable: Collection[str] = (), comment: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, date_time=(2020, 1, 1, 0, 0, 0))
            entry.create_system = 3  # Unix, or else the modes are ignored.
            entry.external_attr = (stat.S_IFREG | (0o755 if name in executable else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, _COMPRESSION_LEVEL)
    return buffer.getvalue()


def _imported_names(source: str, never_called: tuple[str, ...]) -> Iterator[str]:
    """Yield the dotted name of each module that the source imports from, and of each name that it imports."""
    for found in _IMPORT.finditer(f"\n{source}"):
        members = (f"{found['module']}.{name}" for name in re.findall(r"\w+", found["names"] or ""))
        for name in (found["module"], *members):
            if not (found["indent"] and name.startswith(never_called)):
                yield name
