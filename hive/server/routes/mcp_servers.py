from hive.runtime.workspace_servers import definitions, on_for_all
from hive.server.call import Call, Json
from hive.server.table import READERS, route


@route("GET", "/v1/mcp", READERS)
async def list_mcp_servers(call: Call) -> list[Json]:
    """The MCP servers that the workspace defines, without their definitions."""
    on = on_for_all(call.state, call.workspace)
    return [
        {
            "name": name,
            "description": each.description,
            "globallyEnabled": name in on,
            "error": each.error,
        }
        for name, each in definitions(call.workspace).items()
    ]
