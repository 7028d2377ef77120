"""Starts and ends runners as the committed events say."""

import logging
import shutil
from contextlib import suppress

import trio

from hive.domain.agents.events import SessionEnded, SessionStarted
from hive.domain.agents.sessions import speaker
from hive.domain.conversations.chat_events import ChatChange, ChatDeleted
from hive.domain.conversations.events import ConversationConfigured, ConversationEvent
from hive.domain.conversations.transcript import item
from hive.log.events import Record
from hive.runtime.runner import Runner, Services

logger = logging.getLogger(__name__)


class Conversations:
    def __init__(self, services: Services, nursery: trio.Nursery) -> None:
        self.followers = services.followers
        self._services = services
        self._nursery = nursery
        self._runners: dict[str, Runner] = {}
        services.engine.listen(self._committed)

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

    async def forget(self, conversation: str) -> None:
        """Remove what a deleted chat left outside the log, once nothing can write more of it."""
        await self.ended(conversation)
        self._services.providers.reports.forget(conversation)
        home = self._services.launches.home
        (home.session_tokens / f"{conversation}.json").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            await trio.to_thread.run_sync(shutil.rmtree, home.path / "conversations" / conversation)

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            event = record.event
            if isinstance(event, ChatDeleted):
                self.end(record.subject)
                self.followers.dismiss(record.subject)
            elif isinstance(event, ConversationEvent):
                if step := item(record):
                    self.followers.tell(record.subject, step)
                elif isinstance(event, ChatChange | ConversationConfigured):
                    self.followers.tell(record.subject, {"type": "changed", "turn": None})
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
        has_work = conversation.running or speaker(state, conversation)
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
