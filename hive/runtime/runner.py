"""Runs one conversation's provider, keeping it in step with the committed state."""

import logging
import math
import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import trio

from hive.domain.agents.locks import claim_file
from hive.domain.agents.records import Clash
from hive.domain.agents.sessions import end_session, speaker
from hive.domain.callers import HIVE
from hive.domain.conversations.events import ApprovalAnswered, BecameResumable
from hive.domain.conversations.model import HIVE_ASKS, Conversation, Turn, with_files
from hive.domain.conversations.transcript import recap
from hive.domain.conversations.unseen import missed_turns
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine
from hive.errors import HiveError, first_cause
from hive.log.events import Record
from hive.runtime import provider
from hive.runtime.carrying import Carrying
from hive.runtime.chat_context import ChatFiles, Readiness
from hive.runtime.followers import Followers, Item
from hive.runtime.launches import Launches
from hive.runtime.processes import ProcessEnded
from hive.runtime.provider import Input, StaleResume, Update
from hive.runtime.providers import Providers
from hive.runtime.recording import record_update
from hive.runtime.trust import Reminders

STOP_SECONDS = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Services:
    engine: Engine
    providers: Providers
    launches: Launches
    followers: Followers
    files: ChatFiles
    carrying: Carrying
    reminders: Reminders = field(default_factory=Reminders)


@dataclass
class _Start:
    over: trio.Event = field(default_factory=trio.Event)
    problem: str | None = None


class Runner:
    """It lasts until it has been idle for long. A session outlasts it: a turn starts another."""

    def __init__(self, services: Services, conversation: str) -> None:
        self.id = conversation
        self.run_id = f"r-{secrets.token_hex(6)}"
        self.scope = trio.CancelScope()
        self.finished = trio.Event()
        self._services = services
        self._engine = services.engine
        self._inputs: trio.MemorySendChannel[Input] | None = None
        self._patience = trio.CancelScope()
        self._prompted: str | None = None
        self._interrupted: str | None = None
        self._needs_recap = False
        self._runs_commands = False
        self._conditions: tuple[object, ...] = ()
        self._cwd = ""
        self._outdated = False
        self._start = _Start()
        self._background = self._carried_at = 0
        self._carry = trio.CancelScope()
        self._signed_out = False
        self._unsaid: list[str] = []
        self._readiness = Readiness(services.files, self.catch_up)

    @property
    def conversation(self) -> Conversation:
        return self._engine.state.conversations[self.id]

    @property
    def idle(self) -> bool:
        return not (self.conversation.busy or self._background)

    async def run(self) -> None:
        try:
            while await self._launch():
                pass
        finally:
            self._start.over.set()

    async def up(self) -> str | None:
        """Wait until the provider is ready, or give why it is not."""
        start = self._start
        await start.over.wait()
        return start.problem

    def committed(self, record: Record) -> None:
        event = record.event
        if isinstance(event, ApprovalAnswered) and event.ask != HIVE_ASKS and self._inputs:
            answer = provider.Answer(event.ask, event.allowed, event.message, event.answers)
            self._inputs.send_nowait(answer)
        self.catch_up()

    def unsaid(self) -> Item | None:
        """The text streamed so far that is not in the transcript yet."""
        turn = self.conversation.running
        return _delta(turn.id, "".join(self._unsaid), False) if turn and self._unsaid else None

    async def _launch(self) -> bool:
        """Run the provider once, and give whether to run it again."""
        self._patience, self._prompted, self._interrupted = trio.CancelScope(), None, None
        self._background, self._outdated = 0, False
        self._renew_start()
        failure: BaseException | None = None
        try:
            with self._patience:
                await self._run_provider()
                failure = HiveError("The provider stopped by itself.")
        except Exception as error:
            failure = first_cause(error)
        self._inputs = None
        if isinstance(failure, StaleResume) and self.conversation.resume_id:
            await self._record(lambda tx, _: tx.emit(self.id, BecameResumable(None, None)))
            return True
        await self._close(failure)
        return self.conversation.running is not None or self._outdated

    def _renew_start(self) -> None:
        if self._start.over.is_set():
            self._start = _Start()

    async def _run_provider(self) -> None:
        await self._readiness.for_launch(self.conversation)
        state, conversation = self._engine.state, self.conversation
        providers, launches = self._services.providers, self._services.launches
        plugin = providers.runnable(
            state, conversation.in_force.provider, conversation.workspace, conversation.project
        )
        providers.reports.forget(self.id)
        self._conditions = launches.conditions(state, conversation)
        launch = await launches.prepare(state, conversation, plugin, self.run_id)
        # Once for each news from other nodes, or a copy that is refused would be fetched for ever.
        if self._carried_at != (news := self.conversation.ended_elsewhere):
            self._carried_at, self._carry = news, trio.CancelScope()
            with self._carry:
                launch = await self._services.carrying.bring(self.id, launch)
        await self._services.reminders.tell(self._engine, plugin, self.conversation, launch.cwd)
        self._cwd = launch.cwd
        if conversation.agent:
            launch = replace(launch, claim=self._claim)
        self._needs_recap, self._runs_commands = True, plugin.runs_commands
        self._inputs, inputs = trio.open_memory_channel[Input](math.inf)
        self.catch_up()
        await plugin.run(launch, inputs, self._emit)

    async def _claim(self, path: str) -> Clash | None:
        return await self._engine.submit(HIVE, partial(claim_file, self.id, path))

    async def _close(self, failure: BaseException | None) -> None:
        """The provider is gone: it failed, would not stop, or was idle for long enough."""
        problem = _explain(failure) if failure else None
        turn = self.conversation.running
        if turn and (failure or turn.stopping):
            await self._emit(provider.Ended("failed", problem))
        await self._emit(provider.Background(0))
        if failure:
            code = failure.code if isinstance(failure, ProcessEnded) else None

            def end(tx: Transaction, conversation: Conversation) -> None:
                if found := speaker(tx.state, conversation):
                    end_session(tx, *found, code, problem)

            await self._record(end)
            self._start.problem = problem
            self._start.over.set()

    def catch_up(self) -> None:
        conversation = self.conversation
        self._readiness.heed_stop(conversation)
        if conversation.running and conversation.running.stopping:
            self._carry.cancel()
        if self._inputs is None:
            return
        turn = conversation.running
        between = turn is None or (turn.id != self._prompted and turn.prompt is not None)
        if between and self._needs_relaunch(conversation):
            self._inputs, self._outdated = None, True
            self._renew_start()
            self._patience.cancel()
            return
        if turn is None:
            self._patience.relative_deadline = self._idle_seconds()
            return
        if between and not self._readiness.for_prompt(conversation):
            return
        if turn.id != self._prompted:
            self._prompted, self._patience.deadline = turn.id, math.inf
            if turn.prompt is not None:
                self._inputs.send_nowait(self._prompt(turn))
        if turn.stopping and turn.id != self._interrupted:
            self._interrupted, self._patience.relative_deadline = turn.id, STOP_SECONDS
            self._inputs.send_nowait(provider.Interrupt())

    def _needs_relaunch(self, conversation: Conversation) -> bool:
        if conversation.running and not os.path.isdir(self._cwd):
            return True
        conditions = self._services.launches.conditions(self._engine.state, conversation)
        return self._conditions != conditions

    def _idle_seconds(self) -> float:
        if self._background:
            return math.inf
        if self._signed_out:
            return 0  # Some CLIs read their credentials only as they start.
        return 60 * Settings(self._engine.state).number("runtime.idleMinutes")

    def _prompt(self, turn: Turn) -> provider.Prompt:
        assert turn.prompt is not None
        is_command = self._runs_commands and turn.is_command
        state, text = self._engine.state, with_files(turn.prompt, turn.files)
        recap = None if is_command else self._recap()
        context = self._readiness.turn_context(state, self.conversation, recap)
        return provider.Prompt(text, context, is_command)

    def _recap(self) -> str | None:
        """The turns that this provider has not seen, once for each launch."""
        if not self._needs_recap:
            return None
        self._needs_recap = False
        records = self._engine.log.read(tag=self.id, newest_first=True)
        return recap(missed_turns(self.conversation, records))

    async def _emit(self, update: Update) -> None:
        if isinstance(update, provider.Ended):
            self._signed_out = update.outcome == "signin"
            if update.outcome in ("signin", "completed"):
                signed_in = self._services.providers.signed_in
                signed_in[self.conversation.in_force.provider] = not self._signed_out
        match update:
            case provider.Delta(text, thinking):
                if self.conversation.running is None:
                    await self._store(update)
                if turn := self.conversation.running:
                    self._services.followers.tell(self.id, _delta(turn.id, text, thinking))
                    if not thinking:
                        self._unsaid.append(text)
                return
            case provider.Capabilities():
                self._services.providers.reports.add(self.conversation, update)
                return
            case provider.Ready():
                self._start.over.set()
            case provider.Background(tasks):
                self._background = tasks
            case provider.Ended() | provider.ToolCalled() if self._unsaid:
                await self._store(provider.Said("".join(self._unsaid)))
        await self._store(update)

    async def _store(self, update: Update) -> None:
        def store(tx: Transaction, conversation: Conversation) -> None:
            record_update(tx, conversation, update)
            if isinstance(update, provider.Said) and not update.thinking:
                self._unsaid = []

        await self._record(store)

    async def _record(self, decide: Callable[[Transaction, Conversation], None]) -> None:
        def unless_ended(tx: Transaction) -> None:
            conversation = tx.state.conversations[self.id]
            stopped = conversation.agent and not speaker(tx.state, conversation)
            if not (stopped or conversation.deleted or self.scope.cancel_called):
                decide(tx, conversation)

        await self._engine.insist(unless_ended)


def _delta(turn: str, text: str, thinking: bool) -> Item:
    return {"type": "delta", "text": text, "thinking": thinking, "turn": turn}


def _explain(failure: BaseException) -> str:
    if isinstance(failure, HiveError | OSError):
        return str(failure)
    logger.error("A provider failed", exc_info=failure)
    return f"The provider failed: {failure!r}. The daemon's log has the details."
