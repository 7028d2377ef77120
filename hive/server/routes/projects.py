import os
import shlex
from typing import Literal

from hive.domain.agents.model import Agent
from hive.domain.agents.views import project_row, project_view
from hive.domain.projects import decisions
from hive.domain.projects.model import Project
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid
from hive.runtime import workspace_servers
from hive.runtime.folders import create_folder, current_branch, existing_folder, is_repository
from hive.server.call import Call, Json
from hive.server.table import DIRECTORS, READERS, USER_ONLY, WRITERS, route


class Folder(Request):
    path: str


class ProjectFolder(Folder):
    name: str | None = None


class NewProject(Request):
    path: str | None = None
    name: str | None = None


class ProjectQuery(Request):
    view: Literal["short", "full"] = "full"


@route("GET", "/v1/workspaces", READERS)
async def list_workspaces(call: Call) -> list[Json]:
    """Every workspace."""
    visible = call.workspaces() if call.caller.workspace else call.state.workspaces.values()
    members = call.state.cluster
    return [
        {"name": each.name, "path": each.path}
        | ({"id": each.id, "home": members.name_of(each.home)} if members.admitted else {})
        for each in visible
    ]


@route("GET", "/v1/workspace", READERS)
async def read_workspace(call: Call) -> Json | None:
    """The request's workspace, or null when there is none."""
    return _workspace(call, call.workspace) if call.state.workspaces else None


@route("POST", "/v1/workspaces", USER_ONLY)
async def create_workspace(call: Call, request: Folder) -> Json:
    """Make a folder a workspace."""
    path = existing_folder(request.path)
    for other in call.state.hosted():
        if os.path.basename(path) == other.name and not os.path.isdir(other.path):
            raise Conflict(
                f"The workspace {other.name} was at {other.path}, which is gone. To keep its "
                f"board here, run `hive workspace adopt {shlex.quote(path)} -w {other.id}`."
            )
    created = await call.write(
        lambda tx: decisions.create_workspace(tx, path, is_repository=is_repository(path))
    )
    await call.node.project_finder.refresh()
    return _workspace(call, call.state.workspaces[created])


@route("GET", "/v1/projects", READERS)
async def list_projects(call: Call, query: ProjectQuery) -> list[Json]:
    """The projects, with their agents."""
    views = [
        _view(call, each, project)
        for each in call.workspaces()
        for project in each.listed_projects()
    ]
    return list(map(project_row, views)) if query.view == "short" else views


@route("GET", "/v1/projects/{project}", READERS)
async def read_project(call: Call) -> Json:
    """One project."""
    project = call.project()
    return _view(call, call.workspace, project)


@route("POST", "/v1/projects", DIRECTORS)
async def add_project(call: Call, request: NewProject) -> Json:
    """Create a project of that `name` in the workspace. The user may give any folder's `path`."""

    def add(tx: Transaction) -> str:
        workspace = call.workspace
        if request.path is not None:
            call.caller.require_user("add a folder that exists as a project")
            return decisions.add_project(tx, workspace, existing_folder(request.path), request.name)
        if request.name is None:
            raise Invalid("Give a name, or a folder's path.")
        create_folder(path := decisions.new_project_folder(workspace, request.name))
        created = decisions.add_project(tx, workspace, path)
        decisions.set_active(tx, workspace, workspace.projects[created], True)
        return created

    added = await call.write(add)
    return _view(call, call.workspace, call.workspace.projects[added])


@route("PATCH", "/v1/projects/{project}", USER_ONLY)
async def relocate_project(call: Call, request: ProjectFolder) -> Json:
    """Follow a project's folder to a new name or place."""
    path = existing_folder(request.path)

    def relocate(tx: Transaction) -> str:
        project = call.project()
        decisions.relocate_project(tx, call.workspace, project, path, request.name)
        return project.id

    moved = await call.write(relocate)
    return _view(call, call.workspace, call.workspace.projects[moved])


@route("DELETE", "/v1/projects/{project}", USER_ONLY)
async def remove_project(call: Call) -> Json:
    """Stop listing a project. Its folder and cards stay."""

    def remove(tx: Transaction) -> None:
        project = call.project()
        decisions.remove_project(tx, call.workspace, project)

    await call.write(remove)
    return {"ok": True}


@route("POST", "/v1/projects/{project}/activate", WRITERS)
async def activate(call: Call) -> Json:
    """Mark a project as being worked on."""
    return await _set_active(call, True)


@route("POST", "/v1/projects/{project}/deactivate", WRITERS)
async def deactivate(call: Call) -> Json:
    """Mark a project as not being worked on."""
    return await _set_active(call, False)


async def _set_active(call: Call, active: bool) -> Json:
    call.project()
    await call.write(lambda tx: decisions.set_active(tx, call.workspace, call.project(), active))
    return await read_project(call)


def _workspace(call: Call, workspace: Workspace) -> Json:
    projects = [project.name for project in workspace.listed_projects()]
    config = {"mcp": {"enabled": workspace_servers.on_for_all(call.state, workspace)}}
    return {"name": workspace.name, "path": workspace.path, "projects": projects, "config": config}


def _view(call: Call, workspace: Workspace, project: Project) -> Json:
    view = project_view(
        workspace,
        project,
        current_branch(project.path) if call.state.hosts(workspace) else None,
        call.node.progress.of_agent,
    )
    mcp = workspace_servers.project_servers(call.state, workspace, project.id)
    for row in view["agents"]:
        agent = workspace.agents[row["id"]]
        row["mcpServers"] = workspace_servers.chosen_by(agent, mcp["on"])
        row["launched"] = call.node.launches.briefings.launched(agent)
    view["settings"]["mcp"] = workspace_servers.project_choices(call.state, workspace, project.id)
    stale = any(_restart_needed(call, each) for each in workspace.agents_of(project.id))
    return view | {"mcp": mcp, "restartNeeded": stale}


def _restart_needed(call: Call, agent: Agent) -> bool:
    running = call.state.conversations.get(agent.conversation or "") if agent.session else None
    return bool(
        running
        and not agent.external
        and (running.model, running.mode) != (agent.model, agent.mode)
    )
