"""`hive mcp` through the official client."""

from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters, stdio_client


@asynccontextmanager
async def mcp_session(daemon, variables=None, *arguments):
    """`variables` are an agent's, from `daemon.session`."""
    server = StdioServerParameters(
        command=str(daemon.bin / "hive"),
        args=["mcp", *arguments],
        env=daemon.env | (variables or {}),
        cwd=daemon.folder,
    )
    with (daemon.root / "mcp-errors").open("a") as errors:
        async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session


async def call_tool(session, name, /, *, refused=False, **arguments):
    result = await session.call_tool(name, arguments)
    [content] = result.content
    assert result.is_error == refused, content.text
    return content.text
