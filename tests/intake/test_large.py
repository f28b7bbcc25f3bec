import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.intake import limits
from autograder.intake.skim import decoded, skim
from autograder.submission import Ungradable
from tests.intake.uploads import answer, functions, module, notebook, read, write

TEXT = st.text('a"\\[]{},:\n é😀')
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(JSON, st.lists(TEXT), st.sampled_from([None, 1]), st.booleans())
def test_skimming_agrees_with_json(other, wanted, indent, escaped):
    whole = {"before": other, "rows": [{"other": other, "wanted": wanted}], "after": other}
    content = json.dumps(whole, indent=indent, ensure_ascii=escaped).encode()
    (row,) = skim(content, {"rows": [{"wanted": None}]}, limits.Allowance(10**6, "steps"))["rows"]
    assert {key: decoded(value) for key, value in row.items()} == {"wanted": wanted}


def padded(cells):
    output = {"output_type": "stream", "text": ['"\\' * 2000, "x" * limits.MB]}
    return notebook([*cells, {"cell_type": "code", "source": "", "outputs": [output]}])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_notebook_has_the_cells_of_a_small_one(encoding):
    cells = [{"cell_type": "markdown", "source": "# é"}, "x = 'é😀'\r\n", *functions()]
    large = read({"knn.ipynb": padded(cells).decode().encode(encoding)})
    assert large.main == read({"knn.ipynb": notebook([*cells, ""])}).main


@pytest.mark.parametrize("length", [-1, -4, -8, -500_000])
def test_a_large_notebook_that_is_cut_short_is_damaged(length):
    with pytest.raises(Ungradable, match="damaged notebook"):
        read({"knn.ipynb": padded(functions())[:length]})


def test_a_few_lines_of_magics_cannot_become_much_code():
    assert answer(read({"knn.py": module() + b"%pwd\n" * 1000})) == 1
    with pytest.raises(Ungradable, match="its magics"):
        read({"knn.py": module() + b"%pylab\n" * 10_000})


def with_output(output):
    cell = {"cell_type": "code", "source": "", "outputs": ["HERE"]}
    return notebook([*functions(), cell]).replace(b'"HERE"', output)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's own count")
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("knn.ipynb", lambda: with_output('"😀'.encode() + b"x" * 63 * limits.MB + b'"')),
        ("knn.ipynb", lambda: with_output(b"[" + b'1.5,"ab",' * 7 * limits.MB + b"0]")),
        ("knn.py", lambda: module() + "x = '😀".encode() + b"\\n" * limits.MB * 2 + b"'"),
    ],
    ids=["wide text", "dense values", "long line"],
)
def test_reading_takes_little_memory(name, make, tmp_path):
    program = (
        "import sys, pathlib; from autograder.intake.find import read_submission\n"
        "read_submission(pathlib.Path(sys.argv[1]), 'knn', ['vote'])\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = subprocess.check_output([sys.executable, "-c", program, write(tmp_path, {name: make()})])
    assert int(kilobytes) < 150_000
