"""What Claude Code says it has loaded. Only names, descriptions and statuses are taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hive.plugin import Capabilities, McpStatus, Named

GREETINGS = ("initialize", "get_settings", "reload_skills", "mcp_status")
"""Control requests that call no model. Each is sent with its name as its id."""


@dataclass
class Inventory:
    sources: Mapping[str, str] = field(default_factory=dict)
    """Where each MCP server is defined."""
    selection: Sequence[str] | None = None
    trusted: bool = False
    connecting: bool = False
    """Whether an MCP server has yet to connect or fail."""

    def from_reply(self, request: str, reply: dict[str, Any]) -> Capabilities | None:
        match request, reply:
            case "initialize", _:
                models = [
                    Named(each["value"], each.get("description", ""))
                    for each in reply.get("models", [])
                    # It also lists whatever id this one chat was given.
                    if each["value"] != "default" and each.get("description") != "Custom model"
                ]
                commands, agents = _named(reply.get("commands")), _named(reply.get("agents"))
                return Capabilities(models=models, commands=commands, subagents=agents)
            case "get_settings", {"applied": {"model": str(model)}}:
                return Capabilities(model=model)
            case "reload_skills", {"skills": list(skills)}:
                return Capabilities(skills=_named(skills))
            case "mcp_status", {"mcpServers": list(servers)}:
                return Capabilities(mcp_servers=self._statuses(servers))
        return None

    def from_turn(self, init: dict[str, Any]) -> Capabilities:
        servers = self._statuses(init.get("mcp_servers", []))
        return Capabilities(model=init.get("model"), mcp_servers=servers)

    def _statuses(self, started: list[dict[str, Any]]) -> list[McpStatus]:
        statuses = dict.fromkeys(self.selection or (), "not defined")
        for name, source in self.sources.items():
            statuses[name] = "not trusted" if source == "project" and not self.trusted else "off"
        statuses |= {each["name"]: each["status"] for each in started}
        self.connecting = "pending" in statuses.values()
        sources = {each["name"]: each.get("source") for each in started} | dict(self.sources)
        return [McpStatus(name, status, sources.get(name)) for name, status in statuses.items()]


def _named(listed: list[dict[str, Any]] | None) -> list[Named]:
    return [
        Named(each["name"], each.get("description", ""))
        for each in listed or ()
        if not each["name"].startswith("__")
    ]
