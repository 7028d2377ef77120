"""Making, listing and removing agents' git worktrees."""

import os
from dataclasses import dataclass
from typing import Any

import trio

from hive.domain.agents.events import WorktreeAssigned, WorktreeDropped, WorktreePrepared
from hive.domain.agents.model import Agent
from hive.domain.agents.worktrees import WorktreeChoice, planned_place, require_unused
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine
from hive.errors import Conflict, NotFound
from hive.log.events import Record
from hive.runtime.faults import explain
from hive.runtime.folders import current_branch, is_repository
from hive.runtime.git import Checkout, Git
from hive.runtime.launches import Launches
from hive.runtime.worktree_files import copy_missing, without_copies

_SETUP_SECONDS = 30 * 60


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    branch: str
    base: str | None
    ready: bool

    def given_to(self, agent: str) -> WorktreeAssigned:
        return WorktreeAssigned(agent, self.path, self.branch, self.base, self.ready)


class Worktrees:
    """A worktree is recorded first and made afterwards, so a crash in between is finished later."""

    def __init__(self, engine: Engine, launches: Launches, nursery: trio.Nursery) -> None:
        self._engine = engine
        self._launches = launches
        self._nursery = nursery
        # git's own bookkeeping of worktrees is not safe to change twice at once.
        self._adding = trio.Lock()
        engine.listen(self._committed)
        for workspace in engine.state.hosted():
            for agent in workspace.agents.values():
                if agent.worktree and not agent.worktree.ready:
                    nursery.start_soon(self._prepare, workspace.id, agent.id)

    def git(self, workspace: str, project: str) -> Git:
        state = self._engine.state
        return Git(self._launches.for_project(state, state.workspaces[workspace], project))

    async def find_place(
        self, workspace: str, project: str, name: str, choice: WorktreeChoice
    ) -> Place:
        """Where an agent of that name can have a worktree without disturbing anyone's work."""
        git = self.git(workspace, project)
        if not is_repository(git.folder):
            raise Conflict(f"{git.folder} is not a git repository, so it can't have worktrees.")
        base = choice.base or current_branch(git.folder)
        if choice.existing_worktree:
            found = await self._named(git, choice.existing_worktree)
            if found.branch is None:
                raise Conflict(f"{found.path} is on no branch.")
            place = Place(found.path, found.branch, base, ready=True)
        else:
            if base is None or await git.commit_of(base) is None:
                raise Conflict(
                    f"{base or git.folder} has no commit on a branch to start a worktree from."
                )
            path, branch = planned_place(
                self._engine.state.workspaces[workspace], project, name, choice
            )
            earlier = next((each for each in await git.checkouts() if each.branch == branch), None)
            place = Place(earlier.path if earlier else path, branch, base, ready=False)
        require_unused(self._engine.state.workspaces[workspace], place.path, place.branch, project)
        if place.path == git.folder or place.branch == base:
            raise Conflict(f"{place.branch} is the project's own branch. An agent needs another.")
        if not place.ready and base:
            await self._require_reusable(git, place, base)
        return place

    async def ready(self, workspace: str, agent: str) -> str | None:
        """Wait until an agent's worktree is set up. Gives what went wrong, if it failed."""

        def settled() -> tuple[str | None] | None:
            found = self._agent(workspace, agent)
            if found is None or found.worktree is None:
                return ((found and found.problem) or "The worktree was dropped.",)
            return (None,) if found.worktree.ready else None

        return (await self._engine.until(["worktree", "agent"], settled))[0]

    async def listing(self, workspace: str, project: str) -> list[dict[str, Any]]:
        git = self.git(workspace, project)
        if not is_repository(git.folder):
            return []
        return [await self._row(workspace, git, each) for each in await self._others(git)]

    async def remove(self, workspace: str, project: str, name: str) -> dict[str, Any]:
        git = self.git(workspace, project)
        row = await self._row(workspace, git, await self._named(git, name))
        if row["agent"]:
            raise Conflict(f"{row['agent']} works in {row['path']}. Remove the agent first.")
        require_nothing_lost(row)
        # Only copies of the project's own files can be left for --force to pass over.
        await git.run("worktree", "remove", "--force", row["path"])
        if (row["branch"] or "").startswith("hive/"):
            await git.run("branch", "-D", row["branch"])
        return row

    async def _row(self, workspace: str, git: Git, checkout: Checkout) -> dict[str, Any]:
        agents = self._engine.state.workspaces[workspace].agents.values()
        agent = next((a for a in agents if a.worktree and a.worktree.path == checkout.path), None)
        base = (agent and agent.worktree and agent.worktree.base) or current_branch(git.folder)
        head = await git.at(checkout.path).commit_of("HEAD")
        return {
            "path": checkout.path,
            "branch": checkout.branch,
            "agent": agent and agent.name,
            "base": base,
            "uncommitted": await uncommitted(git, checkout.path),
            "merged": bool(head and base and await git.is_merged(head, base)),
        }

    async def _others(self, git: Git) -> list[Checkout]:
        return [each for each in (await git.checkouts())[1:] if each.path != git.folder]

    async def _named(self, git: Git, name: str) -> Checkout:
        others = await self._others(git)
        found = [each for each in others if name in (each.path, each.branch)]
        found = found or [each for each in others if os.path.basename(each.path) == name.lower()]
        if len(found) != 1:
            raise NotFound(f'No one worktree is "{name}". `hive worktrees list` shows them.')
        return found[0]

    async def _require_reusable(self, git: Git, place: Place, base: str) -> None:
        known = {each.path: each.branch for each in await git.checkouts()}
        if known.get(place.path) != place.branch and os.path.lexists(place.path):
            raise Conflict(f"{place.path} is in the way. Move it, or choose another name.")
        head = await git.commit_of(f"refs/heads/{place.branch}")
        if head and not await git.is_merged(head, base):
            raise Conflict(
                f"{place.branch} has work that is not merged into {base}. Take over its worktree "
                "with --existing-worktree, or choose another --branch."
            )
        if place.path in known and await uncommitted(git, place.path):
            raise Conflict(
                f"{place.path} has uncommitted work. Take it over with --existing-worktree."
            )

    def _agent(self, workspace: str, agent: str) -> Agent | None:
        found = self._engine.state.workspaces[workspace]
        return found.agents.get(agent) if self._engine.state.hosts(found) else None

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(event := record.event, WorktreeAssigned) and not event.ready:
                self._nursery.start_soon(self._prepare, record.subject, event.agent)

    async def _prepare(self, workspace: str, agent: str) -> None:
        problem = None
        try:
            await self._make(workspace, agent)
        except Exception as error:
            problem = explain(error)

        def record(tx: Transaction) -> None:
            if (found := self._agent(workspace, agent)) and found.worktree:
                tx.emit(
                    workspace,
                    WorktreeDropped(agent, problem) if problem else WorktreePrepared(agent),
                )

        await self._engine.insist(record)

    async def _make(self, workspace: str, agent_id: str) -> None:
        state, agent = self._engine.state, self._agent(workspace, agent_id)
        if agent is None or (worktree := agent.worktree) is None:
            return
        settings = Settings(state, state.workspaces[workspace], agent.project)
        patterns, setup = (
            settings.text("project.worktreeCopy"),
            settings.text("project.worktreeSetup"),
        )
        git, path, base = self.git(workspace, agent.project), worktree.path, worktree.base or "HEAD"
        async with self._adding:
            if Checkout(path, worktree.branch) in await git.checkouts():
                await catch_up(git, path, base)
            else:
                # --force lets it take the place of one whose folder was deleted by hand.
                await git.run(
                    "worktree",
                    "add",
                    "-q",
                    "--force",
                    "--no-track",
                    "-B",
                    worktree.branch,
                    path,
                    base,
                )
        await git.launch.account.do(copy_missing, git.folder, path, patterns)
        if setup.strip():
            with trio.move_on_after(_SETUP_SECONDS):
                done = await git.at(path).launch.run(["/bin/sh", "-c", setup])
                if done.code == 0:
                    return
                raise Conflict(
                    f"project.worktreeSetup exited with {done.code}: {done.output.strip()[-1000:]}"
                )
            raise Conflict(f"project.worktreeSetup took over {_SETUP_SECONDS // 60} minutes.")


async def uncommitted(project: Git, worktree: str) -> list[str]:
    modified, untracked = await project.at(worktree).changes()
    if untracked:
        untracked = await project.launch.account.do(
            without_copies, project.folder, worktree, untracked
        )
    return modified + untracked


async def catch_up(project: Git, worktree: str, base: str) -> None:
    """Bring a worktree with nothing of its own up to its base."""
    git = project.at(worktree)
    if await git.is_merged("HEAD", base) and not (await git.changes())[0]:
        await git.attempt("reset", "-q", "--keep", base, "--")


def require_nothing_lost(row: dict[str, Any]) -> None:
    if files := row["uncommitted"]:
        raise Conflict(f"{row['path']} has uncommitted work ({', '.join(files[:5])}), so it stays.")
    if not row["merged"]:
        raise Conflict(
            f"{row['path']} has commits that are not merged into {row['base']}, so it stays."
        )
