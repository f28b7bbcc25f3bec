"""The zip that an instructor uploads. The same key and engine give the same bytes."""

import json
import shlex
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from autograder.errors import RubricError
from autograder.gradescope.container import KEY_FILE
from autograder.gradescope.pins import PINS
from autograder.key.model import Key
from autograder.key.policies import policies_of
from autograder.key.store import dump_key
from autograder.packing import engine_files, zipped
from autograder.report.results import fault_results
from autograder.requirements import dependencies_of, distribution_of

_HERE = Path(__file__).resolve().parent
_SCRIPTS = ("setup.sh", "run_autograder")
# Modules that are started by name, and so are imported by nothing.
_ENTRIES = ("gradescope.__main__", "gradescope.selftest", "sandbox.warm", "sandbox.spawned")
# These come from PyTorch's own index of CPU builds. The usual index's builds bring gigabytes of CUDA.
_PYTORCH = ("torch", "torchaudio", "torchvision")
# The instructor may have a GPU build, whose dependencies have names that start like this.
_GPU_PREFIXES = ("nvidia-", "cuda-", "triton", "pytorch-triton")


def make_bundle(key: Key) -> bytes:
    policies_of(key.policies)  # A bad policy should fail here, and not on the first student.
    requirements = list(_requirements(key))
    pytorch = [line for line in requirements if distribution_of(line) in _PYTORCH]
    files = {
        **{name: _script(name).encode() for name in _SCRIPTS},
        "requirements.txt": _lines(requirements),
        **({"pytorch.txt": _lines(pytorch)} if pytorch else {}),
        KEY_FILE: dump_key(key.without_model_answers()),
        **engine_files(_ENTRIES),
    }
    return zipped(files, executable=_SCRIPTS)


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _script(name: str) -> str:
    checkpoint = shlex.quote(json.dumps(fault_results()))
    return (_HERE / name).read_text(encoding="utf-8").replace("@CHECKPOINT@", checkpoint)


def _requirements(key: Key) -> Iterator[str]:
    """Yield the lines of requirements.txt."""
    yield from (f"{name}=={pin}" for name, pin in PINS.items())
    for package in key.packages:
        try:
            requirement = Requirement(package)
        except InvalidRequirement:
            raise RubricError(
                f"The package {package!r} is not a requirement such as scipy==1.15.3."
            ) from None
        if pin := PINS.get(canonicalize_name(requirement.name)):
            if requirement.url or pin not in requirement.specifier:
                raise RubricError(f"A bundle installs {requirement.name} {pin}, so it cannot have {package}.")
            continue
        yield _capped(requirement)
    # Students may import these too, and an older version of a listed package may not bring them all.
    for name in dependencies_of(key.packages):
        if name in _PYTORCH:
            yield _capped(Requirement(name))  # They work together only at matching versions.
        elif name not in PINS and not name.startswith(_GPU_PREFIXES):
            yield name


def _capped(requirement: Requirement) -> str:
    """Return the requirement capped at the installed version, which may be too new to pin on Gradescope."""
    is_pinned = requirement.url or any(part.operator == "==" for part in requirement.specifier)
    if not is_pinned:
        requirement.specifier &= f"<={Version(version(requirement.name)).public}"
    return str(requirement)
