"""Audits of rubrics whose cases are float32 tensors."""

import pytest

from autograder.verify.audit import audits_of
from autograder.verify.model import audit_text
from tests.release.kinds import write

pytest.importorskip("torch")

FILES = {
    "losses.py": """\
import torch


def energy(W):
    # BEGIN SOLUTION
    return torch.logsumexp(W, dim=1).sum(), torch.softmax(W, dim=1)
    # END SOLUTION
""",
    "rubric.py": """\
import losses
import torch

from autograder.authoring import Assignment

assignment = Assignment(losses, title="Losses", seed=1, packages=["torch"])


@assignment.task(points={"loss": 1, "gradient": 1})
def energy(rng, size):
    return torch.tensor(rng.normal(size=(size.n, size.c)), dtype=torch.float32)
""",
}


def test_gradients_and_mutants_of_tensor_code(tmp_path):
    wrong = write(tmp_path / "wrong", FILES, ("losses.py", "softmax(W, dim=1)", "softmax(W, dim=0)"))
    sound, flawed = audits_of([write(tmp_path / "sound", FILES), wrong])
    assert not sound.problems, audit_text(sound)
    assert "match finite differences in energy" in audit_text(sound)
    assert [section.topic for section in flawed.sections if section.problems] == ["gradients"]
