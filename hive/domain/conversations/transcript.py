"""A conversation's turns, put together from its events."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from hive.domain.conversations import events
from hive.domain.conversations.chat_events import TurnCopied
from hive.domain.conversations.model import with_files
from hive.log.events import Record

Json = dict[str, Any]

UNFINISHED = ("queued", "running")

# Room for a long conversation in any current model's window, beside the new prompt.
_LONGEST_RECAP = 100_000


def item(record: Record) -> Json | None:
    """One step of a turn, as clients get it live and in the transcript."""
    step: Json
    match event := record.event:
        case events.TurnRequested():
            step = {"type": "prompt", "text": event.prompt, "by": record.actor["name"]}
            step["files"] = event.files
        case events.TurnStarted():
            step = {"type": "started"}
        case events.TurnSaid():
            step = {"type": "text", "text": event.text}
        case events.TurnThought():
            step = {"type": "thinking", "text": event.text}
        case events.ToolCallMade():
            step = {"type": "tool", "call": event.call, "tool": event.tool, "input": event.input}
        case events.ToolCallEnded():
            step = {"type": "result", "call": event.call, "output": event.output}
            step["failed"] = event.failed
        case events.ApprovalRequested():
            step = {"type": "approval", "id": event.approval, "tool": event.tool}
            step |= {"input": event.input, "questions": event.questions}
        case events.ApprovalAnswered():
            step = {"type": "answer", "id": event.approval, "allowed": event.allowed}
            step["answers"] = event.answers
        case events.ApprovalWithdrawn():
            step = {"type": "withdrawn", "id": event.approval}
        case events.TurnEnded():
            step = {"type": "ended", "outcome": event.outcome, "error": event.error}
            step["usage"] = event.usage
        case _:
            return None
    return step | {"turn": event.turn, "at": record.at}


def turns_newest_first(records: Iterable[Record], *, removed: bool = False) -> Iterator[Json]:
    """Takes the conversation's records newest first, and reads only as many as it needs.

    Turns stand in the order that they ran. `removed` adds those taken out of the queue.
    """
    steps: dict[str, list[Json]] = {}
    order: deque[list[Json]] = deque()
    for step in _steps_newest_first(records):
        own = steps.setdefault(step["turn"], [])
        if step["type"] == "started" or (step["type"] == "prompt" and not ran(own)):
            order.append(own)
        own.append(step)
        while order and order[0][-1]["type"] == "prompt":
            whole = order.popleft()
            turn = _turn(steps.pop(whole[0]["turn"])[::-1])
            if removed or turn["outcome"] != "stopped" or ran(whole):
                yield turn


def recap(earlier: Iterable[Json]) -> str | None:
    """Earlier turns, given newest first, for a provider that has not seen them."""
    kept: list[str] = []
    room = _LONGEST_RECAP
    for turn in earlier:
        text = f"User: {with_files(turn['prompt'] or '', turn['files'])}\n\nYou: {turn['reply']}"
        kept.append(text[-room:])
        if (room := room - len(text)) <= 0:
            kept.append("(Anything earlier is left out.)")
            break
    if not kept:
        return None
    body = "\n\n".join(reversed(kept))
    return f"This conversation has earlier turns:\n\n<earlier>\n{body}\n</earlier>"


def _steps_newest_first(records: Iterable[Record]) -> Iterator[Json]:
    for record in records:
        if isinstance(record.event, TurnCopied):
            yield from reversed(record.event.steps)
        elif step := item(record):
            yield step


def ran(steps: list[Json]) -> bool:
    return any(step["type"] == "started" for step in steps)


def _turn(steps: list[Json]) -> Json:
    first, last = steps[0], steps[-1]
    unfinished = "queued" if last is first else "running"
    return {
        "id": first["turn"],
        "at": first["at"],
        "by": first["by"],
        "prompt": first["text"],
        "files": first["files"],
        "reply": "\n\n".join(step["text"] for step in steps if step["type"] == "text"),
        "outcome": last.get("outcome", unfinished),
        "error": last.get("error"),
        "usage": last.get("usage"),
        "items": steps,
    }
