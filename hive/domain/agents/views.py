"""Agents and projects in the Agent API's shapes."""

from collections.abc import Callable
from typing import Any

from hive.domain.agents.model import Agent
from hive.domain.agents.status import live_watch, status_message, status_of, watch_view
from hive.domain.merge_slots.views import slot_status
from hive.domain.progress.wording import in_words
from hive.domain.projects.model import Project
from hive.domain.workspace import Workspace

Json = dict[str, Any]
ProgressOf = Callable[[Workspace, str], Json | None]
"""An agent's open progress run, whose ticks are live and not in the state."""


def agent_folder(workspace: Workspace, agent: Agent) -> str:
    return agent.worktree.path if agent.worktree else workspace.folder_of(agent.project)


def agent_view(workspace: Workspace, agent: Agent, progress: ProgressOf) -> Json:
    view: Json = {
        "id": agent.id,
        "name": agent.name,
        "project": workspace.project_name(agent.project),
        "provider": agent.provider,
        "model": agent.model,
        "mode": agent.mode,
        "branch": agent.worktree and agent.worktree.branch,
        "worktree": agent.worktree and agent.worktree.path,
        "status": status_of(workspace, agent),
        "sessionId": agent.session and agent.session.conversation,
        "lastSessionId": agent.conversation,
        "statusMessage": status_message(workspace, agent),
        "backgroundTasks": agent.background_tasks,
        "reviewing": None,  # No provider tells Hive of an automatic review.
        "mcpChoice": "all" if agent.mcp_servers is None else "only",
    }
    if watch := live_watch(workspace, agent):
        view["watching"] = watch_view(watch)
    if slot := slot_status(workspace, agent.id):
        view["mergeSlot"] = slot
    if run := progress(workspace, agent.id):
        view["progress"] = run
    return view


def live_state(workspace: Workspace, agent: Agent) -> Json:
    session = agent.session
    return {
        "workspace": workspace.name,
        "project": workspace.project_name(agent.project) or None,
        "agent": agent.name,
        "agentId": agent.id,
        "provider": agent.provider,
        "sessionId": session and session.conversation,
        "runId": session and session.run,
        "status": status_of(workspace, agent),
        "cwd": agent_folder(workspace, agent),
    }


def project_view(
    workspace: Workspace, project: Project, branch: str | None, progress: ProgressOf
) -> Json:
    agents = [agent_view(workspace, agent, progress) for agent in workspace.agents_of(project.id)]
    first = next((agent for agent in agents if agent["status"] != "stopped"), {})
    return {
        "name": project.name,
        "workspace": workspace.name,
        "path": project.path,
        "active": project.active,
        "branch": branch,
        "status": first.get("status", "stopped"),
        "sessionId": first.get("sessionId"),
        "statusMessage": first.get("statusMessage"),
        "agents": agents,
        "settings": {
            name.removeprefix("project."): value for name, value in project.settings.items()
        },
    }


def project_row(view: Json) -> Json:
    agent_fields = ("name", "provider", "status", "branch", "backgroundTasks")
    agents = [
        {name: agent[name] for name in agent_fields}
        | ({"watching": agent["watching"]["label"]} if "watching" in agent else {})
        | ({"progress": in_words(agent["progress"])} if "progress" in agent else {})
        for agent in view["agents"]
    ]
    return {name: view[name] for name in ("name", "workspace", "active", "branch")} | {
        "agents": agents
    }
