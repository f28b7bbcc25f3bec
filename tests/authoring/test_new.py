import shutil

import pytest

from autograder.authoring.new import STARTER, destination_of, new_assignment
from autograder.authoring.rubric import open_rubric
from autograder.errors import AutograderError
from tests.support import REFERENCE, autograder, write_files

OLD = 0x1234567890ABCDEF1234567890ABCDEF
IMPORTS = "import linear\nfrom autograder.authoring import Assignment\n"


def seed_of(folder):
    with open_rubric(folder) as assignment:
        return assignment.seed


def files_of(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def original(tmp_path, rubric, **others):
    files = {"rubric.py": rubric, **{f"{name}.py": text for name, text in others.items()}}
    return write_files(shutil.copytree(STARTER, tmp_path / "original"), files)


def test_a_new_assignment_verifies_and_is_released_at_once(tmp_path):
    names = [f"hw{number}" for number in range(4)]
    assert autograder("new", names[0], cwd=tmp_path).stdout.endswith("autograder verify reference/hw0\n")
    for name in names[1:]:
        new_assignment(tmp_path / "reference" / name)
    seeds = {seed_of(tmp_path / "reference" / name) for name in names}
    assert len(seeds) == 4 and all(2**90 < seed < 2**128 for seed in seeds)

    verified = autograder("verify", "--seeds", 5, cwd=tmp_path)
    assert verified.returncode == 0, verified.stdout
    assert "Note:" not in verified.stdout
    released = autograder("release", "hw0", cwd=tmp_path)
    assert released.returncode == 0, released.stderr
    assert "Scaling features" in (tmp_path / "assignments/hw0/linear.ipynb").read_text(encoding="utf-8")


def test_a_copy_of_the_course_differs_only_in_its_seed(tmp_path):
    assert autograder("new", "course/mine", "--from", "hw2_svm", cwd=tmp_path).returncode == 0
    mine, theirs = files_of(tmp_path / "course/mine"), files_of(REFERENCE / "hw2_svm")
    lines = zip(mine.pop("rubric.py").splitlines(), theirs.pop("rubric.py").splitlines(), strict=True)
    assert sum(a != b for a, b in lines) == 1
    assert mine == {name: content for name, content in theirs.items() if "__pycache__" not in name}
    assert seed_of(tmp_path / "course/mine") != seed_of(REFERENCE / "hw2_svm")


@pytest.mark.parametrize(
    "rubric",
    [
        f"a = Assignment(linear, title='π ≈ 3', seed={OLD:_})",
        "a = Assignment(linear, 'π ≈ 3', 7)",
        "a = Assignment(linear, 'T', seed=(\n    3 *\n    5\n))",
        f"a = Assignment(linear, 'T', seed=int('{OLD:x}', 16))",
        f"SEED: int = int('{OLD:x}', 16)\na = Assignment(linear, 'T', seed=SEED)",
        "SEED = 7\na = Assignment(linear, 'T', SEED)\nassert a.seed == SEED",
        "from secret import SEED\na = Assignment(linear, 'T', seed=SEED)",
        f"a = Assignment(linear, **dict(title='T', seed={OLD}))",
        "from autograder.authoring import Assignment as A\na = A(linear, 'T', seed=7)",
        "import autograder.authoring as kit\na = kit.Assignment(linear, 'T', seed=7)",
    ],
)
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_seed_is_replaced_however_it_is_written(tmp_path, rubric, saved):
    secret = {"secret": f"SEED = {OLD:#x}"} if "secret" in rubric else {}
    source = original(tmp_path, saved(IMPORTS + rubric), **secret)
    before = files_of(source)
    new_assignment(tmp_path / "copy", source)
    assert seed_of(tmp_path / "copy") not in (OLD, 7, 15)
    text = b"".join(files_of(tmp_path / "copy").values()).decode().replace("_", "")
    assert str(OLD) not in text and f"{OLD:x}" not in text
    assert files_of(source) == before


@pytest.mark.parametrize(
    ("rubric", "cause"),
    [
        ("a = Assignment(linear, 'T', 7)\na.seed = 8", "Cannot give a copy of original a fresh seed"),
        ("1 / 0", "The rubric of original is broken"),
    ],
)
def test_a_copy_that_cannot_be_reseeded_leaves_nothing(tmp_path, rubric, cause):
    with pytest.raises(AutograderError, match=cause):
        new_assignment(tmp_path / "a/b/copy", original(tmp_path, IMPORTS + rubric))
    assert [path.name for path in tmp_path.iterdir()] == ["original"]


def test_a_file_that_cannot_be_copied_leaves_nothing(tmp_path):
    source = shutil.copytree(STARTER, tmp_path / "original")
    (source / "data.csv").symlink_to("nowhere")
    with pytest.raises(AutograderError, match=r"Cannot copy .*data\.csv"):
        new_assignment(tmp_path / "copy", source)
    assert [path.name for path in tmp_path.iterdir()] == ["original"]


@pytest.mark.parametrize("name", ["folder", "file", "empty", "link"])
def test_nothing_is_overwritten(tmp_path, name):
    write_files(tmp_path, {"folder/rubric.py": "mine", "file": "mine"})
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("nowhere")
    with pytest.raises(AutograderError, match="already exists"):
        new_assignment(tmp_path / name)
    assert files_of(tmp_path) == {"folder/rubric.py": b"mine", "file": b"mine"}


def test_an_assignment_is_not_copied_into_itself(tmp_path):
    source = shutil.copytree(STARTER, tmp_path / "original")
    with pytest.raises(AutograderError, match="inside the assignment"):
        new_assignment(source / "copy", source)


@pytest.mark.parametrize(
    "name", ["", ".", "..", "a/..", "/", ".hw", "-hw", "hw 7", "hw:7", "hw.", "NUL", "x" * 65]
)
def test_unusable_names_are_refused(name):
    with pytest.raises(AutograderError, match="cannot name a folder"):
        destination_of(name)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("hw7", "reference/hw7"),
        ("übung-1.5", "reference/übung-1.5"),
        ("./hw7", "hw7"),
        ("my course/7/", "my course/7"),
    ],
)
def test_a_name_goes_under_reference_and_a_path_where_it_says(name, path):
    assert destination_of(name).as_posix() == path
