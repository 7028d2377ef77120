from hive.domain.requests import Request
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route

WORKTREES = "/v1/projects/{project}/worktrees"


class Removal(Request):
    worktree: str


@route("GET", WORKTREES, USER_ONLY)
async def list_worktrees(call: Call) -> list[Json]:
    """A project's git worktrees, with who works in each and what it would lose."""
    project = call.project()
    return await call.node.worktrees.listing(call.workspace.id, project.id)


@route("DELETE", WORKTREES, USER_ONLY)
async def remove_worktree(call: Call, removal: Removal) -> Json:
    """Remove a worktree that is unused, clean and merged."""
    project = call.project()
    return await call.node.worktrees.remove(call.workspace.id, project.id, removal.worktree)
