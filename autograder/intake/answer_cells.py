"""Builds one answer out of cells and pictures, within limits, and says what it had to leave out."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograder.intake import limits, names
from autograder.intake.documents import DocumentCell
from autograder.intake.pictures import Picture, markdown_cell, pictures_in
from autograder.report.model import NO_ANSWER, WrittenAnswer

MAX_CELLS = 200
MAX_TEXT = 100_000
# Room for a few photographs of a page, in Base64.
MAX_PICTURES = 16 * limits.MB
_MAX_OUTPUTS = 100
_MAX_OUTPUT_TEXT = 50_000
_MAX_ALL_OUTPUT_TEXT = 500_000
_MAX_NOTES = 8
_TOO_LARGE = "Part of it is too large to show here. It is whole in the upload."
_NEXT_VERSION = {"cell_type": "markdown", "source": "---\n\n*Another file has this answer:*"}
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}")

# A cell or an output, as a notebook has it.
JsonObject = dict[str, Any]


class AnswerBuilder:
    def __init__(self) -> None:
        self._cells: list[JsonObject] = []
        self._places: list[str] = []
        self._notes: dict[str, None] = {}
        self._room = {"text": MAX_TEXT, "pictures": MAX_PICTURES, "outputs": _MAX_ALL_OUTPUT_TEXT}
        # Of each part, even one too large to keep, so that a change there is a change of the answer.
        self._digests: list[str] = []

    @property
    def has_picture(self) -> bool:
        return any(map(pictures_in, self._cells))

    def note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def add_version(
        self, cells: Sequence[DocumentCell], place: str, find: Callable[[str], Picture | None]
    ) -> None:
        """Add one file's cells. What repeats an earlier cell or an earlier file is left out."""
        if len(cells) > MAX_CELLS:
            self.note(_TOO_LARGE)
        uncut = (_as_json(cell, find) for cell in cells[:MAX_CELLS])
        distinct = {_cell_digest(cell): cell for cell in uncut}
        self._places.append(place)
        if distinct.keys() <= set(self._digests):
            return
        if self._cells:
            self._cells.append(dict(_NEXT_VERSION))
            self.note("Several files answer this, and staff see each.")
        self._digests += distinct
        self._keep(distinct.values())

    def add_picture(self, picture: Picture, place: str) -> None:
        self._places.append(place)
        if not any(picture in pictures_in(cell) for cell in self._cells):
            cell = markdown_cell("![](attachment:file)", {"file": picture}, lambda address: None)
            self._digests.append(_cell_digest(cell))
            self._keep([cell])

    def depend_on(self, content: bytes) -> None:
        """Make the digest change with something that may be part of the answer, and cannot be shown."""
        self._digests.append(hashlib.sha256(content).hexdigest())

    def answer(self) -> WrittenAnswer:
        digest = _digest(self._digests) if self._digests else NO_ANSWER.digest
        note = " ".join(list(self._notes)[:_MAX_NOTES])
        return WrittenAnswer(self._cells, digest, names.listed(self._places), note)

    def _keep(self, cells: Iterable[JsonObject]) -> None:
        for cell in cells:
            if len(self._cells) >= MAX_CELLS:
                self.note(_TOO_LARGE)
                return
            kept = {**cell, "source": self._cut(cell["source"], "text")}
            if "attachments" in cell:
                bundles = {name: self._fitting(bundle) for name, bundle in cell["attachments"].items()}
                kept["attachments"] = {name: bundle for name, bundle in bundles.items() if bundle}
            if "outputs" in cell:
                kept["outputs"] = [self._output(output) for output in self._first_and_last(cell["outputs"])]
            self._cells.append(kept)

    def _first_and_last(self, outputs: list[JsonObject]) -> list[JsonObject]:
        """Return the first and last of very many outputs. A plot usually follows a long log."""
        if len(outputs) <= _MAX_OUTPUTS:
            return outputs
        self.note(_TOO_LARGE)
        return outputs[: _MAX_OUTPUTS // 2] + outputs[-_MAX_OUTPUTS // 2 :]

    def _output(self, output: JsonObject) -> JsonObject:
        if "data" in output:
            return {**output, "data": self._fitting(output["data"])}
        if "text" in output:
            return {**output, "text": self._cut(output["text"], "outputs", _MAX_OUTPUT_TEXT)}
        return {**output, "traceback": [self._cut(output["traceback"][0], "outputs", _MAX_OUTPUT_TEXT)]}

    def _fitting(self, bundle: dict[str, str]) -> dict[str, str]:
        """Return those forms of an output for which there is still room."""
        kept = {}
        for media_type, content in bundle.items():
            kind = "pictures" if media_type.startswith("image/") else "outputs"
            if len(content) <= self._room[kind]:
                self._room[kind] -= len(content)
                kept[media_type] = content
            else:
                self.note(_TOO_LARGE)
        return kept

    def _cut(self, text: str, kind: str, most: int = MAX_TEXT) -> str:
        """Return the text, without its middle if there is no room for it all."""
        room = min(most, self._room[kind])
        self._room[kind] -= min(room, len(text))
        if len(text) <= room:
            return text
        self.note(_TOO_LARGE)
        return f"{text[: room // 2]}\n[...]\n{text[len(text) - room // 2 :]}"


def _as_json(cell: DocumentCell, find: Callable[[str], Picture | None]) -> JsonObject:
    text = cell.text.strip("\n").rstrip()
    if cell.is_code:
        return {"cell_type": "code", "source": text, "outputs": list(cell.outputs())}
    return markdown_cell(text, cell.attachments(), find)


def _cell_digest(cell: JsonObject) -> str:
    """Return a digest that saving or running the cell again leaves as it is."""
    outputs = [output for output in cell.get("outputs", ()) if output.get("name") != "stderr"]
    # Where one stream's output is divided depends on timing.
    printed = "".join(output.get("text", "") for output in outputs)
    shown = [output["data"].get("text/plain") or output["data"] for output in outputs if "data" in output]
    pictures = ["".join(data.split()) for picture in pictures_in(cell) for data in picture.values()]
    source = [line.rstrip() for line in cell["source"].split("\n") if line.strip()]
    return _digest([source, _ADDRESS.sub("", json.dumps([printed, shown])), pictures])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
