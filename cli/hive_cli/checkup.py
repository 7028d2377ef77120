"""What `hive doctor` looks at. The files come first, since they need no daemon."""

import os
import platform
import shlex
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from hive import __version__
from hive.domain.wording import counted
from hive.errors import HiveError
from hive.home import Home, read_token
from hive.log.sqlite import STORE_ERRORS
from hive.log.store import EventLog, NewerLog
from hive_cli.client import Client

_LOW_SPACE = 200 * 2**20
_RESTORE = (
    "Run `hive stop` and keep a copy of HIVE_HOME. Then put back log.sqlite from a backup, or "
    "join a peer from an empty HIVE_HOME."
)


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warning", "fault"]
    check: str
    found: str
    fix: str | None = None


Findings = Iterator[Finding]
ok, warning, fault = partial(Finding, "ok"), partial(Finding, "warning"), partial(Finding, "fault")


def examine(api: Client) -> Findings:
    home = api.home
    for name, check in {
        "permissions": _permissions,
        "store": _store,
        "versions": _versions,
    }.items():
        yield from _guarded(name, partial(check, home), f"Check that you own {home.path}.")
    if (daemon := _running(home)) and daemon != __version__:
        fix = "Run `hive stop` when no agent is at work. The next command starts this version."
        yield fault("versions", f"The running daemon is Hive {daemon}.", fix)
        return
    try:
        node = api.read("/status")["node"]
    except (HiveError, OSError) as error:
        fix = f"Mend any fault above. `hive serve` or {home.daemon_output} may say more."
        yield fault("daemon", str(error), fix)
        return
    yield ok("daemon", f"It answers at {node['url']} (pid {node['pid']}).")
    asked = {"store": _replay, "folders": _folders, "providers": _providers, "peers": _peers}
    for name, ask in asked.items():
        fix = f"Run `hive doctor` as the user, outside any session. See {home.daemon_output}."
        yield from _guarded(name, partial(ask, api), fix)


def _guarded(name: str, check: Callable[[], Findings], fix: str) -> Findings:
    """A check that can't be made is a finding, and the others still run."""
    try:
        yield from check()
    except (HiveError, OSError) as error:
        yield fault(name, f"It can't be checked: {error}", fix)


def _running(home: Home) -> str | None:
    try:
        return str(daemon["version"]) if (daemon := home.running_daemon()) else None
    except OSError:  # The permissions check has said so.
        return None


def _permissions(home: Home) -> Findings:
    tokens = [each for each in (home.user_token, home.workspace_token) if each.exists()]
    wrong = [found for each in (home.path, *tokens) if (found := _exposed(each))]
    for token in tokens:
        try:
            read_token(token)
        except HiveError as error:
            fix = f"Run `hive stop` and delete {token}. Hive makes a new one."
            wrong.append(fault("permissions", str(error), fix))
    yield from wrong or [ok("permissions", f"Only you can read {home.path}.")]


def _exposed(path: Path) -> Finding | None:
    if not path.exists():
        return None
    status, quoted = path.stat(), shlex.quote(str(path))
    if status.st_uid != os.geteuid():
        fix = "Run Hive as its owner, or set HIVE_HOME to a folder of your own."
        return fault("permissions", f"{path} belongs to another account.", fix)
    if status.st_mode & 0o077:
        found = f"{path} is open to other accounts (mode {status.st_mode & 0o777:o})."
        return fault("permissions", found, f"Run `chmod go= {quoted}`.")
    return None


def _store(home: Home) -> Findings:
    if not home.log.exists():
        return
    if (free := shutil.disk_usage(home.path).free) < _LOW_SPACE:
        found = f"The disk of {home.path} has {free >> 20} MB left."
        yield warning("store", found, "Free some space: on a full disk, Hive refuses changes.")
    try:
        with EventLog(home.log, writable=False) as log:
            damage = log.damage()
    except NewerLog as error:
        yield fault("store", str(error), "Install the newer Hive.")
    except (HiveError, *STORE_ERRORS) as error:
        yield fault("store", f"The log can't be read: {error}", _RESTORE)
    else:
        if damage:
            yield fault("store", f"SQLite finds damage in {home.log}: {damage[0]}", _RESTORE)


def _versions(home: Home) -> Findings:
    python, sqlite = platform.python_version(), sqlite3.sqlite_version
    yield ok("versions", f"Hive {__version__}, Python {python}, SQLite {sqlite}.")
    if not shutil.which("git"):
        yield warning("versions", "git is not on PATH.", "Install it, for worktrees and merges.")


def _replay(api: Client) -> Findings:
    verdict = api.read("/log/verify")
    for problem in verdict["problems"]:
        yield fault("store", problem, f"If `hive log verify` still fails: {_RESTORE}")
    if verdict["ok"]:
        yield ok("store", f"The log is whole, and replays: {counted(verdict['events'], 'event')}.")


def _folders(api: Client) -> Findings:
    here = api.read("/cluster")["name"]
    for workspace in api.read("/workspaces"):
        if workspace.get("home", here) != here:
            continue
        if not os.path.isdir(path := workspace["path"]):
            fix = "Put the folder back, or name its new place with `hive workspace adopt DIR`."
            yield warning("folders", f"The workspace's folder {path} is gone.", fix)
            continue
        for project in Client(workspace.get("id", path)).read("/projects"):
            if not os.path.isdir(project["path"]):
                fix = "Follow it with `hive projects relocate`, or run `hive projects remove`."
                yield warning("folders", f"The project's folder {project['path']} is gone.", fix)


def _providers(api: Client) -> Findings:
    for row in api.read("/providers"):
        name, version, tested = row["id"], row["version"], row.get("tested")
        if row["problem"] and (row["installed"] or row["isDefault"]):
            other = " Or run `hive settings set runtime.defaultProvider ID`." * row["isDefault"]
            which = f"{name}, the default," if row["isDefault"] else name
            yield warning("providers", f"{which} can't run.", row["problem"] + other)
        elif row["problem"]:
            yield ok("providers", f"{name} is not set up.")
        elif tested and version != tested:
            found = f"{name} is {version or 'of an unknown version'}; Hive is tested with {tested}."
            yield warning("providers", found, f"If its turns fail, install {tested}.")
        else:
            yield ok("providers", f"{name} {version} can run." if version else f"{name} can run.")


def _peers(api: Client) -> Findings:
    cluster = api.read("/cluster")
    if problem := cluster["problem"]:
        fix = "Free that address and run `hive stop`, or `hive cluster invite --listen HOST:PORT`."
        yield fault("peers", problem, fix)
    if not cluster["peers"]:
        yield ok("peers", "This node has none.")
    for peer in cluster["peers"]:
        name, why = peer["name"], peer["lastError"]
        if peer["state"] == "away":
            fix = "Start Hive there and check the network; if it is gone, `hive cluster remove` it."
            yield warning("peers", f"{name} is away: {why}" if why else f"{name} is away.", fix)
        else:
            yield ok("peers", f"{name} is {peer['state']}.")
    if waiting := cluster["requests"]:
        found = f"Waiting for a workspace's home: {counted(len(waiting), 'change')}."
        yield warning("peers", found, "Bring it back, or run `hive workspace adopt DIR --force`.")
    for workspace in cluster["outside"]:
        found = f"{workspace} has changes that were left outside its history."
        yield warning("peers", found, "See `hive workspace outside` and `hive workspace resubmit`.")
