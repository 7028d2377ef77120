class Board:
    """Short ways to set a board up and look at it, as the user."""

    def __init__(self, world):
        self.world, self.user, self.script = world, world.user, world.script

    async def add(self, count=1, **fields):
        """By default in the project `web`."""
        for _ in range(count):
            await self.user.post("/tasks", **{"title": "Card", "project": "web"} | fields)

    async def agents(self, *names, project="web"):
        return [await self.world.agent(name, project) for name in names]

    async def order(self, **query):
        return [card["number"] for card in await self.user.get("/tasks", **query)]

    async def history(self, number=1):
        """What happened after its creation."""
        return [each["what"] for each in (await self.user.get(f"/tasks/{number}"))["history"][1:]]
