"""Adding Hive to a user's own agent CLI, by that CLI's own command, which knows its files."""

import subprocess
import sys
from enum import StrEnum

import orjson

from hive.errors import Failure
from hive.home import Home, anonymous_environment

_SECONDS = 120
_SERVER = [sys.executable, "-P", "-m", "hive_cli", "mcp"]


class AgentCli(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    OPENCODE = "opencode"

    @property
    def program(self) -> str:
        return "claude" if self is AgentCli.CLAUDE_CODE else self.value


def server_entry(home: Home, workspace: str | None) -> dict[str, object]:
    """The server as most MCP clients' files spell it."""
    command, *arguments = _command(workspace)
    return {"type": "stdio", "command": command, "args": arguments, "env": _variables(home)}


def install_in(cli: AgentCli, home: Home, workspace: str | None) -> None:
    if cli is AgentCli.CLAUDE_CODE:
        _run(cli, "remove", "--scope", "user", "hive")  # It won't replace one, and may have none.
        entry = orjson.dumps(server_entry(home, workspace)).decode()
        done = _run(cli, "add-json", "--scope", "user", "hive", entry)
    else:
        variables = (f"--env={name}={value}" for name, value in _variables(home).items())
        done = _run(cli, "add", "hive", *variables, "--", *_command(workspace))
    if done.returncode:
        raise Failure(f"`{cli.program} mcp add` failed: {done.stdout.strip()}")


def _command(workspace: str | None) -> list[str]:
    return [*_SERVER, "--workspace", workspace] if workspace else _SERVER


def _variables(home: Home) -> dict[str, str]:
    """A file's name, so that no token is copied and `hive token renew` breaks nothing."""
    return {"HIVE_HOME": str(home.path), "HIVE_API_TOKEN_FILE": str(home.workspace_token)}


def _run(cli: AgentCli, *arguments: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            [cli.program, "mcp", *arguments],
            env=anonymous_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise Failure(f"`{cli.program}` is not on PATH. Install it first.") from None
    except subprocess.TimeoutExpired:
        raise Failure(f"`{cli.program} mcp` did not end within {_SECONDS} s.") from None
