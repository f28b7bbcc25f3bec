"""What is read from a suite's folder, and what is asked."""

import io
import zipfile

import pytest

from autograder.authoring.build import build_key
from autograder.authoring.locate import find_assignment, is_assignment
from autograder.errors import AutograderError, RubricError
from autograder.key.store import dump_key, load_key
from tests.suites.support import HEADER, graded, run, scores, suite
from tests.support import write_files

SOLUTION = "def double(x):\n    return x + x  # the secret way\n"
TEST = "class T(unittest.TestCase):\n    @weight(3)\n    def test_a(self): self.assertEqual(double(2), 4)\n"
FILES = suite(f"from twice import double\n{TEST}")
RUNNER = (
    "import os, unittest\nfrom gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
)
FOUND = "unittest.defaultTestLoader.discover('tests')"


def suite_of(folder, files):
    return build_key(write_files(folder, files)).suite


def line_asked_for(folder, files):
    with pytest.raises(RubricError, match=r"[Aa]dd this line to suite\.yaml") as asked:
        suite_of(folder, files)
    return str(asked.value).splitlines()[-1]


@pytest.mark.parametrize(
    ("imports", "files", "expected"),
    [
        ("", {}, "twice.py"),
        ("", {"solution/twice.py": SOLUTION}, "twice.py"),
        ("import cases", {"tests/cases.py": ""}, "twice.py"),
        (
            "import more\nF = ['twice.py', 'more.py', 'a.pdf']\ncheck_submitted_files(F)",
            {},
            "twice.py more.py a.pdf",
        ),
        ("import utils\ncheck_submitted_files(['twice.ipynb'])", {"utils.py": ""}, "twice.py"),
        (
            "from lib import more",
            {"lib/a.py": "", "suite.yaml": "student_files: [twice.py, more.py]"},
            "twice.py lib/more.py",
        ),
        (
            "import more",
            {
                "run_autograder": "cp /autograder/submission/twice.py .\n# cp submission/old.py .\ncp submission/b.py source/more.py\npython3 r.py",
                "r.py": f"{RUNNER}JSONTestRunner().run({FOUND})",
            },
            "twice.py more.py",
        ),
    ],
)
def test_the_students_files_are_read(tmp_path, imports, files, expected):
    found = suite_of(tmp_path, suite(f"from twice import double\n{imports}\n{TEST}") | files)
    assert found.student_files == tuple(expected.split())


@pytest.mark.parametrize(
    ("imports", "files", "line"),
    [
        ("import helpers", {"twice.py": SOLUTION, "helpers.py": ""}, "[twice.py, helpers.py]"),
        ("import more", {}, "[twice.py, more.py]"),
        ("COMMAND = 'python3 main.py'", {}, "[twice.py, main.py]"),
        ("import net.layers", {"net/__init__.py": "", "net/layers.py": ""}, "[twice.py, net]"),
        (
            "import more\ncheck_submitted_files(['twice.py'])",
            {"more.py": "# BEGIN SOLUTION\nn = 1\n# END SOLUTION"},
            "[twice.py, more.py]",
        ),
    ],
)
def test_they_are_never_guessed(tmp_path, imports, files, line):
    asked = line_asked_for(tmp_path, suite(f"from twice import double\n{imports}\n{TEST}") | files)
    assert asked == f"student_files: {line}"
    assert suite_of(tmp_path, {"suite.yaml": asked}).modules[0] == "twice"


MORE = {"more.py": "K = 3\ndef triple(x): return 3 * x"}
CHECKED = f"from twice import double\ncheck_submitted_files(['twice.py'])\n{TEST}"


@pytest.mark.parametrize(
    "code",
    [
        "    def test_b(self): self.assertEqual(more.triple(1), 3)\nimport more",
        "    def test_b(self): more.triple(1)\nimport more",
        "    def test_b(self): self.assertEqual(double(1), 2); self.assertEqual(K, 3)\nfrom more import *",
        "    def test_b(self):\n        from more import triple as f\n        y = f(1)\n        assert double(1)\n"
        "        if y != 3: self.fail()",
        "    def setUp(self): self.f = m.triple\n    def check(self, y): assert y\n"
        "    def test_b(self): self.check(double(1)); self.check(self.f(1))\nimport more as m",
        "    def test_b(self): assert __import__('more').K",
        "import pytest, more\n@pytest.fixture\ndef y(): return more.triple(1)\ndef test_b(y): assert y",
        "import pytest, more\n@pytest.mark.parametrize('f', [more.triple])\ndef test_b(f): assert f(1)",
    ],
)
def test_a_tested_module_that_the_suite_does_not_ask_for_is_asked_about(tmp_path, code):
    assert line_asked_for(tmp_path, suite(CHECKED + code) | MORE) == "student_files: [twice.py, more.py]"
    assert suite_of(tmp_path, {"suite.yaml": "student_files: [twice.py]"}).student_files == ("twice.py",)


def test_a_module_that_run_autograder_omits_earns_nobody_its_points(tmp_path):
    other = f"{HEADER}from more import triple as double\n{TEST.replace('4)', '6)')}"
    files = FILES | MORE | {"tests/test_more.py": other, "r.py": f"{RUNNER}JSONTestRunner().run({FOUND})"}
    files["run_autograder"] = "cp /autograder/submission/twice.py .\npython3 r.py"
    work = {"twice.py": SOLUTION, "more.py": "def triple(x): pass"}
    done = run(tmp_path, files, work)
    assert done.returncode and not (tmp_path / "results.json").exists()
    assert graded(tmp_path, {"suite.yaml": done.stderr.splitlines()[-1]}, work)["score"] == 3


@pytest.mark.parametrize(
    "code",
    [
        "def test_b(self): self.assertEqual(double(more.K), more.triple(2))",
        "def test_b(self): x = more.triple(1); y = double(x); self.assertEqual(y, 2 * more.K)",
        "def test_b(self): x = [more.K]; double(x); self.assertEqual(x, [3])",
        "def test_b(self): more.triple(0); self.assertTrue(double(1))",
        "def setUp(self): self.y = double(3)\n    def test_b(self): self.assertEqual(self.y, more.triple(2))",
    ],
)
def test_a_helper_needs_no_line(tmp_path, code):
    found = suite_of(tmp_path, suite(f"import more\n{CHECKED}    {code}") | MORE)
    assert found.student_files == ("twice.py",)


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("import no_such_library", {}),
        ("import no_such_library", {"suite.yaml": "student_files: [twice.py]"}),
        ("import no_such_library", {"requirements.txt": "no-such-library"}),
        ("def setUpModule(): double(1); import no_such_library", {"suite.yaml": "student_files: [twice.py]"}),
        ("import pytest\ndef test_b(): pytest.importorskip('no_such_library')", {}),
    ],
)
def test_a_missing_package_is_never_a_zero(tmp_path, code, files):
    done = run(tmp_path, suite(f"from twice import double\n{code}\n{TEST}") | files, {"twice.py": SOLUTION})
    assert done.returncode and "no_such_library" in done.stderr and not (tmp_path / "results.json").exists()


def test_a_listed_package_that_is_absent_stops_only_those_who_need_it(tmp_path):
    files = FILES | {"requirements.txt": "no-such-library"}
    assert graded(tmp_path, files, {"twice.py": "def double(x): return x"})["score"] == 0
    done = run(tmp_path, files, {"twice.py": "import nosuch\ndef double(x): return nosuch.double(x)"})
    assert done.returncode and "no-such-library" in done.stderr


def test_a_package_that_hosts_cannot_import_is_never_a_zero(tmp_path, monkeypatch):
    installed = {
        "doubling/__init__.py": SOLUTION,
        "doubling-1.0.dist-info/METADATA": "Name: doubling\nVersion: 1.0",
        "doubling-1.0.dist-info/top_level.txt": "doubling",
    }
    files, work = FILES | {"requirements.txt": "doubling"}, {"twice.py": "from doubling import double"}
    monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path / "target", installed)))
    done = run(tmp_path, files, work)
    assert done.returncode and "imports doubling" in done.stderr and "site-packages" in done.stderr
    assert graded(tmp_path, files, {"twice.py": "def double(x): return x"})["score"] == 0


def test_the_whole_folder_travels_but_for_solutions(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("old/twice.py", SOLUTION)
    versions = dict.fromkeys(["twice.py", "solution/twice.py", "last_year.py", "answers.ipynb"], SOLUTION)
    own = {
        "data/case_1.csv": "1",
        "tools/plot.py": "print 'old'",
        "ref/twice.py": "def double(x): return 2 * x",
    }
    files = suite(f"from twice import double\nimport ref.twice\n{TEST}") | versions | own
    files |= {"old.zip": archive.getvalue(), "solution/out.txt": "4", "out.txt": "the secret way"}
    key = build_key(write_files(tmp_path, files | {"suite.yaml": "student_files: [twice.py, out.txt]"}))
    assert set(key.suite.files) == {*own, "tests/test_it.py", "suite.yaml", "solution/out.txt"}
    assert key.suite.modules == ("twice",) and not key.suite.provided and not key.data
    assert b"secret way" not in dump_key(key)
    assert load_key(dump_key(key)).suite == key.suite and key.for_students().suite is None


def test_student_code_is_given_what_is_declared(tmp_path):
    files = FILES | {"util.py": "K = int(open('data/k.txt').read())", "data/k.txt": "2"}
    files["suite.yaml"] = "given_files: [util.py, data]"
    assert (
        graded(tmp_path, files, {"twice.py": "from util import K\ndef double(x): return K * x"})["score"] == 3
    )


@pytest.mark.parametrize(
    ("command", "script", "visibility", "tests"),
    [
        (
            "python3 grade.py > out.json 2>&1",
            f"JSONTestRunner(visibility='hidden').run({FOUND})",
            "hidden",
            "it more",
        ),
        (
            "timeout 60 python -u /autograder/source/grade.py",
            f"JSONTestRunner().run({FOUND})",
            "visible",
            "it more",
        ),
        (
            "bash inner.sh",
            f"V = 'after_due_date'\nJSONTestRunner(visibility=V).run({FOUND})",
            "after_due_date",
            "it more",
        ),
        (
            "python3 -m grade",
            "here = os.path.dirname(__file__)\nJSONTestRunner(stdout_visibility='visible', visibility='after_published')"
            ".run(unittest.TestLoader().discover(os.path.join(here, 'tests'), 'test_m*.py'))",
            "after_published",
            "more",
        ),
        (
            None,
            "JSONTestRunner(visibility='hidden').run(unittest.TestLoader().discover('checks', pattern='c*.py'))",
            "hidden",
            "check",
        ),
    ],
)
def test_the_runner_is_read(tmp_path, command, script, visibility, tests):
    same = dict.fromkeys(
        ["tests/test_more.py", "tests/no_package/test_deep.py", "checks/check.py"], FILES["tests/test_it.py"]
    )
    files = FILES | same | {"grade.py": RUNNER + script, "inner.sh": "./grade.py"}
    if command:
        files |= {
            "run_autograder": f"cd /autograder/source && {command}",
            "run_tests.py": f"{RUNNER}JSONTestRunner().run({FOUND})",
        }
    found = suite_of(tmp_path, files)
    assert {test.visibility for test in found.tests} == {visibility}
    assert [file.rpartition("/")[2].removeprefix("test_")[:-3] for file in found.test_files] == tests.split()


@pytest.mark.parametrize(
    "script",
    [
        f"JSONTestRunner(visibility=os.environ['V']).run({FOUND})",
        f"v = 'visible'\nif os.name: v = 'hidden'\nJSONTestRunner(visibility=v).run({FOUND})",
        f"JSONTestRunner(**options).run({FOUND})",
        f"JSONTestRunner(post_processor=cap).run({FOUND})",
        f"r = JSONTestRunner()\nr.json_data['visibility'] = 'hidden'\nr.run({FOUND})",
        f"(JSONTestRunner(visibility='hidden') if late else JSONTestRunner()).run({FOUND})",
        f"OurRunner().run({FOUND})",
    ],
)
def test_visibility_is_never_assumed(tmp_path, script):
    files = FILES | {"run_autograder": "python3 grade.py", "grade.py": RUNNER + script}
    assert line_asked_for(tmp_path, files) == "visibility: hidden"
    assert suite_of(tmp_path, {"suite.yaml": "visibility: hidden"}).tests[0].visibility == "hidden"


def test_tests_that_are_picked_in_code_are_asked_for(tmp_path):
    script = f"{RUNNER}JSONTestRunner().run(unittest.TestLoader().loadTestsFromNames(names()))"
    assert line_asked_for(tmp_path, FILES | {"run_tests.py": script}) == "tests: [tests/test_it.py]"


def test_tests_with_unusual_names_are_found_or_asked_for(tmp_path):
    source = "import twice\ndef test_a(): assert twice.double(1) == 2"
    files = {"test_utils.py": "def close(a, b): pass", "suite.yaml": "student_files: [twice.py]"}
    found = suite_of(tmp_path / "usual", files | {"test.py": source})
    assert [test.id for test in found.tests] == ["test.py::test_a"]
    assert line_asked_for(tmp_path / "unusual", files | {"checks.py": source}) == "tests: [checks.py]"


@pytest.mark.parametrize("entry", ["{'score': 5 * passed}", "dict(max_score=5)"])
def test_points_from_a_script_of_the_suite_are_never_dropped_silently(tmp_path, entry):
    files = {
        "test_it.py": "import twice\ndef test_a(): assert twice.double(1) == 2",
        "run_autograder": "pytest --json-report\npython3 convert.py",
        "convert.py": f"def entry(passed): return {entry}",
    }
    with pytest.raises(RubricError, match=r"convert\.py sets .* Only decorators and markers give points"):
        suite_of(tmp_path, files)


def test_a_plain_function_beside_a_test_case_is_never_ignored(tmp_path):
    files = {
        "tests/test_it.py": f"{HEADER}from twice import double\n{TEST}def test_b(): assert double(3) == 6"
    }
    results = graded(tmp_path, files, {"twice.py": "def double(x): return x * x"})
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(3, 3), (0, 1)]
    runner = {"run_tests.py": f"{RUNNER}JSONTestRunner().run({FOUND})"}
    assert line_asked_for(tmp_path / "hw", runner) == "framework: unittest"
    assert scores(graded(tmp_path, {"suite.yaml": "framework: unittest"}, {})) == {"a": 3}


@pytest.mark.parametrize(
    "text",
    [
        "files: [a.py]",
        "visibility: secret",
        "student_files: [../a.py]",
        "student_files: [",
        "- a",
        "given_files: [b.csv]",
    ],
)
def test_bad_settings_are_named(tmp_path, text):
    with pytest.raises(RubricError, match=r"suite\.yaml|given_files"):
        suite_of(tmp_path, FILES | {"suite.yaml": text})


def test_a_students_folder_of_tests_is_not_taken_for_the_assignment(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write_files(tmp_path, {"hw/test_mine.py": "def test_a(): pass", "reference/hw/rubric.py": ""})
    )
    assert is_assignment(tmp_path / "hw") and find_assignment("hw") == tmp_path.resolve() / "reference/hw"


def test_student_code_is_given_the_data_that_the_solution_names(tmp_path):
    source = "def double(x): return ['data/a%d.csv' % x, f'b_{x}.csv', '{}.csv'.format(x), 'c.csv']"
    data = dict.fromkeys(["data/a1.csv", "b_2.csv", "c.csv", "answers.csv", "3.csv"], "")
    key = build_key(write_files(tmp_path, FILES | data | {"twice.py": source}))
    assert set(key.data) == {"data/a1.csv", "b_2.csv", "c.csv"}


def test_under_pytest_a_class_may_be_hidden_as_a_whole(tmp_path):
    source = f"{HEADER}import twice\n@visibility('hidden')\nclass TestA:\n    def test_a(self): pass"
    assert suite_of(tmp_path, {"test_it.py": source}).tests[0].visibility == "hidden"


def test_tests_that_lie_deeper_are_asked_about(tmp_path):
    folder = write_files(tmp_path, {"src/tests/test_twice.py": FILES["tests/test_it.py"]})
    with pytest.raises(AutograderError, match=r"add this line to suite\.yaml") as asked:
        find_assignment(str(folder))
    write_files(folder, {"suite.yaml": str(asked.value).splitlines()[-1]})
    assert [test.points for test in build_key(find_assignment(str(folder))).suite.tests] == [3]


def test_a_stray_file_that_cannot_be_imported_is_named(tmp_path):
    files = {**FILES, "twice.py": SOLUTION, "tests/test.py": "x = 1\nscratch = y + 1\n"}
    with pytest.raises(RubricError, match=r"tests/test\.py, line 2: NameError"):
        suite_of(tmp_path, files)
