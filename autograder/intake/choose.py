"""Decides which of several files holds the student's work."""

from collections.abc import Collection
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.progress import Progress
from autograder.intake.sources import File
from autograder.submission import Ungradable

# How well a name speaks for its file, best first.
_NAMED, _UNRELATED, _SET_ASIDE = range(3)


class Candidate(NamedTuple):
    file: File
    filled: frozenset[str]
    standing: int
    exact: bool


def choose(
    rivals: list[File], files: list[File], module: str, tasks: Collection[str]
) -> tuple[Candidate, str]:
    """Return the file to grade, and a sentence that tells the student why."""
    if len(rivals) > limits.CANDIDATES:
        raise limits.too_large(limits.CANDIDATES, "files that might be the one to grade")
    progress = Progress(files, module, tasks)
    everyone = [_candidate(file, progress.filled(file), module) for file in rivals]
    everyone.sort(
        key=lambda c: (c.standing, not c.exact, bool(c.file.written_by), names.nearest_first(c.file.path))
    )
    started = [candidate for candidate in everyone if candidate.filled]
    current = [candidate for candidate in started if candidate.standing != _SET_ASIDE] or started
    if current:
        kinds = [[c for c in current if c.file.is_notebook == notebook] for notebook in (False, True)]
        # `max` keeps the first of equals, so the module wins a tie.
        best = max(
            (_leaders(kind) for kind in kinds if kind),
            key=lambda leaders: (
                max(len(c.filled) for c in leaders),
                len(leaders) == 1,
                -leaders[0].standing,
            ),
        )
    else:
        best = [min(everyone, key=lambda c: (c.standing, not c.exact, c.file.is_notebook))]
    if len(best) > 1:
        raise Ungradable(
            f"It is ambiguous which file to grade: {names.listed([c.file.label for c in best])} hold "
            f"different work. Submit only one, or name the right one {module}.py or {module}.ipynb."
        )
    chosen = best[0]
    others = [f"{c.file.label} ({len(c.filled)} filled in)" for c in everyone if c is not chosen]
    progress_made = f"{len(chosen.filled)} of {len(tasks)} tasks filled in"
    return chosen, f"Graded {chosen.file.label}, with {progress_made}" + (
        f", rather than {names.listed(others)}." if others else "."
    )


def _candidate(file: File, filled: frozenset[str], module: str) -> Candidate:
    title = names.stem(file.path).lower()
    standing = (
        _SET_ASIDE if names.is_set_aside(file.path) else _NAMED if module.lower() in title else _UNRELATED
    )
    return Candidate(file, filled, standing, exact=title == module.lower())


def _leaders(kind: list[Candidate]) -> list[Candidate]:
    """Among modules, or among notebooks, those that nothing tells apart. They arrive best named first."""
    peers = [candidate for candidate in kind if candidate.standing == kind[0].standing]
    amounts = {candidate.filled for candidate in peers}
    furthest = [c for c in peers if not any(c.filled < other for other in amounts)]
    first = furthest[0]
    if first.exact:
        furthest = [c for c in furthest if c.exact and _place(c.file) == _place(first.file)]
    if len(furthest) == 1:
        return furthest
    versions: dict[bytes, Candidate] = {}
    for candidate in furthest:
        versions.setdefault(_code_of(candidate.file), candidate)
    return list(versions.values())


def _code_of(file: File) -> bytes:
    """Return the text without comment lines, blank lines and trailing spaces."""
    lines = (line.rstrip() for line in file.text.encode(errors="replace").split(b"\n"))
    return b"\n".join(line for line in lines if line.lstrip()[:1] not in (b"", b"#"))


def _place(file: File) -> tuple[int, bool]:
    return file.path.count("/"), bool(file.written_by)
