"""The tool loop: ask the model, do what it calls for, and ask again."""

import httpx

from hive.plugin import (
    Capabilities,
    Dialogue,
    Ended,
    Failure,
    HiveError,
    Prompt,
    Resumable,
    Said,
    ToolCalled,
    ToolFinished,
    TurnProvider,
    Usage,
    add_request,
    parse_object,
)
from hive_openrouter import api, files, tools
from hive_openrouter.completion import Completion, Json
from hive_openrouter.history import History
from hive_openrouter.servers import ServerTool

MOST_ROUNDS = 200

_ROLE = (
    "You are a capable assistant and software engineer, working in the folder {cwd}. "
    "Paths are relative to it, and the file tools can't leave it. Read before you edit."
)
_PLANNING = "You can only read. Propose changes rather than make them."
# A shorter key is a placeholder for a local server, and would match ordinary words.
_SHORTEST_SECRET = 12


class Loop(TurnProvider):
    def __init__(
        self,
        client: httpx.AsyncClient,
        history: History,
        served: dict[str, ServerTool],
        model: str,
        mode: str,
    ) -> None:
        self._client = client
        self._history = history
        self._served = served
        self._model = model
        self._mode = mode
        self._own = {"plan": tools.READING, "acceptEdits": tools.EDITING}.get(mode, tools.ALL)
        self._offered = [tool.offered(name) for name, tool in self._own.items()]
        self._offered += [tool.offered for tool in served.values()]
        self._key: str | None = None
        self._confirmed = False

    async def turn(self, dialogue: Dialogue, prompt: Prompt) -> Ended:
        usage = dialogue.usage
        try:
            self._history.begin_turn(prompt.with_context)
            self._key = dialogue.launch.key()
            await self._rounds(dialogue, usage)
        except HiveError as error:
            signed_out = isinstance(error, api.SignedOut)
            return Ended("signin" if signed_out else "failed", self._redacted(str(error)))
        if "model" in usage:
            await dialogue.emit(Capabilities(model=usage["model"]))
        return Ended()

    async def _rounds(self, dialogue: Dialogue, usage: Usage) -> None:
        launch = dialogue.launch
        parts = [_ROLE.format(cwd=launch.cwd), _PLANNING * (self._mode == "plan")]
        parts += [launch.instructions or ""]
        parts += await launch.account.do(files.guidance, tools.folder_of(launch))
        system = {"role": "system", "content": "\n\n".join(filter(None, parts))}
        for number in range(MOST_ROUNDS):
            message = await self._ask(dialogue, system, usage)
            if not (message["content"] or "tool_calls" in message or number):
                raise Failure("The model's reply was empty.")
            for call in message.get("tool_calls", []):
                await self._call(dialogue, call["id"], **call["function"])
            if "tool_calls" not in message:
                return
        raise Failure(f"The turn reached its limit of {MOST_ROUNDS} rounds. Say so to go on.")

    async def _ask(self, dialogue: Dialogue, system: Json, usage: Usage) -> Json:
        before = list(self._history.messages)
        while True:
            try:
                return await self._complete(dialogue, system, usage)
            except api.TooLong:
                if not self._history.shorten():
                    # Or one oversized prompt would cost every earlier turn.
                    if before[-1]["role"] == "user":
                        self._history.take_back(before)
                    raise
                note = "The model's window is full, so the oldest messages are left out."
                await dialogue.emit(Said(note, thinking=True))

    async def _complete(self, dialogue: Dialogue, system: Json, usage: Usage) -> Json:
        completion = Completion()

        async def take(chunk: Json) -> None:
            for update in completion.receive(chunk):
                await dialogue.emit(update)
                await self._confirm(dialogue)

        messages = [system, *self._history.messages]
        body = {"model": self._model, "messages": messages, "tools": self._offered}
        try:
            await api.stream(self._client, self._key, body, take)
            for update in completion.end():
                await dialogue.emit(update)
        except BaseException:
            if completion.text:
                self._history.add({"role": "assistant", "content": completion.text})
            raise
        finally:
            add_request(usage, completion.usage)
        if (message := completion.message())["content"] or "tool_calls" in message:
            self._history.add(_acceptable(message))
            await self._confirm(dialogue)
        return message

    async def _confirm(self, dialogue: Dialogue) -> None:
        if not self._confirmed:
            await dialogue.emit(Resumable(self._history.id))
            self._confirmed = True

    async def _call(self, dialogue: Dialogue, call: str, name: str, arguments: str) -> None:
        given = parse_object(arguments.encode())
        await dialogue.emit(ToolCalled(call, name, arguments if given is None else given))
        try:
            output, failed = await self._use(dialogue, name, given), False
        except HiveError as error:
            output, failed = str(error), True
        self._history.add_result(call, output := self._redacted(output))
        await dialogue.emit(ToolFinished(call, output, failed))

    async def _use(self, dialogue: Dialogue, name: str, given: Json | None) -> str:
        if given is None:
            raise Failure("The arguments must be a JSON object.")
        if name in self._served:
            return await self._served[name].use(given)
        if name not in self._own:
            raise Failure(f'There is no tool "{name}" in {self._mode} mode.')
        tool = self._own[name].given(given)
        edits = isinstance(tool, tools.Write | tools.Edit)
        clash = await dialogue.launch.claim_file(given["path"]) if edits else None
        if clash and clash.action == "block":
            raise Failure(clash.reason)
        if (isinstance(tool, tools.Run) and self._mode != "auto") or (
            clash and clash.action == "ask"
        ):
            answer = await dialogue.ask(name, given)
            if not answer.allowed:
                raise Failure(f"The user denied this. {answer.message or ''}".strip())
        output = await tool.use(dialogue.launch)
        return f"{output}\n{clash.reason}" if clash else output

    def _redacted(self, text: str) -> str:
        """A server's error or a command's output may quote the key."""
        key = self._key or ""
        return text.replace(key, "[the API key]") if len(key) >= _SHORTEST_SECRET else text


def _acceptable(message: Json) -> Json:
    """Some servers refuse every later request that quotes arguments which are not JSON."""
    calls = [
        call
        if parse_object(call["function"]["arguments"].encode()) is not None
        else call | {"function": call["function"] | {"arguments": "{}"}}
        for call in message.get("tool_calls", [])
    ]
    return message | {"tool_calls": calls} if calls else message
