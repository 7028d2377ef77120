"""What happens without being asked: reactions to events, and timers."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from hive.domain import coordination
from hive.domain.agents import handing_over, locks, sessions, usage
from hive.domain.agents.events import AgentRemoved, SessionEnded, StatusChanged
from hive.domain.assistant import reactions as assistant
from hive.domain.board.bulk import archive_timer
from hive.domain.conversations import events as conversation
from hive.domain.conversations.completion import notify_of_chat
from hive.domain.conversations.configuration import prefer_default_model
from hive.domain.conversations.titles import title_from_message
from hive.domain.conversations.turns import start_next_turn
from hive.domain.notes.events import NoteWritten
from hive.domain.notifications.agents import announce
from hive.domain.settings.values import SettingChanged
from hive.domain.state import State
from hive.domain.transaction import Reaction, Timer
from hive.domain.workspace import Workspace
from hive.log.events import REGISTRY, Event

TimerSource = Callable[[State, Workspace], Iterable[Timer]]

# In the order that they run for one event.
_REACTIONS: tuple[tuple[Reaction, tuple[type[Event], ...]], ...] = (
    (prefer_default_model, (SettingChanged,)),
    (usage.count_usage, (conversation.TurnEnded,)),
    (locks.release_after_turn, (conversation.TurnEnded,)),
    (start_next_turn, (conversation.TurnEnded,)),
    (title_from_message, (conversation.TurnRequested,)),
    (notify_of_chat, (conversation.TurnEnded, conversation.ApprovalRequested)),
    (
        sessions.follow_conversation,
        (
            conversation.TurnStarted,
            conversation.TurnEnded,
            conversation.ApprovalRequested,
            conversation.ApprovalAnswered,
            conversation.ApprovalWithdrawn,
        ),
    ),
    *assistant.REACTIONS,
    *coordination.REACTIONS,
    (announce, (StatusChanged, SessionEnded)),
    (handing_over.carry_on, (NoteWritten, StatusChanged, SessionEnded, AgentRemoved)),
)

_TIMERS: tuple[TimerSource, ...] = (
    archive_timer,
    handing_over.handover_timers,
    locks.lock_timers,
    *coordination.TIMERS,
)


@cache
def reactions(kind: str) -> tuple[Reaction, ...]:
    return tuple(reaction for reaction, kinds in _REACTIONS if issubclass(REGISTRY[kind], kinds))


def timers(state: State) -> Iterator[Timer]:
    for workspace in state.hosted():
        for source in _TIMERS:
            yield from source(state, workspace)


@cache
def register_events() -> None:
    """Load every module of the domain, so that no event is unknown for want of an import."""
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        import_module(module.name)
