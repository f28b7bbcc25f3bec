"""A submission's files, for staff to read."""

import contextlib
from typing import NamedTuple

from markupsafe import Markup

from autograder.classroom.pages.render import highlight, render
from autograder.intake import names
from autograder.intake.gather import Upload

_MAX_FILES = 20
_MAX_CHARACTERS = 200_000
_MAX_NOTEBOOK_CHARACTERS = 12_000_000


class _File(NamedTuple):
    name: str
    html: Markup
    # The numbers beside a module's lines. A notebook has none.
    gutter: str = ""


def submission_page(title: str, upload: Upload, graded: str | None) -> bytes:
    def is_graded(name: str) -> bool:
        return names.shown(names.base_name(name)) == graded

    # A file with no extension of code is taken for data, unless it was graded.
    code = [name for name in upload.files if names.is_code(name) or is_graded(name)]
    code.sort(key=lambda name: (not is_graded(name), names.nearest_first(name)))
    shown = code[:_MAX_FILES]
    files, room = [], _MAX_NOTEBOOK_CHARACTERS
    for name in shown:
        files.append(_file(name, upload.files[name], room))
        room -= len(files[-1].html)
    others = [*code[_MAX_FILES:], *(name for name in upload.names if name not in code)]
    return render("submission.html", title=title, files=files, others=names.listed(others, most=30))


def _file(name: str, content: bytes, room: int) -> _File:
    if content[:100].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        from autograder.classroom.pages.notebook import notebook_html

        # However a notebook is malformed, its grade stands, and its text is shown instead.
        with contextlib.suppress(Exception):
            return _File(name, notebook_html(content, room))
    text = content[:_MAX_CHARACTERS].decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip() + ("\n# [The rest is not shown.]" if len(content) > _MAX_CHARACTERS else "")
    return _File(name, highlight(text), "\n".join(map(str, range(1, text.count("\n") + 2))))
