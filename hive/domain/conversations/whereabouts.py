"""Which node a conversation is working on, as this one sees it."""

from collections.abc import Callable

from hive.domain.conversations.model import Activity, Conversation
from hive.domain.state import State

Reachable = Callable[[str], bool]


def alone(node: str) -> bool:
    return False


def current(conversation: Conversation, reachable: Reachable) -> Activity | None:
    """This node's own turns, or else those of a node that it can reach."""
    if conversation.busy:
        return conversation.own
    others = (conversation.activities[stream] for stream in sorted(conversation.activities))
    return next((each for each in others if reachable(each.node)), None)


def next_turn_node(state: State, conversation: Conversation, reachable: Reachable) -> str:
    """An agent runs at its workspace's home. A chat runs here, unless it is working elsewhere."""
    if conversation.agent:
        return state.workspaces[conversation.workspace or ""].home
    activity = current(conversation, reachable)
    return activity.node if activity else conversation.here


def deciding_node(conversation: Conversation, reachable: Reachable, named: str | None) -> str:
    """Where a turn or approval, by default the current one, can be stopped or answered."""
    activities = conversation.activities.values()
    for each in activities:
        if named in each.approvals or any(turn.id == named for turn in each.turns):
            return each.node
    activity = None if named else current(conversation, reachable) or next(iter(activities), None)
    return activity.node if activity else conversation.here
