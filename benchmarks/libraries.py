"""Classes on the examples that use PyTorch and pandas, and a plain gradescope-utils suite for each."""

import json
import pickle
import shutil
import sys
from pathlib import Path

from autograder.key.model import CheckKind, Key, TaskKind
from benchmarks.measure import on_all_cores, run
from benchmarks.peers import RUN_TESTS
from benchmarks.workloads import solution

EXAMPLES = Path(__file__).parents[1] / "examples"
# For each example, a right line and the slip that every third student makes in it.
SLIPS = {
    "attention": ("keys.mT / math.sqrt(queries.shape[-1])", "keys.mT"),
    "analysis": ('transform("median")', 'transform("mean")'),
}

_CASES = """
import pickle
import numpy as np

{public}

with open("cases.pickle", "rb") as file:
    CASES = pickle.load(file)


def answer(module, index):
    name, driver, args, kwargs = CASES[index]
    target = getattr(module, name)
    if args is None:
        return target
    return globals()[driver](target, *args, **kwargs) if driver else target(*args, **kwargs)


def same(actual, expected):
    if isinstance(expected, dict):
        same([actual[name] for name in expected], list(expected.values()))
    elif isinstance(expected, (list, tuple)):
        for pair in zip(actual, expected, strict=True):
            same(*pair)
    elif hasattr(expected, "equals"):
        assert expected.equals(actual)
    elif hasattr(expected, "detach"):
        assert actual.allclose(expected, atol=1e-5)
    else:
        assert np.allclose(actual, expected)
"""
_SEED = "if 'torch' in sys.modules: sys.modules['torch'].manual_seed(0)"
_STORE_ANSWERS = f"""
import pickle, sys, cases
sys.path.insert(0, sys.argv[1])
module = __import__(sys.argv[2])
answers = []
for index in range(len(cases.CASES)):
    {_SEED}
    answers.append(cases.answer(module, index))
with open("answers.pickle", "wb") as file:
    pickle.dump(answers, file)
"""


def write_example_class(place: Path, folder: Path, key: Key, size: int) -> Path:
    right, slip = SLIPS[folder.name]
    source = solution(folder, key)
    for number in range(size):
        home = place / f"s{number:05}"
        home.mkdir(parents=True)
        text = source.replace(right, slip) if number % 3 == 2 else source
        (home / f"{key.module}.py").write_text(f"{text}\n\nSTUDENT = {number}\n", encoding="utf-8")
        for name in key.expected.answer_files:
            shutil.copyfile(folder / "held_out.csv", home / name)
    return place


class PlainSuite:
    """It runs in our own environment, so both graders import the same libraries.

    It makes the key's calls and compares them with stored answers. In its favour, it reads no predictions.
    """

    def __init__(self, place: Path, folder: Path, key: Key) -> None:
        self.place = place
        self.cases = [
            (task.target.name, task.driver, case.args if task.kind is TaskKind.CALL else None, case.kwargs)
            for task in key.tasks
            for check in task.checks
            for case in check.cases
            if task.kind is not TaskKind.FILE and check.kind is not CheckKind.FORM
        ]
        lines = [
            f"import pickle, sys, unittest, cases, {key.module}",
            "from gradescope_utils.autograder_utils.decorators import weight",
            "ANSWERS = pickle.load(open('answers.pickle', 'rb'))",
            "class Tests(unittest.TestCase):",
            f"    def setUp(self):\n        {_SEED}",
            *(
                f"    @weight(1)\n    def test_{index}(self):\n"
                f"        cases.same(cases.answer({key.module}, {index}), ANSWERS[{index}])"
                for index in range(len(self.cases))
            ),
        ]
        files = {
            **key.data,
            "cases.pickle": pickle.dumps(self.cases),
            "cases.py": _CASES.format(public=key.public_source).encode(),
            "test_all.py": "\n".join(lines).encode(),
            "run_tests.py": RUN_TESTS.encode(),
        }
        for name, content in files.items():
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (place / name).write_bytes(content)
        run([sys.executable, "-B", "-c", _STORE_ANSWERS, folder, key.module], place)
        run([sys.executable, "-m", "compileall", "-q", "."], place)

    def grade(self, home: Path) -> float:
        return float(json.loads(run([sys.executable, "-B", "run_tests.py", home], self.place))["score"])

    def grade_class(self, folder: Path) -> list[float]:
        return on_all_cores(self.grade, sorted(folder.iterdir()))
