from typing import Annotated, Any

from pydantic import Field

from hive.domain.agents.sessions import end_session
from hive.domain.agents.status import status_message, status_of
from hive.domain.assistant import control
from hive.domain.assistant.activity import full_view
from hive.domain.assistant.model import KEPT_ACTIONS, MOST_CHANGES
from hive.domain.assistant.sessions import start_assistant
from hive.domain.assistant.settings import revert
from hive.domain.conversations.requests import ProviderChoice
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route


class StartAssistant(ProviderChoice):
    resume: bool = True
    """Continue its last conversation, if it has one."""


class ActivityQuery(Request):
    limit: Annotated[int, Field(ge=1)] = KEPT_ACTIONS


@route("GET", "/v1/assistant", USER_ONLY)
async def read_assistant(call: Call) -> Json:
    """The workspace's Assistant, and what it may do."""
    workspace = call.workspace
    agent = workspace.assistant
    return {
        "workspace": workspace.name,
        "status": status_of(workspace, agent) if agent else "stopped",
        "statusMessage": agent and status_message(workspace, agent),
        "provider": agent and agent.provider,
        "model": agent and agent.model,
        "mode": agent and agent.mode,
        "sessionId": agent and agent.session and agent.session.conversation,
        "lastSessionId": agent and agent.conversation,
        "control": control.level(call.state),
        "changeSettings": control.may_change_settings(call.state),
        "changesLeft": MOST_CHANGES - workspace.assistance.changes,
    }


@route("POST", "/v1/assistant/start", USER_ONLY)
async def start(call: Call, request: StartAssistant) -> Json:
    """Start the Assistant, with a new token."""

    def begin(tx: Transaction) -> None:
        providers, known = call.node.providers, call.workspace.assistant
        provider = providers.chosen(tx.state, request, known.provider if known else None)
        providers.runnable(tx.state, provider, call.workspace.id)
        start_assistant(tx, call.workspace, request, provider, resume=request.resume)

    await call.write(begin)
    return await read_assistant(call)


@route("POST", "/v1/assistant/stop", USER_ONLY)
async def stop(call: Call) -> Json:
    """Stop the Assistant. What it left for agents that they have not read is refused."""

    def end(tx: Transaction) -> tuple[bool, str | None]:
        if (agent := call.workspace.assistant) is None:
            return False, None
        return end_session(tx, call.workspace, agent), agent.conversation

    was_running, conversation = await call.write(end)
    await call.node.conversations.ended(conversation)
    return {"ok": True, "wasRunning": was_running}


@route("GET", "/v1/assistant/activity", USER_ONLY)
async def list_activity(call: Call, query: ActivityQuery) -> list[Json]:
    """The Assistant's newest changes and refusals, oldest first."""
    actions = list(call.workspace.assistance.actions.values())
    return list(map(full_view, actions[-query.limit :]))


@route("POST", "/v1/assistant/activity/{action}/revert", USER_ONLY)
async def revert_setting(call: Call) -> Any:
    """Put back a setting that the Assistant changed, unless it has changed again."""
    return await call.write(lambda tx: revert(tx, call.workspace, call.params["action"]))
