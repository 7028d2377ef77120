"""git, run in one checkout as its project's account."""

import subprocess
from dataclasses import dataclass, replace
from functools import partial

import trio

from hive.errors import Conflict
from hive.runtime.provider import Launch

# These would point git at the repository of whoever started the daemon.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


@dataclass(frozen=True, slots=True)
class Checkout:
    path: str
    branch: str | None


@dataclass(frozen=True)
class Git:
    launch: Launch

    @property
    def folder(self) -> str:
        return self.launch.cwd

    def at(self, folder: str) -> "Git":
        return Git(replace(self.launch, cwd=folder, env={**self.launch.env, "PWD": folder}))

    async def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Not supervised: killing git with the daemon could leave a checkout half updated."""
        env = {name: value for name, value in self.launch.env.items() if name not in _REDIRECTS}
        run = partial(
            subprocess.run,
            ["git", *arguments],
            cwd=self.folder,
            env=env | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **self.launch.account.switch,
        )
        try:
            return await trio.to_thread.run_sync(run, abandon_on_cancel=True)
        except OSError as error:
            raise Conflict(f"Can't run git in {self.folder}: {error}.") from error

    async def run(self, *arguments: str) -> str:
        done = await self.attempt(*arguments)
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())[:600]
            raise Conflict(f"`git {arguments[0]}` failed in {self.folder}: {said}")
        return done.stdout.rstrip("\n")

    async def succeeds(self, *arguments: str) -> bool:
        return (await self.attempt(*arguments)).returncode == 0

    async def paths(self, *diff: str) -> list[str]:
        listed = await self.run(*diff, "--name-only", "--no-renames", "-z")
        return listed.split("\0")[:-1]

    async def commit_of(self, name: str) -> str | None:
        found = await self.attempt(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
        )
        return found.stdout.strip() or None

    async def contains(self, base: str, commit: str) -> bool:
        return await self.succeeds("merge-base", "--is-ancestor", commit, base)

    async def is_merged(self, commit: str, base: str) -> bool:
        """Also true after a squash, where git is new enough (2.38) to tell."""
        if await self.contains(base, commit):
            return True
        merged = await self.attempt("merge-tree", "--write-tree", base, commit)
        return not merged.returncode and merged.stdout.strip() == await self.run(
            "rev-parse", f"{base}^{{tree}}"
        )

    async def changes(self) -> tuple[list[str], list[str]]:
        """The paths that are modified, and those that are untracked."""
        status = await self.run(
            "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"
        )
        entries = [each for each in status.split("\0") if each]
        untracked = [each[3:] for each in entries if each.startswith("??")]
        return [each[3:] for each in entries if not each.startswith("??")], untracked

    async def checkouts(self) -> list[Checkout]:
        """The repository's own folder first, then its worktrees."""
        found = []
        for block in (await self.run("worktree", "list", "--porcelain")).split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in block.splitlines())
            if "prunable" not in fields:
                branch = fields.get("branch", "").removeprefix("refs/heads/")
                found.append(Checkout(fields["worktree"], branch or None))
        return found

    async def with_identity(self) -> "Git":
        """The user's own name for a commit, or Hive's where git knows none."""
        if await self.succeeds("var", "GIT_COMMITTER_IDENT"):
            return self
        who = {"NAME": "Hive", "EMAIL": "hive@localhost"}
        env = {f"GIT_{role}_{part}": who[part] for role in ("AUTHOR", "COMMITTER") for part in who}
        return Git(replace(self.launch, env={**self.launch.env, **env}))
