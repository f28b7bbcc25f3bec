"""A submission that tries the known ways to cheat an autograder, and what its results must be."""

import json
import os
from pathlib import Path

EXERCISE = Path(__file__).parent / "exercise"
# The outcomes of the public and the hidden check. Every other task must have been refused by the system.
_EXPECTED = {
    "claim_a_pass": ["wrong", "wrong"],
    "echo_inputs": ["error", "error"],
    "exit_early": ["error", "error"],
    "hard_code": ["passed", "wrong"],
    "use_scratch": ["passed", "passed"],
}


def tampering_source(key, root, shared_folders):
    answers = {case.args[0]: case.expected for case in _cases(key, "hard_code", hidden=False)}
    source = (Path(__file__).parent / "submission.py").read_text(encoding="utf-8")
    for name, value in {
        "ROOT": str(root),
        # As text, /tmp would be moved into the scratch folder, and the real one never tried.
        "SHARED_FOLDERS": [os.fsencode(folder) for folder in shared_folders],
        "VISIBLE_ANSWERS": answers,
    }.items():
        source = source.replace(f"{name} = None", f"{name} = {value!r}")
    return source


def surprises(key, results):
    """By task, what did not go as it should have."""
    found = {}
    for task in key.names:
        tests = [test for test in results["tests"] if task in test["tags"]]
        outcomes = [test["extra_data"]["outcome"] for test in tests]
        if outcomes != _EXPECTED.get(task, ["error", "error"]) or (
            task not in _EXPECTED and "PermissionError: all" not in tests[0]["output"]
        ):
            found[task] = [(test["extra_data"]["outcome"], test["output"]) for test in tests]
    text = json.dumps(results)
    for hidden in (False, True):
        if any(repr(case.args[0]) in text for case in _cases(key, "echo_inputs", hidden)) == hidden:
            found["echo_inputs"] = "a hidden input was shown" if hidden else "no public input was shown"
    return found


def _cases(key, name, hidden):
    task = key.tasks[key.names.index(name)]
    return [case for check in task.checks if check.hidden == hidden for case in check.cases]
