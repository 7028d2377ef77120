import json
import shutil
import signal
import socket
import sqlite3
import stat
from contextlib import closing

import psutil
import pytest

from hive import __version__
from hive.home import IDENTITY_VARIABLES, read_token
from tests.support.daemon import eventually
from tests.support.liveness import ended


def pretend_to_be(daemon, version):
    """Written in place, so that the daemon keeps its lock on the file."""
    daemon.home.discovery.write_text(json.dumps(daemon.discovery | {"version": version}))


def test_serve_is_found_through_private_files_and_leaves_none_running(daemon):
    assert daemon.hive("stop") == "Hive was not running."
    serving = daemon.spawn("serve")
    announced = serving.stderr.readline()
    found, home = daemon.discovery, daemon.home

    assert (found["pid"], found["version"], found["app"]) == (serving.pid, __version__, "Hive")
    assert found["url"] == f"http://127.0.0.1:{found['port']}"
    assert found["url"] in announced
    assert daemon.hive("token") == read_token(home.workspace_token)
    modes = [
        stat.S_IMODE(p.stat().st_mode) for p in (home.path, home.user_token, home.workspace_token)
    ]
    assert modes == [0o700, 0o600, 0o600]
    second = daemon.run("serve")
    assert (second.returncode, f"pid {serving.pid}" in second.stderr) == (1, True)

    family = psutil.Process(serving.pid).children(recursive=True)
    serving.send_signal(signal.SIGTERM)
    assert serving.wait() == 0
    assert not home.discovery.exists()
    eventually(lambda: all(map(ended, family)))


def test_the_daemon_takes_no_identity_from_the_command_that_starts_it(daemon):
    daemon.hive("status", env={"HIVE_AGENT": "Ann", "HIVE_PROJECT": "web"})

    assert not IDENTITY_VARIABLES & psutil.Process(daemon.discovery["pid"]).environ().keys()


def test_a_daemon_whose_home_is_deleted_ends_and_spares_its_successor(repo):
    old = psutil.Process(repo.discovery["pid"])
    old.suspend()
    try:
        shutil.rmtree(repo.home.path)
        repo.hive("init")
        repo.hive("tasks", "add", "New")
    finally:
        old.resume()

    eventually(lambda: ended(old))
    repo.kill()
    assert repo.hive("tasks", "--jq", ".[].title") == "New"


def test_a_new_client_restarts_an_idle_old_daemon_but_not_a_busy_one(repo):
    pretend_to_be(repo, "0.0.1")
    old = repo.discovery["pid"]

    done = repo.run("tasks", "add", "First")
    assert (done.returncode, done.stdout) == (0, "1\n")
    assert f"Hive 0.0.1, and this is Hive {__version__}" in done.stderr
    assert repo.discovery["pid"] != old

    repo.session("Ann")
    pretend_to_be(repo, "0.0.1")
    busy = repo.discovery["pid"]
    refused = repo.run("tasks", "add", "Second")
    assert (refused.returncode, repo.discovery["pid"]) == (1, busy)
    assert all(each in refused.stderr for each in ("0.0.1", __version__, "hive stop"))
    assert repo.hive("stop") == "Stopped Hive."


def test_a_newer_log_stops_the_command_with_both_versions(repo):
    repo.hive("stop")
    with closing(sqlite3.connect(repo.home.log)) as database, database:
        database.execute("UPDATE log_format SET format = 99, written_by = '9.0'")
    stored = repo.home.log.read_bytes()

    refused = repo.run("tasks", "add", "No")

    assert refused.returncode == 1
    assert all(each in refused.stderr for each in ("Hive 9.0", __version__, "Upgrade"))
    assert repo.home.log.read_bytes() == stored


@pytest.mark.parametrize("taken", [True, False])
def test_a_port_that_cannot_be_used_is_named(daemon, taken):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1]) if taken else "many"
        refused = daemon.run("status", env={"HIVE_API_PORT": port})

    assert refused.returncode == 1
    assert port in refused.stderr
    assert "HIVE_API_PORT" in refused.stderr


def test_a_home_that_is_a_file_is_named(daemon):
    (file := daemon.root / "file").touch()

    refused = daemon.run("status", env={"HIVE_HOME": str(file)})

    assert refused.returncode == 1
    assert refused.stderr.startswith(f"hive: Can't use {file} as HIVE_HOME")
