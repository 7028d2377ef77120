from collections.abc import Mapping
from typing import ClassVar

import orjson
import trio

from hive.plugin import Emit, Input, JsonLines, Launch, Provider
from hive_claude_code.protocol import Protocol


class ClaudeCode(Provider):
    name = "Claude Code"
    program = "claude"
    tested = "2.1.358"
    modes: ClassVar[Mapping[str, str]] = {
        "default": "Ask before editing a file or running a command",
        "acceptEdits": "Edit files without asking",
        "auto": "Let Claude Code's own check decide what is safe",
        "plan": "Plan only",
        "dontAsk": "Deny whatever would ask",
        "bypassPermissions": "No checks at all",
    }

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        protocol = Protocol()
        async with launch.open(command_line(launch)) as process, trio.open_nursery() as nursery:
            await process.send(protocol.greeting())
            nursery.start_soon(_feed, process, protocol, inputs)
            while True:
                for outcome in protocol.receive(await process.receive()):
                    await (process.send(outcome) if isinstance(outcome, dict) else emit(outcome))


async def _feed(
    process: JsonLines, protocol: Protocol, inputs: trio.abc.ReceiveChannel[Input]
) -> None:
    async for given in inputs:
        await process.send(protocol.encode(given))


def command_line(launch: Launch) -> list[str]:
    command = ["claude", "-p", "--verbose", "--include-partial-messages"]
    options = {
        "--input-format": "stream-json",
        "--output-format": "stream-json",
        "--permission-prompt-tool": "stdio",
        "--model": launch.model,
        "--permission-mode": launch.mode,
        "--resume": launch.resume,
        "--append-system-prompt": launch.instructions,
        # Otherwise a cloned folder's hooks and .mcp.json would run with no prompt.
        "--setting-sources": None if launch.trusted else "user",
    }
    if servers := launch.mcp_servers:
        config = {
            each.name: {
                "command": each.command,
                "args": each.args,
                "env": each.env,
                "alwaysLoad": True,
            }
            for each in servers
        }
        options["--mcp-config"] = orjson.dumps({"mcpServers": config}).decode()
        options["--allowedTools"] = ",".join(f"mcp__{each.name}" for each in servers)
    return command + [part for name, value in options.items() if value for part in (name, value)]
