"""Replies about projects, agents, their sessions and their deliveries."""

from typing import Any, Literal

from hive.server.reference.shape import OPTIONAL, Ok, Shape

AgentStatus = Literal[
    "stopped",
    "starting",
    "ready",
    "working",
    "waiting",
    "background",
    "watching",
    "finished",
    "error",
    "signin",
]
DeliveryKind = Literal["task", "rebrief", "card-event", "answer", "handover", "control"]


class Watch(Shape):
    cards: list[int]
    column: str = OPTIONAL
    changes: list[str]
    label: str
    limit_at: str


class AgentProgress(Shape):
    title: str
    step: int = OPTIONAL
    total: int = OPTIONAL
    step_name: str = OPTIONAL
    waiting: str = OPTIONAL
    eta_ms: int = OPTIONAL
    stale: bool = OPTIONAL


class AgentState(Shape):
    status: AgentStatus
    status_message: str | None
    background_tasks: int


class AgentFacts(AgentState):
    id: str
    provider: str
    branch: str | None
    worktree: str | None
    session_id: str | None
    reviewing: str | None
    watching: Watch = OPTIONAL
    progress: AgentProgress = OPTIONAL


class Agent(AgentFacts):
    name: str
    mcp_choice: Literal["all", "only"]


class Launched(Shape):
    guidance: str
    skills: dict[str, str]
    problems: dict[str, str] = OPTIONAL


class ProjectAgent(Agent):
    mcp_servers: list[str]
    launched: Launched | None


class ProjectServers(Shape):
    available: list[str]
    on: list[str]


class AgentRow(Shape):
    name: str
    provider: str
    status: AgentStatus
    branch: str | None
    background_tasks: int
    watching: str = OPTIONAL
    progress: str = OPTIONAL


class ProjectHead(Shape):
    name: str
    workspace: str
    active: bool
    branch: str | None


class ProjectRow(ProjectHead):
    agents: list[AgentRow]


class Project(ProjectHead):
    path: str
    status: AgentStatus
    session_id: str | None
    status_message: str | None
    restart_needed: bool
    agents: list[ProjectAgent]
    mcp: ProjectServers
    settings: dict[str, Any]


class AgentAdded(Shape):
    agent: Agent
    project: str
    start_error: str = OPTIONAL


class LiveSession(Shape):
    workspace: str
    project: str | None
    agent: str
    agent_id: str
    provider: str
    session_id: str | None
    status: AgentStatus
    cwd: str


class AgentStopped(Ok):
    was_running: bool


class Prompted(Ok):
    id: str = OPTIONAL
    new_conversation: bool = OPTIONAL


class Messaged(Shape):
    id: str
    typed: bool
    queued: bool
    status: AgentStatus
    round: int = OPTIONAL


class MessagesCancelled(Shape):
    cancelled: int


class WaitedAgent(AgentState):
    project: str
    agent: str


class AgentsWaited(Shape):
    timed_out: bool
    waited_seconds: int
    agents: list[WaitedAgent]


class AlreadyIdle(Shape):
    already: list[str]


class Letter(Shape):
    kind: DeliveryKind
    from_: str
    card: int = OPTIONAL
    text: str


class InboxItem(Letter):
    ids: list[str]
    at: str


class Inbox(Shape):
    items: list[InboxItem]
    unacked: list[str]


class Acknowledged(Shape):
    acked: list[str]
    unknown: list[str]
    unread: list[str]


class Delivery(Letter):
    id: str
    state: Literal[
        "queued",
        "offered",
        "received",
        "acked",
        "cancelled",
        "refused",
        "expired",
        "stale",
        "uncertain",
    ]
    created: str
    offered: str = OPTIONAL
    received: str = OPTIONAL
    received_via: str = OPTIONAL
    acked: str = OPTIONAL
    ended: str = OPTIONAL
    detail: str = OPTIONAL
    overdue: bool = OPTIONAL


class Deliveries(Shape):
    unread: int
    overdue: int
    deliveries: list[Delivery]
    more: int = OPTIONAL
