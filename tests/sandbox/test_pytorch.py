"""PyTorch is loaded ahead of student code, fits the default limits, and gives one grade on every run."""

import os
import shutil
import subprocess
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from textwrap import dedent

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.host.randomness import reset_state, seeded_here
from autograder.report.text import report_text
from autograder.requirements import dependencies_of
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.submission import Submission
from tests.support import outcomes, write_files

torch = pytest.importorskip("torch")

SOLUTION = """\
import tempfile
import torch

def first(n):
    return torch.rand(n)

def train(n):
    network = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(), torch.nn.Linear(8, 1))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.1)
    for x in torch.utils.data.DataLoader(torch.randn(n, 3), batch_size=8, shuffle=True):
        optimizer.zero_grad()
        network(x).square().mean().backward()
        optimizer.step()
    with tempfile.TemporaryDirectory() as folder:
        torch.save(network.state_dict(), folder + "/weights.pt")
        return torch.load(folder + "/weights.pt")["0.weight"].tolist()
"""
RUBRIC = """
    import toy
    from autograder.authoring import Assignment, close

    assignment = Assignment(toy, title="Toy", seed=7, packages=["torch"])
    task = assignment.task(points=4, cases=(2, 2), judge=close(1e-3))

    @task
    def first(rng, size):
        return size.n

    @task
    def train(rng, size):
        return size.n
"""
FILES = {"toy.py": SOLUTION, "rubric.py": RUBRIC}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return cached_key(write_files(tmp_path_factory.mktemp("course") / "toy", FILES))


@pytest.fixture(scope="module")
def own_sandbox():
    """Taking turns with other keys in the shared one would load PyTorch again and again."""
    with open_sandbox(trust=True) as opened:
        yield opened


def assert_full_marks(key, source, sandbox):
    report = grade(key, Submission.of_text("toy.py", source), sandbox)
    assert report.score == key.points, report_text(report, True)


def with_first(body):
    return SOLUTION.replace(
        "    return torch.rand(n)", f"    drawn = torch.rand(n)\n    {body}\n    return drawn"
    )


def test_unseeded_draws_are_those_of_the_key_on_every_run(key, own_sandbox):
    for _ in range(10):
        assert_full_marks(key, SOLUTION, own_sandbox)


@pytest.mark.parametrize(
    "source",
    [
        with_first("torch.set_grad_enabled(False)"),
        with_first("torch.set_default_dtype(torch.float64)"),
        with_first("torch.set_num_threads(8); assert torch.get_num_threads() == 1"),
        SOLUTION + "torch.set_grad_enabled(False)\ntorch.manual_seed(3)\n",
        SOLUTION.replace("shuffle=True", "shuffle=True, num_workers=2, persistent_workers=True"),
        SOLUTION.replace("network(x)", "torch.compile(network)(x)"),
        with_first("from tqdm.notebook import tqdm; list(tqdm(range(3)))"),
        with_first("drawn = drawn.share_memory_()").replace(
            "    optimizer =", "    network.share_memory()\n    optimizer ="
        ),
    ],
    ids=["grad mode", "dtype", "threads", "at load", "workers", "compile", "progress bar", "shared memory"],
)
def test_habits_cost_nothing(key, own_sandbox, source):
    assert_full_marks(key, source, own_sandbox)


def test_a_default_dtype_that_is_set_at_load_stands(key, own_sandbox):
    source = """
        import torch
        torch.set_default_dtype(torch.float64)
        def first(n):
            assert torch.zeros(1).dtype == torch.float64
            return torch.rand(n, dtype=torch.float32)
    """
    report = grade(key, Submission.of_text("toy.py", dedent(source)), own_sandbox, ["first"])
    assert report.score == 4


def test_draws_at_load_are_seeded_without_preloading(key, own_sandbox):
    source = "import torch\nDRAWN = torch.rand(200)\ndef first(n):\n    return DRAWN[:n]\n"
    for each in (key, replace(key, preloaded=("numpy",))):
        assert grade(each, Submission.of_text("toy.py", source), own_sandbox, ["first"]).score == 4


def test_a_spawned_host_loads_it_outside_the_limits(key):
    tasks = tuple(replace(task, megabytes=100) for task in key.tasks)
    with Sandbox(trust=True) as spawning:
        assert_full_marks(replace(key, tasks=tasks), SOLUTION, spawning)


def test_a_kernel_gets_its_state_back():
    state = torch.get_rng_state()
    with torch.no_grad():
        with seeded_here():
            reset_state()
            assert torch.is_grad_enabled()
            assert torch.equal(torch.rand(3), torch.rand(3, generator=torch.Generator().manual_seed(0)))
        assert not torch.is_grad_enabled()
    assert torch.equal(torch.get_rng_state(), state)


@pytest.fixture(scope="module")
def public_packages(open_folder):
    """A copy of PyTorch and what it needs, which any user can read."""
    folder = open_folder / "pytorch-packages"
    folder.mkdir()
    installed = map(distribution, ["torch", "packaging", *dependencies_of(["torch"])])
    tops = {Path(each.locate_file(file.parts[0])) for each in installed for file in each.files}
    sources = [top for top in tops if top.name not in ("..", "__pycache__")]
    is_same_disk = sources[0].stat().st_dev == folder.stat().st_dev
    subprocess.run(["cp", "-R", *["--link"] * is_same_disk, *sources, folder], check=True)
    yield folder
    shutil.rmtree(folder)


def test_a_network_trains_in_every_confinement(machine, request):
    write_files(machine.home / "reference/toy", FILES)
    if "user" in machine.options:
        machine.environment = dict(machine.environment)
        machine.environment["PYTHONPATH"] += f"{os.pathsep}{request.getfixturevalue('public_packages')}"
    assert outcomes(machine.grade(SOLUTION)) == {"first": {"passed"}, "train": {"passed"}}
