import os
import stat
import struct
import zipfile
from pathlib import Path

import pytest

from autograder.errors import AutograderError
from autograder.intake import limits
from autograder.intake.find import read_submission, submission_in
from autograder.intake.gather import gather, sift
from autograder.submission import Ungradable
from tests.intake.uploads import TASKS, answer, module, read, write, zipped

MESSY = {
    "hw 1/knn.py": module(),
    "hw 1/utils.py": b"A = 1",
    "hw 1/data/digits.csv": b"1,2,3",
    "hw 1/data/broken.zip": b"never opened",
    "hw 1/.ipynb_checkpoints/knn-checkpoint.py": module(answer=2),
    "hw 1/._knn.py": b"\0\5\26\7",
    "__MACOSX/hw 1/._knn.py": b"\0\5\26\7",
    "hw 1/myenv/pyvenv.cfg": b"",
    "hw 1/myenv/bin/activate_this.py": b"",
    "hw 1/myenv/lib/python3.11/site-packages/other/knn.py": module(answer=3),
    "hw 1/conda/conda-meta/history": b"",
    "hw 1/conda/Lib/os.py": b"",
    "hw 1/_checker/judge.py": b"",
    "hw 1/check.py": b"",
    "hw 1/conftest.py": b"",
    "hw 1/test_knn.py": module(answer=4),
    "hw 1/tests/test_mine.py": b"def test_vote(): vote(1)",
}


@pytest.mark.parametrize("as_zip", [False, True])
def test_only_the_students_code_is_gathered(tmp_path, as_zip):
    path = write(tmp_path, {"a.zip": zipped(MESSY)}) / "a.zip" if as_zip else write(tmp_path, MESSY)
    gathered = gather(path, "knn")
    assert list(gathered.files.values()) == [module(), b"A = 1"]
    submission = read_submission(path, "knn", TASKS)
    assert submission == submission_in(gathered, "knn", TASKS)
    assert submission == read({"a.zip": zipped(MESSY)} if as_zip else MESSY)
    assert (answer(submission), list(submission.modules)) == (1, ["hw 1/utils.py"])
    assert submission.data == {"hw 1/data/digits.csv": b"1,2,3", "hw 1/data/broken.zip": b"never opened"}


def test_an_environment_made_in_the_work_folder(tmp_path):
    files = {"pyvenv.cfg": b"", "bin/tool.py": b"", "knn.py": module(), "mine/utils.py": b""}
    assert list(read_submission(write(tmp_path, files), "knn", TASKS).modules) == ["mine/utils.py"]


@pytest.mark.parametrize("name", ["hw\\knn.py", "./knn.py", "../../knn.py", "/home/me/knn.py", "é/knn.py"])
def test_any_member_name_is_read_and_nothing_is_written(tmp_path, name):
    path = write(tmp_path, {"a/b/c.zip": zipped({name: module()})}) / "a/b/c.zip"
    assert answer(read_submission(path, "knn", TASKS)) == 1
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_a_missing_path_is_not_a_students_zero(tmp_path):
    with pytest.raises(AutograderError, match="No such file or folder"):
        read_submission(tmp_path / "knn.py", "knn", TASKS)


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_out_of_the_folder_and_pipes_are_not_opened(tmp_path):
    write(tmp_path, {"secret/knn.py": module(), "upload/notes.md": b""})
    upload = tmp_path / "upload"
    (upload / "knn.py").symlink_to(tmp_path / "secret/knn.py")
    (upload / "more").symlink_to(tmp_path / "secret")
    (upload / "loop.py").symlink_to("loop.py")
    os.mkfifo(upload / "knn.ipynb")
    with pytest.raises(Ungradable, match=r"knn\.py is a link") as error:
        read_submission(upload, "knn", TASKS)
    assert "secret" not in str(error.value)
    with pytest.raises(AutograderError, match="Not a file or folder"):
        read_submission(upload / "knn.ipynb", "knn", TASKS)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_within_the_folder_is_followed(tmp_path):
    write(tmp_path, {"final.code": module()})
    (tmp_path / "knn.py").symlink_to("final.code")
    assert answer(read_submission(tmp_path, "knn", TASKS)) == 1


def test_a_link_in_a_zip_is_not_code():
    link = zipfile.ZipInfo("knn.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(Ungradable, match="is a link"):
        read({"a.zip": zipped({link: "../reference/knn.py"})})


def test_zips_nest_up_to_the_limit():
    files = {"knn.py": module()}
    for _ in range(limits.ARCHIVE_DEPTH):
        files = {"a.zip": zipped(files)}
    assert answer(read(files)) == 1
    with pytest.raises(Ungradable, match="levels of archives"):
        read({"a.zip": zipped(files)})


def patched(archive, offset, layout, value):
    """With a field of the first index record changed."""
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.index(b"PK\1\2") + offset, value)
    return bytes(changed)


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (patched(zipped({"knn.py": module()}), 24, "<I", 2**31), "limit of 64 MB"),
        (patched(zipped({"knn.py": module() * 1000}), 24, "<I", 50), "knn.py is damaged"),
        (patched(zipped({"knn.py": module()}), 8, "<H", 1), "password"),
        (zipped({"b.zip": bytes(80 * limits.MB)}), "unpacks to more than"),
        (zipped({"knn.py": module()}, zipfile.ZIP_BZIP2), "unusual method"),
        (zipped({"knn.py": module()})[:-10], "a.zip is damaged"),
        (zipped({"a/" * 60 + "knn.py": module()}), "levels of folders"),
        (zipped({}), "empty archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused_with_its_cause(archive, cause):
    with pytest.raises(Ungradable, match=cause):
        read({"a.zip": archive})


def test_a_huge_data_file_is_never_unpacked():
    archive = patched(zipped({"images.npy": b"x", "knn.py": module()}), 24, "<I", 2**31)
    assert answer(read({"a.zip": archive})) == 1


@pytest.mark.parametrize(
    "limit",
    [
        "ENTRIES",
        "ARCHIVE_ENTRIES",
        "ALL_NAMES_CHARACTERS",
        "CODE_FILES",
        "READ_BYTES",
        "CODE_BYTES",
        "CODE_LINES",
        "INDEX_BYTES",
        "CANDIDATES",
    ],
)
def test_each_limit_refuses(monkeypatch, limit):
    upload = {"a.zip": zipped({f"knn{number}.py": module() for number in range(6)})}
    assert answer(read(upload)) == 1
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(Ungradable, match=r"more than 5|past the limit"):
        read(upload)


@pytest.mark.parametrize("line", ["from test_a import f", "import os, test_a", "from . import test_a"])
def test_a_helper_that_looks_like_a_test_is_kept_if_it_is_imported(line):
    test = b"def test_f(): pass\n"
    files = {
        "knn.py": line.encode(),
        "test_a.py": b"import check\n" + test,
        "check.py": b"",
        "test_b.py": test,
    }
    assert list(sift(files, "knn").files) == ["check.py", "knn.py", "test_a.py"]


def test_the_handouts_checker_is_left_out_though_it_is_imported():
    checker = (Path(__file__).parents[2] / "assignments/hw1_knn/check.py").read_bytes()
    assert list(sift({"knn.py": b"from check import check", "check.py": checker}, "knn").files) == ["knn.py"]
