"""What happens to a chat, apart from its turns."""

from typing import Any

from hive.domain.conversations.events import ConversationEvent, TurnEvent, bury
from hive.domain.conversations.index import mark
from hive.domain.conversations.model import Attachment, AttachmentKind, Conversation, TitleSource
from hive.domain.state import State
from hive.log.events import Event, Record, event


class ChatChange(ConversationEvent):
    """Of two changes to a field, the one with the later logical `clock` wins on every node."""

    clock: int

    def change(self, state: State, chat: Conversation, record: Record) -> None:
        if not chat.wins(self.kind, self.clock, record.stream, self.weight()):
            return
        state.chats.look_up_by_name(chat, False)
        self.apply(chat, record)
        state.chats.look_up_by_name(chat, True)

    def weight(self) -> int:
        """A heavier change beats a later one."""
        return 0


@event("chat.renamed", text=("title",))
class ChatRenamed(ChatChange):
    clock: int
    title: str
    source: TitleSource

    def weight(self) -> int:
        return ("message", "provider", "user").index(self.source)

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.title, conversation.title_source = self.title, self.source


@event("chat.associated")
class ChatAssociated(ChatChange):
    clock: int
    workspace: str | None
    project: str | None

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.workspace, conversation.project = self.workspace, self.project


@event("chat.read")
class ChatRead(Event):
    """Local: an answer that was read on this node is still unread on the others."""

    chat: str

    def fold(self, state: State, record: Record) -> None:
        group = state.chats.group_of(state.conversations[self.chat])
        mark(state.local.chats.unread, group, self.chat, False)


@event("chat.deleted")
class ChatDeleted(ConversationEvent):
    def change(self, state: State, chat: Conversation, record: Record) -> None:
        bury(state, chat, record)


@event("turn.copied", text=("steps",))
class TurnCopied(TurnEvent):
    """A fork's own copy of a finished turn, which outlives the chat that it came from."""

    turn: str
    parent: str | None
    clock: int
    steps: list[dict[str, Any]]

    def apply(self, conversation: Conversation, record: Record) -> None:
        conversation.count_turn(self.turn, self.parent, self.clock, record.stream)


@event("context.attached", text=("path",))
class ContextAttached(ConversationEvent):
    """The path is one on `node`. Its contents are never in the log."""

    attachment: str
    node: str
    path: str
    form: AttachmentKind

    def apply(self, conversation: Conversation, record: Record) -> None:
        attachment = Attachment(self.attachment, self.node, self.path, self.form)
        conversation.attachments[self.attachment] = attachment
        conversation.had_attachments = True


@event("context.detached")
class ContextDetached(ConversationEvent):
    attachment: str

    def change(self, state: State, chat: Conversation, record: Record) -> None:
        chat.attachments.pop(self.attachment, None)
