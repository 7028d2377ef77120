"""What nodes with the same events agree on about their chats, for the digest."""

from hive.domain.conversations.model import Activity, Conversation
from hive.domain.state import State

_SHARED = (
    *("provider", "model", "mode", "mcp", "title", "title_source", "design", "forked_from"),
    *("folder", "workspace", "project", "agent", "created_at", "updated_at", "sent_at"),
    *("turns", "clock", "changed", "attachments", "had_attachments", "deleted"),
)


def shared_chats(state: State) -> list[object]:
    index = state.chats
    return [
        {each.id: _conversation(each) for each in state.conversations.values()},
        (index.folders, index.deleted_folders, index.groups, index.in_group, index.in_folder),
        (index.in_project, index.titled, index.ids, index.working),
        state.assets,
        state.manifests,
    ]


def _conversation(conversation: Conversation) -> list[object]:
    return [
        [getattr(conversation, name) for name in _SHARED],
        [spot.turn for spot in conversation.order],
        {stream: _activity(each) for stream, each in conversation.activities.items()},
    ]


def _activity(activity: Activity) -> list[object]:
    turns = [(each.id, each.prompt, each.stopping) for each in activity.turns]
    return [activity.running is None, turns, activity.approvals, activity.tools_running]
