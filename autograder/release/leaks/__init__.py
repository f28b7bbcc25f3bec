"""Searches what would be handed out for an assignment's secrets.

Markers and `Key.for_students` are what keep secrets out of a handout. This search catches an author's slips.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from autograder.authoring.labels import Labels
from autograder.authoring.markers import holds_marker
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.release.leaks.cases import HiddenCases
from autograder.release.leaks.code import Passage, code_in
from autograder.release.leaks.files import unpacked
from autograder.release.leaks.labels import labels_in
from autograder.release.leaks.model_answers import model_answer_in
from autograder.release.leaks.variables import value_in

# A smaller seed can be guessed, and may be in a file for any reason.
_MIN_SECRET_SEED = 10**6
# From here on a seed is too long to turn up by chance, whatever stands between its digits.
_MIN_LONG_SEED = 2**64


class Secrets(NamedTuple):
    key: Key
    passages: Sequence[Passage]
    seed: int = 0
    # By the name of the file that they score.
    labels: Mapping[str, Labels] = {}


def refuse_leaks(files: Mapping[str, bytes], secrets: Secrets) -> None:
    """Raise at the first secret in these files, or in the key that students get with them."""
    public = secrets.key.for_students()
    hidden = HiddenCases(secrets.key)
    if leak := hidden.made_public():
        raise RubricError(f"the public key holds {leak}. Draw its cases with `rng`.")
    for name, content in (*_texts_in(public), *files.items()):
        for file in unpacked(name, content):
            leak = (
                code_in(file, secrets.passages, is_notebook=name == f"{public.module}.ipynb")
                or _seed_in(file.text, secrets.seed)
                or hidden.found_in(file)
                or labels_in(file, secrets.labels)
                or model_answer_in(file, secrets.key)
                or value_in(file, secrets.key, is_data=name in public.data)
            )
            if leak:
                raise RubricError(f"{file.name} would give students {leak}.")
            if any(map(holds_marker, file.text.splitlines())):
                marked = ", ".join(public.student_files) or f"{public.module}.py"
                raise RubricError(
                    f"{file.name} would give students marked text. Solution markers work only on "
                    f"lines of their own, in {marked} and lesson.md."
                )


def _texts_in(public: Key) -> Iterator[tuple[str, bytes]]:
    """Yield what the author wrote in the public key, each with words for where it is."""
    yield "public.py", public.public_source.encode()
    yield "the title or a policy", repr((public.title, public.policies)).encode()
    for task in public.tasks:
        hints = [*task.hints.values(), *(check.hint for check in task.checks)]
        yield f"a hint of {task.name}", "\n".join(hints).encode()


def _seed_in(text: str, seed: int) -> str | None:
    """Return words for the seed, if the text has it in decimal or hexadecimal."""
    seed = abs(seed)
    if seed < _MIN_SECRET_SEED:
        return None
    if seed >= _MIN_LONG_SEED:
        digits = re.sub(r"[\W_]+", "", text.lower())
        is_found = f"{seed:d}" in digits or f"{seed:x}" in digits
    else:
        whole_number = rf"(?<![\w.])(?:0x)?0*(?:{seed:d}|{seed:,}|{seed:x})(?!\w|\.\d)"
        is_found = bool(re.search(whole_number, text.lower().replace("_", "")))
    return "the secret seed" if is_found else None
