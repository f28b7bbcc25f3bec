"""Puts the pictures that Markdown links to into its cell, so that the cell can be shown anywhere."""

import base64
import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

# A picture by its media type, as a notebook has it: SVG as text, and any other in Base64.
Picture = dict[str, str]

SVG = "image/svg+xml"
MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".svg": SVG,
}
_LINK = re.compile(
    r"""!\[[^\[\]\n]{0,500}\]\(<?"""
    r"""(?P<markdown>(?:[^()<>"\n]|\(\d+\)){1,500}?|data:[^()\s]+)>?(?: "[^"\n]{0,500}")?\)"""
    r"""|<img\s(?:[^<>]{0,500}\s)?src=["'](?P<html>[^"'<>]+)["'][^<>]{0,500}>"""
)
# Colab keeps a pasted picture inside the text.
_PASTED = re.compile(r"data:(image/(?:png|jpeg|gif));base64,(.+)", re.DOTALL)


def is_picture(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in MEDIA_TYPES


def picture_of(name: str, content: bytes) -> Picture:
    media_type = MEDIA_TYPES[PurePosixPath(name).suffix.lower()]
    is_text = media_type == SVG
    return {media_type: content.decode(errors="replace") if is_text else base64.b64encode(content).decode()}


def markdown_cell(
    text: str, attached: Mapping[str, Picture], find: Callable[[str], Picture | None]
) -> dict[str, Any]:
    """Return a cell with each picture that `text` shows as an attachment, named by its position.

    `find` gives the picture in a linked file. A link for which it has none stays as it is.
    """
    attachments: dict[str, Picture] = {}

    def attach(link: re.Match[str]) -> str:
        address = link["markdown"] or link["html"]
        if pasted := _PASTED.fullmatch(address):
            picture: Picture | None = {pasted[1]: pasted[2]}
        elif address.startswith("attachment:"):
            name = address.removeprefix("attachment:")
            picture = attached.get(name) or attached.get(unquote(name))
        else:
            picture = find(unquote(address))
        if not picture:
            return link[0]
        name = f"picture-{len(attachments) + 1}"
        attachments[name] = picture
        return f"![picture](attachment:{name})"

    cell = {"cell_type": "markdown", "source": _LINK.sub(attach, text)}
    return {**cell, "attachments": attachments} if attachments else cell


def pictures_in(cell: Mapping[str, Any]) -> list[Picture]:
    """Return a cell's attachments, and the pictures among its outputs."""
    bundles = [*cell.get("attachments", {}).values(), *(o.get("data", {}) for o in cell.get("outputs", ()))]
    pictures = ({kind: bundle[kind] for kind in bundle if kind.startswith("image/")} for bundle in bundles)
    return [picture for picture in pictures if picture]
