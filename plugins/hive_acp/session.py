"""One launch of an ACP agent. Each agent's own ways go in a subclass."""

import math
import re
from collections.abc import Iterable
from typing import ClassVar

import trio

from hive.plugin import (
    Answer,
    Capabilities,
    Emit,
    Ended,
    Failure,
    Incoming,
    Input,
    JsonRpc,
    Launch,
    Named,
    Prompt,
    Ready,
    Resumable,
    RpcError,
    Update,
    Usage,
    add_usage,
)
from hive_acp.turn import Json, Turn, tokens

SILENT_MINUTES = 10

_AUTHENTICATION_REQUIRED = -32000
_REFUSED_SIGN_IN = re.compile(
    r"\b401\b|unauthori[sz]ed|authenticat|(api.?key|token|credential).{0,40}"
    r"(invalid|missing|expired|not valid)"
    r"|(invalid|incorrect|missing|\bno\b).{0,20}(api.?key|credential)",
    re.IGNORECASE,
)
_CUT_SHORT = {
    "max_tokens": "The model reached its limit of tokens.",
    "max_turn_requests": "The turn reached its limit of model requests.",
    "refusal": "The model refused to go on.",
}


class Session:
    sign_in: ClassVar[str]
    """What to say when the model's service refuses the credentials."""

    def __init__(self, rpc: JsonRpc, launch: Launch, emit: Emit) -> None:
        self.rpc = rpc
        self.launch = launch
        self.id = ""
        self.model: str | None = None
        self._emit = emit
        self._turn: Turn | None = None
        self._asked: dict[str, Incoming] = {}
        self._commands: set[str] = set()
        self._instructions = launch.instructions
        self._silence = trio.CancelScope()

    async def open(self) -> Json:
        """Create or resume the session, set `id`, and give the reply with its options."""
        raise NotImplementedError

    def new_turn(self, prompt: Prompt) -> Turn:
        return Turn()

    def usage(self, result: Json) -> Usage:
        return tokens(result.get("usage") or {})

    def notice(self, update: Json) -> None:
        """Sees every update, in a turn or not."""

    async def choose(self, option: str, value: str) -> Json:
        return await self.rpc.call(
            "session/set_config_option", sessionId=self.id, configId=option, value=value
        )

    async def run(self, inputs: trio.abc.ReceiveChannel[Input]) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.rpc.serve, self._handle)
            signed_out = await self._start()
            await self._emit(Ready())
            async for given in inputs:
                if isinstance(given, Answer):
                    await self._answer(given)
                elif not isinstance(given, Prompt):
                    await self._interrupt()
                elif signed_out:
                    await self._emit(signed_out)
                else:
                    self._turn = self.new_turn(given)
                    nursery.start_soon(self._take_turn, self._turn, given)

    async def _start(self) -> Ended | None:
        """Gives how every turn must end, if it is not signed in."""
        await self.rpc.call("initialize", protocolVersion=1, clientCapabilities={})
        try:
            await self._report(await self.open())
            await self._emit(Capabilities(model=self.model))
        except RpcError as error:
            if (ended := self._failed(str(error), error.code)).outcome == "signin":
                return ended
            raise
        return None

    async def _take_turn(self, turn: Turn, prompt: Prompt) -> None:
        text = prompt.with_context
        if self._instructions and not prompt.is_command:
            text, self._instructions = f"{self._instructions}\n\n{text}", None
        if not prompt.is_command and text.lstrip().startswith("/"):
            # OpenCode takes a leading path for an unknown command, and drops the prompt unsaid.
            text = f"The user says:\n\n{text}"
        usage = Usage()
        try:
            result = await self._prompt(turn, text, usage)
            # A denial ends the agent's turn, where Hive's goes on.
            while turn.denial and not (turn.stopping or turn.error):
                text, turn.denial = turn.denial, None
                result = await self._prompt(turn, text, usage)
            ended = self._ended(turn, result.get("stopReason"))
            if prompt.is_command and ended == Ended() and not turn.heard_model:
                ended = self._silent_command(prompt.text.split()[0])
        except RpcError as error:
            ended = self._failed(str(error), error.code)
        await self._send(turn.flush())
        if usage and self.model:
            usage["model"] = self.model
        self._turn, self._asked = None, {}
        await self._emit(Ended(ended.outcome, ended.error, usage or None))

    async def _prompt(self, turn: Turn, text: str, usage: Usage) -> Json:
        if turn.stopping:
            return {"stopReason": "cancelled"}
        with trio.CancelScope() as self._silence:
            self._expect_news()
            result = await self.rpc.call(
                "session/prompt", sessionId=self.id, prompt=[{"type": "text", "text": text}]
            )
            add_usage(usage, self.usage(result))
            return result
        raise Failure(f"Nothing came from the model for {SILENT_MINUTES} minutes.")

    def _expect_news(self) -> None:
        """An agent may retry a failing service for ever, and say nothing."""
        waiting = self._asked or (self._turn and self._turn.calls)
        self._silence.deadline = math.inf if waiting else trio.current_time() + 60 * SILENT_MINUTES

    def _ended(self, turn: Turn, reason: str | None) -> Ended:
        if turn.stopping or reason == "cancelled":
            return Ended("stopped")
        if turn.error:
            return self._failed(turn.error)
        return Ended("failed", _CUT_SHORT[reason]) if reason in _CUT_SHORT else Ended()

    def _silent_command(self, typed: str) -> Ended:
        known = typed.removeprefix("/") in self._commands
        return Ended() if known else Ended("failed", f"There is no command {typed}.")

    def _failed(self, error: str, code: object = None) -> Ended:
        error = error.removeprefix("Internal error: ")
        if code == _AUTHENTICATION_REQUIRED or _REFUSED_SIGN_IN.search(error):
            return Ended("signin", f"{self.sign_in} It said: {error}")
        return Ended("failed", error)

    async def _handle(self, incoming: Incoming) -> None:
        match incoming.method, self._turn:
            case "session/update", _ if self.id in ("", incoming.params.get("sessionId")):
                await self._update(incoming.params["update"])
            case "session/request_permission", Turn(stopping=False) as turn:
                self._asked[ask := str(incoming.id)] = incoming
                await self._send(turn.asked(ask, incoming.params.get("toolCall") or {}))
            case "session/request_permission", _:
                await self.rpc.reply(incoming, outcome={"outcome": "cancelled"})
            case _:
                await self.rpc.refuse(incoming)
        self._expect_news()

    async def _update(self, update: Json) -> None:
        self.notice(update)
        await self._report(update)
        # Outside a turn come only the messages that loading a session replays.
        if turn := self._turn:
            heard = turn.heard_model
            await self._send(turn.receive(update))
            if turn.heard_model and not heard:
                await self._emit(Resumable(self.id))

    async def _report(self, message: Json) -> None:
        if (commands := message.get("availableCommands")) is not None:
            named = [Named(each["name"], each.get("description", "")) for each in commands]
            self._commands = {each.name for each in named}
            await self._emit(Capabilities(commands=named))
        for option in message.get("configOptions") or []:
            if option.get("id") == "model":
                self.model = option.get("currentValue")
                offered = (each for each in option.get("options", []) if "value" in each)
                models = [Named(each["value"], each.get("name", "")) for each in offered]
                await self._emit(Capabilities(model=self.model, models=models))

    async def _answer(self, answer: Answer) -> None:
        if not (request := self._asked.pop(answer.ask, None)):
            return
        if self._turn and not answer.allowed:
            why = f" They said: {answer.message}" if answer.message else ""
            self._turn.denial = f"The user denied that tool call. Don't try it again.{why}"
        kind = "allow_once" if answer.allowed else "reject_once"
        outcome = {"outcome": "cancelled"}
        for option in request.params.get("options", []):
            if option.get("kind") == kind:
                outcome = {"outcome": "selected", "optionId": option["optionId"]}
        await self.rpc.reply(request, outcome=outcome)
        self._expect_news()

    async def _interrupt(self) -> None:
        if self._turn is None:
            return
        self._turn.stopping = True
        asked, self._asked = self._asked, {}
        await self.rpc.notify("session/cancel", sessionId=self.id)
        for request in asked.values():
            await self.rpc.reply(request, outcome={"outcome": "cancelled"})

    async def _send(self, updates: Iterable[Update]) -> None:
        for update in list(updates):
            await self._emit(update)
