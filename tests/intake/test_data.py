import pytest

from autograder.intake import limits
from autograder.intake.find import read_submission
from tests.intake.uploads import TASKS, functions, module, notebook, read, run, write, zipped

DATA = {
    "hw/w.npy": b"\x93NUMPY\0",
    "hw/knn.json": b'{"k": 3}',
    "hw/model": b"\x80\x04",
    "data/x.csv": b"1,2\r\n",
}


@pytest.mark.parametrize("as_zip", [False, True])
def test_data_of_any_kind_arrives_unchanged(tmp_path, as_zip):
    files = DATA | {"hw/knn.py": module(), "hw/.env": b"A=1", "hw/_checker/key": b"", "hw/.git/HEAD": b""}
    folder = write(tmp_path, {"a.zip": zipped(files)} if as_zip else files)
    assert read_submission(folder, "knn", TASKS).data == DATA


def test_an_archive_without_code_is_data_both_packed_and_unpacked():
    archive = zipped({"x.csv": "1"})
    assert read({"knn.py": module(), "more.zip": archive}).data == {"more.zip": archive, "x.csv": b"1"}


def test_the_graded_file_is_not_data_too():
    assert read({"knn.txt": module()}).data == {}


def test_files_past_the_limits_are_only_named(monkeypatch):
    for limit, value in {"DATA_FILE_BYTES": 10, "DATA_BYTES": 20, "DOCUMENT_BYTES": 2}.items():
        monkeypatch.setattr(limits, limit, value)
    sizes = {"huge.csv": 11, "a.csv": 10, "b.csv": 7, "report.pdf": 3, "far/a.csv": 4, "far/away/a.csv": 3}
    submission = read({name: bytes(size) for name, size in sizes.items()} | {"knn.py": module()})
    assert sorted(submission.data) == ["a.csv", "b.csv", "far/away/a.csv"]
    assert (sorted(submission.files), submission.notes) == (sorted([*sizes, "knn.py"]), ())


def test_the_student_is_told_of_a_left_out_file_that_their_code_names(monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 10)
    code = module() + b"\nweights = open('fitted/w 2.npy'), open('small.npy')"
    files = {"knn.py": code, "fitted/w 2.npy": bytes(11), "unused.npy": bytes(11), "small.npy": b"1"}
    [note] = read(files).notes
    assert note.startswith("Your code cannot open w 2.npy here.")


def test_a_data_set_does_not_crowd_out_other_files():
    images = {f"images/{number}.png": b"x" for number in range(3 * limits.DATA_FILES)}
    data = read(images | {"src/knn.py": module(), "src/fitted/w.npy": bytes(1000)}).data
    assert "src/fitted/w.npy" in data and len(data) == limits.DATA_FILES


def test_appending_adds_to_an_uploaded_file():
    cells = ["%%writefile -a utils.py\nB = A + 1", "%%writefile -a x.csv\n2", *functions()]
    submission = read({"knn.ipynb": notebook(cells), "utils.py": b"A = 1", "x.csv": b"1\n"})
    assert (run(submission.modules["utils.py"])["B"], submission.data) == (2, {"x.csv": b"1\n2\n"})
