"""A client of Hive's own MCP servers."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

import trio

from hive import __version__
from hive.plugin import Failure, JsonRpc, Launch
from hive_openrouter.tools import Json, offer

_PROTOCOL = "2025-06-18"


@dataclass(frozen=True)
class ServerTool:
    rpc: JsonRpc
    name: str
    offered: Json

    async def use(self, arguments: Json) -> str:
        result = await self.rpc.call("tools/call", name=self.name, arguments=arguments)
        text = "\n".join(part.get("text", "") for part in result.get("content", []))
        if result.get("isError"):
            raise Failure(text)
        return text


@asynccontextmanager
async def server_tools(launch: Launch) -> AsyncIterator[dict[str, ServerTool]]:
    tools = {}
    async with AsyncExitStack() as stack:
        for server in launch.mcp_servers:
            own = replace(launch, env={**launch.env, **server.env})
            rpc = JsonRpc(await stack.enter_async_context(own.open([server.command, *server.args])))
            nursery = await stack.enter_async_context(trio.open_nursery())
            stack.callback(nursery.cancel_scope.cancel)
            nursery.start_soon(rpc.serve, rpc.refuse)
            client = {"name": "hive", "version": __version__}
            await rpc.call(
                "initialize", protocolVersion=_PROTOCOL, capabilities={}, clientInfo=client
            )
            await rpc.notify("notifications/initialized")
            for each in (await rpc.call("tools/list"))["tools"]:
                offered = offer(each["name"], each.get("description"), each["inputSchema"])
                tools[each["name"]] = ServerTool(rpc, each["name"], offered)
        yield tools
