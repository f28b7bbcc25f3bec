import os

import pytest
from hypothesis import HealthCheck, settings

from autograder.sandbox.launch import ONE_THREAD
from tests.machines import machine, open_folder, public_python  # noqa: F401

os.environ.update(ONE_THREAD)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps keys out of the developer's own cache, and shares them between tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def sandbox(private_cache):
    from autograder.sandbox.sandboxes import open_sandbox

    with open_sandbox(many=True) as opened:
        yield opened
