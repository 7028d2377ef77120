"""Who is asking."""

from dataclasses import dataclass
from typing import Literal

from hive.errors import Forbidden
from hive.log.events import Actor

Role = Literal["user", "api", "agent", "assistant", "viewer", "chat", "hive"]


@dataclass(frozen=True, slots=True)
class Caller:
    role: Role
    name: str
    id: str | None = None
    """The agent, or the chat."""
    workspace: str | None = None
    project: str | None = None
    """Set when the caller sees only this project."""
    run: str | None = None

    @property
    def agent(self) -> str | None:
        return self.id if self.role == "agent" else None

    @property
    def reader(self) -> str | None:
        """The id of whoever has a session, an inbox and a watch: an agent or the Assistant."""
        return self.id if self.role in ("agent", "assistant") else None

    @property
    def key(self) -> str:
        return self.id or self.role

    @property
    def actor(self) -> Actor:
        if self.id is None:
            return {"role": self.role, "name": self.name}
        return {"role": self.role, "name": self.name, "id": self.id}

    def sees(self, project: str | None) -> bool:
        return self.project is None or self.project == project

    def require_user(self, what: str) -> None:
        if self.role != "user":
            raise Forbidden(f"Only the user can {what}.")


def actor_key(actor: Actor) -> str:
    return actor.get("id") or actor["role"]


USER = Caller("user", "You")
SCRIPT = Caller("api", "Agent API")
HIVE = Caller("hive", "Hive")
