"""Starts and ends runners as the committed events say."""

import logging

import trio

from hive.domain.agents.events import SessionEnded, SessionStarted
from hive.domain.agents.sessions import speaker
from hive.domain.conversations.events import ConversationEvent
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

    def end(self, conversation: str) -> None:
        if runner := self._runners.get(conversation):
            runner.scope.cancel()

    async def ended(self, conversation: str | None) -> None:
        """Wait until the processes of a conversation that was ended are gone."""
        runner = self._runners.get(conversation or "")
        if runner and runner.scope.cancel_called:
            await runner.finished.wait()

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            event = record.event
            if isinstance(event, ConversationEvent):
                if step := item(record):
                    self.followers.tell(record.subject, step)
                if runner := self._needed(record.subject):
                    runner.committed(record)
            elif isinstance(event, SessionStarted) and event.conversation:
                self._needed(event.conversation)
            elif isinstance(event, SessionEnded) and event.conversation:
                self.end(event.conversation)

    def _needed(self, subject: str) -> Runner | None:
        """The conversation's runner, started now if there is work for one."""
        if runner := self.runner(subject):
            return runner
        state = self._services.engine.state
        conversation = state.conversations[subject]
        if not (conversation.running or speaker(state, conversation)):
            return None
        runner = Runner(self._services, subject)
        self._nursery.start_soon(self._run, runner, self._runners.get(subject))
        self._runners[subject] = runner
        return runner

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
