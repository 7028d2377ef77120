from collections.abc import Callable

from hive.domain.agents import roster
from hive.domain.agents.model import Agent
from hive.domain.agents.roster import AgentSettings
from hive.domain.agents.views import agent_view
from hive.domain.agents.worktrees import assign_worktree, drop_worktree, require_unused
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, HiveError, NotFound
from hive.runtime.worktrees import Place
from hive.server.call import Call, Json
from hive.server.table import DIRECTORS, READERS, USER_ONLY, route

AGENT = "/v1/projects/{project}/agents/{agent}"

Ids = list[str]
"""A workspace's id and an agent's: all that a repeated request needs to find the agent."""


class Removal(Request):
    release: bool = False


def find_by_ids(call: Call, ids: Ids) -> tuple[Workspace, Agent]:
    workspace = call.state.workspaces[ids[0]]
    if (agent := workspace.agents.get(ids[1])) is None:
        raise NotFound("The agent has been removed.")
    return workspace, agent


async def add_to(call: Call, project: str, settings: AgentSettings) -> Ids:
    """Add an agent, with its worktree if it is to have one; or, if that fails, neither."""

    def name() -> str:
        return roster.new_agent_name(call.state, call.workspace, project, settings)

    place = await _find_place(call, project, name, settings)

    def add(tx: Transaction) -> Ids:
        provider, found = call.node.providers.chosen(tx.state, settings), place()
        added = roster.add_agent(tx, call.workspace, project, settings, provider)
        if found:
            assign_worktree(tx, call.workspace, found.given_to(added))
        return [call.workspace.id, added]

    ids: Ids = await call.write(add)
    if settings.wanted and (problem := await call.node.worktrees.ready(*ids)):
        await call.node.engine.submit(
            call.caller, lambda tx: roster.remove_agent(tx, *find_by_ids(call, ids), release=False)
        )
        raise Conflict(f"The agent was not added: {problem}")
    return ids


@route("POST", "/v1/projects/{project}/agents", DIRECTORS)
async def add_agent(call: Call, settings: AgentSettings) -> Json:
    """Add an agent to a project."""
    view = _view(call, await add_to(call, call.project().id, settings))
    return {"agent": view, "project": view["project"]}


@route("GET", AGENT, READERS)
async def read_agent(call: Call) -> Json:
    """One agent."""
    agent = call.agent()
    return _view(call, [call.workspace.id, agent.id])


@route("PATCH", AGENT, DIRECTORS)
async def configure_agent(call: Call, settings: AgentSettings) -> Json:
    """Change an agent's name, provider, model, mode or worktree, from its next start."""
    place = await _find_place(call, call.agent().project, lambda: call.agent().name, settings)

    def configure(tx: Transaction) -> Ids:
        agent, found = call.agent(), place()
        provider = call.node.providers.chosen(tx.state, settings, agent.provider)
        if found:
            assign_worktree(tx, call.workspace, found.given_to(agent.id))
        elif settings.worktree is False:
            drop_worktree(tx, call.workspace, agent)
        roster.configure_agent(tx, call.workspace, agent, settings, provider)
        return [call.workspace.id, agent.id]

    ids = await call.write(configure)
    if settings.wanted and (problem := await call.node.worktrees.ready(*ids)):
        raise Conflict(problem)
    return _view(call, ids)


@route("DELETE", AGENT, USER_ONLY)
async def remove_agent(call: Call, removal: Removal) -> Json:
    """Stop and remove an agent. `release` takes its unfinished cards from it."""

    def remove(tx: Transaction) -> str | None:
        agent = call.agent()
        roster.remove_agent(tx, call.workspace, agent, release=removal.release)
        return agent.conversation

    await call.node.conversations.ended(await call.write(remove))
    return {"ok": True}


async def _find_place(
    call: Call, project: str, name: Callable[[], str], settings: AgentSettings
) -> Callable[[], Place | None]:
    """Ask git now, but refuse inside the command, which a repeated request never reaches."""
    outcome: Place | HiveError | None = None
    if settings.wanted:
        try:
            outcome = await call.node.worktrees.find_place(
                call.workspace.id, project, name(), settings
            )
        except HiveError as refusal:
            outcome = refusal

    def place() -> Place | None:
        if isinstance(outcome, HiveError):
            raise outcome
        if outcome:
            require_unused(call.workspace, outcome.path, outcome.branch, project)
        return outcome

    return place


def _view(call: Call, ids: Ids) -> Json:
    return agent_view(*find_by_ids(call, ids), call.node.progress.of_agent)
