"""The developer console's tool, which is offered only while its setting is on."""

import orjson

from hive_cli.client import Client
from hive_cli.mcp.tools import NUMBER, TEXT, Json, Tool, fitting, list_of, one_of, tools_of

CONSOLE_TOOLS: dict[str, Tool] = {}


@tools_of(CONSOLE_TOOLS)(
    action=one_of("read", "sources"),
    agent=TEXT,
    project=TEXT,
    source=one_of("hive", "assistant"),
    since=NUMBER,
    limit=NUMBER,
    offset=NUMBER,
    kinds=list_of(TEXT),
    seq=list_of(NUMBER),
)
def hive_console(api: Client, arguments: Json) -> str:
    """Read the redacted events that the user's open console has captured. seq: up to 3 in full."""
    query = {
        name: ",".join(map(str, value)) if isinstance(value, list) else value
        for name, value in arguments.items()
        if value not in (None, [])
    }
    if query.pop("action", "read") == "sources":
        return api.get("/console/sources", **query).decode()
    reply = api.read("/console/events", **query)
    if not reply["source"]["capturing"]:
        return f"Nothing is captured: the user has no `hive console` on {reply['source']['label']}."
    if "seq" in query:
        return orjson.dumps({name: reply[name] for name in ("events", "missing")}).decode()
    events = reply["events"]
    rows = fitting([f"{e['seq']} {e['at']} {e['kind']} {e['name']} {e['summary']}" for e in events])
    newest = events[len(rows) - 1]["seq"] if len(rows) < len(events) else reply["newest"] or 0
    more = len(events) - len(rows) + reply.get("newer", 0)
    return "\n".join([*rows, f"{more} newer, {reply.get('older', 0)} older. Next: since {newest}."])
