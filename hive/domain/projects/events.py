from hive.domain.projects.model import Project
from hive.domain.state import State
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Event, Record, event


@event("workspace.created")
class WorkspaceCreated(Event):
    name: str
    path: str
    is_project: bool

    def fold(self, state: State, record: Record) -> None:
        subject = record.subject
        state.workspaces[subject] = Workspace(
            subject, self.name, self.path, self.is_project, record.node
        )


@event("project.added")
class ProjectAdded(WorkspaceEvent):
    project: str
    name: str
    path: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.projects[self.project] = Project(self.project, self.name, self.path)


@event("project.relocated")
class ProjectRelocated(WorkspaceEvent):
    """Its folder was renamed or moved, or it was added again after its removal."""

    project: str
    name: str
    path: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        project = workspace.projects[self.project]
        project.name, project.path, project.removed = self.name, self.path, False


@event("project.removed")
class ProjectRemoved(WorkspaceEvent):
    project: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        project = workspace.projects[self.project]
        project.removed, project.active = True, False


@event("project.activity_set")
class ProjectActivitySet(WorkspaceEvent):
    project: str
    active: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.projects[self.project].active = self.active
