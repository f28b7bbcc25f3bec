import errno
import shutil
import zipfile

import pytest

from autograder.key.store import load_key
from autograder.release import writing
from autograder.release.handout import handout_of
from tests.release.kit import RUBRIC, SOLUTION, write_assignment
from tests.support import ROOT, autograder, write_files


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def release(root, *arguments):
    done = autograder("release", *arguments, cwd=root)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(root, *arguments):
    before = contents(root)
    done = autograder("release", *arguments, cwd=root)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    assert contents(root) == before
    return done.stderr


def test_the_solved_copy_stays_apart_from_what_students_get(tmp_path):
    write_assignment(tmp_path)
    release(tmp_path, "--solved", "staff", "--zip", "zips")
    solved, handed_out = contents(tmp_path / "staff/tiny"), contents(tmp_path / "assignments/tiny")
    assert solved.keys() == handed_out.keys()
    assert {name for name in solved if b"np.var(x)" in solved[name]} == {"softmax.py", "softmax.ipynb"}
    with zipfile.ZipFile(tmp_path / "zips/tiny.zip") as archive:
        assert all(archive.read(f"tiny/{name}") == content for name, content in handed_out.items())
    assert not any(b"np.var(x)" in content for content in handed_out.values())
    for taken in ("assignments", "assignments/solved", "reference"):
        assert "--solved" in refusal(tmp_path, "--solved", taken)


def test_a_handout_holds_just_what_students_need(tmp_path):
    write_assignment(tmp_path)
    release(tmp_path, "--zip", "zips")
    files = contents(tmp_path / "assignments" / "tiny")
    assert {name for name in files if not name.startswith("_checker/autograder/")} == {
        *(
            "softmax.py",
            "softmax.ipynb",
            "README.md",
            "test_softmax.py",
            "conftest.py",
            "pytest.ini",
            "check.py",
        ),
        *("data/table.csv", "_checker/public.key"),
    }
    engine = {
        name.removeprefix("_checker/"): files[name] for name in files if name.startswith("_checker/auto")
    }
    assert all((ROOT / name).read_bytes() == content for name, content in engine.items())
    assert not [name for name in engine if name.split("/")[1] in ("authoring", "release", "cli", "course")]
    assert "autograder/sandbox/confine.py" not in engine
    checks = [check for task in load_key(files["_checker/public.key"]).tasks for check in task.checks]
    assert all(bool(check.cases) != check.hidden for check in checks)
    readme = files["README.md"].decode()
    assert "| `softmax` | 50 | values 40, loop-free 10 |" in readme and "<kit>" not in readme
    with zipfile.ZipFile(tmp_path / "zips" / "tiny.zip") as archive:
        assert {name.removeprefix("tiny/"): archive.read(name) for name in archive.namelist()} == files


def test_the_same_sources_give_the_same_bytes_however_they_were_saved(tmp_path):
    plain = write_assignment(tmp_path / "one")
    windows = {
        name: b"\xef\xbb\xbf" + (plain / name).read_bytes().replace(b"\n", b"\r\n")
        for name in ("softmax.py", "lesson.md")
    }
    other = write_assignment(tmp_path / "deux é", windows)
    (other / "lesson.md").rename(other / "Lesson.MD")
    for root in (tmp_path / "one", tmp_path / "deux é"):
        release(root, "--zip", "assignments/zips")
    assert contents(tmp_path / "one" / "assignments") == contents(tmp_path / "deux é" / "assignments")
    assert "Up to date" in release(tmp_path / "one")


def test_where_handouts_go(tmp_path):
    folder = write_assignment(tmp_path / "course")
    shutil.copytree(folder, tmp_path / "loose" / "other")
    release(tmp_path, folder, "loose/other")
    assert (tmp_path / "course/assignments/tiny/softmax.py").is_file()
    assert (tmp_path / "assignments/other/softmax.py").is_file()


def test_a_fresh_clone_follows_its_sources_and_keeps_other_files(tmp_path):
    folder = write_assignment(tmp_path)
    release(tmp_path)
    target = tmp_path / "assignments" / "tiny"
    shutil.rmtree(target / "_checker")
    write_files(target, {"notes.txt": "mine"})
    write_files(
        folder,
        {
            "softmax.py": SOLUTION.replace("One step", "A step"),
            "rubric.py": RUBRIC.replace('"data/table.csv"', ""),
        },
    )
    assert "notes.txt" in release(tmp_path, "--zip", "zips")
    files = contents(target)
    assert (
        b"A step" in files["softmax.py"] and "data/table.csv" not in files and files["notes.txt"] == b"mine"
    )
    with zipfile.ZipFile(tmp_path / "zips" / "tiny.zip") as archive:
        assert "tiny/notes.txt" not in archive.namelist()


@pytest.mark.parametrize(
    "name", ["assignments/tiny/softmax.py", "assignments/tiny/data/table.csv", "zips/tiny.zip"]
)
def test_a_file_that_someone_changed_is_never_replaced(tmp_path, name):
    folder = write_assignment(tmp_path)
    release(tmp_path, "--zip", "zips")
    write_files(tmp_path, {name: "my work"})
    write_files(folder, {"lesson.md": "New words."})
    assert name.rpartition("/")[2] in refusal(tmp_path, "--zip", "zips")


def test_a_source_kept_in_assignments_is_never_replaced(tmp_path):
    write_assignment(tmp_path).parent.rename(tmp_path / "assignments")
    assert "its own source" in refusal(tmp_path, "assignments/tiny")


def test_one_faulty_assignment_stops_them_all(tmp_path):
    faulty = shutil.copytree(write_assignment(tmp_path), tmp_path / "reference" / "zeta")
    write_files(faulty, {"softmax.py": SOLUTION.replace("    # END SOLUTION\n", "", 1)})
    assert "softmax.py, line 17: unbalanced" in refusal(tmp_path)


def test_a_full_disk_changes_nothing(tmp_path, monkeypatch):
    changes = writing.folder_changes(
        handout_of(write_assignment(tmp_path)), tmp_path / "assignments" / "tiny"
    )
    write, room = writing.write_atomically, iter(range(20))

    def write_while_there_is_room(path, content):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr(writing, "write_atomically", write_while_there_is_room)
    with pytest.raises(OSError):
        writing.apply(changes)
    assert not (tmp_path / "assignments").exists()


def test_a_suite_is_released_only_when_named(tmp_path):
    write_assignment(tmp_path)
    write_files(
        tmp_path / "reference" / "old",
        {"tests/test_old.py": "from gradescope_utils.autograder_utils.decorators import weight\n"},
    )
    assert "old has no rubric.py" in release(tmp_path)
    assert (tmp_path / "assignments" / "tiny" / "softmax.py").is_file()
