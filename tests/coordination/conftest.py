"""Agents on a mock clock. An idle one answers each prompt at once, and never reads its inbox."""

import pytest
import trio

SLOW = '[[turn]]\nsteps = [{ say = "On it." }, { sleep = 600 }, { say = "All done." }]'


class Team:
    def __init__(self, world):
        self.world, self.user, self.script = world, world.user, world.script

    async def agent(self, name, project="web", scenario=None):
        return await self.world.agent(name, project, scenario)

    async def busy(self, name, project="web"):
        """An agent in a turn of ten minutes."""
        api = await self.agent(name, project, SLOW)
        await self.say(name, "Go", project)
        return api

    async def say(self, name, text, project="web"):
        chat = (await self.view(name, project))["sessionId"]
        await self.user.post(f"/chats/{chat}/turns", text=text)
        await trio.sleep(0.1)

    async def cards(self, count, project="web", **fields):
        made = [
            await self.user.post("/tasks", title="A card", project=project, **fields)
            for _ in range(count)
        ]
        return [card["number"] for card in made]

    async def view(self, name, project="web"):
        return await self.user.get(f"/projects/{project}/agents/{name}")

    async def deliveries(self, name, project="web"):
        """Oldest first."""
        return (await self.user.get(f"/projects/{project}/agents/{name}/deliveries"))["deliveries"][
            ::-1
        ]

    async def states(self, name):
        return [each["state"] for each in await self.deliveries(name)]

    async def prompts(self, name):
        chat = (await self.view(name))["lastSessionId"]
        return [turn["prompt"] for turn in (await self.user.get(f"/chats/{chat}"))["turns"]]

    async def woken(self, api):
        """What an agent reads, once a wake has had time to gather."""
        await trio.sleep(2)
        return "\n".join(item["text"] for item in (await api.post("/inbox"))["items"])

    async def during(self, waiting, *actions):
        """The reply of a call that was open while the actions happened."""
        replies = []

        async def wait():
            replies.append(await waiting)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(wait)
            for action in actions:
                await trio.sleep(1)
                await action
        return replies[0]


@pytest.fixture
def team(world):
    return Team(world)
