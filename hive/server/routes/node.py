import os

from hive import __version__
from hive.domain.agents.views import live_state
from hive.domain.assistant import control
from hive.domain.requests import Request
from hive.errors import Conflict
from hive.runtime.briefings import guidance_state
from hive.server.call import Call, Json
from hive.server.table import READERS, USER_ONLY, route

API_VERSION = 5


class Stop(Request):
    if_idle: bool = False


@route("GET", "/v1/status", READERS)
async def status(call: Call) -> Json:
    """What is running, and who the caller is to it."""
    providers = await list_providers(call)
    hosted = [each.path for each in call.workspaces() if call.state.hosts(each)]
    guidance = await guidance_state(hosted[0] if len(hosted) == 1 else None)
    node, state, own = call.node, call.state, call.workspaces()
    visible = own if call.caller.workspace else list(state.workspaces.values())
    return {
        "app": {"name": "Hive", "version": __version__},
        "api": {"version": API_VERSION},
        "caller": _caller(call),
        "guidance": guidance,
        "node": {
            "id": state.local.node,
            "home": str(node.home.path),
            "url": node.url,
            "pid": os.getpid(),
            "startedAt": node.started_at,
            "events": state.position,
        },
        "providers": [
            {"provider": row["id"], "found": row["installed"]}
            | {"version": row["version"], "problem": row["problem"]}
            | {"source": "PATH" if row["version"] else None, "updateAvailable": None}
            | {"loggedIn": node.providers.signed_in.get(row["id"])}
            for row in providers
        ],
        "workspace": {"name": own[0].name, "path": own[0].path} if len(own) == 1 else None,
        "workspaces": [{"name": each.name, "path": each.path} for each in visible],
        "liveSessions": [
            live_state(workspace, agent)
            for workspace in visible
            for agent in workspace.agents.values()
            if agent.session
        ],
    }


@route("GET", "/v1/providers", READERS)
async def list_providers(call: Call) -> list[Json]:
    """The providers, and whether each can run here."""
    providers = call.node.providers
    rows = [await providers.describe(call.state, name) for name in providers.ids]
    unset: Json = {"enabled": True, "defaultModel": None, "efforts": [], "context200k": False}
    for row in rows:
        row["models"] = [{"value": m["name"], "label": m["name"]} | m for m in row["models"]]
    return [unset | row for row in rows]


@route("POST", "/v1/stop", USER_ONLY)
async def stop(call: Call, request: Stop) -> Json:
    """Stop the daemon, its agents and its chats."""
    state = call.state
    agents = (agent for each in state.hosted() for agent in each.agents.values())
    if request.if_idle and (
        any(agent.session for agent in agents)
        or any(each.busy for each in state.conversations.values())
    ):
        raise Conflict("Agents or chats are running.")
    call.node.stopping.set()
    return {"ok": True}


@route("GET", "/v1/token", USER_ONLY)
async def read_token(call: Call) -> Json:
    """The workspace token, for scripts."""
    return {"token": call.node.tokens.workspace}


@route("POST", "/v1/token", USER_ONLY)
async def renew_token(call: Call) -> Json:
    """Replace the workspace token."""
    call.node.tokens.renew_workspace_token()
    return await read_token(call)


def _caller(call: Call) -> Json:
    caller = call.caller
    if caller.role == "viewer":
        return {"role": "viewer", "name": caller.name, "scope": "workspace", "readOnly": True}
    if caller.role == "assistant":
        own = {"workspace": call.workspace.name, "control": control.level(call.state)}
        return {"role": "assistant", "scope": "workspace"} | own
    if caller.agent is None:
        return {"role": caller.role, "scope": "workspace"}
    workspace = call.workspace
    return {
        "role": "agent",
        "project": workspace.project_name(caller.project),
        "agent": workspace.agents[caller.agent].name,
        "scope": "project",
    }
