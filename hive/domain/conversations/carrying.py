"""Taking over a provider's conversation from the node that ran the latest turns."""

from collections.abc import Iterable

from hive.domain.conversations.model import Conversation, Resume
from hive.domain.state import State
from hive.log.events import Event, Record, event


@event("conversation.carried")
class ConversationCarried(Event):
    """Local. The provider here now has another node's copy, which lacks the `missed` turns."""

    conversation: str
    provider: str
    resume: str
    missed: list[str]

    def fold(self, state: State, record: Record) -> None:
        conversation = state.conversations[self.conversation]
        if not conversation.deleted:
            conversation.resume[self.provider] = Resume(self.resume, set(self.missed))


def sources(conversation: Conversation) -> list[str]:
    """The other nodes that ran turns which the provider here lacks, the latest first."""
    missed = conversation.missed()
    nodes = (spot.node for spot in reversed(conversation.order) if spot.turn in missed)
    return [each for each in dict.fromkeys(nodes) if each != conversation.here]


def seen_by(conversation: Conversation, provider: str) -> list[str]:
    return sorted(conversation.ended_turns() - conversation.missed(provider))


def taking_over(
    conversation: Conversation, resume: str, seen: Iterable[str]
) -> ConversationCarried | None:
    """None unless that copy lacks fewer turns than this node's own."""
    missed = sorted(conversation.ended_turns().difference(seen))
    if len(missed) >= len(conversation.missed()):
        return None
    return ConversationCarried(conversation.id, conversation.in_force.provider, resume, missed)
