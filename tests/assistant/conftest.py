import pytest

from tests.coordination.conftest import SLOW, team  # noqa: F401
from tests.support.in_process import Api


@pytest.fixture
def start_assistant(world):
    """Gives a client with its token. Each of its turns lasts an hour."""

    async def start():
        (scenario := world.folder.parent / "it.toml").write_text(SLOW.replace("600", "3600"))
        await world.user.post("/assistant/start", provider="script", model=str(scenario))
        agent = world.workspace.assistant
        await world.node.engine.until(
            ["session"], lambda: agent.session.status != "starting" or None
        )
        token = world.node.tokens.for_launch(world.workspace.id, agent.id, agent.session.run)
        return Api(world.node, token)

    return start


@pytest.fixture
async def assistant(world, start_assistant):
    await world.user.patch("/settings/runtime.defaultProvider", value="script")
    return await start_assistant()
