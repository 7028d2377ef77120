from typing import Any

from hive.domain.agents.model import NO_PROJECT, Agent
from hive.domain.assistant.model import (
    KEPT_ACTIONS,
    KEPT_REPLIES,
    NAME,
    Action,
    Reply,
    SettingChange,
)
from hive.domain.settings.model import Value
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event


@event("assistant.added")
class AssistantAdded(WorkspaceEvent):
    agent: str
    provider: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.assistance.agent = self.agent
        workspace.agents[self.agent] = Agent(
            self.agent, NAME, NO_PROJECT, self.provider, None, None
        )


@event("assistant.changes_counted")
class ChangesCounted(WorkspaceEvent):
    """How many it has made since the user's last message."""

    changes: int

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.assistance.changes = self.changes


@event("assistant.acted", text=("detail",))
class AssistantActed(WorkspaceEvent):
    """With an `error`, it only tried to."""

    action: str
    did: str
    text: str
    targets: dict[str, Any]
    error: str | None
    detail: str | None
    revert_of: str | None

    def listed(self, at: str) -> Action:
        facts = (self.did, self.text, self.targets, self.error, self.detail, self.revert_of)
        return Action(self.action, at, *facts)

    def apply(self, workspace: Workspace, record: Record) -> None:
        actions = workspace.assistance.actions
        if self.revert_of in actions:
            actions[self.revert_of].reverted = True
        actions[self.action] = self.listed(record.at)
        if len(actions) > KEPT_ACTIONS:
            del actions[next(iter(actions))]


@event("assistant.setting_kept", text=("old", "new"))
class SettingKept(WorkspaceEvent):
    """What the user needs to revert that action."""

    action: str
    setting: str
    project: str | None
    old: Value | None
    new: Value | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        change = SettingChange(self.setting, self.project, self.old, self.new)
        workspace.assistance.actions[self.action].change = change


@event("assistant.reply_noted", text=("line",))
class ReplyNoted(WorkspaceEvent):
    agent: str
    cards: list[int]
    line: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        replies = workspace.assistance.replies
        replies.append(Reply(self.agent, self.cards, self.line, workspace.revision))
        del replies[:-KEPT_REPLIES]


@event("assistant.replies_forgotten")
class RepliesForgotten(WorkspaceEvent):
    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.assistance.replies.clear()
