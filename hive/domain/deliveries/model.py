from dataclasses import dataclass, field
from typing import Literal

DeliveryKind = Literal["task", "rebrief", "card-event", "answer", "handover", "control"]
Ending = Literal["cancelled", "refused", "expired", "stale"]
DeliveryState = Literal["queued", "offered", "uncertain", "received", "acked"] | Ending
LoopWake = Literal["review", "verdict"]

MOST_RINGS = 2
# How many of an agent's finished deliveries stay listed. The log keeps them all.
KEPT = 200


@dataclass(slots=True)
class Delivery:
    id: str
    agent: str
    kind: DeliveryKind
    sender: str
    text: str
    card: int | None
    round: int | None
    """Set when it holds only for that round of its card."""
    loop: LoopWake | None
    created: str
    revision: int
    state: DeliveryState = "queued"
    rings: int = 0
    doubt: str | None = None
    """Why its first doorbell may not have been heard."""
    offered: str | None = None
    received: str | None = None
    acked: str | None = None
    ended: str | None = None
    detail: str | None = None

    @property
    def awaits_ack(self) -> bool:
        return self.kind not in ("card-event", "control") and not (self.acked or self.ended)

    @property
    def awaited_by_sender(self) -> bool:
        return self.kind in ("task", "rebrief", "handover") and self.sender != "Hive"


@dataclass(slots=True)
class Mail:
    last_number: int = 0
    by_agent: dict[str, dict[str, Delivery]] = field(default_factory=dict)
    unread: dict[str, Delivery] = field(default_factory=dict)
    """Oldest first."""
    by_card: dict[int, list[str]] = field(default_factory=dict)
    """The unread ones that a change to that card can overtake."""

    def of(self, agent: str) -> list[Delivery]:
        return list(self.by_agent.get(agent, {}).values())

    def unread_by(self, agent: str) -> list[Delivery]:
        return [each for each in self.unread.values() if each.agent == agent]

    def settle(self, delivery: Delivery) -> None:
        """It is no longer waiting to be read."""
        del self.unread[delivery.id]
        if delivery.card and (delivery.round or delivery.loop):
            self.by_card[delivery.card].remove(delivery.id)
            if not self.by_card[delivery.card]:
                del self.by_card[delivery.card]
