"""Who belongs to the cluster."""

from collections.abc import Sequence

from hive.domain.cluster.model import Announcement
from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, NODE, LocalEvent
from hive.domain.transaction import Transaction
from hive.errors import Forbidden
from hive.log.events import Event, Record, event


def _hear(state: State, node: str, said: Announcement) -> None:
    known = state.cluster.announced.get(node)
    if known is None or (said.clock, said.id) > (known.clock, known.id):
        state.cluster.announced[node] = said


@event("member.admitted")
class MemberAdmitted(Event):
    """`addresses` serve until the member's own announcement arrives."""

    member: str
    certificate: str
    addresses: list[str]

    def fold(self, state: State, record: Record) -> None:
        state.cluster.admitted[self.certificate] = self.member
        if self.member == state.local.node:
            state.local.cluster.joined_at = record.at
        if self.addresses:
            _hear(state, self.member, Announcement(0, record.id, self.member, self.addresses))


@event("member.announced")
class MemberAnnounced(Event):
    """The writing node's name, and where it listens, if it does."""

    clock: int
    name: str
    addresses: list[str]

    def fold(self, state: State, record: Record) -> None:
        _hear(state, record.node, Announcement(self.clock, record.id, self.name, self.addresses))


@event("member.removed")
class MemberRemoved(Event):
    member: str
    certificates: list[str]

    def fold(self, state: State, record: Record) -> None:
        state.cluster.removed.update(self.certificates)


@event("invite.issued")
class InviteIssued(LocalEvent):
    """Only the certificate: its key is in the code alone."""

    certificate: str
    expires: int
    listen: str
    advertise: list[str]

    def apply(self, local: Local, record: Record) -> None:
        local.cluster.invites[self.certificate] = self.expires
        local.cluster.listen, local.cluster.advertise = self.listen, self.advertise


@event("invite.used")
class InviteUsed(LocalEvent):
    certificate: str

    def apply(self, local: Local, record: Record) -> None:
        del local.cluster.invites[self.certificate]


@event("cluster.left")
class ClusterLeft(LocalEvent):
    def apply(self, local: Local, record: Record) -> None:
        local.cluster.listen, local.cluster.advertise = None, []
        local.cluster.invites.clear()


def is_member(state: State) -> bool:
    return state.local.node in state.cluster.certificates().values()


def admit(tx: Transaction, member: str, certificate: str, addresses: Sequence[str] = ()) -> None:
    if certificate not in tx.state.cluster.admitted:
        tx.emit(NODE, MemberAdmitted(member, certificate, list(addresses)))


def announce(tx: Transaction, name: str, addresses: list[str]) -> None:
    known = tx.state.cluster.announced.get(tx.node)
    if known is None or (known.name, known.addresses) != (name, addresses):
        tx.emit(NODE, MemberAnnounced(known.clock + 1 if known else 1, name, addresses))


def accept_invite(tx: Transaction, invite: str, member: str, certificate: str) -> None:
    if tx.state.local.cluster.invites.get(invite, 0) <= tx.now:
        raise Forbidden("That invite has been used, or has expired.")
    if member == tx.node:
        raise Forbidden(
            "That invite is for another machine. It was made by this node, or one "
            "with a copy of its HIVE_HOME."
        )
    if certificate in tx.state.cluster.removed:
        raise Forbidden("That node was removed. Run `hive cluster leave` on it, then join.")
    tx.emit(LOCAL, InviteUsed(invite))
    admit(tx, member, certificate)


def remove_member(tx: Transaction, member: str) -> None:
    held = [each for each, node in tx.state.cluster.certificates().items() if node == member]
    if held:
        tx.emit(NODE, MemberRemoved(member, sorted(held)))
