"""What a provider plugin implements: inputs come in, updates go out."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import trio

from hive.domain.agents.records import Clash
from hive.domain.conversations.model import Outcome, Question, Usage
from hive.errors import Failure
from hive.runtime.accounts import Account, own_account
from hive.runtime.processes import Finished, JsonLines, json_lines, run_command


@dataclass(frozen=True, slots=True)
class Prompt:
    """Begins a turn. The next comes only after `Ended`."""

    text: str
    context: str | None = None
    """What the model should also know for this turn."""
    is_command: bool = False
    """It is a slash command, so `with_context` is the bare text, or it would not run as one."""

    @property
    def with_context(self) -> str:
        plain = self.is_command or not self.context
        return self.text if plain else f"{self.context}\n\n{self.text}"


@dataclass(frozen=True, slots=True)
class Interrupt:
    """Stop the turn and send `Ended`. Hive ends a provider that takes too long over it."""


@dataclass(frozen=True, slots=True)
class Answer:
    ask: str
    allowed: bool
    message: str | None = None
    answers: dict[str, list[str]] | None = None
    """By the text of each question."""


Input = Prompt | Interrupt | Answer


@dataclass(frozen=True, slots=True)
class Ready:
    """The provider is up."""


@dataclass(frozen=True, slots=True)
class Delta:
    """Shown live and never stored. Text that no `Said` follows is kept when the turn ends."""

    text: str
    thinking: bool = False


@dataclass(frozen=True, slots=True)
class Said:
    """A whole message, standing for the deltas before it."""

    text: str
    thinking: bool = False


@dataclass(frozen=True, slots=True)
class ToolCalled:
    call: str
    tool: str
    input: Any


@dataclass(frozen=True, slots=True)
class ToolFinished:
    call: str
    output: str
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Asked:
    """The turn pauses for permission, or with `questions` for answers, until an `Answer`."""

    ask: str
    tool: str
    input: Any
    questions: list[Question] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Withdrawn:
    ask: str


@dataclass(frozen=True, slots=True)
class Resumable:
    """Send it only after real model output, which shows that the conversation exists."""

    id: str


@dataclass(frozen=True, slots=True)
class Background:
    """How many tasks are running that will begin a turn by themselves when they end."""

    tasks: int


@dataclass(frozen=True, slots=True)
class Named:
    """A model, a slash command without its slash, a skill or a subagent."""

    name: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class McpStatus:
    """Never a server's definition, which may hold credentials."""

    name: str
    status: str
    source: str | None = None
    """Where it is defined."""


@dataclass(frozen=True, slots=True)
class Capabilities:
    """What it has loaded. None keeps what was sent before. Send the first before `Ready`."""

    model: str | None = None
    """The one that it resolved."""
    models: Sequence[Named] | None = None
    """Those that it recommends."""
    commands: Sequence[Named] | None = None
    skills: Sequence[Named] | None = None
    subagents: Sequence[Named] | None = None
    mcp_servers: Sequence[McpStatus] | None = None


@dataclass(frozen=True, slots=True)
class Ended:
    outcome: Outcome = "completed"
    error: str | None = None
    usage: Usage | None = None
    prompted: bool = True
    """False for a turn that the provider began by itself."""


Update = (
    Ready
    | Delta
    | Said
    | ToolCalled
    | ToolFinished
    | Asked
    | Withdrawn
    | Resumable
    | Background
    | Capabilities
    | Ended
)
Emit = Callable[[Update], Awaitable[None]]


class StaleResume(Failure):
    """The provider no longer has the conversation. Hive starts it anew from the transcript."""


@dataclass(frozen=True, slots=True)
class McpServer:
    """One of Hive's own servers, on stdio. Its tools never ask for permission."""

    name: str
    command: str
    args: tuple[str, ...]
    env: Mapping[str, str]
    """It holds no secret, so it may go on a command line."""


@dataclass(frozen=True, slots=True)
class Launch:
    cwd: str
    env: Mapping[str, str]
    model: str | None = None
    mode: str | None = None
    resume: str | None = None
    instructions: str | None = None
    mcp_servers: tuple[McpServer, ...] = ()
    trusted: bool = False
    """Whether the folder's own configuration may run code."""
    mcp_selection: tuple[str, ...] | None = None
    """Of the user's own MCP servers, start exactly these. None leaves it to their configuration."""
    account: Account = field(default_factory=own_account)
    """`open` and `run` start processes as it. Touch its files only through `account.do`."""
    store: Path | None = None
    """A folder to create for files of this conversation. It is the daemon's, and goes with it."""
    key: Callable[[], str | None] = lambda: None
    """The API key that Hive keeps for this provider, as it is now."""
    workspace_servers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Definitions as in .mcp.json. They may hold secrets, and their tools may ask."""
    claim: Callable[[str], Awaitable[Clash | None]] | None = None
    """Set for an agent, whose edits take file locks."""

    async def claim_file(self, path: str) -> Clash | None:
        """Call it before an edit. Gives what to do if another agent is editing that file."""
        if self.claim is None or "\0" in path:
            return None
        return await self.claim(os.path.realpath(os.path.join(self.cwd, path)))

    def open(self, command: Sequence[str]) -> AbstractAsyncContextManager[JsonLines]:
        return json_lines(command, self.cwd, self.env, self.account)

    async def run(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> Finished:
        return await run_command(
            command, self.cwd, {**self.env, **(env or {})}, account=self.account
        )


class Carrier(ABC):
    """Moves the conversation `launch.resume` between nodes. Any `HiveError` only gives that up."""

    @abstractmethod
    async def pack(self, launch: Launch) -> dict[str, str]:
        """Empty if it is not here."""

    @abstractmethod
    async def unpack(self, launch: Launch, packed: dict[str, str]) -> None:
        """Make it resumable in `launch.cwd`, in place of any older copy."""

    @abstractmethod
    async def discard(self, launch: Launch) -> None:
        """Its chat was deleted. It may be called twice."""


class Provider(ABC):
    """Register a subclass in the `hive.providers` entry point group, under its id."""

    name: ClassVar[str]
    program: ClassVar[str | None] = None
    """The CLI that must be on PATH."""
    tested: ClassVar[str | None] = None
    """The version of it that the plugin is tested against."""
    modes: ClassVar[Mapping[str, str]] = {}
    """Permission modes, each with what it means."""
    models: ClassVar[Sequence[Named]] = ()
    """The recommended ones, until `Capabilities` says otherwise."""
    folder_config: ClassVar[Sequence[str]] = ()
    """Globs for the files in a folder that it ignores unless `Launch.trusted`."""
    assets: ClassVar[Mapping[str, str]] = {}
    """Where under HOME it loads a `subagent`, `skill` or `command` from, with `{name}`."""
    local_skills: ClassVar[str | None] = None
    """The folder in a project that it loads skills from."""
    runs_model: ClassVar[bool] = True
    runs_commands: ClassVar[bool] = False
    """Whether a prompt that starts with a slash is a command to it."""
    selects_mcp: ClassVar[bool] = False
    """Whether it follows `Launch.mcp_selection`."""
    takes_workspace_servers: ClassVar[bool] = False
    sign_in_files: ClassVar[Sequence[str]] = ()
    """Under HOME. When one changes, an agent whose sign-in was refused tries again."""
    carrier: ClassVar[Carrier | None] = None
    """Without one, it is told the turns that other nodes ran from the transcript."""

    @abstractmethod
    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        """Hold one conversation until cancelled. Raise `Failure` to say why it can't go on."""

    def problem(self, env: Mapping[str, str]) -> str | None:
        """Why it can't start, if that is known without starting it."""
        if self.program and not shutil.which(self.program, path=env.get("PATH", "")):
            return (
                f"{self.name} is not installed: `{self.program}` is not on the daemon's PATH. "
                "Install it, then run `hive stop` so that the daemon starts with your PATH."
            )
        return None

    async def version(self, launch: Launch) -> str | None:
        if self.program is None:
            return None
        found = re.search(r"\d+(\.\d+)+", (await launch.run([self.program, "--version"])).output)
        return found[0] if found else None
