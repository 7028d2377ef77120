from dataclasses import dataclass, field
from typing import Any

from hive.errors import Conflict, NotFound


@dataclass(frozen=True, slots=True)
class Announcement:
    clock: int
    id: str
    name: str
    addresses: list[str]


@dataclass(slots=True)
class Membership:
    """Sets that only grow and a last word per node, so the order of arrival does not matter."""

    admitted: dict[str, str] = field(default_factory=dict)
    """The node of each certificate."""
    removed: set[str] = field(default_factory=set)
    """Certificates, not nodes: a removed node can be invited again with a new one."""
    announced: dict[str, Announcement] = field(default_factory=dict)
    resubmitted: set[str] = field(default_factory=set)

    def certificates(self) -> dict[str, str]:
        return {each: node for each, node in self.admitted.items() if each not in self.removed}

    def nodes(self) -> list[str]:
        return sorted(set(self.certificates().values()))

    def name_of(self, node: str) -> str:
        return self.announced[node].name if node in self.announced else node

    def find(self, name: str) -> str:
        wanted = name.strip().casefold()
        found = [each for each in self.nodes() if wanted in (each, self.name_of(each).casefold())]
        if not found:
            raise NotFound(f'Unknown node "{name}". `hive cluster status` lists them.')
        if len(found) > 1:
            raise Conflict(f'Several nodes are named "{name}". Use an id: {", ".join(found)}.')
        return found[0]


@dataclass(slots=True)
class LocalCluster:
    listen: str | None = None
    advertise: list[str] = field(default_factory=list)
    invites: dict[str, int] = field(default_factory=dict)
    """The certificate of each unused invite, and when it expires."""
    joined_at: str | None = None
    """Other nodes' answers from before then count as read."""


@dataclass(frozen=True, slots=True)
class PendingRequest:
    id: str
    node: str
    role: str
    at: str
    queued: bool
    operation: str
    arguments: dict[str, Any]
    cards: dict[str, str]
    creates: str | None
    repeats: str | None
