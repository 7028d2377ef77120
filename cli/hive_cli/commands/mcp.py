from contextlib import suppress

from hive.errors import HiveError
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("mcp", "Hive's MCP server, which every agent is given.", default="serve")


@command(app, in_place=True)
def serve(hive: Invocation) -> None:
    """Serve Hive's tools on stdin and stdout."""
    from hive_cli.mcp.server import serve_stdio  # The SDK takes half a second to import.

    instructions = ""
    with suppress(HiveError):  # Each tool's reply will say what is wrong.
        instructions = hive.api.read("/guidance")["text"]
    serve_stdio(hive.api, instructions=instructions)


@command(app, in_place=True)
def chat(hive: Invocation) -> None:
    """Serve a chat's own tools. Hive starts this for a chat that needs them."""
    from hive_cli.mcp import chat_context
    from hive_cli.mcp.server import serve_stdio

    serve_stdio(hive.api, chat_context.SERVER, chat_context.CHAT_TOOLS, "")
