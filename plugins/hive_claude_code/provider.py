import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import ClassVar

import orjson
import trio

from hive.plugin import Emit, Input, JsonLines, Launch, Named, Provider, Ready, Update
from hive_claude_code import locks
from hive_claude_code.carrier import SessionFile
from hive_claude_code.inventory import GREETINGS, Inventory
from hive_claude_code.protocol import Message, Protocol, control, response
from hive_claude_code.servers import gather

_SERVER_POLL_SECONDS = 1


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
    models: ClassVar[Sequence[Named]] = tuple(map(Named, ("opus", "fable", "sonnet", "haiku")))
    folder_config: ClassVar[Sequence[str]] = (
        ".mcp.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/agents/*",
        ".claude/commands/*",
        ".claude/skills/*",
    )
    local_skills = ".claude/skills"
    assets: ClassVar[Mapping[str, str]] = {
        "subagent": ".claude/agents/{name}.md",
        "skill": ".claude/skills/{name}/SKILL.md",
        "command": ".claude/commands/{name}.md",
    }
    runs_commands = True
    selects_mcp = True
    takes_workspace_servers = True
    sign_in_files = (".claude/.credentials.json",)
    carrier = SessionFile()

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        config = f"{launch.env.get('CLAUDE_CONFIG_DIR') or launch.account.home}/.claude.json"
        choice = (launch.trusted, launch.mcp_selection, dict(launch.workspace_servers))
        servers = await launch.account.do(gather, config, launch.cwd, *choice)
        inventory = Inventory(servers["sources"], launch.mcp_selection, launch.trusted)
        if not launch.trusted:
            env = {**launch.env, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}
            launch = replace(launch, env=env)
        with ExitStack() as until_ready:
            if servers["file"]:
                until_ready.callback(_remove, servers["file"])

            async def tell(update: Update) -> None:
                if isinstance(update, Ready):
                    until_ready.close()
                await emit(update)

            async with launch.open(command_line(launch, servers["file"])) as process:
                await _converse(launch, process, inventory, inputs, tell)


async def _converse(
    launch: Launch,
    process: JsonLines,
    inventory: Inventory,
    inputs: trio.abc.ReceiveChannel[Input],
    emit: Emit,
) -> None:
    protocol = Protocol(inventory)

    async def deliver(outcomes: Iterable[Update | Message]) -> None:
        for outcome in outcomes:
            await (process.send(outcome) if isinstance(outcome, dict) else emit(outcome))

    async def feed() -> None:
        greetings = {each: control(each, each) for each in GREETINGS}
        if launch.claim:
            greetings["initialize"]["request"]["hooks"] = locks.HOOKS
        await deliver(greetings.values())
        async for given in inputs:
            await deliver(protocol.send(given))

    async def watch_servers() -> None:
        await trio.sleep(_SERVER_POLL_SECONDS)
        while inventory.connecting or not protocol.ready:
            await process.send(control("mcp_status", "mcp_status"))
            await trio.sleep(_SERVER_POLL_SECONDS)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(feed)
        nursery.start_soon(watch_servers)
        while True:
            match message := await process.receive():
                case {"request": {"subtype": "hook_callback", "input": {"tool_input": dict(edit)}}}:
                    verdict = await locks.verdict(launch, edit)
                    await process.send(response(message["request_id"], response=verdict))
                case _:
                    await deliver(protocol.receive(message))


def command_line(launch: Launch, servers_file: str | None = None) -> list[str]:
    command = ["claude", "-p", "--verbose", "--include-partial-messages"]
    options = {
        "--input-format": "stream-json",
        "--output-format": "stream-json",
        "--permission-prompt-tool": "stdio",
        "--model": launch.model,
        "--permission-mode": launch.mode,
        "--resume": launch.resume,
        "--append-system-prompt": launch.instructions,
        "--allowedTools": ",".join(f"mcp__{each.name}" for each in launch.mcp_servers),
    }
    if not launch.trusted:
        # The first keeps a cloned folder's hooks and .mcp.json from running with no prompt.
        # It also hides CLAUDE.md, which the second brings back.
        options |= {"--setting-sources": "user", "--add-dir": launch.cwd}
    command += [part for name, value in options.items() if value for part in (name, value)]
    if launch.mcp_selection is not None:
        command.append("--strict-mcp-config")
    own = {
        each.name: {"command": each.command, "args": each.args, "env": each.env, "alwaysLoad": True}
        for each in launch.mcp_servers
    }
    configs = [servers_file] if servers_file else []
    if own:
        configs.append(orjson.dumps({"mcpServers": own}).decode())
    return [*command, "--mcp-config", *configs] if configs else command


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
