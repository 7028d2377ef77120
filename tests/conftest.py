import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.cluster import nodes  # noqa: F401
from tests.support.daemon import Daemon
from tests.support.in_process import open_world
from tests.support.real_clis import isolated, model  # noqa: F401
from tests.support.schemas import check_stored_events

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell ignores Ctrl-C for what it runs in the background, and commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_outside_node(monkeypatch):
    for name in [each for each in os.environ if each.startswith("HIVE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def daemon(tmp_path):
    """A real node with no workspace yet."""
    made = Daemon(tmp_path)
    yield made
    made.close()
    check_stored_events(made.home)


@pytest.fixture
def repo(daemon):
    """A running node whose workspace is a git repository."""
    return daemon.init_repository()


@pytest.fixture
async def world(tmp_path, monkeypatch):
    """A node in this process. A test that also takes `autojump_clock` skips every wait."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    async with open_world(tmp_path) as opened:
        yield opened
    check_stored_events(opened.node.home)
