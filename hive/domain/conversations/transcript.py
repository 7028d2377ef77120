"""A conversation's turns, put together from its events."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hive.domain.conversations import events
from hive.domain.conversations.chat_events import TurnCopied
from hive.domain.conversations.model import with_files
from hive.domain.conversations.order import Spot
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
            step |= {"files": event.files, "node": record.node}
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


def turns_newest_first(
    order: Sequence[Spot], records: Iterable[Record], *, removed: bool = False
) -> Iterator[Json]:
    """The turns in `order`, from the conversation's records, which come newest first.

    It reads only as many as it needs. `removed` adds the turns taken out of the queue.
    """
    read: dict[str, list[tuple[str, Json]]] = {}
    unread = _steps_newest_first(records)
    for spot in reversed(order):
        own = read.setdefault(spot.turn, [])
        while not own or own[-1][1]["type"] != "prompt":
            stream, step = next(unread)
            read.setdefault(step["turn"], []).append((stream, step))
        turn = _turn(_settled(read.pop(spot.turn), spot.stream))
        if removed or turn["outcome"] != "stopped" or ran(turn["items"]):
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


def _steps_newest_first(records: Iterable[Record]) -> Iterator[tuple[str, Json]]:
    for record in records:
        if isinstance(record.event, TurnCopied):
            yield from ((record.stream, step) for step in reversed(record.event.steps))
        elif step := item(record):
            yield record.stream, step


def _settled(newest_first: list[tuple[str, Json]], stream: str) -> list[Json]:
    """A later run of a daemon ends the turns that it finds open, but their own ending counts."""
    steps = [step for source, step in reversed(newest_first) if source == stream]
    if steps[-1]["type"] == "ended":
        return steps
    endings = {source: step for source, step in newest_first if step["type"] == "ended"}
    return [*steps, endings[min(endings)]] if endings else steps


def ran(steps: list[Json]) -> bool:
    return any(step["type"] == "started" for step in steps)


def _turn(steps: list[Json]) -> Json:
    first, last = steps[0], steps[-1]
    unfinished = "queued" if last is first else "running"
    return {
        "id": first["turn"],
        "at": first["at"],
        "by": first["by"],
        "node": first["node"],
        "prompt": first["text"],
        "files": first["files"],
        "reply": "\n\n".join(step["text"] for step in steps if step["type"] == "text"),
        "outcome": last.get("outcome", unfinished),
        "error": last.get("error"),
        "usage": last.get("usage"),
        "items": steps,
    }
