"""One launch of `codex app-server`, holding one thread."""

from contextlib import suppress
from dataclasses import dataclass, field

import trio

from hive import __version__
from hive.plugin import (
    Answer,
    Capabilities,
    Delta,
    Emit,
    Ended,
    Incoming,
    Input,
    JsonRpc,
    Launch,
    McpStatus,
    Named,
    Prompt,
    Ready,
    Resumable,
    RpcError,
    StaleResume,
    ToolCalled,
    Update,
    Usage,
    Withdrawn,
    add_request,
)
from hive_codex import messages
from hive_codex.messages import Json

RETRY_SECONDS = 60

_THINKING = ("item/reasoning/summaryTextDelta", "item/reasoning/textDelta")
_SPEAKING = ("item/agentMessage/delta", "item/plan/delta")


@dataclass
class _Turn:
    id: str = ""
    prompted: bool = True
    usage: Usage = field(default_factory=Usage)
    calls: dict[str, ToolCalled] = field(default_factory=dict)
    failing_since: float | None = None
    given_up: Ended | None = None


class Thread:
    def __init__(self, rpc: JsonRpc, launch: Launch, emit: Emit) -> None:
        self._rpc = rpc
        self._launch = launch
        self._emit = emit
        self._id = ""
        self._model: str | None = None
        self._confirmed = False
        self._turn: _Turn | None = None
        self._asked: dict[str, Incoming] = {}
        self._servers: dict[str, McpStatus] = {}

    async def run(self, options: Json, inputs: trio.abc.ReceiveChannel[Input]) -> None:
        async with trio.open_nursery() as self._nursery:
            self._nursery.start_soon(self._rpc.serve, self._handle)
            await self._open(options)
            await self._report()
            await self._emit(Ready())
            async for given in inputs:
                if isinstance(given, Prompt):
                    await self._prompt(given)
                elif isinstance(given, Answer):
                    await self._answer(given)
                else:
                    await self._interrupt()

    async def _open(self, options: Json) -> None:
        client = {"name": "hive", "version": __version__}
        await self._rpc.call(
            "initialize", clientInfo=client, capabilities={"experimentalApi": True}
        )
        await self._rpc.notify("initialized")
        try:
            if resume := self._launch.resume:
                opened = await self._rpc.call(
                    "thread/resume", threadId=resume, excludeTurns=True, **options
                )
            else:
                opened = await self._rpc.call("thread/start", **options)
        except RpcError as error:
            if "no rollout found" in str(error):
                raise StaleResume(str(error)) from error
            raise
        self._id, self._model = opened["thread"]["id"], opened.get("model")

    async def _report(self) -> None:
        await self._emit(Capabilities(model=self._model))
        with suppress(RpcError):
            folders = (await self._rpc.call("skills/list", cwds=[self._launch.cwd]))["data"]
            found = (each for folder in folders for each in folder["skills"] if each["enabled"])
            skills = [Named(each["name"], each["description"]) for each in found]
            await self._emit(Capabilities(skills=skills))
        self._nursery.start_soon(self._report_models)

    async def _report_models(self) -> None:
        """It may ask its service, so no turn waits for it."""
        with suppress(RpcError):
            listed = (await self._rpc.call("model/list"))["data"]
            models = [Named(each["model"], each["description"]) for each in listed]
            await self._emit(Capabilities(models=models))

    async def _prompt(self, prompt: Prompt) -> None:
        turn = self._turn = _Turn()
        try:
            started = await self._rpc.call(
                "turn/start", threadId=self._id, input=_text(prompt.with_context)
            )
            turn.id = started["turn"]["id"]
        except RpcError as error:
            await self._end(turn, Ended("failed", str(error)))

    async def _answer(self, answer: Answer) -> None:
        if not (request := self._asked.pop(answer.ask, None)):
            return
        if answer.message and not answer.allowed:
            # A verdict has no room for a reason.
            why = _text(f"The user denied that, and said: {answer.message}")
            await self._on_turn("turn/steer", "expectedTurnId", input=why)
        await self._rpc.reply(request, **messages.verdict(request, answer))

    async def _interrupt(self) -> None:
        """Left alone, a command that was running would carry on in the background."""
        running = set(self._turn.calls if self._turn else ())
        await self._on_turn("turn/interrupt", "turnId")
        terminals = "thread/backgroundTerminals"
        with suppress(RpcError):
            for each in (await self._rpc.call(f"{terminals}/list", threadId=self._id))["data"]:
                if each["itemId"] in running:
                    await self._rpc.call(
                        f"{terminals}/terminate", threadId=self._id, processId=each["processId"]
                    )

    async def _on_turn(self, method: str, id_field: str, **params: object) -> None:
        if self._turn:
            with suppress(RpcError):  # The turn has just ended.
                await self._rpc.call(
                    method, threadId=self._id, **{id_field: self._turn.id}, **params
                )

    async def _handle(self, incoming: Incoming) -> None:
        method, params = incoming.method, incoming.params
        if incoming.id is not None:
            await self._request(incoming)
        elif method == "serverRequest/resolved":
            if self._asked.pop(ask := str(params["requestId"]), None):
                await self._emit(Withdrawn(ask))
        elif method == "mcpServer/startupStatus/updated":
            status = params["status"].replace("ready", "connected")
            self._servers[params["name"]] = McpStatus(params["name"], status)
            await self._emit(Capabilities(mcp_servers=list(self._servers.values())))
        elif params.get("threadId") != self._id:
            # A subagent's own steps. Only its approvals need them.
            if self._turn and method == "item/started":
                self._note_call(self._turn, params["item"])
        elif method == "turn/started":
            self._turn = self._turn or _Turn(prompted=False)
            self._turn.id = params["turn"]["id"]
        elif self._turn:
            await self._progress(self._turn, method, params)

    async def _request(self, request: Incoming) -> None:
        if self._turn and (asked := messages.asked(request, self._turn.calls)):
            self._asked[asked.ask] = request
            await self._emit(asked)
        else:
            await self._rpc.refuse(request)

    async def _progress(self, turn: _Turn, method: str, params: Json) -> None:
        if params.get("turnId", turn.id) != turn.id:
            return
        if method in _SPEAKING or method in _THINKING:
            await self._output(turn, Delta(params["delta"], thinking=method in _THINKING))
        elif method == "item/started":
            if call := self._note_call(turn, params["item"]):
                await self._output(turn, call)
        elif method == "item/completed":
            turn.calls.pop(params["item"]["id"], None)
            for update in messages.completed(params["item"]):
                await self._output(turn, update)
        elif method == "thread/tokenUsage/updated":
            add_request(turn.usage, messages.usage(params["tokenUsage"]["last"]))
            if window := params["tokenUsage"].get("modelContextWindow"):
                turn.usage["contextWindow"] = window
        elif method == "error" and params.get("willRetry"):
            self._retrying(turn, messages.failure(params["error"]))
        elif method == "turn/completed":
            outcomes = {"completed": Ended(), "interrupted": turn.given_up or Ended("stopped")}
            ended = outcomes.get(params["turn"]["status"])
            await self._end(turn, ended or messages.failure(params["turn"].get("error") or {}))

    def _note_call(self, turn: _Turn, item: Json) -> ToolCalled | None:
        if call := messages.tool_call(item):
            turn.calls[call.call] = call
        return call

    def _retrying(self, turn: _Turn, failure: Ended) -> None:
        """Left alone, it retries a service that it can't reach for ever."""
        if turn.failing_since is None:
            turn.failing_since = trio.current_time()
        elif (
            failure.outcome == "signin" or trio.current_time() > turn.failing_since + RETRY_SECONDS
        ):
            turn.given_up = failure
            self._nursery.start_soon(self._interrupt)

    async def _output(self, turn: _Turn, update: Update) -> None:
        turn.failing_since = None
        await self._emit(update)
        if not self._confirmed:
            self._confirmed = True
            await self._emit(Resumable(self._id))

    async def _end(self, turn: _Turn, ended: Ended) -> None:
        if turn.usage and self._model:
            turn.usage["model"] = self._model
        self._turn, self._asked = None, {}
        await self._emit(Ended(ended.outcome, ended.error, turn.usage or None, turn.prompted))


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
