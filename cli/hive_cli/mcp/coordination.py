"""The tools by which agents wait for each other."""

import orjson

from hive.errors import Invalid
from hive_cli.client import HERE, Client, given, path
from hive_cli.lane_words import lane_line, lane_outcome, slot_words
from hive_cli.mcp.board import CARDS, COLUMN
from hive_cli.mcp.tools import (
    NUMBER,
    ROOM,
    SWITCH,
    TEXT,
    Json,
    list_of,
    offset_in,
    one_of,
    page,
    tool,
)
from hive_cli.waiting import inbox_words, wait_words

# Agent CLIs give up on a tool call after a minute or so.
_TOOL_SECONDS = {"timeoutSeconds": 50}


@tool(ack=list_of(TEXT))
def hive_inbox(api: Client, arguments: Json) -> str:
    """Read your new tasks, messages and wakes. Once you have acted on a task or message, ack it."""
    return inbox_words(orjson.loads(api.post("/inbox", arguments | {"mostCharacters": ROOM})))


@tool(
    cards=CARDS,
    changes=list_of(one_of("column", "comment", "verdict", "agent")),
    column=COLUMN,
    fresh=SWITCH,
    wake=SWITCH,
    limitMinutes=NUMBER,
    timeoutSeconds=NUMBER,
    since=TEXT,
    cancel=SWITCH,
    lanes=list_of(TEXT),
    events=list_of(TEXT),
)
def hive_wait_for_tasks(api: Client, arguments: Json) -> str:
    """Wait for cards to change or reach a column (fresh: only its next move there). With wake it
    answers at once: end your turn, and Hive wakes you. lanes (ids or "all") watches lanes."""
    reply = orjson.loads(api.post("/tasks/wait", _TOOL_SECONDS | arguments))
    return wait_words(reply) + (f"\nsince: {reply['since']}" if "since" in reply else "")


@tool(
    agents=list_of({"type": "object", "properties": {"project": TEXT, "agent": TEXT}}),
    timeoutSeconds=NUMBER,
    ignoreBackground=SWITCH,
    wake=SWITCH,
    limitMinutes=NUMBER,
    cancel=SWITCH,
)
def hive_wait_for_agents(api: Client, arguments: Json) -> str:
    """Wait until agents (default: all working) finish. With wake, end your turn and be woken."""
    reply = orjson.loads(api.post("/agents/wait", _TOOL_SECONDS | arguments))
    return ("Timed out.\n" if reply.get("timedOut") else "") + wait_words(reply)


@tool(
    {"action": one_of("claim", "release", "status")},
    branch=TEXT,
    cards=CARDS,
    timeoutSeconds=NUMBER,
)
def hive_merge_slot(api: Client, arguments: Json) -> str:
    """Hold the slot while you merge into a branch. If claim says not yet, claim again."""
    route, action = path("projects", HERE, "merge-slot"), arguments.pop("action")
    if action == "status":
        return slot_words(api.read(route, branch=arguments.get("branch")))
    if action not in ("claim", "release"):
        raise Invalid("action is claim, release or status.")
    return slot_words(orjson.loads(api.post(f"{route}/{action}", _TOOL_SECONDS | arguments)))


@tool(
    {"action": one_of("start", "join", "end", "list")},
    cards=CARDS,
    builder=TEXT,
    reviewer=TEXT,
    rounds=NUMBER,
    waitMinutes=NUMBER,
    name=TEXT,
    lane=TEXT,
    mergeCommit=TEXT,
    abandoned=SWITCH,
    all=SWITCH,
    offset=NUMBER,
)
def hive_lane(api: Client, arguments: Json) -> str:
    """Record a card loop: its builder starts it, its reviewer joins, and a merge ends it."""
    match arguments.pop("action"):
        case "list":
            lanes = api.read("/lanes", **given(all=arguments.get("all")))
            return page("\n".join(map(lane_line, lanes)), offset_in(arguments)) or "No lanes."
        case "start":
            return lane_outcome(orjson.loads(api.post("/lanes", {"project": HERE} | arguments)))
        case "join":
            return lane_outcome(
                orjson.loads(api.post("/lanes/join", {"project": HERE} | arguments))
            )
        case "end" if arguments.get("lane"):
            return lane_line(
                orjson.loads(api.post(path("lanes", arguments["lane"], "end"), arguments))
            )
    raise Invalid("action is start, join, list, or end with a lane.")
