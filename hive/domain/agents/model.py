from dataclasses import dataclass, field
from typing import Literal

SessionStatus = Literal["starting", "ready", "working", "waiting", "finished", "error", "signin"]

NO_PROJECT = ""
"""The Assistant's."""


@dataclass(slots=True)
class Session:
    """One launch of an agent."""

    run: str
    conversation: str | None
    """None under `hive agents exec`, where the conversation is not Hive's to run."""
    status: SessionStatus
    started_at: str
    status_since: str
    began: int
    revision: int
    """Of the workspace, when it began and when its status last changed."""
    message: str | None = None
    background_tasks: int = 0
    locks: dict[str, int] = field(default_factory=dict)
    """The files that it is editing, and when each claim lapses."""


@dataclass(slots=True)
class Worktree:
    path: str
    branch: str
    base: str | None
    ready: bool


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
    stopped_at: str | None = None
    last_external: bool | None = None
    """Whether its latest session was under `hive agents exec`; None before its first."""
    worktree: Worktree | None = None
    mcp_servers: list[str] | None = None
    """Of its project's MCP servers, only these. None means all."""

    @property
    def is_assistant(self) -> bool:
        return self.project == NO_PROJECT

    def sees(self, project: str | None) -> bool:
        return self.is_assistant or self.project == project

    @property
    def external(self) -> bool:
        return self.session is not None and self.session.conversation is None

    @property
    def background_tasks(self) -> int:
        return self.session.background_tasks if self.session else 0
