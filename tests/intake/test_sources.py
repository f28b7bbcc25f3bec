import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.submission import Cell, Ungradable
from tests.intake.uploads import answer, functions, module, notebook, read, run, tarred, zipped

ACCENTED = "# naïve\ndef distances(x):\n\tcafé = 'é'\n\treturn café\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("head", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("# -*- coding: cp1252 -*-\n", "cp1252")]
)
def test_a_resaved_module_has_the_same_text(line_end, head, encoding):
    content = (head + ACCENTED).replace("\n", line_end).encode(encoding)
    assert read({"knn.py": content}).main.cells == (Cell(head + ACCENTED),)


@pytest.mark.parametrize(
    "comment", ["# José".encode("cp1252"), "# 距離の表".encode("shift_jis"), b"# \x81\xff"]
)
def test_stray_bytes_in_a_comment_cost_nothing(comment):
    assert answer(read({"knn.py": comment + b"\n" + module()})) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_resaved_notebook_has_the_same_cells(encoding):
    text = json.dumps(json.loads(notebook([ACCENTED.replace("\n", "\r\n")])), indent=1, ensure_ascii=False)
    content = text.replace("\n", "\r\n").encode(encoding)
    assert read({"knn.ipynb": content}).main.cells == (Cell(ACCENTED, 1),)


def test_only_code_cells_count_but_all_are_numbered():
    cells = [
        {"cell_type": "markdown", "source": "def vote(x): ..."},
        {"cell_type": "raw", "source": "x = 1"},
        {"cell_type": "code", "source": None},
        {"cell_type": "code"},
        {"cell_type": "code", "source": "def vote(x): return 1 # \ud83d", "outputs": None},
    ]
    submission = read({"knn.ipynb": json.dumps({"cells": cells}).encode()})
    assert submission.main.cells == (Cell("", 3), Cell("", 4), Cell("def vote(x): return 1 # ?", 5))


def test_a_version_3_notebook():
    node = nbformat.v4.new_notebook(
        cells=[
            nbformat.v4.new_markdown_cell("# Title"),
            nbformat.v4.new_code_cell("%%time\n" + functions()[0]),
        ]
    )
    submission = read({"knn.ipynb": nbformat.writes(node, version=3).encode()})
    assert (answer(submission), submission.main.cells[0].number) == (1, 2)


def test_written_modules_are_helpers_and_can_be_appended_to():
    cells = ["%%writefile lib/utils.py\nA = 1", "%%writefile -a lib/utils.py\nB = A + 1", *functions()]
    helper = read({"knn.ipynb": notebook(cells), "lib/utils.py": b"B = 0"}).modules["lib/utils.py"]
    assert run(helper)["B"] == 2
    assert [cell.number for cell in helper.cells] == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("knn.ipynb", notebook(functions())[:-30], "damaged notebook"),
        ("knn.ipynb", b'{"cells": 3}', "not a notebook"),
        ("knn.ipynb", b'{"cells": [{"cell_type": "code", "source": [1]}]}', "not a notebook"),
        ("knn.ipynb", b'{"a":' + b"[" * 100_000, "notebook"),
        ("knn.ipynb", notebook(functions(), nbformat=5), "notebook format"),
        ("knn.ipynb", b"<!DOCTYPE html><pre>def vote(x)", "web page"),
        ("knn.ipynb", notebook([]), "no code in it"),
        ("knn.py", b"", "no code in it"),
        ("knn.py", b"%PDF-1.7", "PDF"),
        ("knn.py", b"{\\rtf1 def vote", "rich text"),
        ("knn.py", zipped({"word/document.xml": "def vote"}), "Word document"),
        ("knn.py", module().decode().encode("utf-16"), "UTF-16"),
        ("knn.py", b"# coding: hex\n" + module(), "save it as UTF-8"),
        ("knn.py", b"# coding: punycode\n" + module(), "save it as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_named_with_its_cause(name, content, cause):
    with pytest.raises(Ungradable, match=f"{name} .*{cause}"):
        read({name: content})


WHOLE = {"knn.py": module(), "knn.ipynb": notebook(functions()), "knn.zip": zipped({"knn.py": module()})}
WHOLE["knn.tar"] = tarred({"knn.py": module()}, "")[:1024]
WHOLE |= {f"knn.tar.{kind}": tarred({"knn.py": module()}, kind) for kind in ("gz", "bz2", "xz")}


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(list(WHOLE)), st.integers(0, 10_000), st.binary(max_size=4))
def test_damage_gives_a_submission_or_a_message(name, position, junk):
    whole = WHOLE[name]
    position %= len(whole)
    try:
        assert read({name: whole[:position] + junk + whole[position + len(junk) :]}).main.cells
    except Ungradable as message:
        assert "knn" in str(message) and str(message).isprintable()
