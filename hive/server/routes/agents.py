from collections.abc import Callable
from dataclasses import replace

from hive.domain.agents import roster
from hive.domain.agents.assignments import begin_session
from hive.domain.agents.model import Agent
from hive.domain.agents.roster import AgentSettings
from hive.domain.agents.views import agent_view
from hive.domain.agents.worktrees import assign_worktree, drop_worktree, require_unused
from hive.domain.assistant.control import require_no_wider
from hive.domain.conversations.requests import PromptText
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, HiveError, NotFound
from hive.runtime.worktrees import Place
from hive.server.assistant_control import list_refusal
from hive.server.call import Call, Json
from hive.server.table import DIRECTORS, READERS, USER_ONLY, route

AGENT = "/v1/projects/{project}/agents/{agent}"

Ids = list[str]
"""A workspace's id and an agent's: all that a repeated request needs to find the agent."""


class NewAgent(AgentSettings):
    start: bool = False
    prompt: PromptText | None = None
    """Its first task, which starts it too."""


class Removal(Request):
    release: bool = False


def find_by_ids(call: Call, ids: Ids) -> tuple[Workspace, Agent]:
    workspace = call.state.workspaces[ids[0]]
    if (agent := workspace.agents.get(ids[1])) is None:
        raise NotFound("The agent has been removed.")
    return workspace, agent


def provider_for(call: Call, settings: AgentSettings, agent: Agent | None = None) -> str:
    """The provider that the settings mean, if the caller may choose them."""
    providers = call.node.providers
    provider = providers.chosen(call.state, settings, agent.provider if agent else None)
    if call.caller.role == "assistant":
        require_no_wider(settings, provider, providers.get(provider).runs_model, agent)
    return provider


def launch(
    call: Call, tx: Transaction, agent: Agent, prompt: str | None, resume: bool | str = False
) -> Ids:
    call.node.providers.runnable(tx.state, agent.provider, call.workspace.id, agent.project)
    begin_session(tx, call.workspace, agent, prompt, resume)
    return [call.workspace.id, agent.id]


async def add_to(call: Call, project: str, settings: AgentSettings) -> Ids:
    """Add an agent, with its worktree if it is to have one; or, if that fails, neither."""

    def name() -> str:
        return roster.new_agent_name(call.state, call.workspace, project, settings)

    place = await _find_place(call, project, name, settings)

    def add(tx: Transaction) -> Ids:
        provider, found = provider_for(call, settings), place()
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
async def add_agent(call: Call, new: NewAgent) -> Json:
    """Add an agent to a project. If it was to start and can't, `startError` says why."""
    ids = await add_to(call, call.project().id, new)
    problem = await _start_added(call, ids, new.prompt) if new.start or new.prompt else None
    view = _view(call, ids)
    return {"agent": view, "project": view["project"]} | (
        {"startError": problem} if problem else {}
    )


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
        agent = call.agent()
        provider, found = provider_for(call, settings, agent), place()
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


async def _start_added(call: Call, ids: Ids, prompt: str | None) -> str | None:
    """Gives why it did not start."""
    attempt = call.attempt and replace(
        call.attempt, kind="start-agent", given=call.params | {"agent": ids[1]}
    )
    try:
        await replace(call.another_step(), attempt=attempt).write(
            lambda tx: launch(call, tx, find_by_ids(call, ids)[1], prompt)
        )
    except HiveError as error:
        if attempt:
            await list_refusal(call.node, call.caller, attempt, error)
        return str(error)
    return None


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
