import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

import orjson
import trio

from hive.plugin import (
    Emit,
    FileCarrier,
    Input,
    JsonRpc,
    Launch,
    Prompt,
    Provider,
    RpcError,
    Said,
    StaleResume,
    Update,
    Usage,
)
from hive_acp.session import Session
from hive_acp.turn import Json, Turn, tokens
from hive_acp.untrusted import copilot_hooks, require_trust

_NOT_FOUND = -32002
_MODE_OPTIONS = {
    "acceptEdits": ["--allow-tool=write"],
    "plan": ["--deny-tool=write", "--deny-tool=shell"],
    "bypassPermissions": ["--allow-all"],
}
_INTERRUPTING_NOTICE = re.compile(r"Info: (Operation cancelled|Request failed|Response was)")


class _SessionState(FileCarrier):
    pattern = "{id}/**/*"

    def root(self, launch: Launch) -> str:
        home = launch.env.get("COPILOT_HOME") or f"{launch.account.home}/.copilot"
        return f"{home}/session-state"


class Copilot(Provider):
    name = "Copilot CLI"
    program = "copilot"
    tested = "1.0.102"
    modes: ClassVar[Mapping[str, str]] = {
        "default": "Ask before editing a file or running a command",
        "acceptEdits": "Edit files without asking",
        "plan": "Read only",
        "bypassPermissions": "No checks at all",
    }
    folder_config = (".mcp.json", ".github/hooks/*.json")
    local_skills = ".github/skills"
    assets: ClassVar[Mapping[str, str]] = {
        "subagent": ".copilot/agents/{name}.agent.md",
        "skill": ".copilot/skills/{name}/SKILL.md",
    }
    runs_commands = True
    carrier = _SessionState()

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        await require_trust(launch, self.name, copilot_hooks)
        command = command_line(launch)
        if launch.trusted and await launch.account.do(os.path.isfile, f"{launch.cwd}/.mcp.json"):
            command.append("--additional-mcp-config=@.mcp.json")
        # It would lift every check and trust every folder, whatever the mode.
        env = {name: value for name, value in launch.env.items() if name != "COPILOT_ALLOW_ALL"}
        async with replace(launch, env=env).open(command) as process:
            await _Session(JsonRpc(process), launch, emit).run(inputs)


def command_line(launch: Launch) -> list[str]:
    command = ["copilot", "--acp", "--no-remote", *_MODE_OPTIONS.get(launch.mode or "", [])]
    if launch.model:
        command.append(f"--model={launch.model}")
    if launch.mcp_servers:
        # It drops stdio servers that come with `session/new`.
        servers = {
            each.name: {"command": each.command, "args": each.args, "env": dict(each.env)}
            for each in launch.mcp_servers
        }
        command.append(f"--additional-mcp-config={orjson.dumps({'mcpServers': servers}).decode()}")
        command += [f"--allow-tool={name}" for name in servers]
    return command


class _Turn(Turn):
    """Copilot's own notices and errors come as chunks of the reply."""

    def __init__(self, is_command: bool) -> None:
        super().__init__()
        self._is_command = is_command

    def receive(self, update: Json) -> Iterator[Update]:
        if self.error and update.get("sessionUpdate") in ("agent_message_chunk", "tool_call"):
            # The reply goes on, so those were the model's own words.
            held, self.error = self.error, None
            yield from super().text(f"Error: {held}")
        yield from super().receive(update)

    def text(self, text: str) -> Iterator[Update]:
        aside = text.startswith("Info: ") and not (self.mid_text or self._is_command)
        if text.startswith("Error: ") and (error := text.removeprefix("Error: ")):
            self.error = error
        elif aside or _INTERRUPTING_NOTICE.match(text):
            yield from self.flush()
            yield Said(text, thinking=True)
        else:
            yield from super().text(text)

    def input_is_complete(self, pending: Json) -> bool:
        return True


class _Session(Session):
    sign_in = "Copilot CLI is not signed in. Run `copilot login`."

    _used: Json | None = None

    async def open(self) -> Json:
        launch = self.launch
        self.model = launch.model
        if not launch.resume:
            created = await self.rpc.call("session/new", cwd=launch.cwd, mcpServers=[])
            self.id = created["sessionId"]
            return created
        self.id = launch.resume
        try:
            return await self.rpc.call(
                "session/load", sessionId=self.id, cwd=launch.cwd, mcpServers=[]
            )
        except RpcError as error:
            if error.code == _NOT_FOUND:
                raise StaleResume(str(error)) from error
            raise

    def new_turn(self, prompt: Prompt) -> Turn:
        return _Turn(prompt.is_command)

    def usage(self, result: Json) -> Usage:
        """It counts from the start of the process."""
        before, self._used = self._used, result.get("usage") or self._used
        return tokens(self._used or {}, before)
