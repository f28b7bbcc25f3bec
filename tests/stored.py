"""Results as short text that is the same on every supported Python and NumPy, to store and compare."""

import re

_ARRAY = re.compile(r"\[[-+\d\s.,eE\[\]naifTrueFls]*\]")
_FLOAT = re.compile(r"-?\d+\.\d+(e[-+]\d+)?|-?\d+e[-+]\d+")
_ERROR = re.compile(r"\b([A-Z]\w+(?:Error|Warning)): .*")


def summary(results, hints=()):
    """Return the lines for a results.json. Checks of one task that ended alike share their lines."""
    alike = {}
    for test in results["tests"]:
        task, outcome = test["tags"][0], test["extra_data"]
        verdict = " ".join(filter(None, [outcome["outcome"], outcome["diagnosis"]]))
        check = test["name"].removeprefix(f"{task}: ").replace(" (public)", "").replace(" (hidden)", "*")
        scores = alike.setdefault((task, verdict, portable(test["output"], task, hints)), [])
        scores.append(f"{check} {test['score']:g}/{test['max_score']:g}")
    lines = []
    for (task, verdict, text), scores in alike.items():
        lines.append(f"{task} {verdict}: {', '.join(scores)}")
        lines += [f"  {text}"] if text else []
    return lines


def portable(feedback, task, hints):
    """Return feedback on one line, without its values, its exceptions' wording or what the rubric wrote."""
    for hint in sorted(hints, key=len, reverse=True):
        feedback = feedback.replace(hint, "<hint>")
    feedback = re.sub(r"(?m)^# Too large to print: (.*\n){3}", "", feedback)
    feedback = re.sub(rf"(?ms)^def (\w+)\(.*?^\1\({task}\b[^\n]*", "<driver>", feedback)
    feedback = re.sub(rf"(?m)^{task}\(.*", "<call>", feedback)
    feedback = _ERROR.sub(r"\1", feedback)
    feedback = _FLOAT.sub("#", _ARRAY.sub("[#]", feedback))
    return " | ".join(" ".join(line.split()) for line in feedback.splitlines())
