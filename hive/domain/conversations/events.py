from dataclasses import field
from typing import Any

from hive.domain.conversations.index import mark
from hive.domain.conversations.model import (
    Activity,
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
        conversation.updated_at = max(conversation.updated_at, record.at)
        self.apply(conversation, record)
        if conversation.folder:
            self.relist(state, conversation, record)

    def relist(self, state: State, chat: Conversation, record: Record) -> None:
        """Keep the chat list in step. Most events leave it as it is."""

    def apply(self, conversation: Conversation, record: Record) -> None:
        """Most of a transcript changes nothing in memory."""


class TurnEvent(ConversationEvent):
    turn: str


class RunningTurnEvent(TurnEvent):
    """A restored node may have ended the turn before it got these back from its peers."""

    def apply(self, conversation: Conversation, record: Record) -> None:
        activity = conversation.activities.get(record.stream)
        if activity and activity.running and activity.running.id == self.turn:
            activity.running.steps += 1
            self.advance(activity, activity.running)

    def advance(self, activity: Activity, turn: Turn) -> None:
        raise NotImplementedError


def bury(state: State, chat: Conversation, record: Record) -> None:
    """Each node that folds a deletion erases the chat's text, and that of its later events."""
    if chat.folder in state.chats.folders:
        mark(state.local.chats.unread, state.chats.group_of(chat), chat.id, False)
        state.chats.remove(chat)
    state.conversations[chat.id] = chat.tombstone()
    state.local.erasing[chat.id] = record.id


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
            here=state.local.node,
            sent_at=record.at,
            title_source=None if self.title is None else "user",
            ask_for_title=self.ask_for_title,
            design=self.design,
            forked_from=self.forked_from,
        )
        if self.folder in state.chats.deleted_folders:
            bury(state, created, record)
        elif self.folder:
            state.chats.add(created)


@event("conversation.configured")
class ConversationConfigured(ConversationEvent):
    provider: str
    model: str | None
    mode: str | None
    mcp: list[str] | None
    clock: int

    def apply(self, conversation: Conversation, record: Record) -> None:
        if not conversation.wins(self.kind, self.clock, record.stream):
            return
        conversation.provider, conversation.mcp = self.provider, self.mcp
        conversation.model, conversation.mode = self.model, self.mode


@event("conversation.resumable")
class BecameResumable(ConversationEvent):
    """The provider on this event's node confirmed an id; null means that it lost the id."""

    resume: str | None
    turn: str | None

    def apply(self, conversation: Conversation, record: Record) -> None:
        if record.node != conversation.here:
            return
        provider, running = conversation.in_force.provider, conversation.running
        if self.resume is None:
            conversation.resume.pop(provider, None)
        elif running and running.id == self.turn:
            conversation.resume[provider] = Resume(self.resume, conversation.missed())
            running.heard = True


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
        conversation.count_turn(self.turn, self.parent, self.clock, record.stream, self.first)
        queue = conversation.activity_of(record.stream).queue
        queue.insert(
            0 if self.first else len(queue), Turn(self.turn, self.prompt, files=self.files)
        )

    def change(self, state: State, conversation: Conversation, record: Record) -> None:
        super().change(state, conversation, record)
        if conversation.folder:
            state.chats.touch(conversation, record.at)

    def relist(self, state: State, chat: Conversation, record: Record) -> None:
        mark(state.chats.working, state.chats.group_of(chat), chat.id, True)


@event("turn.started")
class TurnStarted(TurnEvent):
    turn: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        activity = conversation.activities.get(record.stream)
        if activity and activity.queue and activity.queue[0].id == self.turn:
            activity.running = activity.queue.pop(0)
            activity.running.setup = conversation.setup


@event("turn.said", text=("text",))
class TurnSaid(RunningTurnEvent):
    turn: str
    text: str

    def apply(self, conversation: Conversation, record: Record) -> None:
        if conversation.agent:
            conversation.latest_reply = self.text[:500]
        super().apply(conversation, record)

    def advance(self, activity: Activity, turn: Turn) -> None:
        turn.heard, turn.messages = True, turn.messages + 1


@event("turn.thought", text=("text",))
class TurnThought(RunningTurnEvent):
    turn: str
    text: str

    def advance(self, activity: Activity, turn: Turn) -> None:
        turn.messages += 1


@event("tool.called", text=("input",))
class ToolCallMade(RunningTurnEvent):
    turn: str
    call: str
    tool: str
    input: Any

    def advance(self, activity: Activity, turn: Turn) -> None:
        activity.tools_running.add(self.call)
        turn.heard = True


@event("tool.finished", text=("output",))
class ToolCallEnded(RunningTurnEvent):
    turn: str
    call: str
    output: str
    failed: bool

    def advance(self, activity: Activity, turn: Turn) -> None:
        activity.tools_running.discard(self.call)


@event("approval.requested", text=("input", "questions"))
class ApprovalRequested(RunningTurnEvent):
    turn: str
    approval: str
    ask: str
    tool: str
    input: Any
    questions: list[Question]

    def advance(self, activity: Activity, turn: Turn) -> None:
        activity.approvals[self.approval] = Approval(
            self.approval, self.turn, self.ask, self.tool, self.input, self.questions
        )


@event("approval.answered", text=("message", "answers"))
class ApprovalAnswered(RunningTurnEvent):
    turn: str
    approval: str
    ask: str
    allowed: bool
    message: str | None
    answers: dict[str, list[str]] | None

    def advance(self, activity: Activity, turn: Turn) -> None:
        activity.approvals.pop(self.approval, None)


@event("approval.withdrawn")
class ApprovalWithdrawn(RunningTurnEvent):
    turn: str
    approval: str

    def advance(self, activity: Activity, turn: Turn) -> None:
        activity.approvals.pop(self.approval, None)


@event("turn.stop_requested")
class StopRequested(RunningTurnEvent):
    turn: str

    def advance(self, activity: Activity, turn: Turn) -> None:
        turn.stopping = True


@event("turn.ended", text=("error",))
class TurnEnded(TurnEvent):
    """A queued turn ends too. If it was stopped, it is `removed` from the transcript."""

    turn: str
    outcome: Outcome
    error: str | None = None
    usage: Usage | None = None
    removed: bool = False

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.turns -= self.removed
        conversation.end(self.turn, self.outcome == "completed")

    def relist(self, state: State, chat: Conversation, record: Record) -> None:
        group = state.chats.group_of(chat)
        mark(state.chats.working, group, chat.id, bool(chat.activities))
        if self.outcome == "completed":
            chat.last_answer = self.turn
            # A provider that has passed over the request once is not asked with every message.
            chat.ask_for_title &= chat.title is None
            joined = state.local.cluster.joined_at
            if record.node == chat.here or (joined and record.at >= joined):
                mark(state.local.chats.unread, group, chat.id, True)
