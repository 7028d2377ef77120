"""What is kept in memory of a conversation. Its transcript stays in the log."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

Outcome = Literal["completed", "stopped", "failed", "signin", "interrupted"]
TitleSource = Literal["user", "provider", "message"]
AttachmentKind = Literal["file", "folder"]

UNTITLED = "New chat"

_COMMAND = re.compile(r"/[\w:.-]+(\s|$)")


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


class MessageFile(TypedDict):
    """`path` is relative to the chat's folder."""

    name: str
    path: str
    size: int


def with_files(prompt: str, files: list[MessageFile]) -> str:
    """A message as its model gets it."""
    if not files:
        return prompt
    paths = "".join(f"\n- {each['path']}" for each in files)
    return f"{prompt}\n\nFiles sent with this message, in your working folder:{paths}".lstrip()


@dataclass(frozen=True, slots=True)
class Attachment:
    id: str
    node: str
    label: str
    kind: AttachmentKind


@dataclass(frozen=True, slots=True)
class Setup:
    provider: str
    model: str | None
    mode: str | None
    mcp: tuple[str, ...] | None = None
    """The chosen MCP servers. None leaves it to the provider's own configuration."""


@dataclass(slots=True)
class Turn:
    id: str
    prompt: str | None
    """None when the provider began the turn by itself."""
    stopping: bool = False
    setup: Setup | None = None
    """What it started under."""
    files: list[MessageFile] = field(default_factory=list)
    heard: bool = False
    """Whether its provider has shown that it got the prompt."""

    @property
    def is_command(self) -> bool:
        return bool(self.prompt and _COMMAND.match(self.prompt))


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

    id: str
    turn: str | None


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
    latest_reply: str | None = None
    """How an agent's latest message starts, for whoever waits on it."""
    running: Turn | None = None
    queue: list[Turn] = field(default_factory=list)
    approvals: dict[str, Approval] = field(default_factory=dict)
    tools_running: set[str] = field(default_factory=set)
    resume: dict[str, Resume] = field(default_factory=dict)
    """By `resume_key`."""
    mcp: list[str] | None = None
    last_run: str | None = None
    """The turn that ended last, of those that started."""
    title_source: TitleSource | None = None
    ask_for_title: bool = False
    design: bool = False
    forked_from: str | None = None
    attachments: dict[str, Attachment] = field(default_factory=dict)
    had_attachments: bool = False
    last_answer: str | None = None
    changed: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each kind of change, the logical clock and node of the one in force."""
    deleted: bool = False

    @property
    def shown_title(self) -> str:
        return self.title or UNTITLED

    @property
    def wants_title(self) -> bool:
        return self.ask_for_title and self.title_source in (None, "message")

    def count_turn(self, turn: str, clock: int) -> None:
        self.turns += 1
        self.clock, self.last_turn = max(self.clock, clock), turn

    def tombstone(self) -> "Conversation":
        """What stays of a deleted chat, so that its late events are known for what they are."""
        at = self.created_at
        return Conversation(
            self.id, "", None, None, None, None, None, None, None, at, at, deleted=True
        )

    @property
    def busy(self) -> bool:
        return self.running is not None or bool(self.queue)

    @property
    def setup(self) -> Setup:
        mcp = None if self.mcp is None else tuple(self.mcp)
        return Setup(self.provider, self.model, self.mode, mcp)

    @property
    def in_force(self) -> Setup:
        """A change waits for the running turn to end."""
        return (self.running and self.running.setup) or self.setup

    def resume_key(self, node: str) -> str:
        return f"{node}/{self.in_force.provider}"

    def hear(self) -> None:
        if self.running:
            self.running.heard = True

    def note_seen(self, node: str) -> None:
        """The running turn is ending. A slash command carries no word of turns that were missed."""
        turn, resume = self.running, self.resume.get(key := self.resume_key(node))
        assert turn is not None
        if resume and turn.heard and (resume.turn == self.last_run or not turn.is_command):
            self.resume[key] = Resume(resume.id, turn.id)
        self.last_run = turn.id

    def resume_id(self, node: str) -> str | None:
        resume = self.resume.get(self.resume_key(node))
        return resume.id if resume else None


@dataclass(slots=True)
class LocalChats:
    """What only this node knows of its chats."""

    folders: dict[str, str] = field(default_factory=dict)
    """Where each chat folder is on this machine."""
    folder_at: dict[str, str] = field(default_factory=dict)
    unread: dict[str, set[str]] = field(default_factory=dict)
    """By group."""
    attached: dict[str, dict[str, str]] = field(default_factory=dict)
    """By chat, the path of each of its attachments that is on this machine."""
