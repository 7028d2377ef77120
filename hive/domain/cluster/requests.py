"""A card change made on another node is a request, which the workspace's home decides once."""

from collections.abc import Callable
from typing import Any

from hive.domain.board.operations import Operation, perform, renumbered, stored_operation
from hive.domain.callers import SCRIPT, USER, Caller
from hive.domain.cluster.model import PendingRequest
from hive.domain.notifications import notify
from hive.domain.state import State
from hive.domain.subjects import NODE, WorkspaceEvent
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Failure, HiveError, NotFound
from hive.log.events import Event, Record, event
from hive.times import SECOND, millis

PATIENCE_SECONDS = 10
"""How long a caller waits for its outcome before the request counts as queued."""


@event("request.made", text=("arguments",))
class RequestMade(Event):
    """`cards` has the id of each number: a forced adoption can give a number to another card."""

    request: str
    workspace: str
    queued: bool
    operation: str
    arguments: dict[str, Any]
    cards: dict[str, str]
    creates: str | None
    repeats: str | None = None
    """The event, outside the history, whose change it asks for again."""

    def tag(self, subject: str) -> str:
        return self.request

    def fold(self, state: State, record: Record) -> None:
        state.workspaces[self.workspace].requests[self.request] = PendingRequest(
            self.request,
            record.node,
            record.actor["role"],
            record.at,
            self.queued,
            self.operation,
            self.arguments,
            self.cards,
            self.creates,
            self.repeats,
        )


@event("request.decided")
class RequestDecided(WorkspaceEvent):
    """The changes themselves are the other events of this command."""

    request: str
    status: int
    error: str | None
    result: Any

    def tag(self, subject: str) -> str:
        return self.request

    def apply(self, workspace: Workspace, record: Record) -> None:
        repeats = workspace.requests.pop(self.request).repeats
        if repeats and self.error is None:
            workspace.repeated.add(repeats)


def make_request(
    tx: Transaction,
    workspace: Workspace,
    operation: Operation,
    *,
    queued: bool,
    id_of: Callable[[int], str | None] | None = None,
    creates: str | None = None,
    repeats: str | None = None,
) -> str:
    """Gives its id. `id_of` says which card a number means, if not the one on this board."""
    cards: dict[str, str] = {}

    def note(number: int) -> int:
        card = workspace.board.cards.get(number)
        if known := id_of(number) if id_of else card and card.id:
            cards[str(number)] = known
        elif queued and operation.name != "batch":
            raise NotFound(f"Unknown task #{number}")
        return number

    arguments, request = renumbered(operation.arguments(), note), tx.new_id("q")
    creates = creates or (tx.new_id("k") if operation.name == "create" else None)
    made = RequestMade(
        request, workspace.id, queued, operation.name, arguments, cards, creates, repeats
    )
    tx.emit(NODE, made)
    return request


def waiting_here(state: State) -> list[tuple[str, PendingRequest]]:
    """The requests that this node is to decide, in order, each with its workspace."""
    return [(each.id, request) for each in state.hosted() for request in each.requests.values()]


def requester(request: PendingRequest) -> Caller:
    return USER if request.role == "user" else SCRIPT


def decide_request(
    tx: Transaction, workspace_id: str, request_id: str, fault: str | None = None
) -> None:
    """With `fault`, which is why it could not be carried out, it is refused."""
    workspace = tx.state.workspaces[workspace_id]
    request = workspace.requests.get(request_id)
    if request is None or not tx.state.hosts(workspace):
        return
    if request.repeats and _is_made(tx.state, workspace, request.repeats):
        tx.emit(workspace.id, RequestDecided(request.id, 200, None, None))
        return
    try:
        if fault:
            raise Failure(fault)
        result = perform(tx, workspace, _as_meant(workspace, request), request.creates)
    except HiveError as refusal:
        tx.emit(workspace.id, RequestDecided(request.id, refusal.status, str(refusal), None))
        problem: str | None = str(refusal)
    else:
        tx.emit(workspace.id, RequestDecided(request.id, 200, None, result))
        problem = " ".join(each["error"] for each in result) if isinstance(result, list) else None
    if problem and (request.queued or tx.now - millis(request.at) > PATIENCE_SECONDS * SECOND):
        title = f"A change queued on {tx.state.cluster.name_of(request.node)} was refused"
        message = f"{problem} `hive log --type request.made` has its text ({request.id})."
        notify(tx, title, message, "warning", workspace=workspace.id)


def _is_made(state: State, workspace: Workspace, event_id: str) -> bool:
    """Two nodes can resubmit one change, and a history that had lost can win after all."""
    stream, _, version = event_id.rpartition("@")
    live = state.ancestry(state.heads[workspace.id].stream)
    return event_id in workspace.repeated or int(version) <= live.get(stream, 0)


def _as_meant(workspace: Workspace, request: PendingRequest) -> Operation:
    cards = workspace.board.cards

    def number_of(number: int) -> int:
        meant = request.cards.get(str(number))
        if meant is None or (number in cards and cards[number].id == meant):
            return number
        if found := next((card for card in cards.values() if card.id == meant), None):
            return found.number
        if number in cards:
            raise Conflict(
                f"The card that was #{number} is not on this board; #{number} is another."
            )
        return number

    try:
        return stored_operation(request.operation, renumbered(request.arguments, number_of))
    except (KeyError, TypeError):
        raise Conflict("The workspace's home does not know this kind of change.") from None
