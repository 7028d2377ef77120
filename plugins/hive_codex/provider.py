from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import orjson
import trio

from hive.plugin import Emit, FileCarrier, Input, JsonRpc, Launch, Provider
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
_LONGEST_GUIDANCE = 32_768


class _Rollout(FileCarrier):
    pattern = "*/*/*/rollout-*-{id}.jsonl"

    def root(self, launch: Launch) -> str:
        return (launch.env.get("CODEX_HOME") or f"{launch.account.home}/.codex") + "/sessions"

    async def discard(self, launch: Launch) -> None:
        """Once it has opened a conversation, its databases hold the text too."""
        try:
            await launch.run(["codex", "delete", "--force", launch.resume or ""])
        finally:
            await super().discard(launch)


class Codex(Provider):
    name = "Codex"
    program = "codex"
    takes_workspace_servers = True
    sign_in_files = (".codex/auth.json",)
    tested = "0.177.4"
    modes: ClassVar[Mapping[str, str]] = {
        "default": "Ask before editing a file or running a command",
        "auto": "Edit and run in Codex's sandbox, asking only to leave it",
        "plan": "Read only",
        "bypassPermissions": "No checks at all",
    }
    folder_config = (".codex/config.toml", ".codex/hooks.json", ".codex/rules/*")
    local_skills = ".codex/skills"
    assets: ClassVar[Mapping[str, str]] = {"skill": ".codex/skills/{name}/SKILL.md"}
    carrier = _Rollout()

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        if not launch.trusted:
            # It leaves this out with the folder's configuration, though it runs nothing.
            parts = (launch.instructions, await launch.account.do(folders_guidance, launch.cwd))
            launch = replace(launch, instructions="\n\n".join(filter(None, parts)) or None)
        async with launch.open(command_line(launch)) as process:
            await Thread(JsonRpc(process), launch, emit).run(thread_options(launch), inputs)


def folders_guidance(cwd: str) -> str | None:
    file = Path(cwd, "AGENTS.md").resolve()
    if not (file.is_file() and file.is_relative_to(Path(cwd).resolve())):
        return None
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return f"The folder's AGENTS.md says:\n\n{opened.read(_LONGEST_GUIDANCE)}"


def command_line(launch: Launch) -> list[str]:
    """Left to itself, it takes a folder's trust from its repository's, or from its own list."""
    folder = Path(launch.cwd)
    level, folders = ("trusted", []) if launch.trusted else ("untrusted", folder.parents)
    quoted = (orjson.dumps(str(each)).decode() for each in (folder, *folders))
    projects = ",".join(f'{each}={{trust_level="{level}"}}' for each in quoted)
    return ["codex", "app-server", "-c", f"projects={{{projects}}}"]


def thread_options(launch: Launch) -> Json:
    policy, sandbox = _POLICIES[launch.mode or "default"]
    config: Json = {"features.default_mode_request_user_input": True}
    for name, defined in launch.workspace_servers.items():
        config[f"mcp_servers.{name}"] = {
            "http_headers" if key == "headers" else key: value
            for key, value in defined.items()
            if key != "type"
        }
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
