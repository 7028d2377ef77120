"""Changes that a forced adoption or a restore left outside a workspace's live history."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from hive.domain.board import events, moves
from hive.domain.board.operations import Operation
from hive.domain.board.requests import CardChange, CardList, NewCard
from hive.domain.cluster.requests import RequestDecided, make_request
from hive.domain.state import State
from hive.domain.subjects import NODE, StreamOpened
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.log.events import Event, Record, event


@event("outside.resubmitted")
class Resubmitted(Event):
    command: str

    def fold(self, state: State, record: Record) -> None:
        state.cluster.resubmitted.add(self.command)


@dataclass(slots=True)
class OutsideCommand:
    records: list[Record] = field(default_factory=list)
    card_ids: dict[int, str] = field(default_factory=dict)
    """Which card each number meant where it was written."""

    def state(self, state: State) -> str:
        if self.records[0].command in state.cluster.resubmitted:
            return "resubmitted"
        if any(isinstance(each.event, RequestDecided) for each in self.records):
            return "decided again"  # The request itself is on a node's stream, so it is not lost.
        return "open" if any(self.operations()) else "not a card change"

    def operations(self) -> Iterator[tuple[Operation, Record]]:
        """Each with its event. What they triggered follows by itself."""
        for record in self.records:
            if record.cause is None and (operation := _operation(record.event)):
                yield operation, record


def outside_commands(
    state: State, workspace: str, records: Iterable[Record]
) -> list[OutsideCommand]:
    """Takes the whole log, in order."""
    live = state.ancestry(state.heads[workspace].stream)
    created: list[Record] = []
    commands: dict[str, OutsideCommand] = {}
    for record in records:
        if record.subject != workspace or isinstance(record.event, StreamOpened):
            continue
        if isinstance(record.event, events.CardCreated):
            created.append(record)
        if record.version > live.get(record.stream, 0):
            commands.setdefault(record.command, OutsideCommand()).records.append(record)
    ids_by_stream: dict[str, dict[int, str]] = {}
    for command in commands.values():
        if (stream := command.records[0].stream) not in ids_by_stream:
            seen = state.ancestry(stream)
            made = (
                vars(each.event) for each in created if each.version <= seen.get(each.stream, 0)
            )
            ids_by_stream[stream] = {each["card"]: each["id"] for each in made}
        command.card_ids = ids_by_stream[stream]
    return list(commands.values())


def resubmit(tx: Transaction, workspace: Workspace, commands: list[OutsideCommand]) -> list[str]:
    """Ask the home for these changes again. Gives the requests' ids."""
    requests = []
    for command in commands:
        if command.state(tx.state) == "open":
            for operation, record in command.operations():
                made = make_request(
                    tx,
                    workspace,
                    operation,
                    queued=True,
                    id_of=command.card_ids.get,
                    creates=vars(record.event).get("id"),
                    repeats=record.id,
                )
                requests.append(made)
            tx.emit(NODE, Resubmitted(command.records[0].command))
    return requests


def _operation(happened: Event) -> Operation | None:
    fields: dict[str, Any]
    match happened:
        case events.CardCreated():
            names = NewCard.model_fields.keys() & vars(happened).keys()
            return Operation("create", NewCard(**{each: vars(happened)[each] for each in names}))
        case moves.CardArchived():
            return Operation("archive", CardList(numbers=[happened.card]))
        case moves.CardRestored():
            return Operation("restore", CardList(numbers=[happened.card]))
        case moves.CardDeleted():
            return Operation("delete", CardList(numbers=[happened.card]))
        case moves.CardMoved():
            fields = {"column": happened.column}
        case moves.CardTransferred():
            fields = {"project": happened.project or ""}
        case events.CardRenamed():
            fields = {"title": happened.title}
        case events.CardDescribed():
            fields = {"description": happened.description}
        case events.CardCommented():
            fields = {"comment": happened.text}
        case events.DecisionRecorded():
            fields = {"decision": happened.text}
        case events.CardLabelled():
            fields = {"labels": happened.labels}
        case events.CardBlocked() | events.CardUnblocked():
            fields = {"blocked": vars(happened).get("reason", "")}
        case events.CardGiven() | events.CardTaken():
            fields = {"agent": happened.name if isinstance(happened, events.CardGiven) else ""}
        case events.DependenciesSet():
            fields = {"blocked_by": happened.cards}
        case events.LinksSet():
            fields = {"links": happened.cards}
        case _:
            return None
    return Operation("change", CardChange(**fields), happened.card)
