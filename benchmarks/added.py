"""What the features that release 0.1.0 lacks add to the commands that it has."""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.bench import CURRENT, ROOT, Bench, Engine
from benchmarks.commands import Actions, on_one
from benchmarks.measure import medians, run, table
from benchmarks.workloads import HEADLINE

# Each of these takes the place of one module of the engine.
_IDLE_MODULES = {
    "authoring/recording.py": "def with_recorded_calls(tasks, *_): return list(tasks)",
    "judge/follow_through.py": """
class FollowThrough:
    own_faults = set()
    def __init__(self, key, first, scorer_of, hidden):
        self.results = lambda task: [result for result in first[task.name] if result.hidden == hidden]
""",
    "classroom/similarity/profile.py": "def profile_of(*_): return ''",
    "classroom/similarity/files.py": "Work = None\ndef similarity_files(*_): return {}",
    "classroom/feedback_zip.py": "def write_feedback_zip(*_): pass",
    "classroom/pages/submission.py": "def submission_page(*_): return b''",
    "classroom/pages/student.py": "def student_page(*_): return b''",
}
_ON_ONE = {
    "`grade`, one task wrong": ("hw1_knn",),
    "`bundle`": ("hw5_logistic",),
}


def added(bench: Bench) -> None:
    engines = CURRENT, _without_features(bench), bench.release
    rows = []
    for actions in zip(*(_actions(bench, engine).items() for engine in engines), strict=True):
        whole, without, release = medians({str(at): call for at, (_, call) in enumerate(actions)}, 5).values()
        rows.append([actions[0][0], whole / release, without / release])
    header = ["", "As it is", "Without follow-through, similarity, staff's pages and feedback.zip"]
    table("The share of 0.1.0's time", header, rows)


def _without_features(bench: Bench) -> Engine:
    root = next(bench.places)
    for folder in ("autograder", "reference", "benchmarks"):
        shutil.copytree(ROOT / folder, root / folder)
    for path, source in _IDLE_MODULES.items():
        (root / "autograder" / path).write_text(source, encoding="utf-8")
    run([sys.executable, "-m", "compileall", "-q", root / "autograder"])
    return Engine.at(root)


def _actions(bench: Bench, engine: Engine) -> Actions:
    actions: Actions = {}
    for folder, key in bench.course.items():
        if labels := [label for label, names in _ON_ONE.items() if key.name in names]:
            commands = on_one(bench, engine, folder, key)
            actions |= {f"{label}, {key.name[:3]}": commands[label] for label in labels}
    notebooks = bench.notebooks(150, 0.4)
    actions["`grade-class`, 150 notebooks of 0.4 MB"] = partial(bench.class_rate, HEADLINE, notebooks, engine)
    out: Path = next(bench.places)
    rerun = "grade-class", bench.assignment(HEADLINE, engine), bench.students(1000), "--out", out
    return {**actions, "`grade-class`, unchanged rerun of 1,000": partial(engine.run, *rerun)}
