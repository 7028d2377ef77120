import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import orjson
import trio

from hive.plugin import (
    Emit,
    Failure,
    FileCarrier,
    Input,
    JsonRpc,
    Launch,
    Provider,
    RpcError,
    StaleResume,
    Usage,
)
from hive_acp.session import Session
from hive_acp.turn import Json
from hive_acp.untrusted import opencode_plugins, require_trust

_CONFIG = "OPENCODE_CONFIG_CONTENT"
# A subagent's request for permission never reaches the client, and the turn would hang on it.
_NEVER_ASKING = {
    "external_directory": "deny",
    "doom_loop": "deny",
    "read": {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
}
# Its own plan mode still runs commands, and starts subagents that edit.
_READING_ONLY = {"bash": "deny", "edit": "deny", "task": "deny"}


class _Export(FileCarrier):
    """Its conversations are in a database, so they pass through a file of ours."""

    pattern = "{id}.json"

    def root(self, launch: Launch) -> str:
        return f"{launch.account.home}/.cache/hive-opencode"

    async def pack(self, launch: Launch) -> dict[str, str]:
        try:
            await self._shell(launch, 'mkdir -p "$1" && opencode export "$2" > "$1/$2.json"')
            return await super().pack(launch)
        finally:
            await super().discard(launch)

    async def unpack(self, launch: Launch, packed: dict[str, str]) -> None:
        try:
            await super().unpack(launch, packed)
            await self._shell(launch, 'opencode import "$1/$2.json"')
        finally:
            await super().discard(launch)

    async def discard(self, launch: Launch) -> None:
        await super().discard(launch)
        await self._shell(launch, 'opencode session delete "$2"')

    async def _shell(self, launch: Launch, script: str) -> None:
        command = ["/bin/sh", "-c", f"umask 077; {script}", "sh", self.root(launch)]
        done = await launch.run([*command, launch.resume or ""], variables(launch))
        if done.code:
            raise Failure(f"opencode exited with code {done.code}: {done.output[-300:]}")


class OpenCode(Provider):
    name = "OpenCode"
    program = "opencode"
    tested = "1.19.5"
    modes: ClassVar[Mapping[str, str]] = {
        "auto": "Edit files and run commands, asking only outside the folder",
        "plan": "Read only",
    }
    folder_config = ("opencode.json", "opencode.jsonc", ".opencode/*")
    local_skills = ".opencode/skills"
    assets: ClassVar[Mapping[str, str]] = {
        "subagent": ".config/opencode/agents/{name}.md",
        "skill": ".config/opencode/skills/{name}/SKILL.md",
        "command": ".config/opencode/commands/{name}.md",
    }
    runs_commands = True
    carrier = _Export()

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        await require_trust(launch, self.name, opencode_plugins)
        launch = replace(launch, env={**launch.env, **variables(launch)})
        async with launch.open(["opencode", "acp", "--hostname", "127.0.0.1"]) as process:
            await _Session(JsonRpc(process), launch, emit).run(inputs)


def variables(launch: Launch) -> dict[str, str]:
    config = _merged(_users_config(launch), _config(launch))
    return {
        _CONFIG: orjson.dumps(config).decode(),
        # It always opens an HTTP API beside ACP, which otherwise lets any local user in.
        "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),
    } | ({} if launch.trusted else {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"})


def _config(launch: Launch) -> Json:
    config: Json = {
        "agent": {name: {"permission": _NEVER_ASKING} for name in ("general", "explore")}
    }
    if launch.mode == "plan":
        rules = {"permission": _READING_ONLY}
        config = _merged(config, rules | {"agent": {"plan": rules, "build": rules}})
    if not launch.trusted:
        # It goes with the folder's configuration, though it runs nothing.
        config["instructions"] = [str(Path(launch.cwd, "AGENTS.md"))]
    return config


def _users_config(launch: Launch) -> Any:
    try:
        return orjson.loads(launch.env.get(_CONFIG) or "{}")
    except ValueError as error:
        raise Failure(f"{_CONFIG} must be plain JSON for Hive to add to it: {error}.") from error


def _merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        # The last rule that matches wins, so the order counts.
        kept = {key: value for key, value in base.items() if key not in over}
        return kept | {key: _merged(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


class _Session(Session):
    sign_in = "OpenCode is not signed in. Run `opencode auth login`."

    _cost: float | None = None
    _cost_before: float | None = None

    async def open(self) -> Json:
        launch = self.launch
        servers = [
            {
                "name": each.name,
                "command": each.command,
                "args": each.args,
                "env": [{"name": name, "value": value} for name, value in each.env.items()],
            }
            for each in launch.mcp_servers
        ]
        if launch.resume:
            self.id = launch.resume
            await self._resume(servers)
        else:
            created = await self.rpc.call("session/new", cwd=launch.cwd, mcpServers=servers)
            self.id, self._cost_before = created["sessionId"], 0
        if launch.model:
            await self.choose("model", launch.model)
        return await self.choose("mode", "plan" if launch.mode == "plan" else "build")

    async def _resume(self, servers: list[Json]) -> None:
        cwd = self.launch.cwd
        try:
            await self.rpc.call("session/resume", sessionId=self.id, cwd=cwd, mcpServers=servers)
        except RpcError as error:
            # All its errors look alike, so only the list shows that a session is gone.
            listed = await self.rpc.call("session/list", cwd=cwd)
            if all(each["sessionId"] != self.id for each in listed.get("sessions", [])):
                raise StaleResume(str(error)) from error
            raise

    def notice(self, update: Json) -> None:
        match update:
            case {"cost": {"amount": int(total) | float(total), "currency": "USD"}}:
                self._cost = total

    def usage(self, result: Json) -> Usage:
        """Cost comes as the session's total, so a resumed session's first turn has none."""
        usage = super().usage(result)
        if self._cost is not None:
            if self._cost_before is not None:
                usage["costUsd"] = self._cost - self._cost_before
            self._cost_before = self._cost
        return usage
