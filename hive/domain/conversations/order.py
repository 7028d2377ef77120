"""The order of a conversation's turns, which is the same however they arrive.

Turns form a tree, since nodes that are apart continue from the same parent. It is read depth
first, so what was said on one node stays together.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Spot:
    turn: str
    depth: int
    rank: int
    """The logical clock. A turn that steers overtakes its siblings, so it has the negative."""
    stream: str

    @property
    def node(self) -> str:
        return node_of(self.stream)


def node_of(stream: str) -> str:
    return stream.split("/")[1]


def insert(order: list[Spot], turn: str, parent: str | None, rank: int, stream: str) -> None:
    at = len(order)
    while at and order[at - 1].turn != parent:
        at -= 1
    new = Spot(turn, order[at - 1].depth + 1 if at else 0, rank, stream)
    while at < len(order) and _precedes(order[at], new):
        at += 1
    order.insert(at, new)


def _precedes(other: Spot, new: Spot) -> bool:
    """Whether it is an earlier sibling, or follows from one."""
    if other.depth == new.depth:
        return (other.rank, other.stream) < (new.rank, new.stream)
    return other.depth > new.depth
