from dataclasses import field
from typing import Any

from hive.domain.conversations.index import mark
from hive.domain.conversations.model import (
    Approval,
    Conversation,
    MessageFile,
    Outcome,
    Question,
    Resume,
    Turn,
    Usage,
)
from hive.domain.state import Local, State
from hive.domain.subjects import LocalEvent
from hive.log.events import Event, Record, event


class ConversationEvent(Event):
    def tag(self, subject: str) -> str:
        return subject

    def fold(self, state: State, record: Record) -> None:
        conversation = state.conversations[record.subject]
        if conversation.deleted:
            state.local.erasing[conversation.id] = record.id
        else:
            self.change(state, conversation, record)

    def change(self, state: State, conversation: Conversation, record: Record) -> None:
        conversation.updated_at = record.at
        self.apply(conversation, record)
        if conversation.folder:
            self.relist(state, conversation)

    def relist(self, state: State, chat: Conversation) -> None:
        """Keep the chat list in step. Most events leave it as it is."""

    def apply(self, conversation: Conversation, record: Record) -> None:
        """Most of a transcript changes nothing in memory."""


class TurnEvent(ConversationEvent):
    turn: str


@event("conversation.created", text=("title",))
class ConversationCreated(ConversationEvent):
    """A chat has a folder; an agent's session has an agent."""

    provider: str
    model: str | None
    mode: str | None
    title: str | None = None
    folder: str | None = None
    workspace: str | None = None
    project: str | None = None
    agent: str | None = None
    design: bool = False
    ask_for_title: bool = False
    forked_from: str | None = None

    def fold(self, state: State, record: Record) -> None:
        state.conversations[record.subject] = created = Conversation(
            record.subject,
            self.provider,
            self.model,
            self.mode,
            self.title,
            self.folder,
            self.workspace,
            self.project,
            self.agent,
            created_at=record.at,
            updated_at=record.at,
            title_source=None if self.title is None else "user",
            ask_for_title=self.ask_for_title,
            design=self.design,
            forked_from=self.forked_from,
        )
        if self.folder:
            state.chats.add(created)


@event("conversation.configured")
class ConversationConfigured(ConversationEvent):
    provider: str
    model: str | None
    mode: str | None
    mcp: list[str] | None = None

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.provider, conversation.mcp = self.provider, self.mcp
        conversation.model, conversation.mode = self.model, self.mode


@event("conversation.resumable")
class BecameResumable(ConversationEvent):
    """The provider on this event's node confirmed an id; null means that it lost the id."""

    resume: str | None
    turn: str | None

    def apply(self, conversation: Conversation, record: Record) -> None:
        key = conversation.resume_key(record.node)
        if self.resume and self.turn:
            before = conversation.resume.get(key)
            conversation.resume[key] = Resume(self.resume, before.turn if before else None)
            conversation.hear()
        else:
            conversation.resume.pop(key, None)


@event("folder.placed")
class FolderPlaced(LocalEvent):
    """Local, since one machine's paths are never copied to another."""

    folder: str
    path: str

    def apply(self, local: Local, record: Record) -> None:
        local.chats.folders[self.folder] = self.path
        local.chats.folder_at[self.path] = self.folder


@event("turn.requested", text=("prompt", "files"))
class TurnRequested(TurnEvent):
    """`parent` and the logical `clock` order turns however they arrive from other nodes."""

    turn: str
    parent: str | None
    clock: int
    prompt: str | None
    first: bool = False
    files: list[MessageFile] = field(default_factory=list)

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.count_turn(self.turn, self.clock)
        place = 0 if self.first else len(conversation.queue)
        conversation.queue.insert(place, Turn(self.turn, self.prompt, files=self.files))

    def relist(self, state: State, chat: Conversation) -> None:
        state.chats.touch(chat.id)
        mark(state.chats.working, state.chats.group_of(chat), chat.id, True)


@event("turn.started")
class TurnStarted(TurnEvent):
    turn: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.running = conversation.queue.pop(0)
        conversation.running.setup = conversation.setup


@event("turn.said", text=("text",))
class TurnSaid(TurnEvent):
    turn: str
    text: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        if conversation.agent:
            conversation.latest_reply = self.text[:500]
        conversation.hear()


@event("turn.thought", text=("text",))
class TurnThought(TurnEvent):
    turn: str
    text: str


@event("tool.called", text=("input",))
class ToolCallMade(TurnEvent):
    turn: str
    call: str
    tool: str
    input: Any

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.tools_running.add(self.call)
        conversation.hear()


@event("tool.finished", text=("output",))
class ToolCallEnded(TurnEvent):
    turn: str
    call: str
    output: str
    failed: bool

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.tools_running.discard(self.call)


@event("approval.requested", text=("input", "questions"))
class ApprovalRequested(TurnEvent):
    turn: str
    approval: str
    ask: str
    tool: str
    input: Any
    questions: list[Question]

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.approvals[self.approval] = Approval(
            self.approval, self.turn, self.ask, self.tool, self.input, self.questions
        )


@event("approval.answered", text=("message", "answers"))
class ApprovalAnswered(TurnEvent):
    turn: str
    approval: str
    ask: str
    allowed: bool
    message: str | None
    answers: dict[str, list[str]] | None

    def apply(self, conversation: Conversation, record: Record) -> None:
        del conversation.approvals[self.approval]


@event("approval.withdrawn")
class ApprovalWithdrawn(TurnEvent):
    turn: str
    approval: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        del conversation.approvals[self.approval]


@event("turn.stop_requested")
class StopRequested(TurnEvent):
    turn: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        assert conversation.running is not None
        conversation.running.stopping = True


@event("turn.ended", text=("error",))
class TurnEnded(TurnEvent):
    """A turn that was still queued ends too. If it was stopped, it leaves the transcript."""

    turn: str
    outcome: Outcome
    error: str | None = None
    usage: Usage | None = None

    def apply(self, conversation: Conversation, record: Record) -> None:
        if conversation.running is None or conversation.running.id != self.turn:
            conversation.queue = [each for each in conversation.queue if each.id != self.turn]
            conversation.turns -= self.outcome == "stopped"
            return
        if self.outcome == "completed":
            conversation.hear()
        conversation.note_seen(record.node)
        conversation.running = None
        conversation.approvals.clear()
        conversation.tools_running.clear()

    def relist(self, state: State, chat: Conversation) -> None:
        group = state.chats.group_of(chat)
        mark(state.chats.working, group, chat.id, chat.busy)
        if self.outcome == "completed":
            chat.last_answer = self.turn
            # A provider that has passed over the request once is not asked with every message.
            chat.ask_for_title &= chat.title is None
            mark(state.local.chats.unread, group, chat.id, True)
