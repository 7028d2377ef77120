"""Chats on a node in this process, with a provider whose every move the test can see."""

import pytest
import trio

from hive.plugin import Delta, Ended, Failure, Resumable, Said, StaleResume, TurnProvider
from tests.support.in_process import Api


class Witness(TurnProvider):
    """Echoes, and records each launch and prompt. A prompt's first word can make it do more."""

    name = "Witness"
    runs_model = False

    def __init__(self):
        self.launches, self.prompts = [], []
        self.known = set()
        """The conversations that it can resume."""
        self.refusal = None
        self.gate = trio.Event()

    async def run(self, launch, inputs, emit):
        self.launches.append(launch)
        if self.refusal:
            raise self.refusal
        if launch.resume and launch.resume not in self.known:
            raise StaleResume("No such conversation.")
        await super().run(launch, inputs, emit)

    async def turn(self, dialogue, prompt):
        self.prompts.append(prompt)
        match prompt.text.split()[0]:
            case "signin":
                return Ended("signin", "Sign in first.")
            case "fail":
                raise Failure(prompt.text)
            case "ask":
                await dialogue.ask("run", {"command": prompt.text})
            case "hold":
                await dialogue.emit(Delta("So far. "))
                await self.gate.wait()
        self.known.add(own := dialogue.launch.resume or f"remote-{len(self.launches)}")
        await dialogue.emit(Resumable(own))
        await dialogue.emit(Said(f"Re: {prompt.text}"))
        return Ended()


class Chats:
    def __init__(self, world, provider=None):
        self.world, self.node, self.user = world, world.node, world.user
        self.provider = self.node.providers._loaded["script"] = provider or Witness()

    async def new(self, title=None, **options):
        return (await self.user.post("/chats", provider="script", title=title, **options))["id"]

    async def start(self, chat, text, **options):
        """Send without waiting for the reply. Gives the turn's id."""
        return (await self.user.post(f"/chats/{chat}/turns", text=text, **options))["turn"]

    async def say(self, chat, text, **options):
        """Gives the ended turn."""
        await self.start(chat, text, **options)
        return (await self.settled(chat))[-1]

    async def settled(self, chat):
        """The transcript, once nothing runs or waits."""
        await self.until(chat, lambda found: not found.busy)
        return (await self.show(chat))["turns"]

    async def until(self, chat, check):
        engine = self.node.engine
        await engine.until([chat], lambda: check(engine.state.conversations[chat]) or None)

    async def show(self, chat, **query):
        return await self.user.get(f"/chats/{chat}", **query)

    def as_model(self):
        """A client with the token of the latest launch."""
        return Api(self.node, self.provider.launches[-1].env["HIVE_API_TOKEN"])

    async def verified(self):
        return (await self.user.get("/log/verify"))["problems"] == []


@pytest.fixture
async def chats(world):
    return Chats(world)


def files_holding(folder, text):
    files = (each for each in folder.rglob("*") if each.is_file())
    return [each.name for each in files if text.encode() in each.read_bytes()]
