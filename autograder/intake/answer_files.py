"""Which of an upload's files is the answer file that a task asks for, such as `predictions.csv`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from autograder.intake import names

_READABLE = r"(?:\.csv|\.tsv|\.txt|\.npy){0,3}"
_FOREIGN = r"\.(?:xlsx?|ods|numbers|npz|pkl|pickle|pt|json|parquet|gz)"
# Compiled on first use, since most assignments have no answer file.
_NAME = rf"(?P<stem>.+?){_READABLE}(?P<foreign>{_FOREIGN})?"
# Words that mark a similar name as another file, such as the handout's `sample_predictions.csv`.
_OTHER_PURPOSES = {"sample", "example", "template", "train", "training", "val", "valid", "validation", "dev"}


class Fit(NamedTuple):
    """How well a name matches the wanted one. The least is the best."""

    # In a format that is not read, such as .xlsx.
    is_foreign: bool
    is_set_aside: bool
    likeness: names.Likeness


def fit(name: str, wanted: str) -> Fit | None:
    """Return how well `name` fits the file that is wanted, or None if it is some other file."""
    own_name, wanted_name = names.base_name(name), names.base_name(wanted)
    own, right = re.fullmatch(_NAME, own_name.lower()), re.fullmatch(_NAME, wanted_name.lower())
    if not own or not right or "." in own["stem"].replace(right["stem"], ""):
        return None
    likeness = names.likeness(own["stem"], right["stem"])
    extra_words = set(names.words(own["stem"])) - set(names.words(right["stem"]))
    if likeness is names.Likeness.UNRELATED or extra_words & _OTHER_PURPOSES:
        return None
    if own_name != wanted_name:
        likeness = max(likeness, names.Likeness.RENAMED)
    return Fit(bool(own["foreign"]), names.says_set_aside(name, wanted), likeness)


def ranked(paths: Iterable[str], wanted: str) -> list[tuple[Fit, str]]:
    """Return the paths that may be the wanted file, the likeliest first."""
    fits = [(found, path) for path in paths if (found := fit(path, wanted))]
    return sorted(fits, key=lambda pair: (pair[0], names.nearest_first(pair[1])))


def best_versions(data: Mapping[str, bytes], wanted: str) -> list[str]:
    """Return the path of the file to read, or one for each of the different versions that tie."""
    candidates = ranked(data, wanted)
    if not candidates:
        return []
    best, first = candidates[0]
    peers = [path for found, path in candidates if found == best]
    if best.likeness is names.Likeness.EXACT:
        peers = [path for path in peers if path.count("/") == first.count("/")]
    versions: dict[bytes, str] = {}
    for path in peers:
        versions.setdefault(data[path], path)
    return list(versions.values())
