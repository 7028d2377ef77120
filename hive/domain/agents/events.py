from hive.domain.agents.model import Agent, Session, SessionStatus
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


@event("agent.removed")
class AgentRemoved(WorkspaceEvent):
    agent: str
    name: str
    project: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        del workspace.agents[self.agent]


@event("session.started")
class SessionStarted(WorkspaceEvent):
    agent: str
    run: str
    conversation: str | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        agent = workspace.agents[self.agent]
        status: SessionStatus = "starting" if self.conversation else "ready"
        agent.session = Session(self.run, self.conversation, status, record.at, record.at)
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
        agent.session, agent.problem = None, self.problem
