import gzip
import lzma
import shutil
import subprocess
import tarfile
import unicodedata

import pytest

from autograder.intake import limits
from autograder.intake.find import read_submission
from autograder.submission import Ungradable
from tests.intake.uploads import TASKS, answer, module, read, tarred, write, zipped

FOLDER = "é" + "long " * 25 + "name"
FILES = {f"{FOLDER}/knn.py": module(), f"{FOLDER}/lib/utils.py": b"A = 1", f"{FOLDER}/w.npy": bytes(700)}


def tree(submission):
    return submission.main, submission.path, submission.modules, submission.data


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize(
    ("name", "compression"),
    [
        ("a.tar", ""),
        ("a.tar.gz", "gz"),
        ("A.TGZ", "gz"),
        ("a.tar.bz2", "bz2"),
        ("a.tar.xz", "xz"),
        ("a.zip", "gz"),
    ],
)
def test_a_tar_is_read_as_its_files_are(name, compression, format):
    assert tree(read({name: tarred(FILES, compression, format=format)})) == tree(read(FILES))


@pytest.mark.skipif(not shutil.which("tar"), reason="needs tar")
def test_a_tar_made_by_the_real_program(tmp_path):
    folder = write(tmp_path / "work", FILES | {"._knn.py": b"\0"})
    subprocess.run(["tar", "czf", tmp_path / "a.tgz", "-C", folder, "."], check=True)
    assert tree(read_submission(tmp_path / "a.tgz", "knn", TASKS)) == tree(read(FILES))


def test_tars_and_zips_nest():
    assert answer(read({"a.tgz": tarred({"b.zip": zipped({"c.tar": tarred(FILES, "")})})})) == 1


def test_names_are_repaired_as_in_an_export():
    archive = zipped({"QQ.csv": "1", unicodedata.normalize("NFD", "ü.csv"): "2", "knn.py": module()})
    assert read({"a.zip": archive.replace(b"QQ.csv", "é.csv".encode())}).data == {
        "é.csv": b"1",
        "ü.csv": b"2",
    }


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, tarfile.CHRTYPE])
def test_links_and_devices_are_neither_code_nor_data(kind, tmp_path):
    links = [tarfile.TarInfo(name) for name in ("utils.py", "w.csv")]
    for link in links:
        link.type, link.linkname = kind, str(write(tmp_path, {"outside": b"A = 1"}) / "outside")
    submission = read({"a.tgz": tarred(dict.fromkeys(links, b"") | {"knn.py": module()})})
    assert (answer(submission), submission.modules, submission.data) == (1, {}, {})
    assert "utils.py is a link" in submission.notes[1]


def header(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("knn.py")
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


def greedy_xz():
    return lzma.compress(
        tarred(FILES, ""), filters=[{"id": lzma.FILTER_LZMA2, "dict_size": 96 << 20, "mf": lzma.MF_HC3}]
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tarred(FILES)[:-30], "is damaged"),
        (lambda: gzip.compress(module()), "not a zip or a tar"),
        (lambda: gzip.compress(bytes(limits.MB)) * 100, "unpacks to more than"),
        (lambda: header(-512), "is damaged"),
        (lambda: header(2**40, tarfile.GNUTYPE_LONGNAME), "is damaged"),
        (lambda: header(0, tarfile.XHDTYPE) * 5000, "is damaged"),
        (lambda: tarred({}), "empty archive"),
        (greedy_xz, "is damaged"),
    ],
    ids=["cut", "no tar", "bomb", "negative size", "huge name", "endless headers", "empty", "greedy xz"],
)
def test_a_bad_tar_is_refused_with_its_cause(make, cause):
    with pytest.raises(Ungradable, match=rf"a\.tgz .*{cause}"):
        read({"a.tgz": make()})


def test_a_tars_entries_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_ENTRIES", 2)
    with pytest.raises(Ungradable, match="past the limit of 2 files"):
        read({"a.tgz": tarred(FILES)})


def test_a_large_tar_is_opened_only_if_the_work_is_not_beside_it(monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 100)
    archive = tarred({"knn.py": module(answer=2)})
    assert read({"knn.py": module(), "cifar.tar.gz": archive}).files == ("cifar.tar.gz", "knn.py")
    assert answer(read({"setup.py": b"", "work.tar.gz": archive})) == 2
