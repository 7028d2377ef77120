"""The user's own MCP servers. Their definitions go from Claude Code's files straight back to it."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict


class Servers(TypedDict):
    sources: dict[str, str]
    """Where each one is defined."""
    file: str | None
    """For `--mcp-config`, since a command line would show their credentials to every account."""


def gather(
    config: str,
    cwd: str,
    trusted: bool,
    selection: Sequence[str] | None,
    workspace: dict[str, Any] | None = None,
) -> Servers:
    """For `Account.do`. It writes a file for those that Claude Code would not load by itself."""
    places = [Path(cwd).resolve(), *Path(cwd).resolve().parents]
    top = next((up for up, each in enumerate(places) if os.path.exists(each / ".git")), 0)
    users = _read(Path(config))
    scopes = [("user", users)]
    scopes += [("project", _read(each / ".mcp.json")) for each in places[top::-1]]
    scopes.append(("local", _part(_part(users, "projects"), str(places[top]))))
    sources: dict[str, str] = {}
    handed: dict[str, Any] = {}
    for source, scope in scopes:
        for name, definition in _part(scope, "mcpServers").items():
            if source == "project" and not trusted:
                sources.setdefault(name, source)
                continue
            sources[name] = source
            # Shutting out the folder's settings also shuts out the user's own servers for it.
            if (source == "local" and not trusted) if selection is None else name in selection:
                handed[name] = definition
    handed |= workspace or {}
    sources |= dict.fromkeys(workspace or (), "workspace")
    if not handed:
        return Servers(sources=sources, file=None)
    descriptor, file = tempfile.mkstemp(".json", "hive-mcp-")
    with open(descriptor, "w") as opened:
        json.dump({"mcpServers": handed}, opened)
    return Servers(sources=sources, file=file)


def _read(path: Path) -> Any:
    """Claude Code itself reports a file of its own that is broken."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None


def _part(whole: Any, name: str) -> dict[str, Any]:
    part = whole.get(name) if isinstance(whole, dict) else None
    return part if isinstance(part, dict) else {}
