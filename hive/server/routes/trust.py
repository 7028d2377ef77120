"""The folders whose own configuration may run code."""

from hive.domain import trust
from hive.domain.requests import Request
from hive.runtime.folders import existing_folder, real_path
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route


class Folder(Request):
    path: str


@route("GET", "/v1/trust", USER_ONLY)
async def list_trusted(call: Call) -> list[Json]:
    """The trusted folders."""
    return [{"path": path, "since": at} for path, at in sorted(call.state.local.trusted.items())]


@route("POST", "/v1/trust", USER_ONLY)
async def trust_folder(call: Call, folder: Folder) -> Json:
    """Let a folder's hooks, MCP servers and plugins run. Its providers restart between turns."""
    path = existing_folder(folder.path)
    return {"path": path, "changed": await call.write(lambda tx: trust.trust(tx, path))}


@route("DELETE", "/v1/trust", USER_ONLY)
async def revoke_trust(call: Call, folder: Folder) -> Json:
    """Take a folder's trust back."""
    path = folder.path if folder.path in call.state.local.trusted else real_path(folder.path)
    await call.write(lambda tx: trust.revoke(tx, path))
    return {"path": path, "changed": True}
