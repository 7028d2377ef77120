"""Starts and ends runners as the committed events say."""

import logging
import shutil
from contextlib import suppress
from functools import partial

import trio

from hive.domain.agents.events import SessionEnded, SessionStarted
from hive.domain.agents.sessions import speaker
from hive.domain.conversations.chat_events import ChatChange
from hive.domain.conversations.events import ConversationConfigured, ConversationEvent
from hive.domain.conversations.transcript import item
from hive.domain.conversations.turns import close_lost_turns
from hive.log.events import Record
from hive.runtime.runner import Runner, Services

logger = logging.getLogger(__name__)


class Conversations:
    def __init__(self, services: Services, nursery: trio.Nursery) -> None:
        self.followers = services.followers
        self._services = services
        self._nursery = nursery
        self._runners: dict[str, Runner] = {}
        services.engine.listen(self._committed, foreign=True)

    def runner(self, conversation: str) -> Runner | None:
        runner = self._runners.get(conversation)
        return None if runner is None or runner.scope.cancel_called else runner

    def started(self, conversation: str) -> Runner:
        """Its runner, started now if it has none. With no turn to run, a chat's idles out."""
        if runner := self.runner(conversation):
            return runner
        runner = Runner(self._services, conversation)
        self._nursery.start_soon(self._run, runner, self._runners.get(conversation))
        self._runners[conversation] = runner
        return runner

    def end(self, conversation: str) -> None:
        if runner := self._runners.get(conversation):
            runner.scope.cancel()

    async def ended(self, conversation: str | None) -> None:
        """Wait until the processes of a conversation that was ended are gone."""
        runner = self._runners.get(conversation or "")
        if runner and runner.scope.cancel_called:
            await runner.finished.wait()

    async def settled(self, chat: str) -> None:
        """End a chat's idle provider, which may not have written all of its conversation yet."""
        if (runner := self.runner(chat)) and runner.idle and not runner.conversation.agent:
            self.end(chat)
        await self.ended(chat)

    async def forget(self, conversation: str) -> None:
        """Remove what a deleted chat left outside the log, once nothing can write more of it."""
        await self.ended(conversation)
        await self._services.carrying.forget(conversation)
        self._services.providers.reports.forget(conversation)
        home = self._services.launches.home
        (home.session_tokens / f"{conversation}.json").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            await trio.to_thread.run_sync(shutil.rmtree, home.path / "conversations" / conversation)

    def _committed(self, records: list[Record]) -> None:
        engine, lost = self._services.engine, set()
        for record in records:
            if isinstance(record.event, ConversationEvent):
                self._show(record)
            if record.node != engine.writer.node:
                continue
            if record.stream.split("/")[2].startswith(engine.writer.run):
                self._act_on(record)
            elif isinstance(record.event, ConversationEvent):
                lost.add(record.subject)
        for tag in engine.state.local.erasing:
            if (chat := engine.state.conversations.get(tag)) and chat.deleted:
                self.end(tag)
                self.followers.dismiss(tag)
        if lost:
            self._nursery.start_soon(engine.insist, partial(close_lost_turns, subjects=lost))

    def _show(self, record: Record) -> None:
        if step := item(record):
            self.followers.tell(record.subject, step)
        elif isinstance(record.event, ChatChange | ConversationConfigured):
            self.followers.tell(record.subject, {"type": "changed", "turn": None})

    def _act_on(self, record: Record) -> None:
        event = record.event
        if isinstance(event, ConversationEvent):
            if runner := self._needed(record.subject):
                runner.committed(record)
        elif isinstance(event, SessionStarted) and event.conversation:
            self._needed(event.conversation)
        elif isinstance(event, SessionEnded) and event.conversation:
            self.end(event.conversation)

    def _needed(self, subject: str) -> Runner | None:
        """The conversation's runner, started now if there is work for one."""
        state = self._services.engine.state
        conversation = state.conversations[subject]
        found = speaker(state, conversation)
        has_work = conversation.running or (found and state.hosts(found[0]))
        return self.started(subject) if has_work else self.runner(subject)

    async def _run(self, runner: Runner, previous: Runner | None) -> None:
        try:
            # Two processes must never hold one provider conversation.
            if previous:
                await previous.finished.wait()
            with runner.scope:
                await runner.run()
        except Exception:
            logger.exception("The runner of %s failed", runner.id)
        finally:
            if self._runners[runner.id] is runner:
                del self._runners[runner.id]
            runner.finished.set()
