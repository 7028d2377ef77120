"""An agent reading and acknowledging its deliveries, and others looking at them."""

from typing import Annotated, Any

from pydantic import Field

from hive.domain.deliveries.events import DeliveryAcked, DeliveryReceived
from hive.domain.deliveries.model import KEPT, Delivery
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.watches.wakes import finish_watch
from hive.domain.wording import cut
from hive.domain.workspace import Workspace
from hive.times import MINUTE, millis

Json = dict[str, Any]

OVERDUE_AFTER = 30 * MINUTE


class InboxRequest(Request):
    ack: Annotated[list[str], Field(max_length=200)] | None = None
    wait_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    """How long to wait while there is nothing to read."""
    most_characters: Annotated[int, Field(ge=1)] | None = None
    """Leave unread what would not fit, for a reader whose replies are limited."""


class DeliveryQuery(Request):
    limit: Annotated[int, Field(ge=1)] = 20


def read_inbox(tx: Transaction, workspace: Workspace, agent: str, room: int | None) -> list[str]:
    """Gives the ids that are now received."""
    read: list[str] = []
    for delivery in workspace.mail.unread_by(agent):
        if room is not None and (room := room - len(delivery.text) - 100) < 0 and read:
            break
        watch = workspace.watches.by_agent.get(agent)
        if watch and watch.delivery == delivery.id:
            finish_watch(tx, workspace, watch, "its wake was read")
        tx.emit(workspace.id, DeliveryReceived(agent, delivery.id))
        read.append(delivery.id)
    return read


def inbox_view(workspace: Workspace, agent: str, read: list[str]) -> Json:
    own = workspace.mail.of(agent)
    groups: dict[object, list[Delivery]] = {}
    for each in own:
        if each.id in read:
            together = each.card if each.kind == "card-event" and each.card else each.id
            groups.setdefault(together, []).append(each)
    view: Json = {
        "items": [_item(group) for group in groups.values()],
        "unacked": [
            each.id for each in own if each.received and each.awaits_ack and each.id not in read
        ],
    }
    return view | {"more": left} if (left := len(workspace.mail.unread_by(agent))) else view


def acknowledge(tx: Transaction, workspace: Workspace, agent: str, ids: list[str]) -> Json:
    outcome: dict[str, list[str]] = {"acked": [], "unknown": [], "unread": []}
    for name in dict.fromkeys(ids):
        delivery = workspace.mail.by_agent.get(agent, {}).get(name)
        if delivery is None or delivery.ended:
            outcome["unknown"].append(name)
        elif not delivery.received:
            outcome["unread"].append(name)
        else:
            outcome["acked"].append(name)
            if not delivery.acked:
                tx.emit(workspace.id, DeliveryAcked(agent, name))
    return outcome


def is_overdue(delivery: Delivery, now: int) -> bool:
    return delivery.awaits_ack and now >= millis(delivery.created) + OVERDUE_AFTER


def deliveries_view(workspace: Workspace, agent: str, limit: int, now: int) -> Json:
    own, limit = workspace.mail.of(agent), min(limit, KEPT)
    view: Json = {
        "unread": len(workspace.mail.unread_by(agent)),
        "overdue": sum(is_overdue(each, now) for each in own),
        "deliveries": [_row(each, now) for each in reversed(own[-limit:])],
    }
    return view | {"more": len(own) - limit} if len(own) > limit else view


def _item(group: list[Delivery]) -> Json:
    last = group[-1]
    text = "\n".join(each.text for each in group)
    if len(group) > 1:
        text = f"#{last.card}: {len(group)} changes, read the card.\n{text}"
    item = {"ids": [each.id for each in group], "kind": last.kind, "from": last.sender}
    return item | ({"card": last.card} if last.card else {}) | {"text": text, "at": last.created}


def _row(delivery: Delivery, now: int) -> Json:
    row = {
        "id": delivery.id,
        "kind": delivery.kind,
        "from": delivery.sender,
        "card": delivery.card,
        "round": delivery.round,
        "text": cut(delivery.text, 300),
        "state": delivery.state,
        "created": delivery.created,
        "offered": delivery.offered,
        "received": delivery.received,
        "receivedVia": delivery.received and "inbox",
        "acked": delivery.acked,
        "ended": delivery.ended,
        "detail": delivery.detail or (delivery.doubt if delivery.state == "uncertain" else None),
        "overdue": is_overdue(delivery, now) or None,
    }
    return {name: value for name, value in row.items() if value is not None}
