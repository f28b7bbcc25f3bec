"""What an assignment's folder may hold beside its rubric: files of mistakes, and data that its code reads."""

from pathlib import Path

import nbformat
import pytest

from autograder.authoring.build import build_key
from autograder.authoring.cache import cached_key, key_path
from autograder.authoring.lesson import read_lesson
from autograder.errors import RubricError
from tests.release.kit import execute, run_pytest
from tests.support import autograder, write_files
from tests.toy import write_toy


def mistake(name):
    return f"from rubric import spread\n\n@spread.mistake('No.')\ndef {name}(x):\n    return x.{name}()\n"


def mistakes_of(key):
    return list(key.tasks[1].hints)


def test_files_of_mistakes_are_loaded_in_order_of_name(tmp_path):
    files = {"mistakes.py": mistake("std"), "mistakes-v1.2.py": mistake("min"), "other.py": mistake("max")}
    assert mistakes_of(cached_key(write_toy(tmp_path))) == ["bessel"]
    assert mistakes_of(cached_key(write_files(tmp_path, files))) == ["bessel", "min", "std"]


def test_a_file_of_mistakes_that_is_also_imported_runs_once(tmp_path):
    rubric = (write_toy(tmp_path) / "rubric.py").read_text()
    files = {
        "rubric.py": f"{rubric}\nimport mistakes_c\n",
        "mistakes_a.py": mistake("std"),
        "mistakes_b.py": f"import mistakes_a\n{mistake('min')}",
        "mistakes_c.py": mistake("max"),
    }
    assert mistakes_of(build_key(write_files(tmp_path, files))) == ["bessel", "max", "std", "min"]


def test_a_broken_file_of_mistakes_is_named(tmp_path):
    start = Path.cwd()
    with pytest.raises(RubricError, match=r"ZeroDivisionError.*\(mistakes.py, line 2\)"):
        build_key(write_files(write_toy(tmp_path), {"mistakes.py": "x = 0\n1 / x"}))
    assert Path.cwd() == start


def test_the_key_is_rebuilt_when_a_lesson_that_it_read_changes(tmp_path):
    rubric = (write_toy(tmp_path) / "rubric.py").read_text()
    titled = f"{rubric}\nfrom pathlib import Path\nfrom {read_lesson.__module__} import read_lesson\nassignment.title = read_lesson(Path())"
    for text in ("One", "Two"):
        assert cached_key(write_files(tmp_path, {"rubric.py": titled, "lesson.md": text})).title == text


READERS = {
    "solution.py": '''
        from pathlib import Path

        import numpy as np

        SCALE = np.loadtxt(PATH)


        def scaled(x):
            """Multiply by the number in the file, and add it."""
            # BEGIN SOLUTION
            return x * SCALE + np.loadtxt(PATH)
            # END SOLUTION
        ''',
    "public.py": """
        from pathlib import Path

        import numpy as np

        SCALE = np.loadtxt(PATH)


        def drive(function, x):
            return function(x + np.loadtxt(PATH))


        def judge(result, case):
            return np.loadtxt(PATH) == SCALE == 3 and np.allclose(result, case.expected)
        """,
    "rubric.py": """
        from pathlib import Path

        import numpy as np
        import public
        import solution

        from autograder.authoring import Assignment

        assignment = Assignment(solution, title="Data", seed=5, data=["data/x.csv"])
        SCALE = np.loadtxt(PATH)


        @assignment.task(points=4, driver=public.drive, judge=public.judge)
        def scaled(rng, size):
            return rng.normal(size=size.n) * np.loadtxt(PATH)
        """,
    "mistakes.py": """
        from pathlib import Path

        import numpy as np
        from rubric import scaled


        @scaled.mistake("You only divided.")
        def divided(x):
            return x / np.loadtxt(PATH)
        """,
}


@pytest.mark.parametrize("path", ['"data/x.csv"', 'Path(__file__).parent / "data" / "x.csv"'])
def test_all_code_finds_the_data_from_any_working_folder(tmp_path, path):
    files = {name: source.replace("PATH", path) for name, source in READERS.items()}
    folder = write_files(tmp_path / "reference" / "hw", {**files, "data/x.csv": "3"})
    elsewhere = write_files(tmp_path / "elsewhere", {"data/x.csv": "7"})
    commands = [
        ("verify", "../reference/hw"),
        ("release", "../reference/hw", "--solved", "key"),
        ("grade", "../reference/hw", folder / "solution.py"),
    ]
    for command in commands:
        run = autograder(*command, cwd=elsewhere)
        assert run.returncode == 0, run.stdout + run.stderr
    assert "Score: 4/4" in run.stdout
    built = key_path(folder).stat().st_mtime_ns
    cached_key(folder)
    assert key_path(folder).stat().st_mtime_ns == built

    solved = elsewhere / "key" / "hw"
    assert "✓ scaled" in run_pytest(solved).stdout
    *_, last = execute(nbformat.read(solved / "solution.ipynb", 4), solved)
    assert "✓ scaled" in last[0].data["text/plain"]
