import gzip
import io
import json
import uuid

import numpy as np
import pytest

from autograder.authoring.cache import cached_key
from autograder.errors import RubricError
from autograder.release.handout import handout_of
from tests.intake.uploads import tarred
from tests.release.kit import RUBRIC, SEED, SOLUTION, write_assignment
from tests.support import write_files

LINE = "np.exp(Z - Z.max(axis=1, keepdims=True))"
TABLE = "data/table.csv"


def refusal(folder):
    with pytest.raises(RubricError) as raised:
        handout_of(folder)
    return str(raised.value)


def saved(save, *arrays, **options):
    buffer = io.BytesIO()
    save(buffer, *arrays, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"lesson.md": f"Try `{LINE}`."},
            "lesson.md would give students solution code (softmax.py, line 11)",
        ),
        ({"lesson.md": "e = np.exp( Z-Z.max(\n axis = 1,\n keepdims = True,\n) )"}, "solution code"),
        (
            {"lesson.md": "# moved = Z.copy()\n# moved -= RATE * softmax(Z)\n# return moved.clip(-9, 9)"},
            "line 19",
        ),
        (
            {
                "lesson.md": "moved = Z.copy()  # first\nmoved -= RATE * softmax(Z)  # then\nreturn moved.clip(-9, 9)"
            },
            "line 19",
        ),
        ({"lesson.md": "```py\ndef spread(x):\n    return np.var(x)\n```"}, "line 28"),
        ({"softmax.py": SOLUTION.replace("One step.", LINE)}, "softmax.py would give"),
        ({"softmax.py": SOLUTION.replace("The variance.", "Just return np.var(x)")}, "softmax.py would give"),
        ({"softmax.py": f"{SOLUTION}\ndef old(Z):\n    return {LINE}\n"}, "softmax.py would give"),
        ({"public.py": f"import numpy as np\ndef judge(Z):\n    return {LINE}\n"}, "public.py would give"),
        ({"rubric.py": RUBRIC.replace("You divided", LINE)}, "a hint of spread would give"),
        ({TABLE: SOLUTION.encode("utf-16")}, "table.csv would give students solution code"),
        ({TABLE: gzip.compress(SOLUTION.encode())}, "solution code"),
        ({TABLE: tarred({"a/b.gz": gzip.compress(SOLUTION.encode())}, "xz")}, "table.csv/a/b.gz would give"),
        ({TABLE: bytes(1024) + SOLUTION.encode()}, "solution code"),
        ({TABLE: gzip.compress(SOLUTION.encode())[:-9]}, "cannot be searched for secrets: it is damaged"),
        ({TABLE: json.dumps({"source": SOLUTION.splitlines(True)})}, "solution code"),
        (
            {"lesson.md": "Not np.sum((x - x.mean())**2) / (len(x) - 1)"},
            "a mistake's code (rubric.py, line 26)",
        ),
        ({TABLE: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"1"))))}, "nested too deeply"),
    ],
)
def test_code_is_found_wherever_it_is(tmp_path, files, cause):
    assert cause in refusal(write_assignment(tmp_path, files))


def test_an_alternative_may_repeat_given_code_and_nothing_else(tmp_path):
    given = "\ndef halve(x):\n    return x * RATE\n"
    other = "\ndef spread(x):\n    return x.var()\n"
    folder = write_assignment(tmp_path, {"softmax.py": SOLUTION + given, "alternatives/a.py": given + other})
    assert given.encode() in handout_of(folder).text["softmax.py"]
    assert "alternatives/a.py" in refusal(write_files(folder, {"lesson.md": other}))


def test_a_mistake_that_is_a_class_is_secret_too(tmp_path):
    line = "np.cumsum(np.sort(x)[::-1] / x.sum(axis=0, keepdims=True))"
    mistake = f"@spread.mistake('No.')\nclass Slip:\n    def fit(self, x):\n        return {line}\n"
    folder = write_assignment(tmp_path, {"rubric.py": RUBRIC + mistake, "lesson.md": line})
    assert "a mistake's code" in refusal(folder)


def test_graded_code_cannot_rely_on_a_file_that_is_only_handed_out(tmp_path):
    rubric = RUBRIC.replace("data=[", "data=['tools.py', ")
    folder = write_assignment(tmp_path, {"rubric.py": rubric, "tools.py": "", "lesson.md": "import tools"})
    assert "tools.py" in handout_of(folder).files
    assert "imports tools.py" in refusal(write_files(folder, {"softmax.py": f"import tools\n{SOLUTION}"}))


def test_a_line_that_anyone_might_write_is_no_leak(tmp_path):
    files = {
        "lesson.md": "Compare with np.var(x), and use Z.copy().",
        "public.py": "import numpy as np\ndef noise(x):\n    return np.var(x)\n",
    }
    assert b"np.var(x)" in handout_of(write_assignment(tmp_path, files)).text["softmax.ipynb"]


@pytest.mark.parametrize(
    "spelling",
    [
        *(format(SEED, form).encode() for form in ("d", ",", "_", "#x", "_X")),
        str(uuid.UUID(int=SEED)).encode(),
        f'"{str(SEED)[:20]}"\n"{str(SEED)[20:]}"'.encode(),
    ],
)
def test_the_seed_is_found_however_its_digits_are_grouped(tmp_path, spelling):
    assert "the secret seed" in refusal(write_assignment(tmp_path, {TABLE: b"seed " + spelling}))


def test_a_short_seed_counts_only_as_a_whole_number(tmp_path):
    folder = write_assignment(
        tmp_path, {"rubric.py": RUBRIC.replace(str(SEED), "20250101"), TABLE: "0.20250101,120250101"}
    )
    assert TABLE in handout_of(folder).files
    assert "the secret seed" in refusal(write_files(folder, {"lesson.md": "The seed is 20_250_101."}))


@pytest.mark.parametrize(
    "written",
    [
        lambda Z: repr(Z).encode(),
        lambda Z: saved(np.savetxt, np.column_stack([Z, np.arange(len(Z))]), fmt="%.2f", delimiter=";"),
        lambda Z: saved(np.save, Z.astype(np.float32)),
        lambda Z: saved(np.savez_compressed, Z),
        np.ndarray.tobytes,
    ],
)
def test_a_hidden_case_is_found_and_a_public_one_is_not(tmp_path, written):
    folder = write_assignment(tmp_path)
    cases = {check.hidden: check.cases[1] for check in cached_key(folder).tasks[1].checks}
    assert TABLE in handout_of(write_files(folder, {TABLE: written(cases[False].args[0])})).files
    assert "a hidden case of train_softmax" in refusal(
        write_files(folder, {TABLE: written(cases[True].args[0])})
    )


def test_held_out_rows_are_found_rescaled_and_shuffled(tmp_path):
    rows = np.random.default_rng(0).integers(17, size=(60, 64))
    held = "HeldOut((rng.normal(size=size.n),), rng.permutation(np.random.default_rng(0).integers(17, size=(60, 64))[30 * size.hidden :][:30]) / 16)"
    rubric = RUBRIC.replace("return rng.normal(size=size.n)", f"return {held}")
    folder = write_assignment(tmp_path, {"rubric.py": rubric, TABLE: saved(np.savetxt, rows[:30], fmt="%d")})
    assert TABLE in handout_of(folder).files
    assert "a hidden case of spread" in refusal(
        write_files(folder, {TABLE: saved(np.savetxt, rows, fmt="%d")})
    )


def test_a_generator_that_ignores_its_rng_hides_nothing(tmp_path):
    rubric = RUBRIC.replace("return rng.normal(size=size.n)", "return np.sin(np.arange(12.0))")
    assert "the public key holds a hidden case of spread" in refusal(
        write_assignment(tmp_path, {"rubric.py": rubric})
    )


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("def spread(x):\n    return np.var(x)\n", "spread needs a def or class"),
        (
            "def spread(x):\n    # BEGIN SOLUTION\n    # END SOLUTION\n    return np.var(x)\n",
            "spread needs a def or class",
        ),
        ("spread = lambda x: np.var(x)\n", "spread needs a def or class"),
        ("# BEGIN SOLUTION\ndef spread(x):\n    return np.var(x)\n# END SOLUTION\n", "must be indented"),
        (
            "def spread(x):\n    # BEGIN SOLUTION\n    if True:\n    # END SOLUTION\n        return np.var(x)\n",
            "not valid Python",
        ),
        (
            "import tools\ndef spread(x):\n    # BEGIN SOLUTION\n    return np.var(x)\n    # END SOLUTION\n",
            "imports tools.py",
        ),
    ],
)
def test_a_skeleton_must_be_fit_to_hand_out(tmp_path, ending, cause):
    files = {"softmax.py": SOLUTION.partition("def spread")[0] + ending, "tools.py": ""}
    assert cause in refusal(write_assignment(tmp_path, files))
