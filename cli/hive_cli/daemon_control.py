"""Starting the daemon on first use, and waiting for it to end."""

import fcntl
import os
import subprocess
import sys
import time
from typing import Any

from hive.errors import Failure
from hive.home import Home, anonymous_environment, try_lock

_STOP_SECONDS = 60


def start_daemon(home: Home) -> dict[str, Any]:
    """Gives the discovery file. Of commands that race here, one starts it and the rest wait."""
    home.create()
    with (home.path / "start.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if daemon := home.running_daemon():
            return daemon
        for _ in range(3):  # One that is killed as it starts says nothing.
            problem = _spawn(home)
            if daemon := home.running_daemon():
                return daemon
            if problem:
                raise Failure(problem)
    raise Failure(f"The daemon did not start. {home.daemon_output} may say why.")


def wait_until_stopped(home: Home, pid: int) -> None:
    deadline = time.monotonic() + _STOP_SECONDS
    with home.daemon_lock.open("ab") as lock:
        while not try_lock(lock):
            if (daemon := home.running_daemon()) and daemon["pid"] != pid:
                return
            if time.monotonic() > deadline:
                raise Failure(f"The daemon (pid {pid}) has not stopped after {_STOP_SECONDS} s.")
            time.sleep(0.01)


def _spawn(home: Home) -> str:
    """Returns when the daemon is ready or has given up, with what it said was wrong."""
    hear, say = os.pipe()
    with open(hear, "rb") as report, home.daemon_output.open("ab") as output:
        try:
            starter = subprocess.Popen(
                [sys.executable, "-P", "-m", "hive_cli.serve", str(say)],
                cwd="/",
                env=anonymous_environment() | {"HIVE_HOME": str(home.path)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[say],
                start_new_session=True,
            )
        finally:
            os.close(say)
        starter.wait()
        return report.read().decode(errors="replace")
