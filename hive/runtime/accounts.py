"""The OS accounts that chats and agents run as."""

import os
import pickle
import pwd
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import orjson
import trio

from hive.domain.conversations.model import Conversation
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.errors import Conflict, Failure
from hive.home import anonymous_environment
from hive.runtime import account_files
from hive.runtime.keys import without_keys

T = TypeVar("T")

# All that another account gets of the daemon's environment, with LC_* and runtime.passEnv.
_HARMLESS = frozenset(
    {"LANG", "LANGUAGE", "TZ", "TERM", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}
)


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    uid: int
    gid: int
    home: str
    groups: tuple[int, ...] = ()
    shell: str = "/bin/sh"

    @property
    def is_own(self) -> bool:
        """Whether it is the daemon's."""
        return self.uid == os.geteuid()

    @property
    def chat_folders(self) -> str:
        """Outside HIVE_HOME, so that a model's working folder is not beside the tokens."""
        return os.path.join(self.home, "hive-chats")

    @property
    def switch(self) -> dict[str, Any]:
        """What `subprocess` takes to start a process as this account."""
        if self.is_own:
            return {}
        return {"user": self.uid, "group": self.gid, "extra_groups": self.groups}

    def environment(self, state: State) -> dict[str, str]:
        daemons = without_keys(anonymous_environment())
        if self.is_own:
            return daemons
        passed = _HARMLESS.union(Settings(state).text("runtime.passEnv").replace(",", " ").split())
        kept = {key: daemons[key] for key in daemons if key in passed or key.startswith("LC_")}
        kept.pop("HIVE_HOME", None)
        return kept | {
            "HOME": self.home,
            "USER": self.name,
            "LOGNAME": self.name,
            "SHELL": self.shell,
            "PATH": f"{self.home}/.local/bin{os.pathsep}{daemons.get('PATH', os.defpath)}",
        }

    async def do(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function with this account's rights and no more, so no link can lead root astray.

        For another account it runs in a process of its own. So the function stands at the top
        of a module that is quick to import, its arguments can be pickled, and its result is
        JSON. Its `HiveError` comes through, and an `OSError` becomes a `Conflict`.
        """
        if self.is_own:
            return await trio.to_thread.run_sync(account_files.call, self.name, function, arguments)
        try:
            done = await trio.run_process(
                [sys.executable, "-P", "-m", account_files.__name__],
                stdin=pickle.dumps((self.name, function, arguments)),
                capture_stdout=True,
                capture_stderr=True,
                cwd="/",
                start_new_session=True,  # Away from root's terminal.
                env={"HOME": self.home},
                **self.switch,
            )
        except (OSError, subprocess.CalledProcessError) as error:
            said = getattr(error, "stderr", b"").decode(errors="replace").strip()[-300:]
            raise Failure(
                f"The user {self.name} can't run Hive: {said or error}. Install it, and its "
                f"Python ({Path(sys.executable).resolve()}), where every account can read them."
            ) from error
        result: T = account_files.result_of(orjson.loads(done.stdout))
        return result


def own_account() -> Account:
    uid, gid, home = os.geteuid(), os.getegid(), os.path.expanduser("~")
    try:
        return Account(pwd.getpwuid(uid).pw_name, uid, gid, home)
    except KeyError:  # A container may run under a number that has no name.
        return Account(str(uid), uid, gid, home)


def find_account(name: str) -> Account:
    """A blank name is the daemon's own."""
    if not name:
        return own_account()
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise Conflict(
            f'This machine has no user "{name}". See the settings project.runAsUser and '
            "runtime.defaultUser."
        ) from None
    if entry.pw_uid == os.geteuid():
        return own_account()
    if os.geteuid() != 0:
        raise Conflict(
            f"Hive runs as {own_account().name}, and only root can start a process as {name}. "
            "See the settings project.runAsUser and runtime.defaultUser."
        )
    groups = tuple(os.getgrouplist(name, entry.pw_gid))
    shell = entry.pw_shell or "/bin/sh"
    return Account(name, entry.pw_uid, entry.pw_gid, entry.pw_dir, groups, shell)


def user_name(state: State, workspace: str | None = None, project: str | None = None) -> str:
    """The project's Run As User, else the node's default user. It takes ids."""
    found = state.workspaces.get(workspace or "")
    pinned = ""
    if found and project in found.projects:
        pinned = Settings(state, found, project).text("project.runAsUser").strip()
    return pinned or Settings(state).text("runtime.defaultUser").strip()


def account_for(state: State, workspace: str | None = None, project: str | None = None) -> Account:
    return find_account(user_name(state, workspace, project))


def account_of(state: State, conversation: Conversation) -> Account:
    return account_for(state, conversation.workspace, conversation.project)
