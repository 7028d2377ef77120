"""The developer console: redacted events of the sources that the user has open, in memory."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import orjson
import trio

from hive.domain.callers import Caller
from hive.engine.engine import Engine
from hive.log.events import Record
from hive.runtime.redaction import redacted
from hive.times import iso

Json = dict[str, Any]

KINDS = (
    *("hook", "statusline", "transcript", "terminal", "input", "launch", "exit"),
    *("api", "hook-server", "watch", "merge-slot", "progress"),
)
MOST_EVENTS, MOST_BYTES = 500, 2**20
_LARGEST_PAYLOAD = 16 * 1024
_OF_A_SESSION = {
    "session.started": "launch",
    "session.ended": "exit",
    "turn.requested": "input",
    "turn.stop_requested": "input",
    "approval.answered": "input",
    "approval": "hook",
    "session": "statusline",
    "turn": "transcript",
    "tool": "transcript",
}
_OF_HIVE = {"watch": "watch", "slot": "merge-slot", "progress": "progress"}
_ROW = ("seq", "at", "kind", "name", "summary", "truncated")


def row_of(event: Json) -> Json:
    return {name: event[name] for name in _ROW if name in event}


@dataclass
class Capture:
    events: deque[Json] = field(default_factory=deque)
    grown: trio.Event = field(default_factory=trio.Event)
    consoles: int = 0
    _size: int = 0

    def add(self, event: Json) -> None:
        self.events.append(event)
        self._size += len(orjson.dumps(event))
        while len(self.events) > MOST_EVENTS or self._size > MOST_BYTES:
            self._size -= len(orjson.dumps(self.events.popleft()))
        self.grown.set()
        self.grown = trio.Event()


class Console:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.captures: dict[str, Capture] = {}
        """By agent id, or by workspace id for Hive's own events."""
        self._seq = 0
        engine.listen(self._committed)

    @contextmanager
    def open(self, source: str) -> Iterator[Capture]:
        capture = self.captures.setdefault(source, Capture())
        capture.consoles += 1
        try:
            yield capture
        finally:
            capture.consoles -= 1
            if not capture.consoles:
                del self.captures[source]

    def request(self, workspace: str, caller: Caller, route: str, measures: Json) -> None:
        """`route` is a template, and `measures` are numbers."""
        raw = {"role": caller.role, "agent": caller.id} | measures
        for source in (caller.id, workspace):
            if capture := self.captures.get(source or ""):
                self._add(capture, iso(self._engine.now()), "api", route, raw, {})

    def _committed(self, records: list[Record]) -> None:
        if not self.captures:
            return
        state = self._engine.state
        commands: dict[str, list[Record]] = {}
        for record in records:
            commands.setdefault(record.command, []).append(record)
        for record in records:
            name, data = record.event.kind, vars(record.event)
            family = name.partition(".")[0]
            if kind := _OF_A_SESSION.get(name) or _OF_A_SESSION.get(family):
                conversation = state.conversations.get(record.subject)
                source = conversation.agent if conversation else data.get("agent")
            else:
                kind, source = _OF_HIVE.get(family), record.subject
            if kind and (capture := self.captures.get(source or "")):
                made = _made(record, commands[record.command])
                self._add(capture, record.at, kind, name, redacted(data), made)

    def _add(self, capture: Capture, at: str, kind: str, name: str, raw: Json, made: Json) -> None:
        self._seq += 1
        plain = [(key, value) for key, value in raw.items() if isinstance(value, str | int | float)]
        summary = " ".join(f"{key}={value}" for key, value in plain if key not in ("agent", "turn"))
        event = {"seq": self._seq, "at": at, "kind": kind, "name": name, "summary": summary[:200]}
        if len(orjson.dumps(raw)) > _LARGEST_PAYLOAD:
            raw, event["truncated"] = dict.fromkeys(raw, "<left out>") | dict(plain), True
        capture.add(event | {"raw": raw, "made": made})


def _made(record: Record, of_its_command: list[Record]) -> Json:
    """The events that this one caused, and the status that it set."""
    caused = [each.event for each in of_its_command if each.cause == record.id]
    made: Json = {"events": [each.kind for each in caused[:20]]} if caused else {}
    statuses = [vars(each)["status"] for each in caused if each.kind == "session.status_changed"]
    return made | {"status": statuses[-1]} if statuses else made
