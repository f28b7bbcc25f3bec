import numpy as np
import pytest

from autograder.authoring import calling
from autograder.authoring.build import build_key
from autograder.authoring.cache import cached_key, key_path
from autograder.authoring.markers import skeleton_of
from autograder.authoring.packages import import_names, providers_of
from autograder.errors import RubricError
from tests.support import write_files
from tests.toy import write_toy

HEADER = """
import numpy as np
import work as solution
from autograder.authoring import Assignment
assignment = Assignment(solution, title="Work", seed=3)
@assignment.task(points=1)
def f(rng, size):
    return """


def one_task(folder, body, draw):
    return write_files(
        folder, {"work.py": f"import numpy as np\ndef f(x):\n    {body}", "rubric.py": HEADER + draw}
    )


def cases_of(task):
    return [case for check in task.checks for case in check.cases]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_keys_depend_on_the_seed_and_on_nothing_else(tmp_path):
    key = build_key(write_toy(tmp_path))
    assert build_key(tmp_path) == key
    arguments = [
        case.arguments for k in (key, build_key(tmp_path, seed=1)) for t in k.tasks for case in cases_of(t)
    ]
    assert len(set(arguments)) == len(arguments)
    edit(tmp_path / "rubric.py", "@task\ndef total", "def total")
    assert build_key(tmp_path).tasks == key.tasks[1:]


def test_cases_with_ties_are_drawn_again(tmp_path):
    folder = one_task(tmp_path, "return np.argmax(x)", "rng.integers(2, 9, size=5).astype(float)")
    for seed in range(5):
        for case in cases_of(build_key(folder, seed).tasks[0]):
            assert np.count_nonzero(case.args[0] == case.args[0].max()) == 1


@pytest.mark.parametrize(
    ("body", "draw", "cause"),
    [
        ("return np.argmax(x)", "np.full(3, 2.0)", "fragile"),
        ("return np.linalg.inv(x)", "np.vander(rng.uniform(5, 6, 9))", "fragile"),
        ("x += 1; return x", "np.ones(2)", "changes its arguments"),
        ("return x * np.nan", "np.ones(2)", "NaN"),
        ("pass", "np.ones(2)", "returns nothing"),
        ("return x", "None", "generator of f's values check returns nothing"),
        ("return x", "1, 2", r"tuple of arguments for f\(x\): too many"),
        ("return x(0)", "np.sin", "use a driver"),
        ("return 1 / x", "0", r"ZeroDivisionError: division by zero \(work.py, line 3\)"),
    ],
)
def test_a_faulty_assignment_is_refused_with_its_cause(tmp_path, body, draw, cause):
    with pytest.raises(RubricError, match=cause):
        build_key(one_task(tmp_path, body, draw))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def f(", "def ff(", "work.py defines no ff, though it has f"),
        ("def f(", "def Model(", "Model is a class, so it needs a driver"),
        ("(points=1)", "", r"as in @assignment.task\(points=5\)"),
        ("points=1", "points=1, cases=5", r"as in cases=\(6, 8\)"),
        ("points=1", "points=1, judge='close'", "'close' must be a top-level function of public.py"),
        ("points=1", "points=1, judge={'a': public.same}", "must name parts"),
        ("points=1", "points={'a': 1, 'b': 1}, judge=public.same", 'judge={"a": public.same}'),
        ("points=1", "points=1, judge=at_least(1, public.same)", "must return HeldOut"),
        ("points=1", "points=1, judge=public.same", r"raised IndexError.* \(public.py, line 2\)"),
        ("(solution,", "('work',", "the imported solution module"),
        ("seed=3", "seed=None", "the seed must be a whole number"),
        ("# End.", "\nf(1)", "f is the task. Call the solution module's f"),
        ("# End.", "\n@f.mistake\ndef slip(x): ...", "a mistake needs a hint"),
    ],
)
def test_a_slip_in_the_rubric_is_named(tmp_path, old, new, cause):
    folder = one_task(tmp_path, "return x\nclass Model: ...", "rng.normal(size=2)  # End.")
    write_files(folder, {"public.py": "def same(x, case):\n    return x[9]"})
    edit(folder / "rubric.py", "import Assignment", "import Assignment, at_least\nimport public")
    edit(folder / "rubric.py", old, new)
    with pytest.raises(RubricError, match=cause):
        build_key(folder)


HANG = "\n    while True:\n        try: [*range(99)]\n        except Exception: pass"


@pytest.mark.parametrize(
    ("body", "draw", "culprit"),
    [
        (HANG, "1.0", r"the reference f .* \(work.py, line \d\)"),
        ("return x", f"g()\ndef g():{HANG}", r"the generator of f's .* \(rubric.py, line \d+\)"),
        ("return x", f"1.0\n@f.mistake('Hint.')\ndef slip(x):{HANG}", r"the mistake slip of f was still"),
    ],
)
def test_code_that_hangs_is_stopped_and_named(tmp_path, monkeypatch, body, draw, culprit):
    monkeypatch.setattr(calling, "_SPARE_SECONDS", 0)
    edit(one_task(tmp_path, body, draw) / "rubric.py", "points=1", "points=1, seconds=0.3")
    with pytest.raises(RubricError, match=culprit):
        build_key(tmp_path)


@pytest.mark.parametrize(
    "draw", ["np.random.rand()", "np.random.default_rng().random()", "__import__('random').random()"]
)
def test_a_generator_that_ignores_rng_still_follows_the_secret_seed(tmp_path, draw):
    folder = one_task(tmp_path, "return x", draw)
    drawn = [[case.args for case in cases_of(build_key(folder, seed).tasks[0])] for seed in (1, 2, 1)]
    assert drawn[0] == drawn[2]
    assert len({*drawn[0], *drawn[1]}) == 2 * len(drawn[0])


def test_the_cache_serves_a_key_until_anything_that_shaped_it_changes(tmp_path):
    draw = "np.loadtxt(HERE / 'rows.csv') + common.SHIFT + len(list(HERE.glob('work/*.csv')))"
    folder = one_task(tmp_path / "work", "return x * 1", draw)
    write_files(tmp_path, {"rows.csv": "10 20", "common.py": "SHIFT = 0"})
    prelude = "import pathlib, sys; HERE = pathlib.Path(__file__).parents[1]; sys.path.append(str(HERE)); import common"
    edit(folder / "rubric.py", "import numpy", f"{prelude}\nimport numpy")

    def answer():
        return cases_of(cached_key(folder).tasks[0])[0].expected.tolist()

    assert answer() == [10, 20]
    written = key_path(folder).stat()
    assert answer() == [10, 20]
    assert key_path(folder).stat().st_ino == written.st_ino
    assert written.st_mode & 0o077 == 0
    edit(folder / "work.py", "* 1", "* 2")
    assert answer() == [20, 40]
    edit(tmp_path / "rows.csv", "10", "30")
    assert answer() == [60, 40]
    edit(tmp_path / "common.py", "0", "5")
    assert answer() == [70, 50]
    write_files(folder, {"new.csv": ""})
    assert answer() == [72, 52]
    key_path(folder).write_bytes(key_path(folder).read_bytes()[:-9])
    assert answer() == [72, 52]


def test_a_skeleton_keeps_docstrings_and_drops_solutions():
    source = "# BEGIN SOLUTION\nSECRET = 1\n# END SOLUTION\ndef f():\n\t'Doc.'\n\t### begin solution\n\treturn SECRET\n\t# END SOLUTION\n"
    namespace = {}
    exec(skeleton_of(source, "f.py"), namespace)
    assert "SECRET" not in skeleton_of(source, "f.py")
    assert namespace["f"].__doc__ == "Doc."
    with pytest.raises(NotImplementedError):
        namespace["f"]()


@pytest.mark.parametrize(
    "source", ["# BEGIN SOLUTION", "# END SOLUTION", "x = 1  # BEGIN SOLUTION\n# END SOLUTION"]
)
def test_a_misplaced_marker_is_refused(source):
    with pytest.raises(RubricError, match=r"f\.py, line 1"):
        skeleton_of(source, "f.py")


def test_packages_are_known_by_their_import_names_and_back():
    assert import_names(["SciPy>=1"]) == ("scipy",)
    assert "sklearn" in import_names(["Scikit_Learn>=1"])
    assert providers_of({"sklearn", "absent"}) == ["scikit-learn"]
    with pytest.raises(RubricError, match="not installed"):
        import_names(["no-such-package"])
