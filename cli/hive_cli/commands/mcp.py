from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("mcp", "Hive's MCP server, which every agent is given.", default="serve")


@command(app, in_place=True)
def serve(hive: Invocation) -> None:
    """Serve Hive's tools on stdin and stdout."""
    from hive_cli.mcp.server import serve_stdio  # The SDK takes half a second to import.

    serve_stdio(hive.api)
