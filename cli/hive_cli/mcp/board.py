import orjson

from hive.domain.board.model import COLUMNS
from hive.domain.wording import cut
from hive_cli.cards import change_sentence, facts, order_sentence, row_line
from hive_cli.client import HERE, Client, path
from hive_cli.mcp.tools import (
    NUMBER,
    ROOM,
    SWITCH,
    TEXT,
    Json,
    fitting,
    list_of,
    offset_in,
    one_of,
    page,
    tool,
)

COLUMN = one_of(*COLUMNS)
CARDS = list_of(NUMBER)
_POSITION = one_of("top", "bottom")
_SHORT = {"reply": "short"}
_MOST_ROWS = 200


@tool(column=COLUMN, archived=SWITCH, details=SWITCH, offset=NUMBER)
def hive_list_tasks(api: Client, arguments: Json) -> str:
    """List the board's cards in priority order, a line each. details adds descriptions."""
    offset, details = offset_in(arguments), arguments.pop("details", False)
    query = arguments | {"offset": offset, "limit": _MOST_ROWS}
    if details:
        query |= {"limit": _MOST_ROWS // 4}
    reply = api.request("GET", "/tasks", query=query | {"view": "full" if details else "short"})
    lines = fitting(
        [cut(_card_head(each), ROOM // 4) if details else row_line(each) for each in reply.json()]
    )
    total, end = int(reply.headers["x-total-count"]), offset + len(lines)
    if end < total:
        lines.append(f"[Cards {offset + 1}-{end} of {total}. Call again with offset: {end}.]")
    return "\n".join(lines) or (f"No cards past {total}." if total else "No cards.")


@tool(
    {"number": NUMBER},
    comments=NUMBER,
    latestComment=SWITCH,
    summary=SWITCH,
    history=SWITCH,
    offset=NUMBER,
)
def hive_read_task(api: Client, arguments: Json) -> str:
    """Read a card: decisions, description and comments. comments keeps the newest n;
    latestComment gives only the newest; summary gives each comment's first line."""
    route, offset = path("tasks", arguments.pop("number")), offset_in(arguments)
    if arguments.pop("latestComment", False):
        comment = api.read(f"{route}/comments/latest", summary=arguments.get("summary"))["comment"]
        return page(_comment(comment), offset) if comment else "It has no comments."
    card = api.read(route, **{"history": False} | arguments)
    parts = [_card_head(card)]
    if comments := card["comments"]:
        total = len(comments) + card.get("commentsOmitted", 0)
        parts.append(f"Comments ({len(comments)} of {total}), newest first:")
        parts += map(_comment, reversed(comments))
    if history := card.get("history"):
        parts.append("History:\n" + "\n".join(f"{e['at']} {e['by']}: {e['what']}" for e in history))
    return page("\n\n".join(parts), offset)


@tool(
    {"title": TEXT},
    description=TEXT,
    project=TEXT,
    agent=TEXT,
    column=COLUMN,
    labels=list_of(TEXT),
    blocked=TEXT,
    blockedBy=CARDS,
    links=CARDS,
)
def hive_create_task(api: Client, arguments: Json) -> str:
    """Add a card, to todo by default. Answers with its number."""
    return change_sentence(orjson.loads(api.post("/tasks", {"project": HERE} | arguments | _SHORT)))


@tool(
    {"number": NUMBER},
    comment=TEXT,
    column=COLUMN,
    position=_POSITION,
    before=NUMBER,
    blocked=TEXT,
    title=TEXT,
    description=TEXT,
    agent=TEXT,
    labels=list_of(TEXT),
    blockedBy=CARDS,
    links=CARDS,
    decision=TEXT,
    review=one_of("start", "passed", "failed"),
)
def hive_update_task(api: Client, arguments: Json) -> str:
    """Change, move or comment on a card. Lists replace; an empty blocked or agent clears it.
    decision records what the user decided. To review: review start alone, then passed (with
    column passed) or failed, with the verdict as the comment."""
    route = path("tasks", arguments.pop("number"))
    return change_sentence(orjson.loads(api.patch(route, arguments | _SHORT)))


@tool(
    {"numbers": CARDS},
    column=COLUMN,
    position=_POSITION,
    blocked=TEXT,
    labels=list_of(TEXT),
    agent=TEXT,
)
def hive_update_tasks(api: Client, arguments: Json) -> str:
    """Make the same change to up to 100 cards. Each is changed or refused by itself."""
    outcome = orjson.loads(api.post("/tasks/batch", arguments | _SHORT))
    refused = (f"#{each['number']} refused: {each['error']}" for each in outcome["refused"])
    return "\n".join(
        cut(line, 180) for line in [*refused, *map(change_sentence, outcome["changed"])]
    )


@tool({"column": COLUMN, "cards": CARDS})
def hive_reorder_tasks(api: Client, arguments: Json) -> str:
    """Put cards at the top of their column, highest priority first."""
    order = orjson.loads(api.post("/tasks/reorder", arguments | _SHORT))
    return f"{order_sentence(order)} It has {order['count']} cards."


def _card_head(card: Json) -> str:
    lines = [f"#{card['number']} {card['title']}"]
    lines += (f"{label}: {value}" for label, value in facts(card) if value)
    lines += (f"The user decided: {each['text']}" for each in card.get("decisions", []))
    return "\n".join([*lines, card["description"]]).strip()


def _comment(comment: Json) -> str:
    more = f" [first line of {comment['length']} characters]" if "length" in comment else ""
    return f"{comment['by']}, {comment['at']}:\n{comment['text']}{more}"
