"""Records as database rows and as the JSON of `hive log`."""

from functools import cache
from typing import Any, NamedTuple

import orjson
from pydantic import TypeAdapter

from hive.errors import Failure, Invalid
from hive.log.events import REGISTRY, Data, Event, Record, UnknownEvent

Row = tuple[int, str, int, str, bytes]
"""Position, stream, version, the event's name, and the rest as JSON."""


class Shipped(NamedTuple):
    """A row on its way to another log, where it gets a position."""

    stream: str
    version: int
    kind: str
    body: bytes


class DamagedLog(Failure):
    def __init__(self, position: int, cause: object) -> None:
        super().__init__(
            f"The log is damaged at position {position} ({cause!r}). Restore it from a backup."
        )


def parts(event: Event) -> tuple[str, int, Data]:
    if isinstance(event, UnknownEvent):
        return event.stored_kind, event.stored_schema, event.data
    return event.kind, event.schema, vars(event)


def build_event(kind: str, schema: int, data: Data) -> Event:
    cls = REGISTRY.get(kind)
    if cls is None or schema > cls.schema:
        return UnknownEvent(kind, schema, data)
    while schema < cls.schema:
        data = cls.upcast(data, schema)
        schema += 1
    # A frozen dataclass's __init__ would be the slowest step of a replay.
    built = object.__new__(cls)
    object.__setattr__(built, "__dict__", data)
    return built


def check_fields(event: Event) -> None:
    """For an event from outside this log. Raises pydantic's ValidationError."""
    if not isinstance(event, UnknownEvent):
        _adapter(event.kind).validator.validate_python(vars(event))


@cache
def _adapter(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter(REGISTRY[kind])


def to_row(record: Record) -> Row:
    kind, schema, data = parts(record.event)
    body = (schema, record.at, record.actor, record.command, record.cause, record.receipt, data)
    return record.position, record.stream, record.version, kind, orjson.dumps(body)


def require_storable(records: list[Record]) -> None:
    """Checked for each command, so that one of them can't fail its whole group's commit."""
    try:
        for record in records:
            to_row(record)
    except orjson.JSONEncodeError as error:
        raise Invalid(f"That can't be stored: {error}.") from error


def from_row(row: Row) -> Record:
    position, stream, version, kind, body = row
    try:
        schema, at, actor, command, cause, receipt, data = orjson.loads(body)
        built = build_event(kind, schema, data)
    except (ValueError, TypeError, KeyError) as error:
        raise DamagedLog(position, error) from error
    return Record(position, stream, version, at, actor, command, cause, built, receipt)


def to_json(record: Record) -> dict[str, Any]:
    kind, schema, data = parts(record.event)
    shown = {
        "position": record.position,
        "type": kind,
        "at": record.at,
        "actor": record.actor,
        "data": data,
        "schema": schema,
        "node": record.node,
        "stream": record.stream,
        "version": record.version,
        "command": record.command,
        "cause": record.cause,
    }
    return shown if record.receipt is None else shown | {"receipt": record.receipt}


def to_line(record: Record) -> bytes:
    return orjson.dumps(to_json(record), option=orjson.OPT_APPEND_NEWLINE)


def from_json(shown: dict[str, Any]) -> Record:
    return Record(
        shown["position"],
        shown["stream"],
        shown["version"],
        shown["at"],
        shown["actor"],
        shown["command"],
        shown["cause"],
        build_event(shown["type"], shown["schema"], shown["data"]),
        shown.get("receipt"),
    )
