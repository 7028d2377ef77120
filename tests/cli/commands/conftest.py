"""One daemon for all of these tests, since starting one costs as much as fifty commands."""

from contextlib import closing

import pytest

from tests.support.daemon import Daemon, eventually


@pytest.fixture(scope="session")
def shared_daemon(tmp_path_factory):
    root = tmp_path_factory.mktemp("shared")
    # Too long for a socket's path, and with what a shell or a URL would mangle.
    with closing(Daemon(root, root / ("a long name? #1 100% " * 6) / "nöde")) as daemon:
        daemon.hive("workspace")
        eventually((daemon.home.path / "warm.sock").exists)
        yield daemon


@pytest.fixture
def cli(shared_daemon, tmp_path):
    """Commands run in a new workspace, whose one project is `work`."""
    daemon = Daemon(tmp_path, shared_daemon.home.path)
    daemon.git("init", "-q", "-b", "main")
    daemon.http().post("/workspaces", json={"path": str(daemon.folder)}).raise_for_status()
    yield daemon
    daemon.end_commands()
