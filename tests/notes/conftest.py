import pytest


class Shelf:
    """The notes API and the folder behind it."""

    def __init__(self, world):
        self.world, self.root = world, world.folder / ".hive/shared"

    async def put(self, path, content, status=200, api=None, **more):
        response = await (api or self.world.script).request(
            "PUT", "/shared/file", {"content": content, **more}, path=path
        )
        assert response.status_code == status, response.text
        return response.json()

    async def read(self, path, status=200, **query):
        return await self.world.script.get("/shared/file", status, path=path, **query)

    async def text(self, path):
        return (await self.read(path))["content"]

    async def changes(self, path):
        history = await self.world.script.get("/shared/history", path=path)
        return [(each["change"], each["by"]) for each in history]

    def by_hand(self, path, content):
        (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def shelf_of():
    return Shelf


@pytest.fixture
async def shelf(world):
    return Shelf(world)
