"""`hive agents exec`: a command of the user's, run as an agent's session."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from typing import Any

import orjson

from hive.errors import HiveError
from hive.home import anonymous_environment
from hive_cli.client import Client, ConnectionLost, path
from hive_cli.output import note

_CANNOT_RUN = 127
_RECONNECT_SECONDS = 0.2
_GRACE_SECONDS = 2


def run_as_agent(api: Client, route: str, command: list[str]) -> int:
    session = orjson.loads(api.post(route))
    env = anonymous_environment() | session["env"] | {"PWD": session["cwd"]}
    env["PATH"] = f"{env.get('PATH', os.defpath)}{os.pathsep}{api.home.programs}"
    own = Client(env["HIVE_WORKSPACE"], start=False)
    run = path(
        "projects", session["project"], "agents", session["agentId"], "runs", session["runId"]
    )
    # A relative program is named from here, though it runs in the agent's folder.
    program = os.path.abspath(command[0]) if os.sep in command[0] else command[0]
    code = _CANNOT_RUN
    try:
        child = subprocess.Popen([program, *command[1:]], cwd=session["cwd"], env=env)
    except OSError as error:
        note(f"hive: can't run {command[0]}: {error.strerror}: {error.filename}")
    else:
        code = _wait(child, own, run)
    with suppress(HiveError):  # Hanging up ends the session too.
        own.delete(run, exitCode=code)
    return code


def _wait(child: subprocess.Popen[bytes], api: Client, run: str) -> int:
    def forward(number: int, _: Any) -> None:
        # A terminal sends its Ctrl-C to the child as well.
        if number != signal.SIGINT or not os.isatty(0):
            child.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, forward)
    holder = threading.Thread(target=_hold, args=(child, api, run), daemon=True)
    holder.start()
    code = child.wait()
    with _ending:
        return code if code >= 0 else 128 - code


_ending = threading.Lock()


def _hold(child: subprocess.Popen[bytes], api: Client, run: str) -> None:
    """Keep the session alive, also across a crash of the daemon. Stopping it ends the command."""
    while child.returncode is None:
        try:
            if any(api.items(run)):
                break
        except ConnectionLost:
            time.sleep(_RECONNECT_SECONDS)
        except HiveError:
            break
    if child.returncode is None:
        with _ending:
            _end_tree(child, run.rpartition("/")[2])


def _end_tree(child: subprocess.Popen[bytes], run_id: str) -> None:
    import psutil

    note("hive: the agent was stopped, so its command is being ended.")
    # What has detached is known by its variables. A daemon that it started has none of them.
    marked = psutil.process_iter(["environ"])
    family = set(psutil.Process().children(recursive=True))
    family.update(
        each for each in marked if (each.info["environ"] or {}).get("HIVE_RUN_ID") == run_id
    )
    for how in (signal.SIGTERM, signal.SIGKILL):
        for process in family:
            with suppress(psutil.Error):
                process.send_signal(how)
        psutil.wait_procs(
            [each for each in family if each.pid != child.pid], timeout=_GRACE_SECONDS
        )
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
