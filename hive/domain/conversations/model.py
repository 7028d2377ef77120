"""What is kept in memory of a conversation. Its transcript stays in the log."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

from hive.domain.conversations.order import Spot, insert, node_of

Outcome = Literal["completed", "stopped", "failed", "signin", "interrupted"]
TitleSource = Literal["user", "provider", "message"]
AttachmentKind = Literal["file", "folder"]

UNTITLED = "New chat"

_COMMAND = re.compile(r"/[\w:.-]+(\s|$)")

HIVE_ASKS = "hive"
"""The `ask` of an approval that Hive, not the provider, is waiting for."""


class Compaction(TypedDict):
    trigger: str | None
    preTokens: int | None
    postTokens: int | None


class Usage(TypedDict, total=False):
    """One turn's use, as far as the provider reports it."""

    model: str
    inputTokens: int
    outputTokens: int
    reasoningTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    costUsd: float
    requests: int
    contextTokens: int
    """How much of the window the last request filled."""
    contextWindow: int
    cacheTtlSeconds: int
    compactions: list[Compaction]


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
    path: str
    kind: AttachmentKind

    @property
    def label(self) -> str:
        return self.path.rpartition("/")[2] or self.path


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
    meanwhile: set[str] = field(default_factory=set)
    """The turns that ended elsewhere while it ran."""
    steps: int = 0
    messages: int = 0
    """With `steps`, it places relayed deltas among the turn's events."""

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


@dataclass(slots=True)
class Activity:
    """The unfinished turns that one run of one daemon has in a conversation."""

    node: str
    running: Turn | None = None
    queue: list[Turn] = field(default_factory=list)
    approvals: dict[str, Approval] = field(default_factory=dict)
    tools_running: set[str] = field(default_factory=set)

    @property
    def turns(self) -> list[Turn]:
        return [self.running, *self.queue] if self.running else self.queue


@dataclass(slots=True)
class Resume:
    """A provider's id for the conversation on this node, and the ended turns that it lacks."""

    id: str
    missed: set[str]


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
    here: str
    """The node that holds this copy. `shared.py` lists the fields that all copies agree on."""
    sent_at: str
    turns: int = 0
    clock: int = 0
    order: list[Spot] = field(default_factory=list)
    latest_reply: str | None = None
    """How an agent's latest message starts, for whoever waits on it."""
    activities: dict[str, Activity] = field(default_factory=dict)
    """By stream, on every node. None is empty."""
    ended_elsewhere: int = 0
    resume: dict[str, Resume] = field(default_factory=dict)
    """By provider."""
    mcp: list[str] | None = None
    title_source: TitleSource | None = None
    ask_for_title: bool = False
    design: bool = False
    forked_from: str | None = None
    attachments: dict[str, Attachment] = field(default_factory=dict)
    had_attachments: bool = False
    last_answer: str | None = None
    changed: dict[str, tuple[int, int, str]] = field(default_factory=dict)
    """For each kind of change, the weight, logical clock and stream of the one in force."""
    deleted: bool = False

    @property
    def shown_title(self) -> str:
        return self.title or UNTITLED

    @property
    def wants_title(self) -> bool:
        return self.ask_for_title and self.title_source in (None, "message")

    def count_turn(
        self, turn: str, parent: str | None, clock: int, stream: str, first: bool = False
    ) -> None:
        self.turns, self.clock = self.turns + 1, max(self.clock, clock)
        insert(self.order, turn, parent, -clock if first else clock, stream)

    def wins(self, kind: str, clock: int, stream: str, weight: int = 0) -> bool:
        """Count a change, and give whether it is the last of its kind, however they arrived."""
        self.clock, stamp = max(self.clock, clock), (weight, clock, stream)
        self.changed[kind] = max(stamp, self.changed.get(kind, stamp))
        return self.changed[kind] == stamp

    def tombstone(self) -> "Conversation":
        """What stays of a deleted chat, so that its late events are known for what they are."""
        at = self.created_at
        return Conversation(
            self.id, "", None, None, None, None, None, None, None, at, at, "", at, deleted=True
        )

    @property
    def own(self) -> Activity:
        """This node's. No node runs, answers or ends the turns of another."""
        for each in self.activities.values():
            if each.node == self.here:
                return each
        return Activity(self.here)

    @property
    def running(self) -> Turn | None:
        return self.own.running

    @property
    def queue(self) -> list[Turn]:
        return self.own.queue

    @property
    def approvals(self) -> dict[str, Approval]:
        return self.own.approvals

    @property
    def tools_running(self) -> set[str]:
        return self.own.tools_running

    @property
    def busy(self) -> bool:
        return bool(self.own.turns)

    @property
    def setup(self) -> Setup:
        mcp = None if self.mcp is None else tuple(self.mcp)
        return Setup(self.provider, self.model, self.mode, mcp)

    @property
    def in_force(self) -> Setup:
        """A change waits for the running turn to end."""
        return (self.running and self.running.setup) or self.setup

    @property
    def resume_id(self) -> str | None:
        resume = self.resume.get(self.in_force.provider)
        return resume.id if resume else None

    def ended_turns(self) -> set[str]:
        unfinished = (turn.id for each in self.activities.values() for turn in each.turns)
        return {spot.turn for spot in self.order}.difference(unfinished)

    def missed(self, provider: str | None = None) -> set[str]:
        """The ended turns that a provider on this node, by default the one in force, lacks."""
        resume = self.resume.get(provider or self.in_force.provider)
        return set(resume.missed) if resume else self.ended_turns()

    def activity_of(self, stream: str) -> Activity:
        return self.activities.setdefault(stream, Activity(node_of(stream)))

    def end(self, turn: str, completed: bool) -> None:
        """After a restore from backup a turn can end twice. The second time changes nothing."""
        for stream, activity in list(self.activities.items()):
            if activity.running and activity.running.id == turn:
                activity.running.heard |= completed
                self._note_ending(activity.running)
                activity.running, activity.approvals, activity.tools_running = None, {}, set()
            else:
                activity.queue = [each for each in activity.queue if each.id != turn]
            if not activity.turns:
                del self.activities[stream]

    def _note_ending(self, turn: Turn) -> None:
        own = self.running
        if turn is not own:
            self.ended_elsewhere += 1
            if own:
                own.meanwhile.add(turn.id)
        for provider, resume in self.resume.items():
            told = turn is own and turn.heard and provider == self.in_force.provider
            # A slash command carries no word of missed turns.
            if told and not (turn.is_command and resume.missed):
                resume.missed = turn.meanwhile
            else:
                resume.missed.add(turn.id)


@dataclass(slots=True)
class LocalChats:
    """What only this node knows of its chats."""

    folders: dict[str, str] = field(default_factory=dict)
    """Where each chat folder is on this machine."""
    folder_at: dict[str, str] = field(default_factory=dict)
    unread: dict[str, set[str]] = field(default_factory=dict)
    """By group."""
