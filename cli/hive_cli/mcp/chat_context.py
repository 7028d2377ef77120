"""The tools of hive-chat-context. The token says which chat they act on."""

from hive.domain.conversations.context import SERVER
from hive_cli.client import Client
from hive_cli.mcp.tools import NUMBER, TEXT, TOOLS, Json, offset_in, page, tool

__all__ = ["CHAT_TOOLS", "SERVER"]


@tool({"title": TEXT})
def hive_set_chat_title(api: Client, arguments: Json) -> str:
    """Rename this chat: 3 to 7 words, at most 64 characters."""
    api.post("/chat-context/title", arguments)
    return "The title is set."


@tool(offset=NUMBER)
def hive_list_context(api: Client, arguments: Json) -> str:
    """List the files and folders attached to this chat, with each one's node, whether it can be
    reached, the time of its snapshot, and a folder's files."""
    offset, attached = offset_in(arguments), api.read("/chat-context")
    lines = [f"Attachments: {len(attached)}", *map(_heading, attached)]
    for each in attached:
        if each["files"]:
            more = ", and more past the limit of a listing" if each["truncated"] else ""
            lines.append(
                f"\nFiles in {each['path']} on {each['node']} ({len(each['files'])}{more}):"
            )
            lines += (f"{each['path'].rstrip('/')}/{name}" for name in each["files"])
    return page("\n".join(lines), offset)


@tool({"path": TEXT}, node_id=TEXT, offset=NUMBER)
def hive_read_context_file(api: Client, arguments: Json) -> str:
    """Read one attached text file. path is exactly as hive_list_context reports it; node_id is
    needed only if two nodes have that path."""
    query = {"path": arguments["path"], "nodeId": arguments.get("node_id")}
    read = api.read("/chat-context/file", **query, offset=offset_in(arguments))
    text = str(read["text"])
    if read["stale"]:
        text = (
            f"[Stale: its node is offline. This is a snapshot from {read['snapshotAt']}.]\n{text}"
        )
    if read["end"] >= read["size"]:
        return text
    rest = f"[Cut at {read['end']} of {read['size']} bytes. Call again with offset: {read['end']}.]"
    return f"{text}\n{rest}"


# They are for chats alone, so they leave the table that agents are served from.
CHAT_TOOLS = {
    run.__name__: TOOLS.pop(run.__name__)
    for run in (hive_set_chat_title, hive_list_context, hive_read_context_file)
}


def _heading(attached: Json) -> str:
    at = attached["snapshotAt"]
    if attached["reachable"]:
        state = f"reachable, read live{f', snapshot from {at}' if at else ''}"
    else:
        state = f"offline, stale snapshot from {at}" if at else "unavailable, with no snapshot"
    where = f"label {attached['label']}, node {attached['node']}, node_id {attached['nodeId']}"
    return f"{attached['kind']} {attached['path']} ({where}): {state}"
