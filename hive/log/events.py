"""Events, the envelope around them, and the registry that names them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NotRequired, TypeVar, dataclass_transform

from typing_extensions import TypedDict

Data = dict[str, Any]


class Actor(TypedDict):
    role: str
    name: str
    id: NotRequired[str]


class Receipt(TypedDict):
    """Kept on a command's first event, so that a repeat of its request gets the same outcome."""

    key: str
    request: str
    result: Any
    events: int


class Event:
    """A fact. Its fields hold only JSON values."""

    kind: ClassVar[str]
    schema: ClassVar[int]
    text_fields: ClassVar[tuple[str, ...]]

    @classmethod
    def upcast(cls, data: Data, schema: int) -> Data:
        """Turn data of an earlier `schema` into data of the next one."""
        raise NotImplementedError(f"{cls.kind} has no upcast from schema {schema}")

    def tag(self, subject: str) -> str | None:
        """The key under which the log indexes this event, if any."""
        return None

    def fold(self, state: Any, record: "Record") -> None:
        raise NotImplementedError


@dataclass(slots=True)
class Record:
    """An event in its envelope. Only `position` differs between nodes."""

    position: int
    stream: str
    version: int
    at: str
    actor: Actor
    command: str
    cause: str | None
    event: Event
    receipt: Receipt | None = None

    @property
    def subject(self) -> str:
        return self.stream.partition("/")[0]

    @property
    def node(self) -> str:
        return self.stream.split("/")[1]

    @property
    def id(self) -> str:
        return f"{self.stream}@{self.version}"


def stream_id(subject: str, node: str, run: str) -> str:
    """Naming the daemon's run gives every stream one writer, even after a restore."""
    return f"{subject}/{node}/{run}"


REGISTRY: dict[str, type[Event]] = {}

E = TypeVar("E", bound=Event)


@dataclass_transform(frozen_default=True)
def event(
    kind: str, *, schema: int = 1, text: tuple[str, ...] = ()
) -> Callable[[type[E]], type[E]]:
    """Register an event under its stable name. `text` lists the fields that erasure blanks."""

    def register(cls: type[E]) -> type[E]:
        if kind in REGISTRY:
            raise TypeError(f"two events are named {kind}")
        cls.kind, cls.schema, cls.text_fields = kind, schema, text
        REGISTRY[kind] = dataclass(frozen=True)(cls)
        return cls

    return register


UNKNOWN_TAG = "?"


@dataclass(frozen=True)
class UnknownEvent(Event):
    """An event of a newer Hive, kept as it came."""

    kind: ClassVar[str] = "unknown"

    stored_kind: str
    stored_schema: int
    data: Data

    def tag(self, subject: str) -> str:
        """So that a later build finds it, and gives it its own."""
        return UNKNOWN_TAG

    def fold(self, state: Any, record: Record) -> None:
        pass
