from hive.domain import viewers
from hive.domain.agents.roster import AgentName
from hive.domain.requests import Request
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route


class NewViewer(Request):
    name: AgentName


@route("GET", "/v1/viewers", USER_ONLY)
async def list_viewers(call: Call) -> list[Json]:
    """The viewer tokens, by name."""
    return list(call.state.local.viewers.values())


@route("POST", "/v1/viewers", USER_ONLY)
async def add_viewer(call: Call, request: NewViewer) -> Json:
    """Make a read-only token for an app. Only this reply has the token."""
    viewer = await call.write(lambda tx: viewers.add_viewer(tx, request.name))
    return {"name": request.name, "token": call.node.tokens.for_launch(viewer)}


@route("DELETE", "/v1/viewers/{name}", USER_ONLY)
async def revoke_viewer(call: Call) -> Json:
    """Revoke a viewer token, and end its event stream."""
    await call.write(lambda tx: viewers.revoke_viewer(tx, call.params["name"]))
    return {"ok": True}
