import resource
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.installs import CHECKOUT


def check_refusal_and_recovery(repo, fill, make_room):
    repo.hive("tasks", "add", "Before")
    fill()

    refused = repo.run("tasks", "add", "Lost", "--description", "x" * 20_000)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "was not saved" in refused.stderr
    assert "If the disk is full, free some space" in refused.stderr
    assert [card["title"] for card in repo.json("tasks", "list")] == ["Before"]

    pid = repo.discovery["pid"]
    make_room()
    assert repo.hive("tasks", "add", "After") == "2"
    assert repo.discovery["pid"] == pid
    assert repo.json("log", "verify")["ok"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
def test_a_log_that_cannot_grow_refuses_writes_until_it_can(repo):
    def limit(size):
        resource.prlimit(repo.discovery["pid"], resource.RLIMIT_FSIZE, (size, hard))

    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    wal = Path(f"{repo.home.log}-wal")
    check_refusal_and_recovery(repo, lambda: limit(wal.stat().st_size + 5000), lambda: limit(soft))


@pytest.mark.full
def test_a_really_full_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=2m,mode=700 hive "$1" && exec "$2" -m "$3" "$1"'
    arguments = [disk, sys.executable, "tests.server.test_full_disk"]
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *arguments]
    subprocess.run(command, cwd=CHECKOUT, check=True)


def on_a_small_disk(disk):
    ballast = disk / "ballast"

    def fill():
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(4 << 20))

    with closing(Daemon(disk.parent, disk / "node")) as repo:
        check_refusal_and_recovery(repo.init_repository(), fill, ballast.unlink)

        repo.hive("stop")
        fill()
        cannot_start = repo.run("tasks", "list")
        assert cannot_start.returncode == 1
        assert "disk is full" in cannot_start.stderr, cannot_start.stderr
        ballast.unlink()
        assert len(repo.json("tasks", "list")) == 2


if __name__ == "__main__":
    on_a_small_disk(Path(sys.argv[1]))
