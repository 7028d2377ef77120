"""What a chat's provider is told with each turn."""

import os

from hive.domain.conversations import context
from hive.domain.conversations.model import Conversation
from hive.domain.state import State


def turn_context(state: State, chat: Conversation, recap: str | None) -> str | None:
    views = context.attachment_views(state, chat)
    gone = [each["id"] for each in views if not os.path.exists(each["path"] or "")]
    return "\n\n".join(filter(None, (recap, *context.turn_context(state, chat, gone)))) or None
