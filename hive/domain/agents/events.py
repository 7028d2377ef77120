from hive.domain.agents.model import Agent, Session, SessionStatus, Worktree
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event


@event("agent.added")
class AgentAdded(WorkspaceEvent):
    agent: str
    name: str
    project: str
    provider: str
    model: str | None
    mode: str | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.agents[self.agent] = Agent(
            self.agent, self.name, self.project, self.provider, self.model, self.mode
        )


@event("agent.configured")
class AgentConfigured(WorkspaceEvent):
    agent: str
    name: str
    provider: str
    model: str | None
    mode: str | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        agent = workspace.agents[self.agent]
        agent.name, agent.provider = self.name, self.provider
        agent.model, agent.mode = self.model, self.mode


@event("agent.servers_chosen")
class ServersChosen(WorkspaceEvent):
    agent: str
    servers: list[str] | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.agents[self.agent].mcp_servers = self.servers


@event("agent.removed")
class AgentRemoved(WorkspaceEvent):
    agent: str
    name: str
    project: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        del workspace.agents[self.agent]
        for kept in (
            workspace.mail.by_agent,
            workspace.watches.lane_cards,
            workspace.lanes.approved,
            workspace.merge_slots.lost,
        ):
            kept.pop(self.agent, None)


@event("worktree.assigned")
class WorktreeAssigned(WorkspaceEvent):
    """Unless it is `ready`, the runtime now makes it and sets it up."""

    agent: str
    path: str
    branch: str
    base: str | None
    ready: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.agents[self.agent].worktree = Worktree(
            self.path, self.branch, self.base, self.ready
        )


@event("worktree.prepared")
class WorktreePrepared(WorkspaceEvent):
    agent: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        worktree = workspace.agents[self.agent].worktree
        assert worktree is not None
        worktree.ready = True


@event("worktree.dropped", text=("problem",))
class WorktreeDropped(WorkspaceEvent):
    agent: str
    problem: str | None = None

    def apply(self, workspace: Workspace, record: Record) -> None:
        agent = workspace.agents[self.agent]
        agent.worktree, agent.problem = None, self.problem


@event("session.started")
class SessionStarted(WorkspaceEvent):
    """`resumed` is false when what was left for the agent's last conversation no longer applies."""

    agent: str
    run: str
    conversation: str | None
    resumed: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        agent, revision = workspace.agents[self.agent], workspace.revision
        status: SessionStatus = "starting" if self.conversation else "ready"
        agent.session = Session(
            self.run, self.conversation, status, record.at, record.at, revision, revision
        )
        agent.last_external = self.conversation is None
        agent.conversation = self.conversation or agent.conversation
        agent.problem = None


@event("session.status_changed", text=("message",))
class StatusChanged(WorkspaceEvent):
    agent: str
    status: SessionStatus
    message: str | None = None

    def apply(self, workspace: Workspace, record: Record) -> None:
        session = workspace.agents[self.agent].session
        assert session is not None
        session.status, session.message, session.status_since = self.status, self.message, record.at
        session.revision = workspace.revision


@event("session.background_counted")
class BackgroundCounted(WorkspaceEvent):
    agent: str
    tasks: int

    def apply(self, workspace: Workspace, record: Record) -> None:
        session = workspace.agents[self.agent].session
        assert session is not None
        session.background_tasks = self.tasks


@event("session.ended", text=("problem",))
class SessionEnded(WorkspaceEvent):
    agent: str
    run: str
    conversation: str | None
    exit_code: int | None = None
    problem: str | None = None

    def apply(self, workspace: Workspace, record: Record) -> None:
        agent = workspace.agents[self.agent]
        agent.session, agent.problem, agent.stopped_at = None, self.problem, record.at
