"""Decides which of several files holds the student's work."""

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.progress import Progress
from autograder.intake.sources import File
from autograder.submission import Expected, Undecided


class NameMatch(IntEnum):
    """Whether a file's name holds the module's name, lacks it, or says "old". The best is first."""

    NAMED = 0
    UNRELATED = 1
    SET_ASIDE = 2


class Candidate(NamedTuple):
    file: File
    # The tasks that it fills in.
    filled: frozenset[str]
    name_match: NameMatch
    is_exact: bool
    # Among files with the exact name, the least wins.
    place: tuple[int, ...]


def choose(
    rivals: list[File], files: list[File], module: str, tasks: Collection[str], expected: Expected
) -> tuple[Candidate, str]:
    """Return the file to grade, and a sentence that tells the student why."""
    if len(rivals) > limits.CANDIDATES:
        raise limits.too_large(limits.CANDIDATES, "files that might be the one to grade")
    progress = Progress(files, module, tasks, expected.definitions)
    everyone = [_candidate(file, progress.filled(file), module) for file in rivals]
    everyone.sort(key=_best_named_first)
    best = finalists(everyone)
    if len(best) > 1:
        raise Undecided(
            f"It is ambiguous which file to grade: {names.listed([c.file.label for c in best])} hold "
            f"different work. Submit only one, or name the right one {module}.py or {module}.ipynb."
        )
    chosen = best[0]
    others = [f"{c.file.label} ({len(c.filled)} filled in)" for c in everyone if c is not chosen]
    progress_made = f"{len(chosen.filled)} of {len(tasks)} tasks filled in"
    passed_over = f", rather than {names.listed(others)}" if others else ""
    return chosen, f"Graded {chosen.file.label}, with {progress_made}{passed_over}."


def finalists(everyone: list[Candidate]) -> list[Candidate]:
    """Return the one to grade, or one for each of the different versions that tie."""
    everyone = sorted(everyone, key=_best_named_first)
    started = [candidate for candidate in everyone if candidate.filled]
    current = [candidate for candidate in started if candidate.name_match != NameMatch.SET_ASIDE]
    current = current or started
    if not current:
        return [min(everyone, key=lambda c: (c.name_match, not c.is_exact, c.file.is_notebook))]
    modules = [candidate for candidate in current if not candidate.file.is_notebook]
    notebooks = [candidate for candidate in current if candidate.file.is_notebook]
    # `max` keeps the first of equals, so the module wins a tie.
    return max((_leaders(kind) for kind in (modules, notebooks) if kind), key=_merit)


def _merit(leaders: list[Candidate]) -> tuple[int, bool, int]:
    """Return a key that is greatest for the most tasks, then for a single version, then for the best name."""
    return max(len(candidate.filled) for candidate in leaders), len(leaders) == 1, -leaders[0].name_match


def _best_named_first(candidate: Candidate) -> tuple[object, ...]:
    file = candidate.file
    return candidate.name_match, not candidate.is_exact, bool(file.written_by), candidate.place, file.path


def _candidate(file: File, filled: frozenset[str], module: str) -> Candidate:
    title = names.stem(file.path).lower()
    name_match = NameMatch.NAMED if module.lower() in title else NameMatch.UNRELATED
    if not names.is_code(file.path) or names.says_set_aside(file.path, ""):
        name_match = NameMatch.SET_ASIDE
    place = (file.path.count("/"), bool(file.written_by))
    return Candidate(file, filled, name_match, title == module.lower(), place)


def _leaders(kind: list[Candidate]) -> list[Candidate]:
    """Return the best of these modules or notebooks, which come best named first, and any that tie."""
    peers = [candidate for candidate in kind if candidate.name_match == kind[0].name_match]
    filled_sets = {candidate.filled for candidate in peers}
    # A file is out of the running if another fills in all of its tasks, and more.
    furthest = [c for c in peers if not any(c.filled < other for other in filled_sets)]
    first = furthest[0]
    if first.is_exact:
        furthest = [c for c in furthest if c.is_exact and c.place == first.place]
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
