import copy
from typing import Any

import trio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from hive import __version__
from hive.errors import HiveError
from hive_cli.client import Client
from hive_cli.mcp import board, coordination, notes, projects, skills  # noqa: F401 (they fill TOOLS)
from hive_cli.mcp.measuring import Reporter
from hive_cli.mcp.tools import LONGEST_REPLY, TOOLS, Tool


def serve_stdio(
    api: Client,
    name: str = "hive",
    tools: dict[str, Tool] = TOOLS,
    instructions: str = "",
) -> None:
    reporter = Reporter(api, tools.values())

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=each.name, description=each.description, input_schema=each.schema)
                for each in tools.values()
            ]
        )

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        # Calls can overlap, and each has a notice of its own.
        arguments, began = params.arguments or {}, trio.current_time()
        call = (tools[params.name], copy.copy(api), arguments)
        text, failed = await trio.to_thread.run_sync(_call, *call, abandon_on_cancel=True)
        reporter.called(params.name, arguments, text, not failed, trio.current_time() - began)
        content = types.TextContent(type="text", text=text)
        return types.CallToolResult(content=[content], is_error=failed)

    server: Server[Any] = Server(
        name,
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing), trio.open_nursery() as nursery:
            nursery.start_soon(reporter.run)
            await server.run(incoming, outgoing, server.create_initialization_options())
            nursery.cancel_scope.cancel()

    trio.run(serve)


def _call(tool: Tool, api: Client, arguments: dict[str, Any]) -> tuple[str, bool]:
    try:
        text, failed = tool.call(api, arguments), False
    except HiveError as error:
        text, failed = f"Hive error: {error}", True
    notice = f"\n{api.notice}" if api.notice else ""
    if len(text) + len(notice) > LONGEST_REPLY:
        ending = f"\n[Cut: the whole reply has {len(text)} characters. Ask for less.]"
        text = text[: LONGEST_REPLY - len(notice) - len(ending)] + ending
    return text + notice, failed
