"""What each route of the Agent API replies. A route with no row here has an open schema."""

import re
from typing import Any

from hive.server.reference import agent_shapes as agents
from hive.server.reference import board_shapes as board
from hive.server.reference import node_shapes as node
from hive.server.reference import session_shapes as sessions
from hive.server.reference.shape import Ok
from hive.server.table import Route

_CARD = board.Card | board.CardChanged
_WATCH = board.WatchStarted | board.WatchCancelled

REPLIES: dict[str, Any] = {
    "GET /status": node.Status,
    "GET /docs/agent-api": node.Reference,
    "GET /workspace": node.WorkspaceInFull | None,
    "GET /workspaces": list[node.Workspace],
    "GET /providers": list[node.Provider],
    "GET /projects": list[agents.Project | agents.ProjectRow],
    "POST /projects": agents.Project,
    "GET /projects/*": agents.Project,
    "POST /projects/*/activate": agents.Project,
    "POST /projects/*/deactivate": agents.Project,
    "POST /projects/*/agents": agents.AgentAdded,
    "GET /projects/*/agents/*": agents.Agent,
    "PATCH /projects/*/agents/*": agents.Agent,
    "POST /projects/*/agents/*/start": agents.LiveSession,
    "POST /projects/*/agents/*/stop": agents.AgentStopped,
    "POST /projects/*/agents/*/prompt": agents.Prompted,
    "POST /projects/*/agents/*/message": agents.Messaged | agents.MessagesCancelled,
    "GET /projects/*/agents/*/deliveries": agents.Deliveries,
    "GET /projects/*/agents/*/activity": sessions.Activity,
    "GET /projects/*/sessions": list[sessions.Session],
    "POST /projects/*/sessions": agents.LiveSession,
    "POST /projects/*/stop": Ok,
    "POST /projects/*/input": Ok,
    "POST /projects/*/handover": sessions.HandingOver,
    "GET /projects/*/usage": sessions.Usage,
    "POST /inbox": agents.Inbox | agents.Acknowledged,
    "POST /agents/wait": agents.AgentsWaited | agents.AlreadyIdle | _WATCH,
    "GET /tasks": list[board.Card | board.CardRow],
    "POST /tasks": _CARD,
    "GET /tasks/*": board.Card,
    "PATCH /tasks/*": _CARD,
    "POST /tasks/*/comments": _CARD,
    "GET /tasks/*/comments/latest": board.LatestComment,
    "POST /tasks/*/start": board.CardStarted,
    "POST /tasks/batch": board.BatchOutcome,
    "POST /tasks/reorder": list[board.Card] | board.ColumnOrder,
    "POST /tasks/wait": board.CardsWaited | board.AlreadyChanged | _WATCH,
    "GET /projects/*/merge-slot": board.MergeSlot,
    "POST /projects/*/merge-slot/claim": board.SlotHeld | board.SlotAwaited,
    "POST /projects/*/merge-slot/release": board.SlotReleased | board.SlotLeft | board.SlotNotHeld,
    "GET /lanes": list[board.Lane],
    "POST /lanes": board.LaneOutcome,
    "POST /lanes/join": board.LaneOutcome,
    "GET /lanes/*": board.Lane,
    "POST /lanes/*/end": board.Lane,
    "GET /settings": list[node.SettingRow],
    "GET /settings/*": node.Setting,
    "PATCH /settings/*": node.SettingChanged,
    "GET /shared": list[node.NoteEntry],
    "GET /shared/file": node.Note,
    "PUT /shared/file": node.NoteSaved,
    "GET /shared/handovers": list[node.Handover],
    "POST /shared/handovers": node.HandoverSaved,
    "GET /skills": list[node.SkillRow],
    "GET /skills/*": node.SkillFile,
    "GET /mcp": list[node.McpServer],
    "GET /metrics": sessions.Metrics,
    "POST /metrics/mcp": sessions.ToolCallsCounted,
    "GET /console/sources": sessions.Sources,
    "GET /console/events": sessions.ConsoleEvents,
    "GET /progress": node.Runs,
    "POST /progress": node.RunStarted,
    "PATCH /progress/*": node.Reported,
    "POST /progress/*/finish": node.Reported,
    "POST /notify": Ok,
}


def key_of(route: Route) -> str:
    path = re.sub(r"\{\w+\}", "*", route.path.removeprefix("/v1"))
    return f"{route.method} {path}"
