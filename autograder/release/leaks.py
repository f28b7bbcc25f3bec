"""Searches what would be handed out for an assignment's secrets."""

import base64
import contextlib
import io
import re
import zlib
from collections.abc import Iterator, Mapping

from autograder.authoring.markers import holds_marker
from autograder.errors import RubricError
from autograder.intake import tars
from autograder.intake.archives import Archives, blame_student
from autograder.intake.tree import InMemory, Node, Unreadable
from autograder.key.model import Key
from autograder.release.answers import value_in
from autograder.release.case_leaks import HiddenCases
from autograder.release.labels import labels_in
from autograder.release.questions import model_answer_in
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
            leak = leak or model_answer_in(content, text, secrets.key)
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
    """Yield the file, or all that it holds if it is compressed or an archive."""
    chunks = tars.decompressed(io.BytesIO(content))
    # Raw numbers may start with a block of zeros, as an empty tar does.
    is_tar = any(content[:512]) and tars.is_tar(io.BytesIO(content))
    if not (chunks or is_tar or content.startswith(b"PK\3\4")):
        yield name, content
        return
    try:
        if depth == _MAX_DEPTH:
            raise Unreadable("is nested too deeply")
        if chunks:
            inner = _joined(chunks)
            # A compressed tar is one level.
            yield from _unpacked(name, inner, depth + (not tars.is_tar(io.BytesIO(inner))))
            return
        with contextlib.ExitStack() as stack:
            members = list(_files_in(Archives(stack, blame_student).open(InMemory(name, content))))
            _require_small(sum(member.size for member in members))
            for member in members:
                yield from _unpacked(f"{name}/{member.path}", member.read(), depth + 1)
    except Unreadable as reason:
        raise RubricError(f"{name} cannot be searched for secrets: it {reason}.") from None


def _joined(chunks: Iterator[bytes]) -> bytes:
    whole = bytearray()
    try:
        for chunk in chunks:
            whole += chunk
            _require_small(len(whole))
    except (zlib.error, OSError, EOFError, ValueError):
        raise Unreadable("is damaged") from None
    return bytes(whole)


def _files_in(folder: Node) -> Iterator[Node]:
    for child in folder.children():
        yield from _files_in(child) if child.is_folder else [child]


def _require_small(size: int) -> None:
    if size > _MAX_UNPACKED:
        raise Unreadable("is too large")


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
