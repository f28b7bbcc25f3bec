"""A package with a variable and a file of predictions, through `grade` and `grade-class`."""

import pytest

from tests.classroom.classes import grade_class, read_csv, totals, write_zip
from tests.intake.uploads import write, zipped
from tests.support import autograder, read_results, write_files

LAYERS = """\
from .maths import twice

def forward(x):
    # BEGIN SOLUTION
    return twice(x) + 1
    # END SOLUTION

# BEGIN SOLUTION
depth = 17
# END SOLUTION
"""
SGD = """\
class SGD:
    def step(self, w):
        # BEGIN SOLUTION
        return w - 0.5 * w**2
        # END SOLUTION
"""
PACKAGE = {
    "__init__.py": "",
    "maths.py": "def twice(x):\n    return 2 * x\n",
    "layers.py": LAYERS,
    "optim/__init__.py": "",
    "optim/sgd.py": SGD,
}
RUBRIC = """\
from autograder.authoring import Assignment, at_least
import net
import public

assignment = Assignment(net, title="Net", seed=1)

@assignment.task(points=1)
def forward(rng, size):
    return rng.normal(size=size.n)

@assignment.task(points=2, target="SGD.step", driver=public.step)
def step(rng, size):
    return rng.normal(size=size.n)

assignment.value("depth", points=4)
truth = {id: ["Cat", "Dog"][id % 2] for id in range(10, 30)}
assignment.predictions("predictions.csv", truth=truth, points=8, judge=at_least(0.9, public.accuracy))
"""
PUBLIC = """\
import numpy as np

def step(SGD, w):
    return SGD().step(w)

def accuracy(predictions, labels):
    return np.mean(np.asarray(predictions) == np.asarray(labels))
"""
TABLE = "Id;Animal\r\n" + "".join(f"{id}.0; {['cat', 'DOG'][id % 2]}\r\n" for id in range(29, 9, -1))
WRONG_SGD = SGD.replace("w - 0.5 * w**2", "abs(w) ** 0.3 + 9")
HANDOUT = {f"net/{name}": text for name, text in PACKAGE.items()} | {"predictions.csv": TABLE}
# Each student's files, and their score.
STUDENTS = {
    "zipped": ({"hw.zip": zipped({f"my hw/{name}": text for name, text in HANDOUT.items()})}, 15),
    "loose": ({"Layers (1).py": LAYERS, "sgd.py.txt": SGD, "predictions (2).csv": TABLE}, 15),
    "helped": ({"layers.py": LAYERS.replace(".maths", ".mine"), "mine.py": PACKAGE["maths.py"]}, 5),
    "tied": ({"layers (1).py": LAYERS, "layers (2).py": LAYERS + "x = 1\n", "sgd.py": SGD}, 2),
    "edited": ({"hw.zip": zipped({**HANDOUT, "net/maths.py": "def twice(x):\n    return x\n"})}, 14),
    "table": ({"predictions.csv": TABLE}, 8),
    "short": ({"layers.py": LAYERS, "sgd.py": WRONG_SGD, "predictions.csv": TABLE[:-12]}, 5),
    "wrong": ({"my_sgd.py": WRONG_SGD}, 0),
    "essay": ({"hw.pdf": "%PDF"}, 0),
}
SCORES = {name: score for name, (_, score) in STUDENTS.items()}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    solution = {f"net/{name}": text for name, text in PACKAGE.items()}
    return write_files(
        tmp_path_factory.mktemp("course") / "hw", solution | {"rubric.py": RUBRIC, "public.py": PUBLIC}
    )


@pytest.mark.parametrize(
    ("student", "message"),
    [
        ("zipped", "net/layers.py"),
        ("loose", "Graded Layers (1).py as net/layers.py."),
        ("edited", "Your net/maths.py differs from the one that was handed out"),
        ("tied", "layers (1).py and layers (2).py hold different work"),
        ("short", "predictions.csv lacks 1 of the test set's 20 ids: '10'."),
    ],
)
def test_grade(assignment, student, message, tmp_path):
    files, score = STUDENTS[student]
    upload = write(
        tmp_path / "up",
        {name: text.encode() if isinstance(text, str) else text for name, text in files.items()},
    )
    done = autograder("grade", assignment, upload, "--out", tmp_path / "out.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert read_results(tmp_path / "out.json")["score"] == score
    assert ("✗" in done.stdout) == (score < 15)
    assert message in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "pattern",
    [
        "wrapper/{student}/{file}",
        "{student}_{id}_9{id}{at}_{file}",
        "{student}_{id}_assignsubmission_file_{file}",
    ],
    ids=["plain", "Canvas", "Moodle"],
)
def test_grade_class(assignment, pattern, tmp_path):
    export = {
        pattern.format(student=student, id=id, at=at, file=file): content
        for id, (student, (files, _)) in enumerate(STUDENTS.items(), 1001)
        for at, (file, content) in enumerate(files.items())
    }
    out = tmp_path / "out"
    grade_class(assignment, write_zip(tmp_path / "export.zip", export), out, status=1)
    rows = {row["name"] or row["id"]: row for row in read_csv(out / "grades.csv")}
    assert {name: row["total"] and float(row["total"]) for name, row in rows.items()} == SCORES | {"tied": ""}
    page = (out / "students" / rows["zipped"]["id"] / "submission.html").read_text(encoding="utf-8")
    assert page.index("net/optim/sgd.py") < page.index("net/maths.py")
    assert "29.0; DOG" in page
    assert "0.3" in (out / "report.html").read_text(encoding="utf-8").partition("<body")[2]


@pytest.mark.parametrize("student", ["loose", "table"])
def test_a_class_of_one_is_not_taken_for_a_wrapper(assignment, student, tmp_path):
    files, score = STUDENTS[student]
    export = write_zip(tmp_path / "export.zip", {f"ann/{name}": files[name] for name in files})
    grade_class(assignment, export, tmp_path / "out")
    assert totals(tmp_path / "out") == {"ann": score}


def test_a_table_named_after_a_student_is_theirs(assignment, tmp_path):
    export = {"ann.py": LAYERS, "ann.csv": TABLE, "bo/sgd.py": SGD, "bo.csv": TABLE, "roster.csv": "id\n"}
    grade_class(assignment, write_zip(tmp_path / "export.zip", export), tmp_path / "out")
    assert totals(tmp_path / "out") == {"ann": 13, "bo": 10}


def test_canvas_resubmissions_replace_each_file(assignment, tmp_path):
    export = {
        "ann_1001_9001_sgd.py": WRONG_SGD,
        "ann_1001_9002_predictions.csv": "id,animal\n",
        "ann_1001_9003_sgd-1.py": SGD,
        "ann_1001_9004_predictions-1.csv": TABLE,
    }
    grade_class(assignment, write_zip(tmp_path / "export.zip", export), tmp_path / "out")
    assert totals(tmp_path / "out") == {"1001": 10}
