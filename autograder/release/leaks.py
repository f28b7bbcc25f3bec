"""Searches what would be handed out for an assignment's secrets."""

import base64
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping

from autograder.authoring.markers import holds_marker
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.release.answers import labels_in, value_in
from autograder.release.hidden import HiddenCases
from autograder.release.secrets import Secrets, tokens_of

_MAX_DEPTH = 3
_MAX_UNPACKED = 500_000_000
# About a long docstring, in characters of tokens.
_REACH_OF_A_HEADER = 3000


def refuse_leaks(files: Mapping[str, bytes], public: Key, secrets: Secrets) -> None:
    hidden = HiddenCases(secrets.key)
    marked = ", ".join(public.student_files) or f"{public.module}.py"
    if leak := hidden.in_key(public):
        raise RubricError(f"the public key holds {leak}. Draw its cases with `rng`.")
    for outer, packed in (*_pieces_of(public), *files.items()):
        for name, content in _unpacked(outer, packed):
            # This also reads UTF-16, and code inside a notebook's JSON.
            text = re.sub(r"\\[nrt]", "\n", content.replace(b"\0", b"").decode(errors="replace"))
            is_notebook = name == f"{public.module}.ipynb"
            leak = _code_in(text, secrets, is_notebook) or _seed_in(content, text, secrets.seed)
            leak = leak or hidden.in_file(content, text) or labels_in(content, text, secrets.labels)
            # Variables are computed from the data, which may hold any number by chance.
            if not leak and outer not in public.data:
                leak = hidden.answer_in(content, text) or value_in(text, secrets.key)
            if leak:
                raise RubricError(f"{name} would give students {leak}.")
            if any(map(holds_marker, text.splitlines())):
                raise RubricError(
                    f"{name} would give students marked text. Solution markers work only on "
                    f"lines of their own, in {marked} and lesson.md."
                )


def _pieces_of(public: Key) -> Iterator[tuple[str, bytes]]:
    yield "public.py", public.public_source.encode()
    yield "the title or a policy", repr((public.title, public.policies)).encode()
    for task in public.tasks:
        hints = [*task.hints.values(), *(check.hint for check in task.checks)]
        yield f"a hint of {task.name}", "\n".join(hints).encode()


def _unpacked(name: str, content: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    is_zip, is_gzip = content.startswith(b"PK\3\4"), content.startswith(b"\x1f\x8b\x08")
    if not is_zip and not is_gzip:
        yield name, content
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if is_zip else None
        if depth == _MAX_DEPTH or (archive and sum(m.file_size for m in archive.infolist()) > _MAX_UNPACKED):
            raise ValueError("it is too large or nested too deeply")
        if archive:
            for member in archive.infolist():
                yield from _unpacked(f"{name}/{member.filename}", archive.read(member), depth + 1)
        elif len(inner := gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MAX_UNPACKED + 1)) > _MAX_UNPACKED:
            raise ValueError("it is too large")
        else:
            yield from _unpacked(name, inner, depth + 1)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise RubricError(f"{name} cannot be searched for secrets: {error}.") from None


def _code_in(text: str, secrets: Secrets, is_notebook: bool) -> str | None:
    if not re.search(r"[=(\[@*]", text):
        return None
    # Code may be commented out, or have comments between its lines.
    for tokens in {tokens_of(text), tokens_of(re.sub("#.*", "", text))}:
        for passage in secrets.passages:
            if passage.tokens not in tokens or (passage.under and is_notebook):
                continue
            below = (part[:_REACH_OF_A_HEADER] for part in tokens.split(f" def {passage.under} ")[1:])
            if not passage.under or any(passage.tokens in f" {b.partition(' def ')[0]} " for b in below):
                return passage.what
    return None


def _seed_in(content: bytes, text: str, seed: int) -> str | None:
    seed = abs(seed)
    spellings = [format(seed, base) for base in "dxob"]
    if seed >= 2**64:
        # Too long to turn up by chance, however much is ignored.
        raw = [seed.to_bytes((seed.bit_length() + 7) // 8, order) for order in ("big", "little")]
        encoders = base64.b64encode, base64.urlsafe_b64encode
        raw += [encode(form).rstrip(b"=") for form in raw for encode in encoders]
        squeezed = re.sub(r"0x|\\x|[\W_]", "", text.lower())
        found = any(form in content for form in raw) or any(s in squeezed for s in (*spellings, raw[1].hex()))
    else:
        pattern = rf"(?<![\w.])(?:0[xob])?0*(?:{'|'.join(spellings)}|{seed:,})(?!\w|\.\d)"
        found = seed >= 10**6 and re.search(pattern, text.lower().replace("_", "")) is not None
    return "the secret seed" if found else None
