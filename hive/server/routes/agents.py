from typing import Annotated, Any

from pydantic import Field

from hive.domain.agents import assignments, roster, sessions
from hive.domain.agents.assignments import StartCard
from hive.domain.agents.model import Agent
from hive.domain.agents.roster import AgentSettings
from hive.domain.agents.views import agent_view, live_state
from hive.domain.board.access import visible_card
from hive.domain.conversations.requests import PromptText
from hive.domain.conversations.turns import request_turn
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, NotFound
from hive.log.events import Record
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.routes.tasks import board_view, path_number
from hive.server.streams import json_lines, lines
from hive.server.table import DIRECTORS, READERS, USER_ONLY, route

AGENT = "/v1/projects/{project}/agents/{agent}"

Ids = list[str]
"""A workspace's id and an agent's: all that a repeated request needs to find the agent."""


class Removal(Request):
    release: bool = False


class Start(Request):
    resume: bool | str = False
    prompt: PromptText | None = None


class Exit(Request):
    exit_code: Annotated[int, Field(ge=-255, le=255)] | None = None


def find_by_ids(call: Call, ids: Ids) -> tuple[Workspace, Agent]:
    workspace = call.state.workspaces[ids[0]]
    if (agent := workspace.agents.get(ids[1])) is None:
        raise NotFound("The agent has been removed.")
    return workspace, agent


@route("POST", "/v1/projects/{project}/agents", DIRECTORS)
async def add_agent(call: Call, settings: AgentSettings) -> Json:
    """Add an agent to a project."""

    def add(tx: Transaction) -> Ids:
        project, provider = call.project(), call.node.providers.chosen(tx.state, settings)
        added = roster.add_agent(tx, call.workspace, project.id, settings, provider)
        return [call.workspace.id, added]

    view = agent_view(*find_by_ids(call, await call.write(add)))
    return {"agent": view, "project": view["project"]}


@route("GET", AGENT, READERS)
async def read_agent(call: Call) -> Json:
    """One agent."""
    agent = call.agent()
    return agent_view(call.workspace, agent)


@route("PATCH", AGENT, DIRECTORS)
async def configure_agent(call: Call, settings: AgentSettings) -> Json:
    """Change an agent's name, provider, model or mode. They apply from its next start."""

    def configure(tx: Transaction) -> Ids:
        agent = call.agent()
        provider = call.node.providers.chosen(tx.state, settings, agent.provider)
        roster.configure_agent(tx, call.workspace, agent, settings, provider)
        return [call.workspace.id, agent.id]

    return agent_view(*find_by_ids(call, await call.write(configure)))


@route("DELETE", AGENT, USER_ONLY)
async def remove_agent(call: Call, removal: Removal) -> Json:
    """Stop and remove an agent. `release` takes its unfinished cards from it."""

    def remove(tx: Transaction) -> str | None:
        agent = call.agent()
        roster.remove_agent(tx, call.workspace, agent, release=removal.release)
        return agent.conversation

    await call.node.conversations.ended(await call.write(remove))
    return {"ok": True}


@route("POST", f"{AGENT}/start", DIRECTORS)
async def start_agent(call: Call, start: Start) -> Json:
    """Start an agent in a new conversation, or resume one."""

    def begin(tx: Transaction) -> Ids:
        agent = call.agent()
        call.node.providers.runnable(tx.state, agent.provider)
        conversation = sessions.start_session(tx, call.workspace, agent, start.resume)
        if start.prompt:
            request_turn(tx, conversation, start.prompt)
        return [call.workspace.id, agent.id]

    return live_state(*find_by_ids(call, await call.write(begin)))


@route("POST", f"{AGENT}/stop", DIRECTORS)
async def stop_agent(call: Call) -> Json:
    """Stop an agent. The reply comes once its processes are gone."""

    def stop(tx: Transaction) -> tuple[bool, str | None]:
        agent = call.agent()
        return sessions.end_session(tx, call.workspace, agent), agent.conversation

    was_running, conversation = await call.write(stop)
    await call.node.conversations.ended(conversation)
    return {"ok": True, "wasRunning": was_running}


@route("POST", f"{AGENT}/runs", USER_ONLY)
async def start_external(call: Call) -> Json:
    """Begin a session that the caller runs itself. The reply has its variables in `env`."""

    def begin(tx: Transaction) -> Ids:
        agent = call.agent()
        sessions.start_external_session(tx, call.workspace, agent)
        return [call.workspace.id, agent.id]

    workspace, agent = find_by_ids(call, await call.write(begin))
    if agent.session is None:
        raise Conflict(f"{agent.name} has already been stopped.")
    return live_state(workspace, agent) | {
        "env": call.node.launches.agent_variables(workspace, agent)
    }


@route("GET", f"{AGENT}/runs/{{run}}", USER_ONLY)
async def hold_external(call: Call) -> Stream:
    """Keep such a session alive. Hanging up ends it; the stream ends when it ends."""
    agent = call.agent().id
    workspace = call.workspace.id

    async def hold(send: Send) -> None:
        await call.node.external.hold(workspace, agent, call.params["run"])
        await send(lines([{"ended": True}]))

    return json_lines(hold)


@route("DELETE", f"{AGENT}/runs/{{run}}", USER_ONLY)
async def end_external(call: Call, exit: Exit) -> Json:
    """End such a session."""

    def end(tx: Transaction) -> None:
        agent = call.agent().id
        if found := sessions.running(tx.state, call.workspace.id, agent, call.params["run"]):
            sessions.end_session(tx, *found, exit.exit_code)

    await call.write(end)
    return {"ok": True}


@route("POST", "/v1/tasks/{number}/start", DIRECTORS)
async def start_card(call: Call, start: StartCard) -> Any:
    """Give a card to an agent as its prompt, and move it to Doing."""
    number, providers = path_number(call), call.node.providers

    def begin(tx: Transaction) -> Json:
        workspace = call.workspace
        card, project = assignments.startable_card(workspace, call.caller, number)
        agent = assignments.agent_for(workspace, call.caller, card, project, start)
        provider = agent.provider if agent else providers.chosen(tx.state, start)
        providers.runnable(tx.state, provider)
        taker = agent or workspace.agents[roster.add_agent(tx, workspace, project, start, provider)]
        turn = assignments.start_card(tx, workspace, card, taker, start.note)
        session = {"sessionId": taker.conversation, "turn": turn}
        return {"ok": True, "agent": taker.name, "added": agent is None} | session

    def reply(started: Json, records: list[Record]) -> Json:
        view = board_view(call)
        card = visible_card(view.workspace, call.caller, number)
        return started | {"card": view.row(card) if start.short else view.card(card)}

    return await call.write(begin, reply)
