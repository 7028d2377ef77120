"""A simpler base, for a provider that works through each turn as one coroutine."""

from abc import abstractmethod
from dataclasses import replace
from itertools import count
from typing import Any

import trio

from hive.domain.conversations.model import Question, Usage
from hive.errors import Failure
from hive.runtime.provider import (
    Answer,
    Asked,
    Emit,
    Ended,
    Input,
    Interrupt,
    Launch,
    Prompt,
    Provider,
    Ready,
)


class Dialogue:
    """One launch, as its turns see it."""

    def __init__(self, launch: Launch, emit: Emit) -> None:
        self.launch = launch
        self.emit = emit
        self.memory: dict[str, Any] = {}
        """The provider's own, kept from turn to turn."""
        self.usage = Usage()
        """This turn's so far. It is reported however the turn ends."""
        self._asks = count(1)
        self._waiting: dict[str, trio.MemorySendChannel[Answer]] = {}

    async def ask(self, tool: str, input: Any, questions: list[Question] | None = None) -> Answer:
        ask = str(next(self._asks))
        self._waiting[ask], answers = trio.open_memory_channel[Answer](1)
        try:
            await self.emit(Asked(ask, tool, input, questions or []))
            return await answers.receive()
        finally:
            del self._waiting[ask]

    def answered(self, answer: Answer) -> None:
        if waiting := self._waiting.get(answer.ask):
            waiting.send_nowait(answer)


class TurnProvider(Provider):
    @abstractmethod
    async def turn(self, dialogue: Dialogue, prompt: Prompt) -> Ended:
        """An interrupt cancels it. A `Failure` fails this turn alone."""

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        dialogue, scope = Dialogue(launch, emit), trio.CancelScope()
        await emit(Ready())
        async with trio.open_nursery() as nursery:
            async for given in inputs:
                if isinstance(given, Prompt):
                    nursery.start_soon(
                        self._take_turn, dialogue, given, scope := trio.CancelScope()
                    )
                elif isinstance(given, Interrupt):
                    scope.cancel()
                else:
                    dialogue.answered(given)

    async def _take_turn(self, dialogue: Dialogue, prompt: Prompt, scope: trio.CancelScope) -> None:
        ended, dialogue.usage = Ended("stopped"), Usage()
        with scope:
            try:
                ended = await self.turn(dialogue, prompt)
            except Failure as error:
                ended = Ended("failed", str(error))
        await dialogue.emit(replace(ended, usage=ended.usage or dialogue.usage or None))
