"""What is kept in memory of a conversation. Its transcript stays in the log."""

from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

Outcome = Literal["completed", "stopped", "failed", "signin", "interrupted"]


class Usage(TypedDict, total=False):
    """One turn's use, as far as the provider reports it."""

    model: str
    inputTokens: int
    outputTokens: int
    reasoningTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    costUsd: float


class Option(TypedDict):
    label: str
    description: str


class Question(TypedDict):
    question: str
    header: str
    multiSelect: bool
    options: list[Option]


@dataclass(slots=True)
class Turn:
    id: str
    prompt: str | None
    """None when the provider began the turn by itself."""
    stopping: bool = False


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    turn: str
    ask: str
    """The provider's own id for it."""
    tool: str
    input: Any
    questions: list[Question]


@dataclass(frozen=True, slots=True)
class Resume:
    """A provider's id for the conversation on one node, and the last turn that it has seen."""

    provider: str
    id: str
    turn: str


@dataclass(slots=True)
class Conversation:
    id: str
    provider: str
    model: str | None
    mode: str | None
    title: str | None
    folder: str | None
    workspace: str | None
    project: str | None
    agent: str | None
    created_at: str
    updated_at: str
    turns: int = 0
    clock: int = 0
    last_turn: str | None = None
    running: Turn | None = None
    queue: list[Turn] = field(default_factory=list)
    approvals: dict[str, Approval] = field(default_factory=dict)
    tools_running: set[str] = field(default_factory=set)
    resume: dict[str, Resume] = field(default_factory=dict)
    """By node."""

    @property
    def busy(self) -> bool:
        return self.running is not None or bool(self.queue)

    def resume_id(self, node: str) -> str | None:
        resume = self.resume.get(node)
        return resume.id if resume and resume.provider == self.provider else None


@dataclass(slots=True)
class LocalChats:
    """What only this node knows of its chats."""

    folders: dict[str, str] = field(default_factory=dict)
    """Where each chat folder is on this machine."""
