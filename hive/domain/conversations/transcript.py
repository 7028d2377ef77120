"""A conversation's turns, put together from its events."""

from collections.abc import Iterable, Iterator
from typing import Any

from hive.domain.conversations import events
from hive.log.events import Record

Json = dict[str, Any]

# Room for a long conversation in any current model's window, beside the new prompt.
_LONGEST_RECAP = 100_000


def item(record: Record) -> Json | None:
    """One step of a turn, as clients get it live and in the transcript."""
    step: Json
    match event := record.event:
        case events.TurnRequested():
            step = {"type": "prompt", "text": event.prompt, "by": record.actor["name"]}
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


def turns_newest_first(records: Iterable[Record]) -> Iterator[Json]:
    """Takes the conversation's records newest first, and reads only as many as it needs."""
    steps: dict[str, list[Json]] = {}
    for step in filter(None, map(item, records)):
        steps.setdefault(step["turn"], []).append(step)
        if step["type"] == "prompt":
            yield _turn(steps.pop(step["turn"])[::-1])


def recap(earlier: Iterable[Json]) -> str | None:
    """Earlier turns, given newest first, for a provider that has not seen them."""
    kept: list[str] = []
    room = _LONGEST_RECAP
    for turn in earlier:
        text = f"User: {turn['prompt'] or ''}\n\nYou: {turn['reply']}"
        kept.append(text[-room:])
        if (room := room - len(text)) <= 0:
            kept.append("(Anything earlier is left out.)")
            break
    if not kept:
        return None
    body = "\n\n".join(reversed(kept))
    return f"This conversation has earlier turns:\n\n<earlier>\n{body}\n</earlier>"


def _turn(steps: list[Json]) -> Json:
    first, last = steps[0], steps[-1]
    unfinished = "queued" if last is first else "running"
    return {
        "id": first["turn"],
        "at": first["at"],
        "by": first["by"],
        "prompt": first["text"],
        "reply": "\n\n".join(step["text"] for step in steps if step["type"] == "text"),
        "outcome": last.get("outcome", unfinished),
        "error": last.get("error"),
        "usage": last.get("usage"),
        "items": steps,
    }
