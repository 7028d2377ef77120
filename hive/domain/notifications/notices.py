from typing import Any, Literal

from hive.domain.state import State
from hive.domain.subjects import NODE
from hive.domain.transaction import Transaction
from hive.domain.wording import cut
from hive.log.events import Event, Record, event

Level = Literal["info", "success", "warning", "error"]
Kind = Literal["notice", "finished", "waiting"]

LEVELS: dict[str, Level] = {each: each for each in ("info", "success", "warning", "error")}
TAG = "notice"
LONGEST_TITLE, LONGEST_MESSAGE = 200, 2000


@event("notice.posted", text=("title", "message"))
class NoticePosted(Event):
    notice: str
    occasion: Kind
    level: Level
    title: str
    message: str | None
    workspace: str | None
    project: str | None
    agent: str | None
    chat: str | None

    def tag(self, subject: str) -> str:
        return TAG

    def fold(self, state: State, record: Record) -> None:
        """No rule depends on a notice, so they stay on disk and are listed by their tag."""


def notify(
    tx: Transaction,
    title: str,
    message: str | None = None,
    level: str = "info",
    *,
    kind: Kind = "notice",
    workspace: str | None = None,
    project: str | None = None,
    agent: str | None = None,
    chat: str | None = None,
) -> str:
    """Gives the notice's id. Places are ids. The event stream shows the title, not the message."""
    posted = NoticePosted(
        tx.new_id("t"),
        kind,
        LEVELS.get(level.strip().lower(), "info"),
        cut(title.strip(), LONGEST_TITLE),
        cut(message, LONGEST_MESSAGE) if message else None,
        workspace,
        project,
        agent,
        chat,
    )
    tx.emit(NODE, posted)
    return posted.notice


def notice_view(state: State, record: Record) -> dict[str, Any]:
    notice = record.event
    assert isinstance(notice, NoticePosted)
    workspace = state.workspaces.get(notice.workspace or "")
    project = workspace.projects.get(notice.project or "") if workspace else None
    agent = workspace.agents.get(notice.agent or "") if workspace else None
    chat = state.conversations.get(notice.chat or "")
    return {
        "id": notice.notice,
        "position": record.position,
        "at": record.at,
        "kind": notice.occasion,
        "level": notice.level,
        "title": notice.title,
        "message": notice.message,
        "from": record.actor["name"],
        "workspace": workspace and workspace.name,
        "project": project and project.name,
        "projectPath": project and project.path,
        "agent": agent and agent.name,
        "agentId": notice.agent,
        "chat": notice.chat,
        # Looked up, not stored, so that deleting a chat leaves none of its text behind.
        "chatTitle": chat and chat.title,
    }
