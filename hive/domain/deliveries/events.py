from hive.domain.deliveries.model import KEPT, Delivery, DeliveryKind, Ending, LoopWake
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.log.filters import card_tag


@event("delivery.made", text=("text",))
class DeliveryMade(WorkspaceEvent):
    agent: str
    delivery: str
    about: DeliveryKind
    sender: str
    text: str
    card: int | None
    round: int | None
    loop: LoopWake | None

    def tag(self, subject: str) -> str | None:
        return card_tag(self.card) if self.card else None

    def apply(self, workspace: Workspace, record: Record) -> None:
        mail = workspace.mail
        mail.last_number += 1
        own = mail.by_agent.setdefault(self.agent, {})
        if len(own) >= KEPT and (
            oldest := next((d for d in own.values() if d.id not in mail.unread), None)
        ):
            del own[oldest.id]
        own[self.delivery] = mail.unread[self.delivery] = Delivery(
            self.delivery,
            self.agent,
            self.about,
            self.sender,
            self.text,
            self.card,
            self.round,
            self.loop,
            record.at,
            workspace.revision,
        )
        if self.card and (self.round or self.loop):
            mail.by_card.setdefault(self.card, []).append(self.delivery)


class DeliveryEvent(WorkspaceEvent):
    agent: str
    delivery: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        delivery = workspace.mail.by_agent[self.agent][self.delivery]
        self.change(delivery, record.at)
        if delivery.id in workspace.mail.unread and (delivery.received or delivery.ended):
            workspace.mail.settle(delivery)

    def change(self, delivery: Delivery, at: str) -> None:
        raise NotImplementedError


@event("delivery.offered")
class DeliveryOffered(DeliveryEvent):
    agent: str
    delivery: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.state, delivery.offered = "offered", at
        delivery.rings += 1


@event("delivery.doubted")
class DeliveryDoubted(DeliveryEvent):
    agent: str
    delivery: str
    why: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.state, delivery.doubt = "uncertain", self.why


@event("delivery.reworded", text=("text",))
class DeliveryReworded(DeliveryEvent):
    """What it was made from changed before it was read."""

    agent: str
    delivery: str
    text: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.text = self.text


@event("delivery.received")
class DeliveryReceived(DeliveryEvent):
    agent: str
    delivery: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.state, delivery.received = "received", at


@event("delivery.acked")
class DeliveryAcked(DeliveryEvent):
    agent: str
    delivery: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.state, delivery.acked = "acked", at


@event("delivery.ended")
class DeliveryEnded(DeliveryEvent):
    """It ended without being read."""

    agent: str
    delivery: str
    state: Ending
    detail: str

    def change(self, delivery: Delivery, at: str) -> None:
        delivery.state, delivery.ended, delivery.detail = self.state, at, self.detail
