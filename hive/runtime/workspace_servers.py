"""The MCP servers that a workspace defines, each in .hive/mcp/<name>.json."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from hive.domain.agents.model import Agent
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.workspace import Workspace
from hive.errors import Failure
from hive.runtime.trust import is_trusted

Json = dict[str, Any]

_LARGEST_FILE = 64 * 1024
_KEPT = ("type", "command", "args", "env", "url", "headers")


@dataclass(frozen=True, slots=True)
class Defined:
    definition: Json
    """It may hold credentials, so no reply and no command line has it."""
    description: str = ""
    error: str | None = None


def definitions(workspace: Workspace) -> dict[str, Defined]:
    files = sorted(Path(workspace.path, ".hive", "mcp").glob("*.json"))
    return {file.stem: _read(file) for file in files}


def on_for_all(state: State, workspace: Workspace) -> list[str]:
    return _names(Settings(state, workspace), "workspace.mcpEnabled")


def project_choices(state: State, workspace: Workspace, project: str) -> dict[str, list[str]]:
    settings = Settings(state, workspace, project)
    return {
        "enabled": _names(settings, "project.mcpEnabled"),
        "disabled": _names(settings, "project.mcpDisabled"),
    }


def project_servers(state: State, workspace: Workspace, project: str) -> dict[str, list[str]]:
    own = project_choices(state, workspace, project)
    on = {*on_for_all(state, workspace), *own["enabled"]} - {*own["disabled"]}
    available = list(definitions(workspace)) if state.hosts(workspace) else []
    return {"available": available, "on": [name for name in available if name in on]}


def chosen_by(agent: Agent, on: list[str]) -> list[str]:
    return [name for name in on if agent.mcp_servers is None or name in agent.mcp_servers]


def servers_for(state: State, workspace: Workspace, agent: Agent) -> dict[str, Json]:
    """The definitions to launch it with. A server that can't be given stops the launch."""
    on = project_servers(state, workspace, agent.project)["on"] if agent.project else []
    if not (names := chosen_by(agent, on)):
        return {}
    if not is_trusted(state, workspace.path):
        raise Failure(
            f"The MCP server {names[0]} runs code from a folder that you have not trusted. "
            f"To allow it: hive trust {shlex.quote(workspace.path)}"
        )
    chosen = {name: each for name, each in definitions(workspace).items() if name in names}
    for name, each in chosen.items():
        if each.error:
            raise Failure(f"Can't use .hive/mcp/{name}.json. {each.error}")
    return {name: each.definition for name, each in chosen.items()}


def _names(settings: Settings, setting: str) -> list[str]:
    return settings.text(setting).replace(",", " ").split()


def _read(file: Path) -> Defined:
    if file.stem == "hive" or not re.fullmatch(r"[\w-]+", file.stem, re.ASCII):
        return Defined({}, error="Its name must be letters, digits, - and _, and not hive.")
    try:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return Defined({}, error="It must be a plain file of at most 64 KB.")
        found = orjson.loads(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, ValueError):
        return Defined({}, error="It can't be read as JSON.")
    match found:
        case {"command": str()} | {"url": str()}:
            kept = {name: found[name] for name in _KEPT if name in found}
            kind = {"type": "stdio" if "command" in kept else "http"}
            return Defined(kind | kept, str(found.get("description", "")))
    return Defined({}, error='It needs a "command" or a "url".')
