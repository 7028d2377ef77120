import json
from contextlib import closing

import pytest

from tests.support.daemon import Daemon, eventually


def examined(daemon, code):
    done = daemon.run("doctor", "--json")
    assert done.returncode == code, done.stdout + done.stderr
    findings = json.loads(done.stdout)
    assert all(each["fix"] for each in findings if each["level"] != "ok")
    return findings


def faults(daemon):
    return {each["check"]: each for each in examined(daemon, 1) if each["level"] == "fault"}


def test_it_passes_a_sound_node_and_names_what_breaks(repo):
    checks = {each["check"] for each in examined(repo, 0)}
    assert checks == {"permissions", "store", "versions", "daemon", "providers", "peers"}

    repo.home.user_token.chmod(0o644)
    [finding] = faults(repo).values()
    assert finding["fix"] == f"Run `chmod go= {repo.home.user_token}`."


def test_it_reports_when_the_daemon_cannot_start(daemon):
    daemon.home.create()
    daemon.home.log.write_bytes(b"not a database" * 100)
    found = faults(daemon)
    assert found.keys() == {"store", "daemon"}
    assert "backup" in found["store"]["fix"]
    daemon.home.log.unlink()


@pytest.mark.full
def test_it_warns_of_a_peer_that_is_away(repo, tmp_path):
    def peers():
        return [each["level"] for each in examined(repo, 0) if each["check"] == "peers"]

    with closing(Daemon(tmp_path / "other")) as other:
        other.hive("cluster", "join", repo.hive("cluster", "invite", "--listen", "127.0.0.1:0"))
        eventually(lambda: peers() == ["ok"])
    eventually(lambda: peers() == ["warning"])
