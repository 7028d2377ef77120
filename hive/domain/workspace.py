"""The workspace: the one aggregate whose rules cross projects, agents and cards."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hive.domain.agents.model import Agent
from hive.domain.agents.records import Handover, SessionRecord
from hive.domain.assistant.model import Assistance
from hive.domain.board.model import Board
from hive.domain.cluster.model import PendingRequest
from hive.domain.deliveries.model import Mail
from hive.domain.lanes.model import Lanes
from hive.domain.merge_slots.model import MergeSlots
from hive.domain.notes.model import Note
from hive.domain.progress.model import Progress
from hive.domain.projects.model import Project
from hive.domain.settings.model import Value
from hive.domain.watches.model import Watches
from hive.errors import Conflict, Invalid, NotFound


@dataclass(slots=True)
class Workspace:
    id: str
    name: str
    path: str
    is_project: bool
    """A git repository is its own one project; any other folder has its subfolders."""
    home: str = ""
    """The node that has its folder."""
    revision: int = 0
    """Counts its events. Unlike a position, it is the same on every node."""
    projects: dict[str, Project] = field(default_factory=dict)
    agents: dict[str, Agent] = field(default_factory=dict)
    sessions: dict[str, SessionRecord] = field(default_factory=dict)
    """By conversation."""
    handovers: dict[str, Handover] = field(default_factory=dict)
    """Those under way, by the agent that writes the note."""
    board: Board = field(default_factory=Board)
    notes: dict[str, Note] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)
    watches: Watches = field(default_factory=Watches)
    mail: Mail = field(default_factory=Mail)
    lanes: Lanes = field(default_factory=Lanes)
    merge_slots: MergeSlots = field(default_factory=MergeSlots)
    assistance: Assistance = field(default_factory=Assistance)
    requests: dict[str, PendingRequest] = field(default_factory=dict)
    """Other nodes' changes that its home has yet to decide."""
    repeated: set[str] = field(default_factory=set)
    """The events outside its history whose changes have been made again."""
    settings: dict[str, Value] = field(default_factory=dict)

    @property
    def assistant(self) -> Agent | None:
        return self.agents.get(self.assistance.agent or "")

    def folder_of(self, project: str | None) -> str:
        return self.projects[project].path if project else self.path

    def listed_projects(self) -> list[Project]:
        listed = (project for project in self.projects.values() if not project.removed)
        return sorted(listed, key=lambda project: project.name.casefold())

    def find_project(self, name: str) -> Project | None:
        wanted = name.casefold()
        for project in self.projects.values():
            if not project.removed and wanted in (project.name.casefold(), project.id):
                return project
        return None

    def project(self, name: str) -> Project:
        if project := self.find_project(name):
            return project
        known = _names(each.name for each in self.listed_projects())
        raise NotFound(f'Unknown project "{name}". Projects in {self.name}: {known}.')

    def project_name(self, project: str | None) -> str:
        return self.projects[project].name if project else ""

    def agents_of(self, project: str) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.project == project]

    def find_agent(self, project: str, name: str) -> Agent | None:
        wanted = name.strip().casefold()
        for agent in self.agents_of(project):
            if wanted in (agent.name.casefold(), agent.id):
                return agent
        return None

    def agent(self, project: str, name: str | None) -> Agent:
        """The agent of that name or id; without one, the project's only agent."""
        if name and (agent := self.find_agent(project, name)):
            return agent
        agents, where = self.agents_of(project), self.project_name(project)
        known = _names(each.name for each in agents)
        if name:
            raise NotFound(f'Unknown agent "{name}". Agents of {where}: {known}.')
        if not agents:
            raise Conflict(f"{where} has no agents yet. Add one with `hive agents add NAME`.")
        if len(agents) > 1:
            raise Invalid(f"{where} has several agents, so say which: {known}.")
        return agents[0]

    def signature(self, agent: Agent) -> str:
        if agent.is_assistant:
            return agent.name
        return f"{agent.name} ({self.project_name(agent.project)})"


def _names(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
