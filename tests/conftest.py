import math
import os
import signal

import pytest
import trio
from hypothesis import HealthCheck, settings
from trio.testing import MockClock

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


@pytest.fixture
def autojump_clock(monkeypatch):
    """pytest-trio's, but it stands still while a thread works: to trio, that looks like idling."""
    clock, run_sync, working = MockClock(autojump_threshold=0), trio.to_thread.run_sync, 0

    async def holding_the_clock(*arguments, **options):
        nonlocal working
        if options:  # One that is abandoned or has its own limiter may wait for ever.
            return await run_sync(*arguments, **options)
        working, clock.autojump_threshold = working + 1, math.inf
        try:
            return await run_sync(*arguments, **options)
        finally:
            if not (working := working - 1):
                clock.autojump_threshold = 0

    monkeypatch.setattr(trio.to_thread, "run_sync", holding_the_clock)
    return clock
