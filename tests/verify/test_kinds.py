"""Audits of packages, methods, conventions, starter code, variables and predictions."""

import pytest

from autograder.verify.audit import audits_of
from autograder.verify.model import audit_text
from tests.release.kinds import ANALYSIS, PACKAGE, STARTED, table, write

DROPOUT = {
    "noise.py": "import numpy as np\n\n\ndef dropout(x):\n    # BEGIN SOLUTION\n    return x * (np.random.rand(*x.shape) < 0.5)\n    # END SOLUTION\n",
    "rubric.py": "import noise\nfrom autograder.authoring import Assignment\nassignment = Assignment(noise, title='', seed=1)\n"
    "@assignment.task(points=1)\ndef dropout(rng, size):\n    return rng.normal(size=(size.n, size.d))\n",
}
# name: the files, their edits, and for each section that must object, what it must say.
AUDITS = {
    "package": (PACKAGE, [], {}),
    "starter": (STARTED, [], {}),
    "analysis": (ANALYSIS, [], {}),
    "mutant_equal_to_a_convention": (
        PACKAGE,
        [("net/layers.py", "return reg * np.sum(W * W), 2 * reg * W", "reg = 2 * reg\n    return reg * np.sum(W * W) / 2, reg * W")],
        {},
    ),
    "weak_in_the_second_file": (PACKAGE, [("rubric.py", "rate=0.3", "rate=1.0")], {"mutants": "(net/optim.py, line 7)"}),
    "wrong_alternative_folder": (
        PACKAGE,
        [("alternatives/tree/net/optim.py", "1 - 2 * rate", "1 - 3 * rate")],
        {"alternatives": "alternatives/tree fails the public values check of step"},
    ),
    "convention_unseen_in_public": (
        PACKAGE,
        [("rubric.py", "    return 0.5 * reg", "    reg = reg if reg == 7.0 else 2.0000002 * reg\n    return 0.5 * reg"),
         ("rubric.py", "size.pick(0.3, 2.0)", "7.0 if size.index == 7 else 0.3")],
        {"conventions": "No public case tells the convention halved"},
    ),
    "starter_that_earns": (
        STARTED,
        [("starter/stats.py", "    return total", "    return np.abs(x - np.median(x, axis=0)).mean(axis=0).sum()")],
        {"starter": "The starter earns 2 points for spread"},
    ),
    "weak_variable": (ANALYSIS, [("study.py", "heights.mean()", "np.abs(heights).mean()")], {"mutants": 'excuse("metres", "np.abs(heights) -> heights"'}),
    "low_threshold": (ANALYSIS, [("rubric.py", "at_least(0.9", "at_least(0.3")], {"constants": "for every row earns the points of guesses.csv"}),
    "poor_model": (ANALYSIS | {"guesses.csv": table(["id", "pet"], range(500, 560), ["cat"] * 60)}, [], {"reference": "fails the hidden values check of guesses"}),
    "dropout_by_value": (DROPOUT, [], {"cases": "statistics"}),
}  # fmt: skip


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    root = tmp_path_factory.mktemp("kinds")
    folders = [write(root / name, files, *edits) for name, (files, edits, _) in AUDITS.items()]
    return dict(zip(AUDITS, audits_of(folders), strict=True))


@pytest.mark.parametrize("name", AUDITS)
def test_the_audit_finds_the_flaw_and_nothing_else(name, audits):
    expected = AUDITS[name][2]
    found = {
        section.topic: "\n".join(section.problems) for section in audits[name].sections if section.problems
    }
    assert found.keys() == expected.keys(), audit_text(audits[name])
    for topic, words in expected.items():
        assert words in found[topic]


def test_every_section_did_its_work(audits):
    findings = {section.topic: section.finding for section in audits["package"].sections}
    assert findings["alternatives"].startswith("3 tasks")
    assert findings["conventions"].startswith("1 other convention")
    assert findings["gradients"].endswith("in penalty")
    for name in ("package", "starter", "analysis"):
        assert int(audits[name].sections[-1].finding.split()[0]) >= 1
