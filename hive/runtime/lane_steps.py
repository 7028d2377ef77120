"""The steps of a driven lane that need git or the check. Each can be run again after a crash."""

from collections.abc import Callable
from dataclasses import dataclass

import trio

from hive.domain.agents.model import Worktree
from hive.domain.lanes.driver import Driver
from hive.domain.lanes.model import Run
from hive.errors import Conflict
from hive.runtime.folders import is_repository
from hive.runtime.git import Git
from hive.runtime.worktrees import catch_up, uncommitted

Report = Callable[[Driver], None]

_OUTPUT_SHOWN = 6000
_MOST_LEFTOVERS = 500
# The user's own git, or one from before a crash, may hold the index for a moment.
_LANDING_PAUSES = (0.2, 1, 0)
# Set while the merge in a worktree is Hive's trial, and not a conflict that someone is resolving.
_TRIAL = "refs/worktree/hive-trial"


@dataclass(frozen=True)
class LaneSteps:
    project: Git
    worktree: Worktree | None
    run: Run
    message: str

    @property
    def _work(self) -> Git:
        return self.project.at(self.worktree.path) if self.worktree else self.project

    @property
    def _base(self) -> str:
        return f"refs/heads/{self.run.base}"

    async def prepare(self) -> Report:
        if self.run.merge:
            await self._base_commit()
        if self.worktree and await self.project.commit_of(self._base):
            await self._end_trial()
            await catch_up(self.project, self.worktree.path, self._base)
        return Driver.next_card

    async def check(self) -> Report:
        """Without a worktree, uncommitted files may be the user's, and are no fault."""
        leftovers = self.run.leftovers
        if self.worktree is None:
            problem = await self._check_failure()
            return lambda driver: driver.checked(None, leftovers, problem)
        commit = await self._work.commit_of("HEAD")
        if problem := await self._uncommitted_work():
            return lambda driver: driver.checked(commit, leftovers, problem)
        problem = await self._check_failure()
        made = (await uncommitted(self.project, self.worktree.path))[:_MOST_LEFTOVERS]
        return lambda driver: driver.checked(commit, made, problem)

    async def merge(self) -> Report:
        """Try the merge in the builder's worktree, check it there, and take it back.

        The commit is made from the very tree that was checked, and nothing points to it yet.
        """
        git = await self._work.with_identity()
        await self._end_trial()
        base, head = await self._base_commit(), await git.run("rev-parse", "HEAD")
        if self.run.approved not in (None, head) and not await git.contains(base, head):
            return Driver.review_again
        if problem := await self._uncommitted_work():
            return lambda driver: driver.set_back(problem)
        if await git.contains(base, head):
            return lambda driver: driver.merged(None)
        try:
            tree, failure = await self._try_merge(git, base)
        finally:
            with trio.move_on_after(30, shield=True):
                await self._end_trial()
        if tree is None or failure:
            how = f"Run `git merge {self.run.base}` in your worktree, fix that, and commit."
            return lambda driver: driver.set_back(f"{failure}\n\n{how}")
        if self.run.merge == "squash" and tree == await git.run("rev-parse", f"{base}^{{tree}}"):
            return lambda driver: driver.merged(None)
        parents = ["-p", base] if self.run.merge == "squash" else ["-p", base, "-p", head]
        commit = await git.run("commit-tree", tree, *parents, "-m", self.message)
        return lambda driver: driver.merge_prepared(commit)

    async def land(self) -> Report:
        """Move the base forward to the merge commit, which git does only if no file is at risk."""
        git, commit = self.project, self.run.candidate or ""
        parent, failure = await git.run("rev-parse", f"{commit}^"), ""
        for pause in _LANDING_PAUSES:
            base = await self._base_commit()
            if await git.contains(base, commit):
                return lambda driver: driver.merged(commit)
            if base != parent:
                return Driver.base_moved
            open_in = next(
                (each for each in await git.checkouts() if each.branch == self.run.base), None
            )
            if open_in is None:
                # Unlike update-ref, this refuses a branch that is being rebased.
                done = await git.attempt("fetch", "--no-tags", ".", f"{commit}:{self._base}")
            else:
                safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
                done = await git.at(open_in.path).attempt("merge", "-q", *safely, commit)
            if done.returncode == 0:
                return lambda driver: driver.merged(commit)
            failure = " ".join(done.stderr.split())[:600]
            await trio.sleep(pause)
        raise Conflict(
            f"The merge is ready, but {self.run.base} was left as it is. git says: {failure}"
        )

    async def _try_merge(self, git: Git, base: str) -> tuple[str | None, str | None]:
        """The merged tree, and what is wrong with it."""
        await git.run("update-ref", _TRIAL, base)
        merging = await git.attempt("merge", "-q", "--no-commit", "--no-ff", "--no-autostash", base)
        if merging.returncode:
            files = await git.paths("diff", "--diff-filter=U")
            said = ", ".join(files[:20]) or merging.stderr.strip()[:600]
            return None, f"The branch conflicts with {self.run.base}: {said}"
        tree = await git.run("write-tree")
        failure = await self._check_failure()
        return tree, failure and f"With {self.run.base} merged in: {failure}"

    async def _end_trial(self) -> None:
        git = self._work
        if (tried := await git.commit_of(_TRIAL)) is None:
            return
        if await git.commit_of("MERGE_HEAD") == tried:
            # git takes no merge back while the check's changes to merged files are in the way.
            changed = await git.paths("diff-files", "--diff-filter=u")
            if touched := set(changed) & set(await git.paths("diff", "--cached")):
                await git.attempt("checkout-index", "-fu", "--", *touched)
            await git.run("merge", "--abort")
        await git.run("update-ref", "-d", _TRIAL)

    async def _base_commit(self) -> str:
        if is_repository(self.project.folder) and (
            commit := await self.project.commit_of(self._base)
        ):
            return commit
        raise Conflict(f"{self.project.folder} has no branch {self.run.base} to merge into.")

    async def _uncommitted_work(self) -> str | None:
        files = await uncommitted(self.project, self._work.folder)
        if work := [each for each in files if each not in self.run.leftovers]:
            return (
                f"There is uncommitted work: {', '.join(work[:20])}. Commit, ignore or delete it."
            )
        return None

    async def _check_failure(self) -> str | None:
        if self.run.check is None:
            return None
        done = await self._work.launch.run(["/bin/sh", "-c", self.run.check])
        if done.code == 0:
            return None
        output = done.output[-_OUTPUT_SHOWN:].strip()
        return f"The check exited with {done.code}.\n\n```\n{output}\n```"
