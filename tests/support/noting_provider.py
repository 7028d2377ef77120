"""A provider that notes what Hive gives it."""

from typing import ClassVar

import trio

from hive.plugin import Capabilities, Ended, Failure, Named, Resumable, Said, TurnProvider


class Noting(TurnProvider):
    name = "Noting"
    modes: ClassVar = {"ask": "Ask first", "auto": "Don't ask"}
    models = (Named("small"),)
    folder_config = (".hooks/*",)
    assets: ClassVar = {"skill": ".noting/{name}/SKILL.md"}
    runs_model = False
    runs_commands = True
    selects_mcp = True

    def __init__(self):
        self.launches, self.prompts = [], []
        self.may_answer = trio.Event()
        """A prompt that starts with `hold` waits for it."""
        self.refusal = None

    async def run(self, launch, inputs, emit):
        if self.refusal:
            raise Failure(self.refusal)
        self.launches.append(launch)
        await emit(Capabilities(model=f"{launch.model}-1", commands=[Named("tidy", "Tidies")]))
        await emit(Capabilities(models=[Named("large")]))
        await super().run(launch, inputs, emit)

    async def turn(self, dialogue, prompt):
        self.prompts.append(prompt)
        if prompt.text.startswith("hold"):
            await self.may_answer.wait()
        await dialogue.emit(Resumable(f"id-of-{id(self)}"))
        await dialogue.emit(Said(f"Answered by {dialogue.launch.model}."))
        return Ended()


def install(world, name):
    world.node.providers._loaded[name] = provider = Noting()
    return provider


class Chat:
    def __init__(self, world, id):
        self.world, self.id, self.route = world, id, f"/chats/{id}"

    @classmethod
    async def new(cls, world, **body):
        return cls(world, (await world.user.post("/chats", **{"title": "Test"} | body))["id"])

    async def config(self, status=200, **change):
        if change:
            return await self.world.user.patch(f"{self.route}/config", status, **change)
        return await self.world.user.get(f"{self.route}/config")

    async def send(self, text, **body):
        return await self.world.user.post(f"{self.route}/turns", text=text, **body)

    async def idle(self):
        """Gives the turns."""
        engine = self.world.node.engine
        await engine.until([self.id], lambda: not engine.state.conversations[self.id].busy or None)
        return (await self.world.user.get(self.route))["turns"]

    async def ask(self, text):
        await self.send(text)
        return (await self.idle())[-1]

    async def up(self, status=200):
        return await self.world.user.post(f"{self.route}/capabilities", status)
