import os
import shutil
from contextlib import suppress
from typing import Annotated

import orjson
import typer

from hive.errors import Failure, HiveError
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.mcp.install import AgentCli, install_in, server_entry

app = group("mcp", "Hive's MCP server, which every agent is given.", default="serve")


@command(app, in_place=True)
def serve(hive: Invocation) -> None:
    """Serve Hive's tools on stdin and stdout."""
    from hive_cli.mcp.console import CONSOLE_TOOLS
    from hive_cli.mcp.server import serve_stdio  # The SDK takes half a second to import.
    from hive_cli.mcp.tools import TOOLS

    tools, instructions = TOOLS, ""
    if os.environ.get("HIVE_ROLE") == "assistant":
        from hive_cli.mcp.assistant import assistant_tools

        os.environ.pop("HIVE_API_TOKEN", None)  # Its token is the one in HIVE_API_TOKEN_FILE.
        settings = os.environ.get("HIVE_ASSISTANT_SETTINGS") == "on"
        tools = assistant_tools(os.environ.get("HIVE_ASSISTANT_CONTROL", ""), settings=settings)
    with suppress(HiveError):  # Each tool's reply will say what is wrong.
        guidance = hive.api.read("/guidance")
        instructions = guidance["text"]
        tools = tools | CONSOLE_TOOLS if guidance["console"] else tools
    serve_stdio(hive.api, tools=tools, instructions=instructions)


@command(app, in_place=True)
def chat(hive: Invocation) -> None:
    """Serve a chat's own tools. Hive starts this for a chat that needs them."""
    from hive_cli.mcp import chat_context
    from hive_cli.mcp.server import serve_stdio

    serve_stdio(hive.api, chat_context.SERVER, chat_context.CHAT_TOOLS, "")


@command(app, in_place=True)
def install(
    hive: Invocation,
    clis: Annotated[
        list[AgentCli] | None,
        typer.Argument(
            metavar="[CLI]...",
            help="claude-code, codex or opencode. Default: each that is installed.",
            case_sensitive=False,
        ),
    ] = None,
    show: Annotated[
        bool, typer.Option("--print", help="Only print the entry, for another MCP client.")
    ] = False,
) -> None:
    """Give the board's tools to your own Claude Code, Codex or OpenCode.

    They act with the workspace token. The rest of each one's configuration stays.
    """
    home = hive.api.home
    workspace = hive.api.read("/workspace") if hive.workspace else None
    folder = workspace["path"] if workspace else hive.workspace
    if show:
        hive.out.json(orjson.dumps({"mcpServers": {"hive": server_entry(home, folder)}}))
        return
    installed = (each for each in AgentCli if shutil.which(each.program))
    chosen = list(dict.fromkeys(map(AgentCli, clis or installed)))
    if not chosen:
        raise Failure("None of claude, codex and opencode is on PATH. For another, use --print.")
    for cli in chosen:
        install_in(cli, home, folder)
    words = f"Added Hive's tools to {', '.join(chosen)}. New sessions have them."
    hive.out.data({"installed": chosen}, lambda _: hive.out.line(words))
