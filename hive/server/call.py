"""One request as its handler sees it: who asks, about which workspace, and how to write."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import running
from hive.domain.assistant.attempts import Attempt
from hive.domain.board.access import chosen_project
from hive.domain.callers import Caller
from hive.domain.projects.model import Project
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.engine.writer import Command, Repeatable
from hive.errors import Conflict, Invalid, NotFound
from hive.log.events import Record
from hive.runtime.folders import locate
from hive.runtime.node import Node
from hive.server.auth import session_over
from hive.server.http import Headers

T = TypeVar("T")
Json = dict[str, Any]

HERE = ":here"
"""In place of a project's name: the one around the caller's folder, else the only one."""


@dataclass(slots=True)
class Call:
    """State is looked up afresh on each use, since other commands run between awaits."""

    node: Node
    caller: Caller
    params: dict[str, str]
    named_workspace: str | None
    folder: str | None
    repeatable: Repeatable | None
    query: dict[str, list[str]]
    """For a route that takes a query beside its body."""
    authorization: bytes | None
    """Kept so that a long reply can check that its token still holds."""
    forwarded: bool = False
    """Another node sent it here, so it goes no further."""
    may_queue: bool = False
    headers: Headers = field(default_factory=list)
    attempt: Attempt | None = None
    """Set when the Assistant asks for a change."""
    _workspace: str | None = None

    @property
    def state(self) -> State:
        return self.node.engine.state

    @property
    def now(self) -> int:
        return self.node.engine.now()

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            found = self.workspaces()
            if not found:
                raise Conflict(
                    "There is no workspace yet. Run `hive init` in your project's folder."
                )
            if len(found) > 1:
                raise Invalid(
                    "There are several workspaces, so name one (--workspace, or the header "
                    f"X-Hive-Workspace): {', '.join(each.path for each in found)}."
                )
            self._workspace = found[0].id
        return self.state.workspaces[self._workspace]

    @property
    def settled_workspace(self) -> str | None:
        """The id of the workspace, if the handler needed one."""
        return self._workspace

    def workspaces(self) -> list[Workspace]:
        """The request's workspace, or all of them if nothing says which it is."""
        known = self.state.workspaces
        self._require_own(self.named_workspace)
        if settled := self.caller.workspace or self._workspace:
            return [known[settled]]
        if self.named_workspace:
            return [self._named(self.named_workspace)]
        if len(known) > 1 and self.folder and (found := self._locate(self.folder)):
            return [found[0]]
        return list(known.values())

    def project_around(self) -> Project | None:
        workspace = self.workspace
        if self.caller.project:
            return workspace.projects[self.caller.project]
        found = locate([workspace], self.folder) if self.folder else None
        return found[1] if found else None

    def project_here(self) -> Project | None:
        listed = self.workspace.listed_projects()
        return listed[0] if len(listed) == 1 else self.project_around()

    def project(self, name: str | None = None) -> Project:
        """The project of that name, by default the path's. It settles the workspace too."""
        name = name or self.params["project"]
        if name == HERE:
            if here := self.project_here():
                return here
            known = ", ".join(each.name for each in self.workspace.listed_projects())
            raise Invalid(f"Say which project, with --project. Projects: {known or 'none yet'}.")
        owner, _, name = name.rpartition("/")
        self._require_own(owner)
        workspaces = self.workspaces()
        if owner and not self.caller.workspace:
            workspaces = [self._named(owner)]
        holders = [each for each in workspaces if each.find_project(name)]
        if len(holders) > 1:
            choices = " or ".join(f"{each.name}/{name}" for each in holders)
            raise Conflict(f'Several workspaces have a project "{name}": say {choices}.')
        if holders:
            self._workspace = holders[0].id
        elif owner or len(workspaces) > 1:
            raise NotFound(f'Unknown project "{name}".')
        return self.workspace.project(name)

    def own_project(self) -> Project:
        """The path's project, which for an agent must be its own."""
        project = self.project()
        chosen_project(self.workspace, self.caller, project.id)
        return project

    def agent(self, name: str | None = None) -> Agent:
        """An agent of the path's project. Under HERE, a name that only one agent has is enough."""
        name = name or self.params.get("agent")
        if name and self.params["project"] == HERE:
            workspace, here = self.workspace, self.project_here()
            projects = workspace.listed_projects()
            found = [agent for each in projects if (agent := workspace.find_agent(each.id, name))]
            if len(found) == 1 and not (here and workspace.find_agent(here.id, name)):
                return found[0]
        project = self.project()
        return self.workspace.agent(project.id, name)

    async def write(
        self,
        decide: Callable[[Transaction], T],
        reply: Callable[[T, list[Record]], Any] | None = None,
    ) -> Any:
        """Carry out the request's command. A repeat skips `decide` and gets its first result."""
        caller = self.caller

        def authorised(tx: Transaction) -> T:
            if caller.reader and not running(
                tx.state, caller.workspace or "", caller.reader, caller.run or ""
            ):
                raise session_over()
            return self.attempt.carry_out(tx, decide) if self.attempt else decide(tx)

        return await self.node.engine.carry_out(Command(caller, authorised, reply, self.repeatable))

    def another_step(self) -> "Call":
        """For a request's second command, which needs an idempotency key of its own."""
        once = self.repeatable
        return replace(self, repeatable=once and Repeatable(f"{once.key}+", once.request))

    def _require_own(self, name: str | None) -> None:
        """To the Assistant, no other workspace exists."""
        if name and self.caller.role == "assistant":
            own = self.state.workspaces[self.caller.workspace or ""]
            if name.casefold() not in (own.name.casefold(), own.id, own.path.casefold()):
                raise NotFound(f'Unknown workspace "{name}".')

    def _locate(self, folder: str) -> tuple[Workspace, Project | None] | None:
        """Another machine's workspace counts too, since a clone is often at the same path."""
        return locate(self.state.hosted(), folder) or locate(self.state.workspaces.values(), folder)

    def _named(self, name: str) -> Workspace:
        known = self.state.workspaces.values()
        if os.path.isabs(name) and "\0" not in name:
            path = os.path.realpath(name)
            found = [each for each in known if each.path == path]
            found = list(filter(self.state.hosts, found)) or found
        else:
            found = [each for each in known if name.casefold() in (each.name.casefold(), each.id)]
        if not found:
            raise NotFound(f'Unknown workspace "{name}". `hive workspace list` shows them all.')
        if len(found) > 1:
            paths = ", ".join(f"{each.path} ({each.id})" for each in found)
            raise Conflict(
                f'Several workspaces are named "{name}". Name one by its path or id: {paths}.'
            )
        return found[0]
