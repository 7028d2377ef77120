from dataclasses import dataclass
from typing import Literal

SessionStatus = Literal["starting", "ready", "working", "waiting", "finished", "error", "signin"]


@dataclass(slots=True)
class Session:
    """One launch of an agent."""

    run: str
    conversation: str | None
    """None under `hive agents exec`, where the conversation is not Hive's to run."""
    status: SessionStatus
    started_at: str
    status_since: str
    message: str | None = None
    background_tasks: int = 0


@dataclass(slots=True)
class Agent:
    id: str
    name: str
    project: str
    provider: str
    model: str | None
    mode: str | None
    session: Session | None = None
    conversation: str | None = None
    """Its latest, which `resume` continues."""
    problem: str | None = None
    """Why its last session ended, if nobody asked it to."""

    @property
    def background_tasks(self) -> int:
        return self.session.background_tasks if self.session else 0
