"""Bundles of assignments that have PyTorch, several files, variables or a file of predictions."""

import os
import sys
import zipfile
from dataclasses import replace
from io import BytesIO
from unittest import mock

import pytest

from autograder.authoring.cache import cached_key
from autograder.gradescope.bundle import make_bundle
from autograder.gradescope.container import Container
from autograder.gradescope.memory import DEFAULT_CONTAINER_MEGABYTES, megabytes_needed
from autograder.gradescope.selftest import self_test
from tests.gradescope.harness import make_assignment, submit, unpack
from tests.support import write_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def key(tmp_path):
    return cached_key(make_assignment(tmp_path))


@pytest.fixture
def gpu_machine(tmp_path, monkeypatch):
    """Has the metadata of a build of PyTorch for CUDA, and of a package that needs it."""
    needs = {
        "trainer 1.0": ["torch"],
        "torch 2.5.1+cu121": ["sympy", "nvidia-cublas-cu12", "triton"],
        **{f"{name} 1.0": [] for name in ("sympy", "nvidia-cublas-cu12", "triton")},
    }
    for release, required in needs.items():
        name, version = release.split()
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in required)]
        write_files(
            tmp_path, {f"site/{name.replace('-', '_')}-{version}.dist-info/METADATA": "\n".join(lines)}
        )
    monkeypatch.syspath_prepend(tmp_path / "site")


@pytest.mark.parametrize("listed", ["torch", "trainer"])
def test_pytorch_comes_without_cuda(key, gpu_machine, listed):
    archive = zipfile.ZipFile(BytesIO(make_bundle(replace(key, packages=(listed,)))))
    assert archive.read("pytorch.txt") == b"torch<=2.5.1\n"
    requirements = archive.read("requirements.txt").decode()
    assert "sympy" in requirements and "nvidia" not in requirements and "triton" not in requirements


def test_numpy_alone_needs_neither_pytorch_nor_a_larger_container(key):
    assert "pytorch.txt" not in zipfile.ZipFile(BytesIO(make_bundle(key))).namelist()
    assert megabytes_needed(key) <= DEFAULT_CONTAINER_MEGABYTES
    greedy = replace(key, tasks=(replace(key.tasks[0], megabytes=700),))
    assert megabytes_needed(greedy) > DEFAULT_CONTAINER_MEGABYTES


SHAPES = """
    from geometry.units import SCALE

    class Square:
        def area(self, side):
            # BEGIN SOLUTION
            return SCALE * side**2
            # END SOLUTION

    # BEGIN SOLUTION
    corners = 4
    # END SOLUTION
"""
RUBRIC = """
    import geometry
    import public
    from autograder.authoring import Assignment, at_least

    assignment = Assignment(geometry, title="Geometry", seed=7)

    @assignment.task(points=4, target="Square.area", driver=public.area)
    def area(rng, size):
        return rng.uniform(1, 9)

    assignment.value("corners", points=2)
    assignment.predictions("guesses.csv", truth=[0, 1, 1, 0], points=3, judge=at_least(0.9, public.accuracy))
"""
PUBLIC = """
    def area(Square, side):
        return Square().area(side)

    def accuracy(labels, truth):
        return (labels == truth).mean()
"""


@on_linux
def test_a_package_with_a_variable_and_predictions_is_tested_and_graded(tmp_path):
    package = {"geometry/__init__.py": "", "geometry/units.py": "SCALE = 2\n", "geometry/shapes.py": SHAPES}
    folder = write_files(tmp_path / "hw", {**package, "rubric.py": RUBRIC, "public.py": PUBLIC})
    root = unpack(folder, tmp_path / "autograder")
    results, _ = submit(root, {"shapes.py": SHAPES, "guesses.csv": "label\n0\n1\n1\n0\n"})
    assert [test["output"] for test in results["tests"] if test["status"] != "passed"] == []
    assert results["score"] == 9
    # It sets TMPDIR and the cache's place, which later tests must not inherit.
    with mock.patch.dict(os.environ):
        self_test(Container.at(root))
