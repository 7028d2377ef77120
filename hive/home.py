"""The files in a node's data folder, shared by the daemon and its clients."""

import fcntl
import os
import stat
import tempfile
from pathlib import Path
from typing import IO, Any

import orjson

from hive.errors import Failure
from hive.location import home_path

# What makes a process act as one session. A daemon started from a session must not keep these.
IDENTITY_VARIABLES = frozenset(
    {
        "HIVE_API_URL",
        "HIVE_API_TOKEN",
        "HIVE_API_TOKEN_FILE",
        "HIVE_AGENT",
        "HIVE_AGENT_ID",
        "HIVE_ASSISTANT_CONTROL",
        "HIVE_ASSISTANT_SETTINGS",
        "HIVE_PROGRESS_WRAPPED",
        "HIVE_PROJECT",
        "HIVE_PROJECT_PATH",
        "HIVE_PROVIDER",
        "HIVE_ROLE",
        "HIVE_RUN_ID",
        "HIVE_SESSION_ID",
        "HIVE_WORKSPACE",
    }
)


def anonymous_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in IDENTITY_VARIABLES}


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or home_path())
        self.log = self.path / "log.sqlite"
        self.snapshots = self.path / "snapshots.sqlite"
        self.discovery = self.path / "agent-api-discovery.json"
        self.workspace_token = self.path / "agent-api.json"
        self.user_token = self.path / "user-token.json"
        self.daemon_lock = self.path / "daemon.lock"
        self.daemon_output = self.path / "daemon.log"
        self.session_tokens = self.path / "sessions"
        self.programs = self.path / "bin"

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = self.path.stat()
            if status.st_uid != os.geteuid() or status.st_mode & stat.S_ISVTX:
                raise PermissionError(0, "it is shared, or another user's")
            self.path.chmod(0o700)
        except OSError as error:
            raise Failure(f"Can't use {self.path} as HIVE_HOME: {error.strerror}.") from error

    def running_daemon(self) -> dict[str, Any] | None:
        """The discovery file, if its writer is alive.

        The daemon holds a lock on it. A file left by a crash names a port that anyone may
        have taken since, and no token may be sent there.
        """
        try:
            with self.discovery.open("rb") as file:
                if try_lock(file, fcntl.LOCK_SH):
                    return None
                found: dict[str, Any] = orjson.loads(file.read())
                return found
        except (FileNotFoundError, NotADirectoryError):
            return None


def try_lock(file: IO[bytes], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace a file so that a crash leaves the old content or the new, never a part."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".hive-")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise


def write_token(path: Path, token: str) -> None:
    write_whole(path, orjson.dumps({"token": token}))


def read_token(path: Path) -> str:
    try:
        token = orjson.loads(path.read_text("utf-8-sig"))["token"]
    except OSError as error:
        raise Failure(f"Can't read the token file {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f'{path} is not a token file: it should hold {{"token": "..."}}.') from error
    return str(token)
