from collections.abc import Mapping
from typing import ClassVar

import orjson
import trio

from hive.plugin import Emit, Input, JsonRpc, Launch, Provider
from hive_codex.messages import Json
from hive_codex.thread import Thread

# Each mode's approval policy and sandbox.
_POLICIES = {
    "default": ("untrusted", "workspace-write"),
    "auto": ("on-request", "workspace-write"),
    "plan": ("never", "read-only"),
    "bypassPermissions": ("never", "danger-full-access"),
}
# Hive's tools that wait for a card or for the user can take minutes.
_TOOL_SECONDS = 15 * 60


class Codex(Provider):
    name = "Codex"
    program = "codex"
    tested = "0.177.4"
    modes: ClassVar[Mapping[str, str]] = {
        "default": "Ask before editing a file or running a command",
        "auto": "Edit and run in Codex's sandbox, asking only to leave it",
        "plan": "Read only",
        "bypassPermissions": "No checks at all",
    }
    folder_config = (".codex/config.toml", ".codex/hooks.json", ".codex/rules/*")
    assets: ClassVar[Mapping[str, str]] = {"skill": ".codex/skills/{name}/SKILL.md"}

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        async with launch.open(command_line(launch)) as process:
            await Thread(JsonRpc(process), launch, emit).run(thread_options(launch), inputs)


def command_line(launch: Launch) -> list[str]:
    folder, level = orjson.dumps(launch.cwd).decode(), "trusted" if launch.trusted else "untrusted"
    return ["codex", "app-server", "-c", f'projects={{{folder}={{trust_level="{level}"}}}}']


def thread_options(launch: Launch) -> Json:
    policy, sandbox = _POLICIES[launch.mode or "default"]
    config: Json = {"features.default_mode_request_user_input": True}
    for each in launch.mcp_servers:
        config[f"mcp_servers.{each.name}"] = {
            "command": each.command,
            "args": each.args,
            "env": dict(each.env),
            "default_tools_approval_mode": "approve",
            "tool_timeout_sec": _TOOL_SECONDS,
            "required": True,  # Or the first turn may begin without its tools.
        }
    return {
        "cwd": launch.cwd,
        "model": launch.model,
        "approvalPolicy": policy,
        "sandbox": sandbox,
        "developerInstructions": launch.instructions,
        "config": config,
    }
